//! Rules of the official emulator that the programs in `testcases/dumps` leave out.
//!
//! A case is VSM lines separated by `|`, and its expectations. Hazards are ignored.

use crate::common::parse_program;
use std::ops::Range;
use vsmdb::internal::isa::{Cell, Level, Memory, Scope};
use vsmdb::internal::sim::{Board, HaltReason, PoisonSource, emulate};
use vsmdb::internal::syntax::parse_scope;

/// Runs each case after `setup`. The expectations of a case have `;` between them:
///
/// | Expectation | Means |
/// |---|---|
/// | `s 4 m1p2 = 7 0xff` | Cells 4 and 5 of GRF1 hold these, in the first PE of the scope |
/// | `stall 2`, `idle 2`, … | The run ends for that cause at the case's second line. Without one it must finish |
/// | `prints TEXT` | The dump contains the text |
#[track_caller]
fn check_cases(setup: &str, cases: &[(&str, &str)]) {
    let mut start = Board::default();
    assert_eq!(
        emulate(&mut start, &parse_program(&setup.replace('|', "\n")), &mut Vec::new()).unwrap(),
        None
    );
    for (code, expectations) in cases {
        let (mut board, mut dump) = (start.clone(), Vec::new());
        let mut halt =
            emulate(&mut board, &parse_program(&code.replace('|', "\n")), &mut dump).unwrap().map(|halt| {
                let cause = match halt.cause {
                    HaltReason::Stall(_) => "stall",
                    HaltReason::RaisedTwice(_) => "twice",
                    HaltReason::InvalidStored(PoisonSource::IdleUnit { .. }) => "idle",
                    HaltReason::InvalidStored(PoisonSource::Block { .. }) => "block",
                    HaltReason::RoundedWideLanes
                    | HaltReason::EmptyMv
                    | HaltReason::Get(_)
                    | HaltReason::DramLimit => "abort",
                };
                format!("{cause} {}", halt.statement + 1)
            });
        let dump = String::from_utf8(dump).unwrap();
        for expectation in expectations.split("; ") {
            if let Some(text) = expectation.strip_prefix("prints ") {
                assert!(dump.contains(text), "{code}\nprints\n{dump}and not {text}");
            } else if let Some((location, values)) = expectation.split_once(" = ") {
                let (first, expected) =
                    (parse_cell(location), values.split(' ').map(parse_number).collect::<Vec<_>>());
                let cells = (first.index..).map(|index| Cell::new(first.memory, first.pe, index));
                let actual: Vec<_> = cells.take(expected.len()).map(|cell| board.read_cell(cell)).collect();
                assert_eq!(actual, expected, "{location} is {actual:x?} after {code}");
            } else {
                assert_eq!(halt.take().as_deref(), Some(expectation), "{code}");
            }
        }
        assert_eq!(halt, None, "{code}");
    }
}

fn parse_cell(location: &str) -> Cell {
    let words: Vec<_> = location.split(' ').collect();
    let memory = Memory::ALL.into_iter().find(|memory| memory.letters() == words[0]).unwrap();
    let scope = words.get(2).map_or(Scope::BOARD, |scope| parse_scope(scope).unwrap());
    Cell::new(memory, scope.first(), parse_number(words[1]) as u32)
}

fn parse_number(text: &str) -> u64 {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).unwrap()
}

/// `d set` lines that give each unit's `addresses` the values `step × unit + address`.
fn generate_counting_sets(operand: &str, level: Level, addresses: Range<u64>, step: u64) -> String {
    let line = |(pe, unit): (_, u64)| {
        let payload: String =
            addresses.clone().map(|address| format!("l{:x}", step * unit + address)).collect();
        let (scope, start, count) = (Scope::from_unit(pe, level), addresses.start, addresses.clone().count());
        match operand {
            "$d" => format!("r {unit} {start:x} {count:x} {payload}|"),
            _ => format!("d set {operand}{start}{scope} {count} {payload}|"),
        }
    };
    Scope::BOARD.iter_units(level).zip(0..).map(line).collect()
}

