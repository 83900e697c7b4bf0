//! Random and fixed inputs for the kernels.

use super::model;
use crate::isa::{Conversion, PES_PER_L1B};
use crate::number::Format;
use crate::sim::kernel::{Buses, Flags, Operand, Row};
use fastrand::Rng;

/// An operand that owns its buses.
pub struct TestOperand {
    pub buses: Buses,
    pub negate: bool,
    pub conversion: Option<Conversion>,
}

impl TestOperand {
    /// Creates an operand from `bus(cycle, pe)`, which returns the 128 bits of the bus.
    pub fn new(mut bus: impl FnMut(usize, usize) -> u128) -> TestOperand {
        let mut buses = Buses::ZERO;
        for (cycle, pe) in iter_cycle_pe_pairs() {
            let bits = bus(cycle, pe);
            (buses.high[cycle].0[pe], buses.low[cycle].0[pe]) = ((bits >> 64) as u64, bits as u64);
            buses.has_low |= bits as u64 != 0;
        }
        TestOperand { buses, negate: false, conversion: None }
    }

    /// Fills the bus with `bits`-wide values of `element(rng, cycle, pe, index)`. With probability 1/4, the
    /// low long words are zero.
    pub fn generate_random(
        rng: &mut Rng,
        bits: u32,
        mut element: impl FnMut(&mut Rng, usize, usize, usize) -> u64,
    ) -> TestOperand {
        let count = 128 / bits as usize;
        let mut source = TestOperand::new(|cycle, pe| {
            pack_bus(bits, (0..count).map(|index| element(rng, cycle, pe, index)))
        });
        source.buses.has_low &= rng.u8(..4) > 0;
        source
    }

    pub fn as_operand(&self) -> Operand<'_> {
        Operand { negate: self.negate, conversion: self.conversion, ..self.buses.as_operand() }
    }

    /// Returns element `index` as a port with `format` reads it, after conversion and negation.
    pub fn read_element(&self, format: Format, cycle: usize, pe: usize, index: usize) -> u64 {
        let bus = get_bus(&self.buses, cycle, pe);
        let bits = match self.conversion {
            None => extract_element(bus, format.get_bit_width(), index),
            Some(Conversion::Round) if index >= 4 => return 0,
            Some(Conversion::Round) => model::narrow_to_half(extract_element(bus, 32, index)),
            Some(Conversion::Extend) => {
                model::extend_float(format, extract_element(bus, format.get_bit_width() / 2, index))
            }
        };
        bits ^ if self.negate { format.get_sign_bit() } else { 0 }
    }
}

pub fn iter_cycle_pe_pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..4).flat_map(|cycle| (0..PES_PER_L1B).map(move |pe| (cycle, pe)))
}

pub fn get_bus(buses: &Buses, cycle: usize, pe: usize) -> u128 {
    u128::from(buses.high[cycle].0[pe]) << 64
        | u128::from(if buses.has_low { buses.low[cycle].0[pe] } else { 0 })
}

pub fn extract_element(bus: u128, bits: u32, index: usize) -> u64 {
    (bus << (bits * index as u32) >> (128 - bits)) as u64
}

pub fn pack_bus(bits: u32, elements: impl IntoIterator<Item = u64>) -> u128 {
    elements.into_iter().zip(1..).map(|(element, count)| u128::from(element) << (128 - bits * count)).sum()
}

/// Creates (result, flags) buffers with stale contents, to verify that a kernel overwrites its outputs.
pub fn create_stale_outputs() -> (Buses, [Flags; 4]) {
    let rows = [Row([0xa5c3_96f0_5a3c_690f; PES_PER_L1B]); 4];
    (Buses { high: rows, low: rows, has_low: true }, [[0b1010; PES_PER_L1B]; 4])
}

/// Generates a `bits`-wide pattern that makes rounding ties and long carry chains likely.
pub fn generate_edge_case_bits(rng: &mut Rng, bits: u32) -> u64 {
    let all = u64::MAX >> (64 - bits);
    let pattern = match rng.u8(..8) {
        0 => 0,
        1 => 1 << rng.u32(..bits),
        2 => 1 << rng.u32(..bits) | 1 << rng.u32(..bits),
        3 => all << rng.u32(..bits),
        4 => rng.u64(..) << rng.u32(..bits),
        5 => rng.u64(..) & all >> rng.u32(..bits),
        _ => rng.u64(..),
    };
    all & if rng.u8(..4) == 0 { !pattern } else { pattern }
}

/// Generates an exponent field, usually within `spread` of `center`, and otherwise uniform or extreme.
pub fn generate_edge_case_exponent(rng: &mut Rng, format: Format, center: i32, spread: i32) -> u32 {
    let infinite = format.get_max_exponent();
    match rng.u8(..24) {
        0 => [0, 0, 1, 2, infinite - 2, infinite - 1, infinite, infinite][rng.usize(..8)],
        1 => rng.u32(..=infinite),
        _ => (center + rng.i32(-spread..=spread)).clamp(0, infinite as i32) as u32,
    }
}

pub fn generate_edge_case_float(rng: &mut Rng, format: Format, center: i32, spread: i32) -> u64 {
    format.compose_bits(
        rng.bool(),
        generate_edge_case_exponent(rng, format, center, spread),
        generate_edge_case_bits(rng, format.mantissa_bits),
    )
}

/// Chooses an exponent field: the bias, half or 1.5 times the bias, or a value near the minimum or maximum.
pub fn choose_center_exponent(rng: &mut Rng, format: Format) -> i32 {
    let bias = format.get_bias() as i32;
    [bias, bias, bias, bias / 2, 3 * bias / 2, 2, 2 * bias - 1][rng.usize(..7)]
}
