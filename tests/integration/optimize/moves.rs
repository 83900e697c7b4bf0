//! Single moves and merges.

use vsmdb::internal::analysis::ConflictKind;
use vsmdb::internal::analysis::dataflow::LiveOut;
use vsmdb::internal::isa::{IssueSlot, Memory};
use vsmdb::internal::optimize::{MoveError, MovePlanner, Obstacle, OrderReason};
use vsmdb::internal::source::{Edit, SourceText, apply_edits};

const PROGRAM: &str = "\
l1bmd $lb0 $ln0v
linc $lm0v $lr0v
nop/2
ldec $ln8v $ls0v  # note
fvmul $lr8v $lr8v $t
";

fn with_planner<T>(text: &str, query: impl FnOnce(&MovePlanner) -> T) -> T {
    query(&MovePlanner::new(&SourceText::new("test.vsm", text), &LiveOut::all()).unwrap())
}

fn apply_plan(
    text: &str,
    plan: impl FnOnce(&MovePlanner) -> Result<Vec<Edit>, MoveError>,
) -> Result<String, MoveError> {
    with_planner(text, plan).map(|edits| apply_edits(text, &edits))
}

#[test]
fn lists_possible_targets_and_the_obstacle_of_near_misses() {
    let targets = with_planner(PROGRAM, |planner| planner.find_targets(4, 0)).unwrap();
    let summary: Vec<_> =
        targets.iter().map(|target| (target.line, target.obstacle, target.saves_line)).collect();
    let port_conflict = Obstacle::IssueConflict(ConflictKind::ReadAndWrite(Memory::Lm1));
    assert_eq!(summary, [(1, Some(port_conflict), false), (3, None, true), (5, None, true)]);
}

#[test]
fn names_the_latency_that_a_move_would_violate() {
    let text = "l1bmd $lb0 $ln0v\nnop\nnop\nldec $ln8v $ls0v\n";
    let obstacle =
        Obstacle::Order { line: 1, is_before: false, min_steps: 3, reason: OrderReason::Port(Memory::Lm1) };
    let error = MoveError::Blocked { line: 3, obstacles: vec![obstacle] };
    assert_eq!(apply_plan(text, |planner| planner.plan_move(4, 0, 3)), Err(error));
}

#[test]
fn moves_into_a_run_of_nops_and_deletes_the_empty_line() {
    let moved = apply_plan(PROGRAM, |planner| planner.plan_move(5, 0, 3)).unwrap();
    assert_eq!(
        moved,
        "l1bmd $lb0 $ln0v\nlinc $lm0v $lr0v\nfvmul $lr8v $lr8v $t\nnop\nldec $ln8v $ls0v  # note\n"
    );
}

#[test]
fn forwards_a_value_to_make_a_move_possible() {
    let text = "linc $lm0v $lr0v\nnop\nfvmul $lr0v $lr0v $ln0v\n";
    let moved = apply_plan(text, |planner| planner.plan_move(3, 0, 2)).unwrap();
    assert_eq!(moved, "linc $lm0v $lr0v\nfvmul $aluf $aluf $ln0v\n");
}

#[test]
fn merges_two_lines_or_names_the_obstacle() {
    let merged = apply_plan(PROGRAM, |planner| planner.plan_merge(4)).unwrap();
    assert!(merged.ends_with("nop/2\nldec $ln8v $ls0v; fvmul $lr8v $lr8v $t  # note\n"), "{merged}");
    let obstacles = vec![Obstacle::IssueConflict(ConflictKind::Slot(IssueSlot::Alu))];
    let blocked = apply_plan("zero $lr0v\nzero $ls0v\n", |planner| planner.plan_merge(1));
    assert_eq!(blocked, Err(MoveError::Blocked { line: 1, obstacles }));
}

#[test]
fn rejects_lines_without_movable_expression() {
    let find =
        |text, line, index| with_planner(text, |planner| planner.find_targets(line, index)).unwrap_err();
    assert_eq!(find(PROGRAM, 2, 1), MoveError::NoExpression { line: 2, index: 1 });
    assert_eq!(find(PROGRAM, 9, 0), MoveError::NoExpression { line: 9, index: 0 });
    assert_eq!(find("maskr 24\nzero $lr0v\n", 2, 0), MoveError::FixedLine(2));
}

#[test]
fn does_not_forward_from_a_line_with_noforward() {
    let text = "zero $t; noforward\nnop\nlinc $t $ln0v\n";
    assert!(matches!(apply_plan(text, |planner| planner.plan_move(3, 0, 2)), Err(MoveError::Blocked { .. })));
}