const ONE_TO_FOUR: &str = "d set $lr0 4 l1l2l3l4|d set $ls0 4 l9l9l9l9";

#[test]
fn step_reads_previous_state() {
    #[rustfmt::skip]
    check_cases(ONE_TO_FOUR, &[
        ("linc $lr0v $lr2v", "r 0 = 1 2 3 4 5"),
        ("linc $lr0 $lr0", "r 0 = 2"),
        ("lpassa $lr0v $ls0", "s 0 = 4"),
        ("lpassa $lr0v $ls0/0110", "s 0 = 3"),
        ("d set $lt 1 l4|lpassa $lr2 $t $lmt0/1000", "m 1 = 0 2; t 0 = 2"),
        ("d set $lt 1 l4|d set $lm4 1 l8|lpassa $lmt0 $t", "t 0 = 8 0 0"),
        ("lpassa $ls8 $omr1|lpassa $lr0v $ls0v/$imr1 $omr1|lpassa $lr0v $ln0v/$imr1", "s 0 = 1 2 3 4; n 0 = 0"),
        ("lpassa $lr0v $ls0v/$imr9", "s 0 = 9 9 9 9"),
    ]);
}

#[test]
fn applies_write_and_zero_flush_masks() {
    #[rustfmt::skip]
    check_cases(ONE_TO_FOUR, &[
        ("lpassa/0110 $lr0v $ls0v", "s 0 = 0 2 3 0; aluf 0 = 0 0 2 0 3 0 0"),
        ("lpassa $lr0v $ls0v/0110", "s 0 = 9 2 3 9; aluf 0 = 1 0 2 0 3 0 4"),
        ("lpassa/0000 $llr0 $lls0", "s 0 = 0 2"),
        ("lpassa/0000 $lr0 $omr1", "omr 4 = 0"),
        ("lpassa $llr0 $lls0/0000p", "s 0 = 9 2"),
        ("lpassa $llr0 $t/1000", "t 0 = 1 2 0 0"),
        // Only the last half word of 1 is not zero, so the flags of `sdec` are 0001.
        ("sdec $lr0 $omr1|lnot $llr0 $t/$imr1", "t 0 = 0xfffe 2"),
        ("lpassa $ls8 $omr1|lpassa $ls8 $omr1/0100", "omr 4 = 0 0xffffffffffffffff 0 0"),
        ("sdec $lr0 $omr1|imm s\"6\" $nowrite|lpassa $aluf $mb/$imr1 $lnb/$imr1", "mb 0 = 0; nb 0 = 6"),
        ("d set $lm0 1 h0_1_0_0|sdec $lm0 $omr1|imm s\"6\" $s1/$imr1", "s 0 = 6"),
        ("lpassa $lr0v $lmb/0110", "mb 0 = 3"),
        ("maskrs 24|lpassa $lr0v $ls0v $ln0v/0001|linc $lr0v $lr0v", "s 0 = 1 2 3 4; n 0 = 0 0 0 4; r 0 = 2 2"),
    ]);
}

#[test]
fn computed_addresses_round_down_and_wrap() {
    #[rustfmt::skip]
    check_cases(ONE_TO_FOUR, &[
        ("lpassa $lr0v $ln4090v", "n 2045 = 1 2 3 4"),
        ("lpassa $lr0v $ls508v", "s 254 = 1 2 3 4"),
        ("d set $lr8 1 l1fff|lpassa $lr8 $lnb|lpassa $lr0v $ln0v", "nb 0 = 4095; n 2047 = 1 2 3 4"),
        ("lpassa $lr0 $lmb $t|lpassa $lr6 $lmt0", "m 0 = 0 4"),
        ("d set $lt 1 s2_0|lpassa $lr6 $lmt0/1000", "m 0 = 4 0"),
        ("lpassa $lr6 $lnb|d set $ln0 1 l5|d get $ln0n0c0b0m0p0 1", "n 0 = 5; prints v:0x5)"),
        ("lpassa $lr6 $ln0j1", "n 0 p1 = 0 4; n 0 p2 = 4 0"),
        ("lpassa $peid $t|imm i\"7\" $r0|lpassa $r0 $mt0", "m 2 m1p0 = 0x700000000; m 2 m1p1 = 7; m 2 m1p2 = 0"),
        ("d set $lm2 1 s5_6|lpassa $peid $lmb|lpassa $m0 $ls0", "s 0 p2 = 0x500000000; s 0 p3 = 0x600000000"),
    ]);
}

