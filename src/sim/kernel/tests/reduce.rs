use super::model;
use super::source::{
    TestOperand, choose_center_exponent, create_stale_outputs, extract_element, generate_edge_case_bits,
    generate_edge_case_float, get_bus, iter_cycle_pe_pairs, pack_bus,
};
use crate::isa::{Conversion, PES_PER_L1B, REDUCTIONS, Reduction, ReductionOperation};
use crate::number::Format;
use crate::number::Precision;
use crate::sim::kernel::{Buses, reduce_mabs, reduce_stage};
use fastrand::Rng;

#[test]
fn every_stage_matches_the_model() {
    let mut rng = Rng::with_seed(6);
    for reduction in iter_reductions() {
        for count in [2, 4, 8].repeat(6) {
            let source = generate_operand(&mut rng, reduction, reduction.precision.get_float_format());
            let rows = source.buses.high.iter().chain(&source.buses.low).take(count);
            run_checked_stage(reduction, &rows.map(|row| &row.0[..48]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn every_reduction_over_mabs_matches_the_model() {
    let mut rng = Rng::with_seed(7);
    for reduction in iter_reductions() {
        let forms: &[_] = match reduction.precision {
            Precision::Single => &[(false, false), (false, true), (true, false), (true, true)],
            _ => &[(false, false)],
        };
        for &(extends, round) in forms {
            for mabs in [4, 16].repeat(8) {
                let format = if extends { Format::HALF } else { reduction.precision.get_float_format() };
                let conversion = extends.then_some(Conversion::Extend);
                run_checked_tree(
                    reduction,
                    round,
                    mabs,
                    &TestOperand { conversion, ..generate_operand(&mut rng, reduction, format) },
                );
            }
        }
    }
}

fn iter_reductions() -> impl Iterator<Item = Reduction> {
    REDUCTIONS.into_iter().flat_map(|(operation, _, letters)| {
        letters
            .chars()
            .filter_map(Precision::from_letter)
            .map(move |precision| Reduction { operation, precision })
    })
}

fn generate_operand(rng: &mut Rng, reduction: Reduction, format: Format) -> TestOperand {
    let (center, spread, zeros) =
        (choose_center_exponent(rng, format), [0, 3, 40][rng.usize(..3)], rng.u8(..8));
    TestOperand::generate_random(rng, format.get_bit_width(), |rng, _, _, _| {
        match reduction.precision.try_get_float_format() {
            _ if rng.u8(..8) < zeros => 0,
            Some(_) => generate_edge_case_float(rng, format, center, spread),
            None => generate_edge_case_bits(rng, format.get_bit_width()),
        }
    })
}

/// Runs the kernel, asserts that its result matches the model, and returns the result.
pub fn run_checked_stage(reduction: Reduction, inputs: &[&[u64]]) -> Vec<u64> {
    let (format, mut out) = (reduction.precision.get_float_format(), vec![u64::MAX; inputs[0].len()]);
    reduce_stage(reduction, inputs, &mut out);
    for (position, &actual) in out.iter().enumerate() {
        for index in 0..reduction.precision.get_lane_count() {
            let lane = |long_word| extract_element(pack_bus(64, [long_word]), format.get_bit_width(), index);
            let lanes: Vec<_> = inputs.iter().map(|input| lane(input[position])).collect();
            assert_eq!(
                lane(actual),
                model::reduce_stage(reduction, &lanes, format),
                "{reduction:?} of {lanes:x?}"
            );
        }
    }
    out
}

/// Runs the kernel, asserts that its result matches the model, and returns the result.
pub fn run_checked_tree(reduction: Reduction, round: bool, mabs: usize, source: &TestOperand) -> Buses {
    let mut out = create_stale_outputs().0;
    reduce_mabs(reduction, round, mabs, &source.as_operand(), &mut out);
    let is_sum = reduction.operation == ReductionOperation::Fadd;
    if is_sum && reduction.precision == Precision::Half {
        let extended =
            TestOperand { buses: source.buses.clone(), negate: false, conversion: Some(Conversion::Extend) };
        assert_tree_matches_model(
            Reduction { precision: Precision::Single, ..reduction },
            true,
            mabs,
            &extended,
            &out,
        );
    } else {
        assert_tree_matches_model(reduction, round, mabs, source, &out);
    }
    out
}

fn assert_tree_matches_model(
    reduction: Reduction,
    round: bool,
    mabs: usize,
    source: &TestOperand,
    out: &Buses,
) {
    let (format, is_sum) =
        (reduction.precision.get_float_format(), reduction.operation == ReductionOperation::Fadd);
    let takes_lo = reduction.precision == Precision::Single || reduction.operation == ReductionOperation::Bor;
    for (cycle, slot) in iter_cycle_pe_pairs().filter(|&(_, slot)| slot < PES_PER_L1B / mabs) {
        let results = (0..reduction.precision.get_lane_count() << usize::from(takes_lo)).map(|index| {
            let pes = (0..mabs).map(|mab| 4 * (slot / 4 * mabs + mab) + slot % 4);
            let mut lanes: Vec<_> = pes.map(|pe| source.read_element(format, cycle, pe, index)).collect();
            if mabs == 16 {
                lanes = lanes.chunks(4).map(|four| model::reduce_stage(reduction, four, format)).collect();
            }
            let result = model::reduce_stage(reduction, &lanes, if round { Format::HALF } else { format });
            if round && !is_sum { model::narrow_to_half(result) } else { result }
        });
        let expected = pack_bus(if round { 16 } else { format.get_bit_width() }, results);
        assert_eq!(get_bus(out, cycle, slot), expected, "{reduction:?}, round {round}, {mabs} MABs");
    }
}
