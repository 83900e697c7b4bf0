//! The programs and testcases that are built into the binary.

pub mod axpy;
pub mod gather_adds;
mod listing;
pub mod posit_gemm;

use crate::isa::Tag;
use crate::source::SourceText;
use std::path::Path;

pub struct Example {
    pub name: &'static str,
    pub summary: &'static str,
    contents: ExampleContents,
}

enum ExampleContents {
    /// The source text of a program for the Plus 2 testcase.
    Plus2(&'static str),
    /// The functions that generate the program, and the testcase for a given seed.
    Generated(fn() -> String, fn(u64) -> String),
    /// A Python generator, and the arrays that a host loads.
    Axpy,
}

pub struct ExampleFile {
    pub name: String,
    pub contents: Vec<u8>,
}

macro_rules! plus2 {
    ($name:literal, $summary:literal) => {
        Example {
            name: $name,
            summary: $summary,
            contents: ExampleContents::Plus2(include_str!(concat!("../../assets/examples/", $name, ".vsm"))),
        }
    };
}

/// The seed of the built-in testcases.
const SEED: u64 = 1;
const PLUS2_TESTCASE: &str = include_str!("../../testcases/plus2.vsm");

/// All built-in examples in tutorial order, simplest first.
pub static EXAMPLES: &[Example] = &[
    plus2!("plus2-lm", "Add 2 to 20 longs, through LM with nops (20 lines)"),
    plus2!("plus2-grf", "The same through a GRF (15 lines)"),
    plus2!("plus2", "The same through $aluf (10 lines)"),
    plus2!("plus2-imm", "The same with a 64-bit constant made by two imm (9 lines)"),
    plus2!("plus2-stride", "The same with 32-bit adds and a stride (6 lines)"),
    plus2!("plus2-hazard", "A hazard: a GRF is read too soon after its write"),
    plus2!("plus2-wrong", "A wrong answer: a 32-bit immediate fills both halves of a long word"),
    Example {
        name: "gather-adds",
        summary: "Gather 8,192 of 100,000 floats over the whole board, and add 1",
        contents: ExampleContents::Generated(gather_adds::generate_program, gather_adds::generate_testcase),
    },
    Example {
        name: "posit-gemm",
        summary: "Multiply two 32×32 matrices of posit64",
        contents: ExampleContents::Generated(posit_gemm::generate_program, posit_gemm::generate_testcase),
    },
    Example {
        name: "axpy",
        summary: "2.5 x + y on 16,384 doubles from a host, by a Python generator",
        contents: ExampleContents::Axpy,
    },
];

impl Example {
    /// The example that opens when no program is given.
    pub const DEFAULT: &str = "plus2";

    pub fn from_name(name: &str) -> Option<&'static Example> {
        EXAMPLES.iter().find(|example| example.name == name)
    }

    /// Returns the source texts of the example as `(program, testcase)`.
    pub fn generate_sources(&self) -> (SourceText, SourceText) {
        let (program, testcase) = match self.contents {
            ExampleContents::Plus2(program) => (program.to_owned(), PLUS2_TESTCASE.to_owned()),
            ExampleContents::Generated(generate_program, generate_testcase) => {
                (generate_program(), generate_testcase(SEED))
            }
            ExampleContents::Axpy => (axpy::PROGRAM.to_owned(), axpy::generate_testcase()),
        };
        (SourceText::new(format!("{}.vsm", self.name), program), SourceText::new("testcase.vsm", testcase))
    }

    /// The tags that a host must raise for the program to finish.
    pub fn get_host_tags(&self) -> &'static [Tag] {
        if matches!(self.contents, ExampleContents::Axpy) { &[axpy::INPUT_TAG] } else { &[] }
    }

    /// The files to save for the example. The first is the program or its generator.
    pub fn generate_files(&self) -> Vec<ExampleFile> {
        let files = match self.contents {
            ExampleContents::Axpy => axpy::generate_files().into(),
            _ => {
                let sources: [SourceText; 2] = self.generate_sources().into();
                Vec::from(sources.map(|source| (source.name().to_owned(), source.text().into())))
            }
        };
        files.into_iter().map(|(name, contents)| ExampleFile { name, contents }).collect()
    }

    /// Returns example shell commands for the files that were saved in `directory`.
    pub fn format_usage(&self, directory: &Path) -> Vec<String> {
        let directory = directory.strip_prefix(".").unwrap_or(directory);
        let get_path = |name: &str| directory.join(name).to_string_lossy().into_owned();
        let quote = |words: &[String]| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        match self.contents {
            ExampleContents::Axpy => {
                let (inputs, outputs) = axpy::list_arguments(get_path);
                let (inputs, outputs) = (quote(&inputs), quote(&outputs));
                vec![
                    format!("open it with: vsmdb {inputs}"),
                    format!("run it with: vsmdb run {inputs} {outputs}"),
                ]
            }
            _ => vec![format!("open it with: vsmdb {}", quote(&[get_path(&format!("{}.vsm", self.name))]))],
        }
    }
}