#[test]
fn invalid_value_aborts_only_when_stored() {
    #[rustfmt::skip]
    check_cases(ONE_TO_FOUR, &[
        ("lpassa $aluf $ls0v", "idle 1"),
        ("lpassa $lr0 $nowrite|lpassa $mauf $ls0v", "idle 2"),
        ("lpassa $mauf $nowrite|lpassa $lr0 $ls0", "s 0 = 1"),
        ("lpassa $mauf $ls0v/0000|lpassa $mauf $lls0v/ll0000", "s 0 = 9 9 9 9"),
        ("lpassa $mauf $ls0v/$imr1", "s 0 = 9"),
        ("lpassa $peid $omr1|lpassa $mauf $ls0v/$imr1", "idle 2"),
        ("lpassa $mauf $lls0v/0000p", "idle 1"),
        ("lpassa/0000 $mauf $ls0v", "idle 1"),
        ("lpassa $mauf $nowrite|dvpassa $aluf $nowrite|nop|lpassa $mauf $t", "idle 4"),
        ("lpassa $ls8 $omr1|lpassa $mauf $omr1", "omr 4 = 0 0 0 0"),
        ("l1bmd $aluf $lb0", "idle 1"),
        ("dmwrite $aluf $lx0", "idle 1"),
        ("l1bmd $aluf $lbi|l1bmd $lbi $ls0", "idle 2"),
        ("linc $lr0v $nowrite|nop/2|mvnop|noforward|ldec $lr0 $t; noforward|lpassa $aluf $ls0v", "s 0 = 2 3 4 5"),
        ("ipassa $llr0r $nowrite", "abort 1"),
        ("msl $llr0r $nowrite", "abort 1"),
        ("mvp/n0 $d0@0 $p0@0", "abort 1"),
    ]);
}

#[test]
fn invalid_block_poisons_products() {
    // In MAB 1, the exponents of the matrix row that PE 0 multiplies differ.
    let setup = "d set $lr0 4 l3ff8000000000000l3ff8000000000000l3ff8000000000000l3ff8000000000000|\
                 d set $ls0 1 l3ff8000000000000|d set $lr0m1p3 1 l4008000000000000|dmwrite $lr0v $lx0";
    #[rustfmt::skip]
    check_cases(setup, &[
        ("dmmulu $lx $ls0 $ln0", "block 1"),
        ("dmmulu $lx $ls0 $nowrite|dvpassa $mauf $ln0", "block 2"),
        ("dmmuld $lx $ls0 $ln0", "n 0 m1p2 = 0x4010000000000000"),
        ("dmmulu $lx $ls0 $nowrite|l1bmm@0 $mauf $lb0", "b 0 = 0x4010000000000000"),
        ("dmmulu $lx $ls0 $nowrite|l1bmm@1 $mauf $lb0", "block 2"),
        ("ldec $subpeid $omr1|dmmulu $lx $ls0 $ln0/$imr1", "n 0 m1p1 = 0x4010000000000000"),
        ("ldec $subpeid $omr1|dmmulu $lx $ls0 $nowrite|msl $mauf $ln0/$imr1", "block 3"),
    ]);
}

