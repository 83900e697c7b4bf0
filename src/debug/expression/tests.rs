//! Tests of `Condition` evaluation and `evaluate_for_store`.

use super::compiler::WatchedWord;
use super::condition::{Condition, ConditionMatch};
use super::error::ExpressionErrorKind;
use super::evaluation::evaluate_for_store;
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::query::tests::open_view;
use crate::debug::replay::position::Position;
use crate::isa::{Lanes, Memory, PES_PER_L1B, Pe};
use crate::number::ValueType;

/// Evaluates `condition` in the first L1B before the last statement of `program`.
fn find_match(program: &str, condition: &str) -> CommandResult<Option<ConditionMatch>> {
    let view = open_view(program, Position::default());
    let statement = view.debuggee().program.statements().len() - 1;
    let condition: Condition = condition.parse()?;
    condition.validate_for_line(&view, statement)?;
    let pes: Vec<Pe> = Pe::iter_all().take(PES_PER_L1B).collect();
    condition.find_match(&view, &mut view.start_replay(), statement, &pes)
}

/// Returns the `$peid` and the cycle at which `condition` matches in the last statement of `program`.
fn locate_match(program: &str, condition: &str) -> Option<(usize, usize)> {
    find_match(program, condition).unwrap().map(|hit| (hit.pe.get_peid(), hit.cycle.index()))
}

#[test]
fn each_comparison_has_its_own_type_and_lanes() {
    assert_eq!(locate_match("imm i\"7\" $r1\nnop/2\nzero $ls0", "$ls0 == 0 and $r1 == 7"), Some((0, 0)));
    let program = "imm f\"1.5\" $r0\nimm f\"3\" $r1\nimm i\"7\" $s1\nnop";
    assert_eq!(locate_match(program, "$lr0 == 1.5 and $ls0 == 7"), Some((0, 0)));
    assert_eq!(locate_match(program, "$lr0 > 2 and $ls0 == 7 and $lr0 < 2"), None);
    assert_eq!(locate_match(program, "$r0 > 1 and $s1 < 1e-40 as float"), Some((0, 0)));
}

#[test]
fn untyped_word_is_compared_in_type_of_its_reader() {
    let condition_match =
        find_match("d set $lm0 1 3fc000003fc00000\nfvadd $lm0 $lm0 $lr0", "$lm0 == 1.5").unwrap();
    assert_eq!(condition_match.unwrap().value.unwrap().value_type, ValueType::Float);
}

#[test]
fn untyped_word_without_reader_needs_a_cast() {
    let program = "d set $lm0 1 4000000000000000\nnop";
    for condition in ["$lm0 == 2.0", "$lm0 == 2", "isinf($lm0)", "abs($lm0) > 0.5"] {
        let Err(CommandError::Expression(error)) = find_match(program, condition) else {
            panic!("{condition}")
        };
        assert_eq!(error.kind, ExpressionErrorKind::UnknownType("$lm0".to_owned()));
    }
    for condition in ["$lm0 == 2 as double", "$lm0 == d\"2\"", "$lm0 != 0", "$lm0 == 0x4000000000000000"] {
        assert_eq!(locate_match(program, condition), Some((0, 0)), "{condition}");
    }
}

#[test]
fn each_pe_has_the_type_of_its_last_unmasked_write() {
    let program = "lpassa $subpeid $omr1\nimm f\"1.5\" $lr0\nimm i\"7\" $lr0/$imr1\nlpassa $msb1 $omr1\nnop";
    assert_eq!(locate_match(program, "$lr0 == 7"), Some((0, 0)));
    assert_eq!(locate_match(program, "$lr0 == 1.5"), Some((1, 0)));
}

#[test]
fn vector_operand_is_evaluated_in_each_cycle() {
    let program = "d set $lm0m2p1 4 l1l2l3l4\nlinc $lm0v $ln0v\nnop";
    assert_eq!(locate_match(program, "$lm0v == 3"), Some((9, 2)));
    assert_eq!(locate_match(program, "$lm0v == 3 and $aluf == 3"), None);
    assert_eq!(locate_match(program, "sum($lm0v) == 10"), Some((9, 0)));
    assert_eq!(locate_match(program, "$mauf == 0"), None);
}

#[test]
fn row_evaluation_equals_scalar_evaluation() {
    let view = open_view("nop", Position::default());
    let conditions = [
        "new > 1e30",
        "new != old",
        "new < 0 or isinf(old)",
        "abs(new - old) >= 1",
        "100 / new == 50",
        "new & 1",
        "not -2 < value <= 2",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut generate_word = |_| [0, 2, u64::MAX, 0x7f80_0000_7e00_0001, rng.u64(..)][rng.usize(..5)];
    let mut true_count = 0;
    for value_type in ValueType::ALL.map(Some).into_iter().chain([None]) {
        for (text, lanes) in conditions.into_iter().zip([Lanes::ALL, Lanes::LOW_WORD].into_iter().cycle()) {
            let word =
                WatchedWord { memory: Memory::Lm0, watched_lanes: lanes, accessed_lanes: lanes, value_type };
            let condition: Condition = text.parse().unwrap();
            let compiled =
                condition.compile_for_access(&view, Position::default(), Pe::default(), word).unwrap();
            let [old, new] = [(); 2].map(|()| std::array::from_fn(&mut generate_word));
            let candidates = compiled.find_candidates(&old, &new);
            for id in 0..PES_PER_L1B {
                let result = compiled.is_true(&view.cursor().before_step, Pe::new(id), old[id], new[id]);
                let is_candidate = candidates >> id & 1 == 1;
                // A condition that divides by zero does not match, but the prefilter still reports a
                // candidate.
                let is_consistent =
                    if result == Ok(false) { !is_candidate || text.contains('/') } else { is_candidate };
                assert!(is_consistent, "{text} as {value_type:?}: {:#x} → {:#x}", old[id], new[id]);
                true_count += usize::from(result == Ok(true));
            }
        }
    }
    assert!(true_count > 1000, "only {true_count} conditions were true");
}

#[test]
fn row_evaluation_treats_other_locations_as_unknown() {
    let view = open_view("nop", Position::default());
    let word = WatchedWord {
        memory: Memory::Lm0,
        watched_lanes: Lanes::ALL,
        accessed_lanes: Lanes::ALL,
        value_type: Some(ValueType::Long),
    };
    let find_candidates = |text: &str| {
        let compiled = text.parse::<Condition>().unwrap().compile_for_access(
            &view,
            Position::default(),
            Pe::default(),
            word,
        );
        compiled.unwrap().find_candidates(&[0; PES_PER_L1B], &std::array::from_fn(|id| id as u64))
    };
    assert_eq!(find_candidates("new == 3 and $lr0 > 0"), 1 << 3);
    assert_eq!(find_candidates("new == 3 or $lr0 > 0"), u64::MAX);
}

#[test]
fn store_converts_numbers_and_keeps_typed_bits() {
    let view = open_view("nop", Position::default());
    for (text, bits) in
        [("1.5", 0x3fc0_0000), ("$mabid + 1", 0x3f80_0000), ("i\"5\"", 5), ("0x40000000", 0x4000_0000)]
    {
        let lanes = evaluate_for_store(&view, &text.parse().unwrap(), Some(ValueType::Float)).unwrap();
        assert_eq!(
            lanes.iter().map(|lane| (lane.bits, lane.scalar_type.get_bit_width())).collect::<Vec<_>>(),
            [(bits, 32)],
            "{text}"
        );
    }
}
