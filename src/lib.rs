//! A simulator, checker and judge for MN-Core 2 assembly (VSM): the core of the `vsmdb` debugger.
//!
//! [`judge()`] checks, runs and scores a program as the MN-Core Challenge does, with no process to start:
//!
//! ```
//! use vsmdb::{Options, SourceText, Testcase, judge};
//!
//! let testcase = Testcase::parse(&SourceText::read("testcases/plus2.vsm".as_ref())?)?;
//! let judgement = judge(&testcase, &SourceText::new("candidate", "linc $lm0v $ln0v"), Options::default());
//! assert!(!judgement.is_accepted());
//! assert_eq!((judgement.score.total(), judgement.verdict.unwrap().wrong()), (1, 20));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`assemble`] and [`emulate`] stand for the official assembler and emulator:
//!
//! ```
//! use vsmdb::{Board, SourceText, assemble, emulate};
//!
//! let source = SourceText::new("example", "imm f\"1.5\" $r0\nd getf $r0n0c0b0m0p0 1");
//! let ((program, errors), mut dump) = (assemble(&source), Vec::new());
//! assert!(errors.is_empty());
//! emulate(&mut Board::default(), &program, &mut dump)?;
//! assert!(dump.starts_with(b"DEBUG-GREG0(n0c0b0m0p0,0):(1.5) (0x3fc00000)"));
//! # Ok::<(), std::io::Error>(())
//! ```

#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "only the front ends use these items")
)]

mod analysis;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod console;
mod debug;
mod example;
mod format;
mod isa;
mod judge;
#[cfg(feature = "cli")]
mod lsp;
mod number;
mod optimize;
mod sim;
mod source;
mod syntax;
#[cfg(feature = "cli")]
mod tui;

#[doc(hidden)]
pub mod internal;

pub use check::assemble;
pub use format::render;
pub use isa::{Program, Score};
pub use judge::{Comparison, Judgement, Options, Outcome, Testcase, TestcaseError, Verdict, judge};
pub use sim::{Board, Halt, emulate};
pub use source::{Diagnostic, RuleId, Severity, SourceText, TextError};