#[test]
fn wait_counts_the_mvs_of_its_tag() {
    #[rustfmt::skip]
    check_cases(ONE_TO_FOUR, &[
        ("linc $lr0 $lr0; wait i10|linc $lr0 $lr0|d get $lr0n0c0b0m0p0 1", "stall 1; r 0 = 1; prints v:0x1)"),
        ("d set $lc0 1 l5|nop; wait i01|mvp/n64 $lc0 $d0|d set $lr0 1 l7", "stall 2; d 0 = 0; r 0 = 7"),
        ("mvp/n64i01 $lc0 $d0|nop; wait i01|noforward; wait i01", "stall 3"),
        ("mvp/n64i01 $lc0 $d0|mvp/n64i01 $lc0 $d0|nop; wait i01", "twice 3"),
        ("mvp/n64i01 $lc0 $d0|mvp/n64i01 $lc0 $d0|linc $lr0 $lr0", "r 0 = 2"),
        ("mvp/n64iff $lc0 $d0|mvp/n64i02 $lc0 $d0|nop; wait i02|nop; wait iFF|mvp/n64i02 $lc0 $d0|\
          linc $lr0 $lr0; wait i02", "r 0 = 2"),
        ("nop/4000000000|linc $lr0 $lr0", "r 0 = 2"),
    ]);
}

/// L1BM holds its addresses, `$lr0` holds `$peid`, and `$lr2` its complement.
fn generate_l1bm_setup() -> String {
    generate_counting_sets("$lb", Level::L1b, 0..512, 0) + "lpassa $peid $lr0|lnot $peid $lr2"
}

#[test]
fn turnaround_read_uses_layout_of_writer() {
    #[rustfmt::skip]
    check_cases(&generate_l1bm_setup(), &[
        ("l1bmd-2 $lr0 $lbi|l1bmd-2 $lbi $ls0", "s 0 m15p1 = 5; b 0 = 0 1 2"),
        ("l1bmd+1 $lr0 $lbi|l1bmd+5 $lbi $ls0", "s 0 m2p0 = 4"),
        ("l1bmd+1 $lr0 $lb0|l1bmd+1 $lbi $ls0|l1bmd+1 $lb0 $ln0v", "s 0 m2p0 = 4; n 0 m2p0 = 0"),
        ("l1bmm@2 $lr0 $lbi|l1bmd $lbi $ls0", "s 0 m7p1 = 9"),
        ("l1bmm@0 $llr0 $llbi|l1bmd $lr0 $lbi|l1bmd $lbi $lls0", "s 0 p1 = 1 0xfffffffffffffffe; s 0 m1p0 = 4 0"),
        ("l1bmd $lr0 $lbi|nop|l1bmp $lb9 $t|l2bmb $lc0 $lb0|zero $t|l1bmd $lbi $ls0", "s 0 m1p1 = 5"),
        ("l1bmd $lr0 $lbi|l1bmd $lbi $ls0; l1bmm@3 $lr0 $lbi|l1bmm $lbi $ln0", "s 0 m1p1 = 5; n 0 m1p1 = 13"),
        ("l1bmd $lr0 $lbi|l1bmm@3 $lr0 $lb0; noforward|l1bmd $lbi $ls0", "s 0 m1p1 = 5; b 0 = 12"),
        // A read without a write in the same step replaces the contents with MAB 0's `$lbf`.
        ("l1bmd $lr0 $lbi|l1bmd $lb64 $t|l1bmd $lbi $ls0|nop|l1bmd $lbi $ln0v", "s 0 m1p1 = 5; n 0 m1p1 = 65 129"),
        ("l1bmd $lr0 $lbi|zero $t|l1bmd $lbi $ls0|nop|l1bmd $lbi $ln0v", "n 0 m1p1 = 0 1 2 3"),
        ("l1bmd $lr0 $lbi|l1bmd $lbi $t; noforward|l1bmd $lbi $ls0", "s 0 m1p1 = 5"),
    ]);
}

