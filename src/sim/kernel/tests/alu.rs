use super::alu_model;
use super::source::{
    TestOperand, choose_center_exponent, create_stale_outputs, generate_edge_case_bits,
    generate_edge_case_float, get_bus, iter_cycle_pe_pairs, pack_bus,
};
use crate::isa::{ALU_FAMILIES, AluFunction, AluOp, Conversion, Immediate, Lanes};
use crate::number::Format;
use crate::number::Precision;
use crate::sim::kernel::{Buses, execute_alu};
use fastrand::Rng;

#[test]
fn every_opcode_matches_the_model() {
    let mut rng = Rng::with_seed(1);
    for op in list_alu_ops() {
        for _ in 0..12 {
            let center = choose_center_exponent(&mut rng, op.precision.get_float_format());
            let (x, y) = (generate_operand(&mut rng, op, center), generate_operand(&mut rng, op, center));
            run_checked_alu(op, &x, &y);
        }
    }
}

#[test]
fn opcodes_on_one_half_match_the_model_for_every_input() {
    use AluFunction::{Floor, Ftoi, Rsqrt};
    for (function, unsigned) in [(Floor, false), (Ftoi, false), (Ftoi, true), (Rsqrt, false)] {
        for batch in 0..64 {
            let first = |cycle, pe| (1024 * batch + 256 * cycle + 4 * pe) as u64;
            let x = TestOperand::new(|cycle, pe| pack_bus(16, first(cycle, pe)..first(cycle, pe) + 4));
            run_checked_alu(AluOp { function, precision: Precision::Half, unsigned }, &x, &x);
        }
    }
}

fn list_alu_ops() -> Vec<AluOp> {
    let mut opcodes = Vec::new();
    for family in &ALU_FAMILIES {
        let functions = match family.function {
            AluFunction::Bfn(_) => (6..=9).map(AluFunction::Bfn).collect(),
            AluFunction::Bfe(_) => (6..=9).map(AluFunction::Bfe).collect(),
            AluFunction::Imm(immediate) => {
                vec![AluFunction::Imm(Immediate { word: 0x8000_0005, ..immediate })]
            }
            function => vec![function],
        };
        let letters = if family.letters.is_empty() { "l" } else { family.letters };
        for precision in letters.chars().filter_map(Precision::from_letter) {
            for &function in &functions {
                opcodes.extend([false, true].map(|unsigned| AluOp { function, precision, unsigned }));
            }
        }
    }
    opcodes
}

fn generate_operand(rng: &mut Rng, op: AluOp, center: i32) -> TestOperand {
    let (format, spread) = (op.precision.get_float_format(), [0, 2, 8, 70][rng.usize(..4)]);
    if format == Format::HALF && rng.u8(..4) == 0 {
        let source = TestOperand::generate_random(rng, 32, |rng, _, _, _| {
            generate_edge_case_float(rng, Format::SINGLE, center + 96, spread)
        });
        return TestOperand { conversion: Some(Conversion::Round), ..source };
    }
    TestOperand::generate_random(rng, format.get_bit_width(), |rng, _, _, _| {
        match op.precision.try_get_float_format() {
            Some(_) => generate_edge_case_float(rng, format, center, spread),
            None => generate_edge_case_bits(rng, format.get_bit_width()),
        }
    })
}

/// Runs the ALU kernel for `op` on `x` and `y`, asserts that result and flags match the reference model, and
/// returns the result.
pub fn run_checked_alu(op: AluOp, x: &TestOperand, y: &TestOperand) -> Buses {
    let (mut out, mut flags) = create_stale_outputs();
    execute_alu(op, &x.as_operand(), &y.as_operand(), &mut out, Some(&mut flags));
    for (cycle, pe) in iter_cycle_pe_pairs() {
        let (actual, expected) =
            ((get_bus(&out, cycle, pe), flags[cycle][pe]), evaluate_model(op, x, y, cycle, pe));
        let inputs = [x, y].map(|source| get_bus(&source.buses, cycle, pe));
        assert!(actual == expected, "{op:?} of {inputs:032x?} gives {actual:x?}, not {expected:x?}");
    }
    out
}

fn evaluate_model(op: AluOp, x: &TestOperand, y: &TestOperand, cycle: usize, pe: usize) -> (u128, u8) {
    let (format, bits, lanes) =
        (op.precision.get_float_format(), op.precision.get_bit_width(), op.precision.get_lane_count());
    let lane_of = |pe, index| x.read_element(format, cycle, pe, index);
    let first_pe = pe / 4 * 4;
    match op.function {
        AluFunction::Zero => (0, 0),
        AluFunction::Imm(Immediate { word, upper_only }) => {
            (pack_bus(32, [word, if upper_only { 0 } else { word }].repeat(2).into_iter().map(u64::from)), 0)
        }
        AluFunction::Msl => (pack_bus(64, [lane_of(first_pe + (pe + 3) % 4, 0)]), 0),
        AluFunction::Msr => (pack_bus(64, [lane_of(first_pe + (pe + 1) % 4, 0)]), 0),
        AluFunction::Bfn(length) | AluFunction::Bfe(length) => {
            let share = if op.precision == Precision::Single { 1 } else { lanes };
            let converted = (0..if bits == 16 { 8 } else { lanes }).step_by(share).flat_map(|first| {
                let block: Vec<_> =
                    (0..4 * share).map(|at| lane_of(first_pe + at / share, first + at % share)).collect();
                let extends = matches!(op.function, AluFunction::Bfe(_));
                alu_model::convert_block(op.precision, length, extends, &block)
                    .into_iter()
                    .skip(pe % 4 * share)
                    .take(share)
            });
            (pack_bus(bits, converted), 0)
        }
        _ => {
            let result = |index| {
                alu_model::evaluate_lane(op, lane_of(pe, index), y.read_element(format, cycle, pe, index))
            };
            let lane = |index| if index < lanes { result(index).0 } else { lane_of(pe, index) };
            let flags =
                (0..lanes).filter(|&index| result(index).1).map(|index| Lanes::from_element(bits, index).0);
            (pack_bus(bits, (0..2 * lanes).map(lane)), flags.sum())
        }
    }
}
