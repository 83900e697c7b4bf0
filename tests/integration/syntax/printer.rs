use crate::common::{Features, generate_random_program, parse_program};
use itertools::Itertools;
use vsmdb::internal::isa::{Op, Program, StatementKind};
use vsmdb::internal::number::Precision;
use vsmdb::internal::source::Span;
use vsmdb::internal::syntax::parse_immediate;
use vsmdb::internal::syntax::printer::{format_immediate, format_statement};

/// The statements without what depends on their spelling: spans, and where a mask is written.
pub fn normalize_statements(program: &Program) -> Vec<StatementKind> {
    let mut kinds = program.statements().iter().map(|statement| statement.kind.clone()).collect_vec();
    let mut spans: Vec<&mut Span> = Vec::new();
    for kind in &mut kinds {
        match kind {
            StatementKind::Mv(mv) => spans.extend([&mut mv.from.span, &mut mv.to.span]),
            StatementKind::Instruction(instruction) => {
                instruction.expressions.sort_by_key(|expression| expression.op.get_unit());
                for expression in &mut instruction.expressions {
                    spans.extend([&mut expression.span, &mut expression.opcode_span]);
                    spans.extend(expression.sources.iter_mut().map(|source| &mut source.span));
                    for destination in &mut expression.destinations {
                        destination.has_explicit_mask = false;
                        spans.push(&mut destination.span);
                    }
                    spans.extend(collect_op_spans(&mut expression.op));
                }
            }
            _ => {}
        }
    }
    for span in spans {
        *span = Span::default();
    }
    kinds
}

fn collect_op_spans(op: &mut Op) -> Vec<&mut Span> {
    match op {
        Op::Mau(op) => op.matrix.iter_mut().map(|(_, span)| span).collect(),
        Op::MatrixWrite(port) | Op::MatrixRead(port) => vec![&mut port.span],
        Op::Down(port) => vec![&mut port.span],
        Op::Up(transfer) => vec![&mut transfer.port.span],
        Op::L2bm(transfer) => vec![&mut transfer.l1bm_span, &mut transfer.l2bm_span],
        Op::Multicast(multicast) => vec![&mut multicast.from_span, &mut multicast.to_span],
        Op::Alu(_) | Op::DarLoad(_) | Op::DarWrite => Vec::new(),
    }
}

fn print_program(program: &Program) -> String {
    program.statements().iter().map(|statement| format_statement(&statement.kind).unwrap()).join("\n")
}

#[track_caller]
fn assert_round_trip(text: &str) {
    let program = parse_program(text);
    let printed = print_program(&program);
    let pairs =
        normalize_statements(&program).into_iter().zip_eq(normalize_statements(&parse_program(&printed)));
    for ((expected, actual), line) in pairs.zip(printed.lines()) {
        assert_eq!(actual, expected, "{line}");
    }
}

#[test]
fn round_trips_random_programs() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        assert_round_trip(&generate_random_program(&mut random, 100, Features::ALL));
    }
}

#[test]
fn round_trips_the_programs_with_known_dumps() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/testcases/dumps")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "vsm") {
            assert_round_trip(&std::fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn prints_the_shortest_spelling_and_explicit_masks() {
    let cases = [
        ("ladd $lr[4,4,4,4] $ls[0,2,4,6] $ln[8,16,24,32]", "ladd $lr4 $ls0v $ln8v8"),
        ("lpassa $lm[4094,0,2,4] $ln[6,4,2,0]", "lpassa $lm4094v $ln[6,4,2,0]"),
        ("maskr 24\nzero $llr0v $ls0", "zero $llr0v/1000p $ls0"),
        ("l1bmd+15/$imr1 $lbi $lt", "l1bmd-1/$imr1 $lbi $t"),
        ("mvp/i1an64 $d0 $lc0", "mvp/n64i1a $d0 $lc0@.0"),
        ("imm h\"0.1\" $r0", "imm h\"0.099975586\" $r0"),
    ];
    for (text, expected) in cases {
        assert_eq!(print_program(&parse_program(text)), expected);
    }
}

#[test]
fn prints_a_literal_for_every_word() {
    let mut random = fastrand::Rng::with_seed(2);
    let special_words = [0, 0x8000_8000, 0x7e00_7e00, 0x0001_0001, 0x7f80_0000, 0x7fc0_0001, 1];
    let random_words = (0..300).flat_map(|_| [random.u32(..), random.u32(..0x1_0000) * 0x1_0001]);
    for word in special_words.into_iter().chain(random_words) {
        for precision in [Precision::Single, Precision::Half, Precision::Int, Precision::Short] {
            let literal = format_immediate(word, precision, word % 2 == 0);
            assert_eq!(parse_immediate(&literal).unwrap().0, word, "{literal}");
        }
    }
}