#[test]
fn every_step_fills_lbf() {
    #[rustfmt::skip]
    check_cases(&generate_l1bm_setup(), &[
        ("l1bmp $lb40 $nowrite|zero $t|lpassa $lbf $ls0v", "s 0 m3p1 = 0 1 2 3"),
        ("l1bmd $lr0 $lbi|l1bmd $lr2 $lbi|lpassa $lbf $ls0", "s 0 m1p1 = 5"),
        ("l1bmp/0101 $lb40 $t/0101|nop|l1bmp $lb0 $t; noforward|lpassa $lbf $ls0v", "s 0 = 0 41 0 43"),
    ]);
}

#[test]
fn l1bm_transfers_follow_their_layouts() {
    #[rustfmt::skip]
    check_cases(&generate_l1bm_setup(), &[
        ("l1bmp $llb10 $lls0v", "s 4 = 12 16"),
        ("l1bmm $llb16 $lls0v", "s 2 m5p3 = 27 31"),
        ("l1bmm4 $llb32 $lls0v", "s 6 m9p2 = 146 150"),
        ("l1bmd+3 $lb64 $ls0v", "s 1 m1p2 = 186"),
        ("l1bmd+3 $lr0 $lb0", "b 4 = 56 57 58 59"),
        ("l1bmm4@2 $lr0 $lb0", "b 13 = 57"),
        ("l1bmm@1 $lr0 $llb0", "b 0 = 4 5 6 7 0 0 0 0"),
        ("l1bmrliadd $lr0 $lb8", "b 7 = 7 480 496 512 528 480; b 23 = 528 24"),
        ("l1bmr4liadd $lr0 $lb0", "b 5 = 92"),
        ("l1bmp $lb8190 $ls0v", "s 0 = 0 0 0 1"),
        ("l1bmm@1 $lr0 $lb8188", "b 8191 = 7 4"),
    ]);
    #[rustfmt::skip]
    check_cases("d set $lr0m3 1 l7e01000180053e00|d set $ls0m3 2 l3f80600050400000l304000003fffe000", &[
        ("l1bmrfmax $lr0e $llb0", "b 0 = 0x7f80400000004000; b 4 = 0x3f800000"),
        ("l1bmrfmin $lr0e $llb0", "b 0 = 0; b 4 = 0x8001400000000000"),
        ("l1bmrfmaxr $lls0 $lb0", "b 0 = 0x3e027f0001004000; b 4 = 0x3e027f0001004000"),
    ]);
}

#[test]
fn every_step_fills_mreadf() {
    // Row r of x is 16r + p in PE p, and that of y is 100 more.
    let rows = |operand, first: u32| {
        let payload = |pe| (0..4).map(|row| format!("l{:x}", first + 16 * row + pe)).collect::<String>();
        (0..4).map(|pe| format!("d set {operand}p{pe} 4 {}|", payload(pe))).collect::<String>()
    };
    let setup = rows("$lr0", 0) + &rows("$lm0", 100) + "dmwrite $lr0v $lx0|dmwrite $lm0v $ly0";
    #[rustfmt::skip]
    check_cases(&setup, &[
        ("zero $t|lpassa $mreadf $ls0v", "s 0 p1 = 116 117 118 119"),
        ("dmread $lx2 $t|zero $t|lpassa $mreadf $ls0v", "s 0 p1 = 116 117 118 119"),
        ("fvpassa $t $nowrite|lpassa $mreadf $ls0v", "s 0 p1 = 0 0x7400000000 0 0x7500000000"),
        ("dmmulu $ly $t $nowrite|lpassa $mreadf $ls0v", "s 0 p1 = 16 17 18 19"),
        ("dmwrite $t $ly0|lpassa $mreadf $ls0v", "s 0 p1 = 16 17 18 19"),
        ("dmwrite $t $ly0; dvpassa $t $nowrite|lpassa $mreadf $ls0v", "s 0 p1 = 19 16 17 18"),
        ("dmread/0110 $lx2 $t/0110|nop|lpassa $mreadf $ls0v", "s 0 p1 = 0 19 16 0"),
        ("dmwrite $lr0v $ly3|dmread $ly2 $ls0v", "s 0 p0 = 18 19 16 17; s 0 p3 = 2 3 0 1"),
        ("hmwrite $llr0 $lly15", "y 14 p1 = 1 17 1 17"),
    ]);
}

