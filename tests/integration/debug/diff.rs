//! `diff` reports the changed line regardless of other refactoring.

use crate::common::console::{assert_prints, execute_line, execute_move, open_console, run_lines};
use crate::common::screen::assert_snapshot;
use crate::common::{
    Features, generate_random_inputs, generate_random_program, mutate_program, parse_program,
};
use fastrand::Rng;
use std::sync::Arc;
use vsmdb::internal::analysis::dataflow::{LiveOut, WordRange};
use vsmdb::internal::console::{CommandOutput, Console, DiffOutput};
use vsmdb::internal::debug::{
    BaselineDiff, CancellationToken, CauseKind, Certainty, DiffError, EvidenceSubject, Observables,
    OutputDifference, ProgramVersion, RowStatus, RunComparison, SuspectReason, ValueSite, Version,
};
use vsmdb::internal::format::format_diff_report;
use vsmdb::internal::isa::{Cell, Cycle, Lanes, Memory, Pe, Program};
use vsmdb::internal::sim::Board;
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;

const PLUS_2_TESTCASE: &str = include_str!("../../../testcases/plus2.vsm");
const PLUS_2: &str = include_str!("../../../assets/examples/plus2-grf.vsm");

fn run_program(mut board: Board, program: &Program) -> Board {
    board.run(program, 0..program.statements().len()).unwrap();
    board
}

/// A board with distinct numbers in LM0, and different numbers in PE 1 of every MAB.
fn make_input_board() -> Board {
    let format_payload =
        |factor: u64| (1..=32).map(|index| format!("l{:x}", index * index * factor)).collect::<String>();
    let inputs = format!(
        "d set $lm0 32 {}\nd set $lm0p1 32 {}",
        format_payload(0x3_0000_0007),
        format_payload(0x5_0000_000b)
    );
    run_program(Board::default(), &parse_program(&inputs))
}

/// Lines are separated by `|` or by newlines.
fn try_compare(old: &str, new: &str, board: &Board, live_out: LiveOut) -> Result<RunComparison, DiffError> {
    let versions = [old, new].map(|text| {
        let text = text.replace('|', "\n");
        ProgramVersion { program: parse_program(&text), source: Arc::new(SourceText::new("test.vsm", text)) }
    });
    RunComparison::new(versions, board, Observables::Memory(live_out), &CancellationToken::default())
}

/// Compares the `d get` lines and LM1.
fn compare_programs(old: &str, new: &str) -> RunComparison {
    try_compare(old, new, &make_input_board(), LiveOut::from_ranges([WordRange::from_memory(Memory::Lm1)]))
        .unwrap()
}

