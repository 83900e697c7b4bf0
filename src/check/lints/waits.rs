//! MV statements and their `wait`s [SDM 3.6.13]. The emulator completes an MV immediately and only counts
//! tags. On the chip, an MV runs in the background until its `wait`.

use crate::analysis::find_common_address;
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{Access, Cycle, Direction, Mv, Program, StatementKind, Tag, Unit, UnitSelector};
use crate::source::{RuleId, Severity, Span};
use std::collections::VecDeque;

/// The maximum number of pending MVs that are tracked. Older ones are assumed to be complete.
const MAX_PENDING_MVS: usize = 32;

pub fn check_waits(program: &Program, sink: &mut DiagnosticSink) {
    check_tags(program, sink);
    if sink.is_enabled(Severity::Note) {
        check_early_uses(program, sink);
    }
}

fn check_tags(program: &Program, sink: &mut DiagnosticSink) {
    // For each tag, the spans of the first two statements that raised the tag since its last `wait`.
    let mut raisers = [[None::<Span>; 2]; 256];
    for statement in program.statements() {
        if let Some(tag) = statement.get_raised_tag()
            && let Some(free_slot) = raisers[usize::from(tag.0)].iter_mut().find(|slot| slot.is_none())
        {
            *free_slot = Some(statement.span);
        }
        let Some(tag) = statement.get_wait_tag() else { continue };
        match std::mem::take(&mut raisers[usize::from(tag.0)]) {
            [None, _] => {
                sink.add_diagnostic(Severity::Note, RuleId::WaitWithoutMv, statement.span, |diagnostic| {
                    diagnostic
                        .with_message(format!(
                            "no MV with the tag `{tag}` is pending, so only the host can end this `wait`"
                        ))
                        .with_note(format!(
                            "no later instruction runs unless the tag is raised, as with `--raise {tag}`"
                        ))
                })
            }
            [Some(first), Some(second)] => {
                sink.add_diagnostic(Severity::Warning, RuleId::WaitDoubleTag, statement.span, |diagnostic| {
                    diagnostic
                        .with_message(format!(
                            "the emulator aborts here: the tag `{tag}` is raised twice before this `wait`"
                        ))
                        .with_label(first, "the first")
                        .with_label(second, "the second")
                        .with_advice("give each its own tag, or wait for the first before the second starts")
                });
            }
            [Some(_), None] => {}
        }
    }
}

fn check_early_uses(program: &Program, sink: &mut DiagnosticSink) {
    let mut tracker = MvTracker::default();
    for statement in program.statements() {
        if let Some(tag) = statement.get_wait_tag() {
            tracker.complete_mvs(tag);
        }
        if let StatementKind::Mv(mv) = &statement.kind {
            if !mv.from.indirect {
                tracker.check_read(&mv.get_access(Direction::Read), Some(mv), sink);
            }
            tracker.add_mv(PendingMv { line: statement.line, mv, write: mv.get_access(Direction::Write) });
        }
        for expression in
            statement.iter_expressions().filter(|expression| expression.op.get_unit() == Unit::L2bm)
        {
            expression.visit_accesses(|access| {
                if access.direction == Direction::Read {
                    tracker.check_read(&access, None, sink);
                }
            });
        }
    }
}

#[derive(Default)]
struct MvTracker<'a> {
    /// The MVs that no `wait` has completed yet, in program order.
    pending: VecDeque<PendingMv<'a>>,
    /// Contest programs omit all tags on purpose, so an untagged MV is reported only once.
    has_reported_untagged: bool,
}

impl<'a> MvTracker<'a> {
    fn add_mv(&mut self, mv: PendingMv<'a>) {
        if self.pending.len() == MAX_PENDING_MVS {
            self.pending.pop_front();
        }
        self.pending.push_back(mv);
    }

    /// Completes the MVs with `tag` and the untagged MVs before them, since programs tag only the last MV of
    /// a sequence.
    fn complete_mvs(&mut self, tag: Tag) {
        let Some(awaited) = self.pending.iter().rfind(|pending| pending.mv.tag == Some(tag)) else { return };
        let awaited_line = awaited.line;
        self.pending.retain(|pending| {
            pending.line > awaited_line || pending.mv.tag.is_some_and(|other| other != tag)
        });
    }

    /// Checks `read` against the pending MVs. `reading_mv` performs `read`; `None` for an L2BM expression.
    fn check_read(&mut self, read: &Access, reading_mv: Option<&Mv>, sink: &mut DiagnosticSink) {
        let position = self.pending.iter().rposition(|pending| pending.is_read_by(read, reading_mv));
        let Some(writer) = position.and_then(|position| self.pending.remove(position)) else { return };
        if writer.mv.tag.is_none() {
            if self.has_reported_untagged {
                return;
            }
            self.has_reported_untagged = true;
        }
        writer.report_early_use(read.span, sink);
    }
}

struct PendingMv<'a> {
    line: u32,
    mv: &'a Mv,
    write: Access,
}

impl PendingMv<'_> {
    fn is_read_by(&self, read: &Access, reading_mv: Option<&Mv>) -> bool {
        const BOTH_NAMED: (UnitSelector, UnitSelector) = (UnitSelector::Named, UnitSelector::Named);
        let (endpoint, operand) = self.mv.get_endpoint(Direction::Write);
        let reads_other_unit = |reading_mv: &Mv| {
            let (read_endpoint, read_operand) = reading_mv.get_endpoint(Direction::Read);
            (endpoint.group, read_endpoint.group) == BOTH_NAMED && operand.group != read_operand.group
                || (endpoint.l2b, read_endpoint.l2b) == BOTH_NAMED && operand.l2b != read_operand.l2b
        };
        self.write.memory == read.memory
            && !operand.indirect
            && !reading_mv.is_some_and(reads_other_unit)
            && Cycle::ALL
                .into_iter()
                .any(|cycle| find_common_address(&self.write, cycle, read, cycle).is_some())
    }

    fn report_early_use(&self, read_span: Span, sink: &mut DiagnosticSink) {
        let source = sink.source;
        sink.add_diagnostic(Severity::Note, RuleId::UseBeforeWait, read_span, |diagnostic| {
            let (memory, line) = (self.write.memory, source.format_line(self.line));
            let advice = match self.mv.tag {
                Some(tag) => format!("put `wait {tag}` before this read"),
                None => "give the MV a tag, and `wait` for it before this read".to_owned(),
            };
            diagnostic
                .with_message(format!(
                    "{memory} is read with no `wait` for the MV on line {line} that writes it"
                ))
                .with_primary_label("read here")
                .with_label(self.write.span, "may still be in progress")
                .with_note("the emulator completes an MV immediately, but the chip does not [SDM 3.6.13]")
                .with_advice(advice)
        });
    }
}