#[test]
fn l2bm_transfers_collide_and_wrap() {
    let setup = generate_counting_sets("$lc", Level::L2b, 0..512, 0)
        + &generate_counting_sets("$lb", Level::L1b, 0..128, 1000);
    #[rustfmt::skip]
    check_cases(&setup, &[
        ("l2bmb@[2,6] $lc32 $lb16", "b 79 n0b6 = 95; b 79 n0b3 = 3079"),
        ("l2bmb2 $lc64 $lb0", "b 18 n0b5 = 162"),
        ("l2bmd $lc0 $lb8", "b 17 n0b3 = 89"),
        ("l2bmd $lb8 $lc64; noforward", "c 203 = 1027"),
        ("l2bmrliadd@1/6 $lb0 $lc16", "c 21 = 16020"),
        ("l2bmr2liadd $lb0 $lc0", "c 100 = 9040"),
        ("l2bmi@2/1 $lb0 $lb64", "b 70 n0b7 = 3006; b 70 n0b3 = 3070"),
        ("l2bm@1 $lb0 $lc0|l2bmrdfadd@1 $lb0 $lc64", "c 0 = 1000; c 64 = 0"),
        ("l2bmb $lc64 $lb0; l1bmm@0 $lr0 $lb0", "b 3 = 67 0; b 15 = 0 80"),
        ("l1bmm@0 $lr0 $lb0; l2bmb $lc64 $lb0", "b 3 = 67 0; b 15 = 0 80"),
        ("l2bmb $lc64 $lb0; l1bmp $lb0 $ls0v", "s 0 = 0 1 2 3"),
        ("l2bm@1 $lb0 $lc0; l1bmd $lr0 $lb0", "c 0 = 1000 1001; b 0 n0b1 = 0"),
        ("l2bmb $lc32752 $lb8176", "b 8191 = 0 0 1 2"),
        ("l2bm@1 $lb8176 $lc32752", "c 32767 = 0 1000 1001"),
    ]);
}

#[test]
fn l2bmdarw_writes_four_dar_entries() {
    #[rustfmt::skip]
    check_cases(&generate_counting_sets("$lc", Level::L2b, 0..512, 1000), &[
        ("l2bmdars $lc64@.0 $dar0", "dar 0 = 0 0 0 0"),
        ("l2bmdars $lc64@.0 $dar1022; l2bmdarw", "dar 1022 = 0 64 0 65 0 0"),
        ("l2bmdars $lc64@.1 $dar0|nop|l2bmdarw|zero $t|l2bmdarw", "dar 0 n1 = 0 3064 0 3065 0 3066 0 3067 0 0"),
        ("l2bmdars $lc64@.0 $dar8; l2bmdarw|l2bmdars $lc128@.1 $dar100; l2bmdarw",
         "dar 8 = 0 64 0 65 0 130 0 131; dar 100 = 0 0 0 0"),
        ("l2bmdars $lc64@.0 $dar8|mvp/n64 $lc0 $d0|d set $lr0 1 l1|l2bmdars $lc128@.0 $dar100; l2bmdarw",
         "dar 8 = 0 128; dar 100 = 0 0"),
        ("l2bmdars $lc64@.0 $dar8|nop|l2bmdars $lc128@.0 $dar100; l2bmdarw", "dar 8 = 0 0; dar 100 = 0 128"),
    ]);
}

