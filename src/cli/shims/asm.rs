//! The text that the assembler shim writes and the emulator shim reads.
//!
//! It has the lines of an official `.asm` file, with VSM in place of each machine word's bits: `j` or `i` and
//! one step, or `m` and one MV statement. Scripts that count, filter or concatenate those lines keep working.

use crate::isa::{Program, StatementKind};
use crate::source::SourceText;
use crate::syntax::printer::format_statement;
use anyhow::ensure;
use std::io::{self, Write};

/// Writes `program` to `out` in `.asm` format. Each step has the prefix `j` if `is_flat`, and otherwise `i`.
pub fn write_asm(program: &Program, is_flat: bool, out: &mut dyn Write) -> io::Result<()> {
    let step_letter = if is_flat { 'j' } else { 'i' };
    for statement in program.statements() {
        let Some(text) = format_statement(&statement.kind) else { continue };
        match statement.kind {
            StatementKind::Nop { count, wait: None } => {
                for _ in 0..count {
                    writeln!(out, "{step_letter} nop")?;
                }
            }
            StatementKind::Nop { .. } | StatementKind::Instruction(_) => {
                writeln!(out, "{step_letter} {text}")?
            }
            StatementKind::Mv(_) | StatementKind::MvNop => writeln!(out, "m {text}")?,
            _ => writeln!(out, "{text}")?,
        }
    }
    Ok(())
}

/// Extracts the VSM from `asm` by replacing each `i`, `j` or `m` prefix with spaces, which preserves line and
/// column numbers. Lines without a prefix are copied unchanged.
pub fn extract_vsm(asm: &SourceText) -> anyhow::Result<SourceText> {
    let mut vsm = String::with_capacity(asm.text().len());
    for line_number in 1..=asm.line_count() {
        let mut line = asm.line(line_number);
        if let Some(word) = ["i ", "j ", "m "].iter().find_map(|letter| line.strip_prefix(letter)) {
            ensure!(
                !word.starts_with(['0', '1']),
                "{}:{line_number} is a machine word of the official assembler, which vsmdb cannot decode; \
                 assemble the .vsm file with the `assemble3` of `vsmdb shims`",
                asm.name()
            );
            vsm.push_str("  ");
            line = word;
        }
        vsm.push_str(line);
        vsm.push('\n');
    }
    Ok(SourceText::new(asm.name(), vsm))
}