#[test]
fn names_the_changed_line_and_the_kind_of_change() {
    use CauseKind::{Added, Destination, DroppedStore, Lost, Mask, Opcode, Order, Overwrite, Source};
    let old = "iinc $lm0v $lr0v|idec $lm8v $ls0v|iadd $lr0v $ls0v $lr8v|ixor $lr8v $lr0v $ln0v";
    let masked = "iand $subpeid $lm0v $omr1|inot $lm0v $omr2|maskn 1|lpassa $lm0v $ln0v|lpassa $lm8v $ln8v|mask 0|zero $ln16";
    let transfers = "l1bmd $lm0v $lb0|l1bmd $lm8v $lb256|l2bm@0 $lb0 $lc0|mvp/n64 $lc0@0.0 $p0@0|mvb/n64 $p0@0 $lc64|l2bmb $lc64 $lb512|l1bmp $lb512 $ln0v";
    let indirect = "imm i\"8\" $t|iinc $lm0v $lm64v|idec $lm0v $lm72v|lpassa $lmt64v $ln0v";
    let cases = [
        (old, old.replace("idec", "iinc"), Opcode, 2, Some(2)),
        (old, old.replace("$lm8v", "$lm16v"), Source, 2, Some(2)),
        (old, old.replace("iadd $lr0v", "iadd $lr0"), Source, 3, Some(3)),
        (old, old.replace("$lm8v $ls0v", "$lm8v $ls8v"), Destination, 2, Some(2)),
        (old, old.replace("$ls0v $lr8v", "$ls0v $lr0v"), Overwrite, 3, Some(3)),
        (old, old.replace("$lm8v $ls0v", "$lm8v $nowrite"), DroppedStore, 2, Some(2)),
        (old, old.replace("$lm8v $ls0v", "$lm8v $ls0v/1110"), Mask, 2, Some(2)),
        (old, old.replace("idec $lm8v $ls0v|", ""), Lost, 2, Some(2)),
        (old, old.replace("|iadd", "|zero $ls2|iadd"), Overwrite, 3, None),
        (
            old,
            "iinc $lm0v $lr0v|iadd $lr0v $ls0v $lr8v|ixor $lr8v $lr0v $ln0v|idec $lm8v $ls0v".into(),
            Order,
            4,
            Some(2),
        ),
        // Reordered, renamed and forwarded, with one opcode changed.
        (
            old,
            "idec $lm8v $lr32v|nop|iinc $lm0v $ls8v|isub $aluf $lr32v $nowrite|ixor $ls8v $aluf $ln0v".into(),
            Opcode,
            4,
            Some(3),
        ),
        // The register is renamed, but one of its two readers still uses the old address.
        (
            old,
            old.replace("$lm0v $lr0v", "$lm0v $lr32v").replace("iadd $lr0v", "iadd $lr32v"),
            Source,
            4,
            Some(4),
        ),
        // The copy now makes a round trip through L1BM, and the mistake is before it.
        (
            "iand $subpeid $lm0v $omr1|iinc $lm8v $lr0v|lpassa $lr0v $ln0v/$imr1",
            "iand $subpeid $lm0v $omr1|idec $lm8v $ls0v|l1bmd $ls0v $lbi|l1bmd $lbi $ln0v/$imr1".into(),
            Opcode,
            2,
            Some(2),
        ),
        // A different formula with equal values is not reported as a cause.
        (
            old,
            old.replace("iinc $lm0v $lr0v", "imm i\"1\" $ls16|iadd $lm0v $ls16 $lr0v").replace("ixor", "ior"),
            Opcode,
            5,
            Some(4),
        ),
        (old, old.replace("|iadd $lr0v", "|inot $lr0v $ls8v|iadd $ls8v"), Added, 3, None),
        (masked, masked.replace("maskn 1", "maskn 2"), Mask, 3, Some(3)),
        (masked, masked.replace("maskn 1|", ""), Lost, 3, Some(3)),
        (transfers, transfers.replace("@0 $lb0", "@0 $lb256"), Source, 3, Some(3)),
        (
            transfers,
            transfers.replace("l1bmd $lm0v", "l1bmd+1 $lm0v").replace("$lm0v", "$lm0vj0"),
            Source,
            1,
            Some(1),
        ),
        (transfers, transfers.replace("@0.0 $p0@0", "@0.0 $p64@0"), Destination, 4, Some(4)),
        (indirect, indirect.replace("i\"8\"", "i\"0\""), Opcode, 1, Some(1)),
        (indirect, indirect.replace("idec", "inot"), Opcode, 3, Some(3)),
        (indirect, indirect.replace("$lmt64v", "$lmt56v"), Source, 4, Some(4)),
    ];
    let mut failures = String::new();
    for (old, new, kind, line, old_line) in cases {
        let comparison = compare_programs(old, &new);
        let causes = &comparison.diff().causes;
        let first =
            causes.first().map(|cause| (cause.location.kind, cause.location.line, cause.location.old_line));
        if first != Some((kind, line, old_line)) {
            failures += &format!("{new}\n{}\n\n", format_diff_report(&comparison, 3).join("\n"));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn reports_the_values_the_pes_and_the_outputs_of_each_cause() {
    let old = "isub $subpeid $lr0 $lr8|iinc $lm0 $lr16|iadd $lr16 $lr8 $ln0|idec $lm2 $ln2|idec $lm4 $ln4";
    let comparison = compare_programs(old, &old.replace("isub", "iand").replace("idec $lm4", "iinc $lm4"));
    let diff = comparison.diff();
    let ranges = [(0, 2), (4, 2)].map(|(start, len)| WordRange::new(Memory::Lm1, start, len));
    let differing_words = |indexes: &[usize]| -> Vec<u32> {
        let to_words = |&index: &usize| match diff.outputs[index] {
            OutputDifference::Memory(range) => range.to_range(),
            output => panic!("{output:?} is not in memory"),
        };
        indexes.iter().flat_map(to_words).collect()
    };
    assert_eq!(
        diff.causes.iter().map(|cause| (cause.location.line, cause.certainty)).collect::<Vec<_>>(),
        [1, 5].map(|line| (line, Certainty::Primary))
    );
    for (cause, range) in diff.causes.iter().zip(ranges) {
        assert_eq!(differing_words(&cause.first_outputs), range.to_range().collect::<Vec<_>>());
    }
    let evidence = diff.causes[0].evidence.as_ref().unwrap();
    assert_eq!(
        (evidence.subject, evidence.pes.count(), evidence.new.cell.pe),
        (EvidenceSubject::Result, 3072, Pe::new(1))
    );
    assert_eq!([evidence.old, evidence.new].map(|value| value.to_string()), ["1", "0"]);
}

#[test]
fn distinguishes_equivalence_from_equal_outputs() {
    let check = |old, new| {
        let comparison = compare_programs(old, new);
        (comparison.diff().is_equal(), comparison.diff().is_equivalent, comparison.diff().causes.len())
    };
    assert_eq!(
        check("iinc $lm0v $lr0v|idec $lr0v $ln0v", "iinc $lm0v $nowrite|nop|idec $aluf $ln0v"),
        (true, true, 0)
    );
    assert_eq!(check("iadd $lm0v $lr0 $ln0v", "lpassa $lm0v $ln0v"), (true, false, 0));
}

#[test]
fn compares_the_text_of_d_get_lines() {
    let old = "iinc $lm0 $lr0|d get $lr0n0c0b0m0p0 1|d get $lm0n0c0b0m0p0 1";
    let get_first_cause = |new: &str| {
        let comparison = compare_programs(old, new);
        (
            comparison.diff().outputs.clone(),
            comparison.diff().causes[0].location.kind,
            comparison.diff().causes[0].location.line,
        )
    };
    let dump = |old_line, line| vec![OutputDifference::Dump { old_line, line }];
    assert_eq!(get_first_cause(&old.replace("iinc", "idec")), (dump(Some(2), Some(2)), CauseKind::Opcode, 1));
    assert_eq!(
        get_first_cause("iinc $lm0 $lr0|d get $lr0n0c0b0m0p0 1"),
        (dump(Some(3), None), CauseKind::Lost, 2)
    );
    assert_eq!(
        get_first_cause("iinc $lm0 $lr0|d get $lm0n0c0b0m0p0 1|d get $lr0n0c0b0m0p0 1").1,
        CauseKind::Order
    );
}

#[test]
fn aligns_renamed_counter_with_mutated_iteration() {
    let generate = |register: u32, mutated_iteration: Option<usize>| -> String {
        let opcode = |iteration| if mutated_iteration == Some(iteration) { "idec" } else { "iinc" };
        (0..12)
            .map(|iteration| {
                format!("{} $lr{register} $lr{register} $ls0|d getd $ls0n0c0b0m0p0 1|", opcode(iteration))
            })
            .collect()
    };
    let comparison = compare_programs(&generate(0, None), &generate(8, Some(3)));
    let causes: Vec<_> =
        comparison.diff().causes.iter().map(|cause| (cause.location.kind, cause.location.line)).collect();
    assert_eq!(causes, [(CauseKind::Opcode, 7)]);
}

#[test]
fn rejects_halting_run() {
    let result = try_compare("zero $ln0", "nop; wait i01|zero $ln0", &Board::default(), LiveOut::all());
    assert!(matches!(result, Err(DiffError::Halted { version: Version::New, .. })));
}

/// Checks each equivalence proof against a different initial state from the one that produced it.
#[test]
fn never_reports_distinguishable_programs_as_equivalent() {
    let (mut rng, mut equivalent_count, mut different_count) = (Rng::with_seed(3), 0, 0);
    let features = Features { board_positions: false, ..Features::ALL };
    for _ in 0..16 {
        let text = generate_random_program(&mut rng, 8, features);
        let memory = rng.choice([Memory::Grf0, Memory::Lm1, Memory::L1bm, Memory::Mask]).unwrap();
        let live_out = LiveOut::from_ranges(
            [Memory::Grf1, Memory::Lm0, memory].map(|memory| WordRange::new(memory, 0, 32)),
        );
        let board =
            run_program(Board::default(), &parse_program(&generate_random_inputs(&mut rng).join("\n")));
        for (mutant, _) in (0..6).filter_map(|_| mutate_program(&mut rng, &text)) {
            let compare = |board| try_compare(&text, &mutant, board, live_out.clone());
            let zero_board = Board::default();
            let (Ok(on_zeros), Ok(on_input)) = (compare(&zero_board), compare(&board)) else { continue };
            let diff = on_input.diff();
            assert!(diff.is_equal() || !on_zeros.diff().is_equivalent, "{text}\nand\n{mutant}");
            assert_eq!(diff.causes.is_empty(), diff.is_equal(), "{text}\nand\n{mutant}");
            equivalent_count += usize::from(on_zeros.diff().is_equivalent);
            different_count += usize::from(!diff.is_equal());
        }
    }
    assert!(
        equivalent_count >= 20 && different_count >= 5,
        "{equivalent_count} equivalent, {different_count} different"
    );
}

/// The distances of pairs of inputs, clamped and summed, in two unrolled iterations.
const KERNEL: &str = "\
imm i\"700\" $ls64/1000
lpassa $lm0v $lr0v
isub $lm16v $lr0v $lr8v $omr1
isub $lr0v $lm16v $ls8v
lpassa $lr8v $ls8v/$imr1
imin $ls8v $ls64 $lr16v
iadd $lr16v $ls32v $ls32v
lpassa $lm8v $lr0v
isub $lm24v $lr0v $lr8v $omr1
isub $lr0v $lm24v $ls8v
lpassa $lr8v $ls8v/$imr1
imax $ls8v $ls64 $lr24v
iadd $lr24v $ls32v $ls32v
l1bmd+1 $lr16v $lb0
l1bmd $lb0 $lr40v
msl $lr40v $ln8v
ixor $ls32v $lr40v $ln0v";

/// [`KERNEL`] with renamed registers, reordered lines and forwarded values.
const REFACTORED_KERNEL: &str = "\
lpassa $lm8v $ls48v
lpassa $lm0v $ls16v
imm i\"700\" $lr128/1000
isub $ls16v $lm16v $lr24v
isub $lm16v $ls16v $nowrite $omr3
lpassa $aluf $lr24v/$imr3
nop
imin $lr24v $lr128 $ls32v
iadd $aluf $lr48v $lr48v; l1bmd+1 $aluf $lb256
isub $lm24v $ls48v $ls24v $omr3
isub $ls48v $lm24v $lr24v
lpassa $ls24v $lr24v/$imr3
imax $lr24v $lr128 $nowrite; l1bmd $lb256 $ls56v
iadd $aluf $lr48v $lr48v
ixor $lr48v $ls56v $ln0v
msl $ls56v $ln8v";

/// Changes one address, stride, opcode, mask or memory in a line.
fn inject_bug(rng: &mut Rng, line: &str) -> Option<String> {
    let edits = [
        ("8v", "0v"),
        ("16v", "24v"),
        ("24v", "26v"),
        ("48v", "56v"),
        ("56v", "8v"),
        ("256", "512"),
        ("v ", " "),
        ("v ", "v4 "),
        ("isub", "iadd"),
        ("iadd", "ior"),
        ("imin", "imax"),
        ("imax", "imin"),
        ("msl", "msr"),
        ("700", "70"),
        ("+1", "+2"),
        ("/$imr3", ""),
        ("mr3", "mr4"),
        ("/1000", "/0000"),
        ("$ln8v", "$ln8v/1101"),
        ("$ls", "$lr"),
        ("$lr", "$ls"),
        ("$aluf", "$lr0v"),
    ];
    let (from, to) = rng.choice(edits)?;
    let start = rng.choice(line.match_indices(from).map(|(start, _)| start).collect::<Vec<_>>())?;
    let line = format!("{}{to}{}", &line[..start], &line[start + from.len()..]);
    parse_source_text(&SourceText::new("line", line.clone())).diagnostics.is_empty().then_some(line)
}

#[test]
fn ranks_injected_bugs_first_in_refactored_program() {
    assert!(compare_programs(KERNEL, REFACTORED_KERNEL).diff().is_equal());
    let (mut rng, mut ranks) = (Rng::with_seed(4), Vec::new());
    while ranks.len() < 60 {
        let mut lines: Vec<String> = REFACTORED_KERNEL.lines().map(str::to_owned).collect();
        let index = rng.usize(..lines.len());
        let Some(line) = inject_bug(&mut rng, &lines[index]) else { continue };
        lines[index] = line;
        let comparison = compare_programs(KERNEL, &lines.join("\n"));
        if !comparison.diff().is_equal() {
            let rank =
                comparison.diff().causes.iter().position(|cause| cause.location.line as usize == index + 1);
            assert!(
                rank.is_some_and(|rank| rank < 3),
                "{}\n{}",
                lines[index],
                format_diff_report(&comparison, 3).join("\n")
            );
            ranks.push(rank);
        }
    }
    let first_count = ranks.iter().filter(|&&rank| rank == Some(0)).count();
    assert!(first_count * 10 >= ranks.len() * 9, "first in only {first_count} of {}", ranks.len());
}

/// Opens Plus 2 with one changed destination, and the correct program as the baseline.
fn open_broken_plus_2() -> Console {
    let mut console = open_console(&PLUS_2.replace("$lm16v $lr0v", "$lm16v $lr8v"), Some(PLUS_2_TESTCASE));
    console.session.pin_baseline(Arc::new(SourceText::new("old.vsm", PLUS_2))).unwrap();
    console
}

fn compute_diff(console: &mut Console) -> Arc<BaselineDiff> {
    let CommandOutput::Diff(DiffOutput::Comparison(diff)) = execute_line(console, "diff") else {
        panic!("`diff` returned no comparison")
    };
    diff
}

#[test]
fn cause_command_moves_cursor_to_cause() {
    let mut console = open_broken_plus_2();
    assert_snapshot("diff_report", &run_lines(&mut console, &["diff"]));
    let position = execute_move(&mut console, "cause").position;
    assert_eq!(position.get_line(&console.session.debuggee().program), Some(10));
    assert_prints(&mut console, &["cause 9"], "cause 9 is out of range");
    assert_prints(&mut open_console(PLUS_2, None), &["diff"], "there is no baseline");
}

#[test]
fn locates_cause_inside_rewritten_formula() {
    let iterations =
        (0..5).map(|index| format!("ldec $lm{0}v $nowrite\nladd $aluf $lr0 $ln{0}v\n", 8 * index));
    let program =
        format!("imm i\"3\" $r1\nnop/2\n{}", iterations.collect::<String>()).replace("$ln16v", "$ln16v/1011");
    let mut console = open_console(&program, Some(PLUS_2_TESTCASE));
    console.session.pin_baseline(Arc::new(SourceText::new("old.vsm", PLUS_2))).unwrap();
    assert_eq!(compute_diff(&mut console).comparison.diff().causes[0].location.line, 8);
}

#[test]
fn debugger_reports_patch_as_cause() {
    let mut console = open_console(PLUS_2, Some(PLUS_2_TESTCASE));
    assert_prints(
        &mut console,
        &["goto 6", "d set $lr2 1 l9", "diff"],
        "cause 1: the what-if before line 6 changes a value",
    );
}

#[test]
fn debugger_compares_single_values_with_the_baseline() {
    let mut console = open_broken_plus_2();
    let diff = compute_diff(&mut console);
    let reader = console.session.debuggee().find_statement_at_line(12);
    let operands = diff.compare_operands(&console.session, reader, Pe::new(0), Cycle::FIRST).unwrap();
    assert_eq!(
        operands.iter().map(|operand| (operand.is_result, operand.is_different())).collect::<Vec<_>>(),
        [(false, true), (true, true)]
    );

    let site = ValueSite {
        cell: Cell::new(Memory::Grf0, Pe::new(0), 0),
        lanes: Lanes::ALL,
        reader,
        writer: Some(reader - 5),
    };
    let mut replay = diff.baseline.start_replay();
    assert_eq!(diff.find_baseline_word(&mut replay, site).unwrap(), operands[0].old.map(|value| value.word));
    // The `nop` does not read the cell, so the value is compared with its writer's result in the baseline.
    let unread_site = ValueSite { reader: reader - 1, ..site };
    assert_eq!(diff.find_baseline_word(&mut replay, unread_site).unwrap(), Some(operands[0].new.word));
}

#[test]
fn aligns_moved_merged_added_and_removed_lines() {
    use RowStatus::{Added, Changed, Moved, Removed, Same};
    let old = "iinc $peid $lr0\nidec $peid $lr2\nnop\ninot $peid $lr4\nfvadd $lm0 $lm0 $ls0\nl1bmd $lm0v $lb0\nmsl $peid $lr6";
    let new =
        "msl $peid $lr6\niinc $peid $lr0\nidec $mabid $lr2\nnop\nnop\ninot $peid $lr4; fvadd $lm0 $lm0 $ls0";
    let mut console = open_console(new, None);
    console.session.pin_baseline(Arc::new(SourceText::new("old.vsm", old))).unwrap();
    let rows: Vec<_> = compute_diff(&mut console)
        .rows
        .iter()
        .map(|row| (row.old_line, row.line, row.status, row.has_different_values))
        .collect();
    let expected = [
        (Some(7), Some(1), Moved, false),
        (Some(1), Some(2), Same, false),
        (Some(2), Some(3), Changed, true),
        (Some(3), Some(4), Same, false),
        (None, Some(5), Added, false),
        (Some(4), Some(6), Same, false),
        (Some(5), Some(6), Same, false),
        (Some(6), None, Removed, false),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn ranks_suspects_without_a_baseline() {
    let get_first_suspect = |from, to| {
        let mut console = open_console(&PLUS_2.replace(from, to), Some(PLUS_2_TESTCASE));
        let CommandOutput::Diff(DiffOutput::Suspects(suspects)) = execute_line(&mut console, "suspects")
        else {
            panic!("`suspects` returned no list")
        };
        suspects.first().map(|suspect| (suspect.line, suspect.reason))
    };
    assert_eq!(get_first_suspect("nop", "nop"), None);
    assert_eq!(
        get_first_suspect("$ln0v", "$ln0v/1110"),
        Some((6, SuspectReason::BlockedStore(WordRange::new(Memory::Lm1, 6, 1))))
    );
    assert_eq!(get_first_suspect("$lm16v $lr0v", "$lm16v $lr8v").unwrap().0, 10);
    assert_eq!(
        get_first_suspect("linc $lm16v", "ldec $lm16v"),
        Some((10, SuspectReason::Irregular { line: 7 }))
    );
    assert_eq!(
        get_first_suspect("linc $lm0v", "linc $lr64v"),
        Some((4, SuspectReason::UnwrittenRead(WordRange::new(Memory::Grf0, 64, 1))))
    );
}