#[test]
fn mv_statements_read_before_they_write_and_wrap() {
    let setup = generate_counting_sets("$lc", Level::L2b, 0..512, 50000)
        + "mvp/n512 $lc0@.0 $p0|"
        + &generate_counting_sets("$lc", Level::L2b, 0..512, 10000)
        + &generate_counting_sets("$d", Level::Group, 0..512, 1000)
        + "d set $lc1024 2 s0_as2_2|l2bmdars $lc1024@.0 $dar6; l2bmdarw";
    #[rustfmt::skip]
    check_cases(&setup, &[
        ("mvb/n128 $d32 $lc0", "c 100 n3c1 = 2052"),
        ("mvb4/n128 $d0 $lc0", "c 100 n2c1 = 2052; c 100 n2c0 = 2036"),
        ("mvd/n64 $p0@1 $lc0", "c 17 n2c1 = 100209"),
        ("mvd/n128 $p0@0 $d16", "d 33 n3 = 113"),
        ("mvrliadd/n64 $lc0 $d0", "d 1 n2 = 280264"),
        ("mvr4liadd/n64 $lc0 $d0", "d 18 n1 = 160072"),
        ("mvp/n64nd3 $di7@0 $lc0@0.0", "c 0 = 160; c 16 = 176; c 32 = 192; c 48 = 32"),
        ("mvp/n64 $di7@0 $lc0@0.0", "c 0 = 160; c 16 = 176; c 32 = 192; c 48 = 208"),
        ("mvp/n64nd1 $lc0@0.0 $di6@0", "d 160 = 16; d 32 = 48"),
        ("mvp/n128 $p0@1 $p16@1", "p 15 n1 = 100015 100000; p 143 n1 = 100127 100144"),
        ("mvp/n128 $p64@0 $p524272@1", "p 524287 n1 = 79 80"),
        ("mvp/n64 $lc64@0.1 $d536870896@2|mvp/n64 $d536870896@2 $p0@0", "d 536870911 n2 = 10079 10080; p 15 = 10079 10080"),
        ("mvp/n128 $d0 $lc32704@.1", "c 32767 n1c1 = 1063 1064; c 0 n1c0 = 20000"),
    ]);
}

#[test]
fn d_get_matches_the_emulator_and_prints_pdm() {
    let setup = generate_counting_sets("$lb", Level::L1b, 0..8, 0)
        + "d set $lm0 4 l1l2l3lfff0000000000000|d set $llt 2 l1l2l3l4";
    #[rustfmt::skip]
    check_cases(&setup, &[
        ("d getd $lm1n0c0b0m0p0 1", "prints LM0(n0c0b0m0p0,1):(0) (0x0000000000000001) #d getd $lm1n0c0b0m0p0 1\n"),
        ("d getd $llm2n0c0b0m0p0 1", "prints ,2):{(0) (0x0000000000000002), (0) (0x0000000000000003)}"),
        ("d get $llm4n0c0b0m0p0 1|d get $llm6n0c0b0m0p0 1", "prints , (f:-INF, i:; prints {(f:-inf, i:"),
        ("d getd $llb0n0c0b0p3 2", "prints L1BM(n0c0b0,1):{(0) (0x0000000000000001), (0) (0x0000000000000005)}"),
        ("d  getd  $tn0c0b0m0p0 6 # six", "prints ,5):(0) (0x0000000000000003) #d getd $ltn0c0b0m0p0 6\n"),
        ("d get $omr24n0c0b0m0p0 2", "prints ,24):Mask{0} #d get $omr24n0c0b0m0p0 2\nDEBUG-OMR(n0c0b0m0p0,25):Mask{15}"),
        ("d getd $lm4094n0c0b0m0p0 2", "prints ,4096):(0) (0x0000000000000001)"),
        ("d set $lc0 1 l6|mvp/n64 $lc0@0.0 $p0@0|d getd $p0n0 1", "prints PIU(n0,0):(0) (0x0000000000000006)"),
        ("d set $m3 2 s7_1s9_1", "m 1 = 7 0x900000003"),
        ("d set $lt 1 l9", "t 0 = 9 2"),
        ("d set $llm0 2 l5l6l7l8", "m 0 = 5 6 7 8"),
    ]);
}
