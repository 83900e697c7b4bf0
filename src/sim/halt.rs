//! The reasons for which a run halts early, and their diagnostics.

use super::state::{DRAM_LIMIT, PoisonSource};
use crate::isa::{GetError, Instruction, Memory, Program, Statement, Tag};
use crate::source::{Diagnostic, RuleId, Severity};

/// The early termination of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Halt {
    /// The index of the statement at which execution halted.
    pub statement: usize,
    pub cause: HaltReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HaltReason {
    /// A `wait` for a tag that nothing has raised.
    Stall(Tag),
    /// A `wait` for a tag that was raised more than once.
    RaisedTwice(Tag),
    InvalidStored(PoisonSource),
    /// `r` on a source of an ALU opcode whose lanes are not 16 bits.
    RoundedWideLanes,
    EmptyMv,
    Get(GetError),
    DramLimit,
}

impl Halt {
    /// Returns whether the official emulator would abort. After a stall, it exits normally instead.
    pub fn is_abort(&self) -> bool {
        !matches!(self.cause, HaltReason::Stall(_))
    }

    pub fn diagnostic(&self, program: &Program) -> Diagnostic {
        let statement = &program.statements()[self.statement];
        let error = |rule, message: &str| Diagnostic::error(rule, statement.line, statement.span, message);
        match self.cause {
            HaltReason::Stall(tag) => {
                let message = format!(
                    "`wait {tag}` never ends: nothing has raised {tag}, so no later instruction runs"
                );
                Diagnostic::new(Severity::Warning, RuleId::Stall, statement.line, statement.span, message)
                    .with_advice(format!(
                        "if the host raises it, pass `--raise {tag}`; otherwise give an earlier MV the option `{tag}`"
                    ))
            }
            HaltReason::RaisedTwice(tag) => {
                diagnose_raised_twice(tag, &program.statements()[..=self.statement])
            }
            HaltReason::InvalidStored(source) => diagnose_poison(source, statement, program),
            HaltReason::RoundedWideLanes => error(
                RuleId::Abort,
                "the emulator aborts: `r` on an ALU source needs the precision `h` or `s`",
            )
            .with_advice("`r` converts four singles to four halves"),
            HaltReason::EmptyMv => error(RuleId::Abort, "the emulator aborts on an MV statement of size 0")
                .with_advice("use `mvnop` to move nothing"),
            HaltReason::Get(get_error) => {
                let rule = if get_error == GetError::TooLong { RuleId::Limit } else { RuleId::Abort };
                error(rule, &format!("the run stops at this `d get`: {get_error}"))
                    .with_advice("the judge drops every `d get`, so its verdict does not change")
            }
            HaltReason::DramLimit => {
                let message =
                    format!("the run has filled {} MiB of DRAM, which is vsmdb's limit", DRAM_LIMIT >> 20);
                error(RuleId::Limit, &message)
                    .with_advice("any address may be used, and pages of zeros do not count")
            }
        }
    }
}

/// Builds the diagnostic for `tag` being raised twice. The last element of `statements` is the `wait`.
fn diagnose_raised_twice(tag: Tag, statements: &[Statement]) -> Diagnostic {
    let [earlier @ .., wait] = statements else { unreachable!("a halt has a statement") };
    let message = format!("the emulator aborts: {tag} was raised more than once since its last `wait`");
    let mut diagnostic = Diagnostic::error(RuleId::Abort, wait.line, wait.span, message);
    let since_last_wait = earlier.iter().rev().take_while(|statement| statement.get_wait_tag() != Some(tag));
    let raisers = since_last_wait.filter(|statement| statement.get_raised_tag() == Some(tag));
    for (raiser, label) in raisers.zip(["raised again here", "raised here"]) {
        diagnostic = diagnostic.with_label(raiser.span, label);
    }
    diagnostic.with_advice("give each MV in flight its own tag")
}

fn diagnose_poison(source: PoisonSource, store: &Statement, program: &Program) -> Diagnostic {
    let origin = &program.statements()[source.statement()];
    let (span, problem, note) = match source {
        PoisonSource::IdleUnit { register, .. } => {
            let mut operands = origin.as_instruction().into_iter().flat_map(Instruction::iter_sources);
            let operand = operands.find(|operand| operand.get_memory() == Some(register));
            let unit = if register == Memory::Aluf { "ALU" } else { "MAU" };
            let note = match origin.producer {
                Some(_) => {
                    format!("the {unit} was idle in the last step that updated the forwarding registers")
                }
                None => format!("no {unit} expression has run yet"),
            };
            (
                operand.map_or(origin.span, |operand| operand.span),
                format!("`{register}` holds no value"),
                note,
            )
        }
        PoisonSource::Block { .. } => (
            origin.span,
            "a factor of this product is not a valid block".to_owned(),
            "the elements of a block share one exponent; convert them with `bfn` first".to_owned(),
        ),
    };
    let message = format!("the emulator aborts: {problem}, and the result is stored");
    let mut diagnostic = Diagnostic::error(RuleId::Abort, origin.line, span, message).with_note(note);
    if store.line != origin.line {
        diagnostic = diagnostic.with_label(store.span, "stored here");
    }
    if let (PoisonSource::IdleUnit { .. }, Some(producer)) = (source, origin.producer) {
        diagnostic = diagnostic.with_label(program.statements()[producer as usize].span, "idle in this step");
    }
    diagnostic
}
