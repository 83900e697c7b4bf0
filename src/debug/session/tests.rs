//! Tests of the values that `Session` methods return.

use super::*;
use crate::debug::breakpoint::definition::Trigger;
use crate::debug::breakpoint::hit::{BreakpointHit, HitCause};
use crate::debug::reload_summary::{CountChange, OutputChange, RerunResult};
use crate::isa::{Memory, Time};
use crate::judge::Outcome;
use crate::source::RuleId;
use crate::syntax::parse_debug_statement;
use std::assert_matches;

/// A testcase with the input `$lm0` = 1 and the expected output `$ln0` = 2.
const TESTCASE: &str = "d set $lm0 1 0000000000000001 # values=[1] / Long @[0]
# ======= YOUR VSM WILL BE INSERTED HERE =======
d getd $ln0n0c0b0m0p0 1 # expect=[2] / Long @[0]
";

fn open_session(program: &str) -> Session {
    let testcase = Testcase::parse(&SourceText::new("testcase.vsm", TESTCASE)).unwrap();
    let session = Session::new(SourceText::new("test.vsm", program), Some(testcase)).unwrap();
    session.wait_for_outcome().unwrap();
    session
}

#[test]
fn only_jumps_enter_the_jump_stack() {
    let mut session = open_session("nop/4\nnop");
    let step = session.step_cursor(TimeDirection::Forward, Stride::Cycle, 5).unwrap();
    assert_eq!((step.kind, step.position.repeat, step.position.cycle), (MoveKind::Step, 1, Cycle::new(1)));
    assert_eq!(session.goto_target(JumpTarget::Time(Time(16))).unwrap().kind, MoveKind::Jump);
    let back = session.jump_back().unwrap();
    assert_eq!((back.kind, back.position), (MoveKind::Return, step.position));
    assert_matches!(session.jump_back(), Err(CommandError::EmptyJumpStack));
}

#[test]
fn failed_move_leaves_the_cursor() {
    let mut session = open_session("nop\nnop");
    let result = session.goto_target(JumpTarget::Line(3));
    assert_matches!(result, Err(CommandError::LineOutOfRange { line: 3, line_count: 2 }));
    assert_eq!(session.position(), Position::default());
}

#[test]
fn resume_reports_the_breakpoint_and_then_the_verdict() {
    let mut session = open_session("nop\nlinc $lm0 $ln0");
    session.breakpoints_mut().add(Trigger::Line(2), None);
    let stop = session.resume_execution(TimeDirection::Forward).unwrap();
    assert_eq!(stop.position, Position::from_statement_start(1));
    assert_matches!(stop.get_breakpoint_hits(), [BreakpointHit { number: 1, cause: HitCause::Line }]);
    let stop = session.resume_execution(TimeDirection::Forward).unwrap();
    assert_matches!(
        stop.reasons[..],
        [StopReason::Finished(RunVerdict { outcome: Outcome::Accepted, score: 2, .. })]
    );
}

#[test]
fn cancelled_search_changes_no_breakpoint() {
    let mut session = open_session("nop\nnop");
    session.breakpoints_mut().add(Trigger::Line(2), None).is_temporary = true;
    session.renew_cancellation_token().cancel();
    assert_matches!(session.resume_execution(TimeDirection::Forward), Err(CommandError::Cancelled));
    assert_eq!((session.position(), session.breakpoints().len()), (Position::default(), 1));
}

#[test]
fn move_past_a_stall_halts_until_the_tag_is_raised() {
    let mut session = open_session("nop\nnop; wait i01\nnop");
    let stop = session.goto_target(JumpTarget::End).unwrap();
    assert_eq!(stop.position, Position::from_statement_start(1));
    assert_matches!(&stop.reasons[..], [StopReason::Halted(diagnostic)] if diagnostic.rule == RuleId::Stall);
    assert_matches!(session.raise_tag(Tag(2)), Err(CommandError::NoWaitAhead(Tag(2))));
    session.raise_tag(Tag(1)).unwrap();
    assert_eq!(session.goto_target(JumpTarget::End).unwrap().position, Position::from_statement_start(3));
}

#[test]
fn mismatch_selects_the_output_at_its_last_write() {
    let mut session = open_session("nop\nldec $lm0 $ln0/0100\nnop");
    let stop = session.goto_next_mismatch().unwrap().unwrap();
    assert_eq!(stop.position, Position::from_statement(1, Cycle::new(1)));
    assert_matches!(stop.reasons[..], [StopReason::Mismatch { index: 0, mismatch_count: 1, .. }]);
    assert_eq!(session.selection(), Some((Cell::new(Memory::Lm1, Pe::default(), 0), Lanes::ALL)));
}

#[test]
fn patch_summary_lists_the_changed_outputs_once() {
    let mut session = open_session("linc $lm0 $ln0");
    let Ok(crate::isa::StatementKind::Set(set)) = parse_debug_statement("d set $lm0 1 l5") else { panic!() };
    assert_eq!(session.insert_patch(PatchKind::Set(set), "d set $lm0 1 l5").unwrap().kind, MoveKind::NewRun);
    session.wait_for_outcome().unwrap();
    let RerunResult::Compared(changes) = session.take_reload_summary().unwrap().result else { panic!() };
    assert_eq!(changes.mismatch_count, CountChange { old: 0, new: 1 });
    assert_eq!(changes.first_changes, [OutputChange { element: 0, old_bits: 2, new_bits: 6 }]);
    assert!(session.take_reload_summary().is_none());
}
