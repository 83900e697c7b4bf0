//! Value numbers: identifiers that are equal only for values that are equal on every input.

use crate::number::Format;
use std::hash::{Hash, Hasher};

/// Identifies the value of one word in every PE, as a function of the initial state of the board.
///
/// A constant is stored exactly. Any other number is a 61-bit hash of how the value is computed, so two
/// different values have the same number with a probability of about 2^-61.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueNumber(u64);

/// The low bits of a number hold its class, which is one of the constants below.
const CLASS_MASK: u64 = 0b111;
const CONSTANT: u64 = 0;
const OPAQUE: u64 = 1;
const NORMALIZED_SINGLE: u64 = 2;
const NORMALIZED_DOUBLE_HIGH: u64 = 3;
const NORMALIZED_DOUBLE_LOW: u64 = 4;
const INVALID: u64 = 5;

impl ValueNumber {
    pub const ZERO: ValueNumber = ValueNumber::from_constant(0);
    /// The output of an idle unit, or any value derived from such an output. Storing it aborts the emulator.
    pub const INVALID: ValueNumber = ValueNumber(INVALID);

    pub const fn from_constant(bits: u32) -> ValueNumber {
        ValueNumber((bits as u64) << 32 | CONSTANT)
    }

    /// Creates the value number of an opaque value by hashing `key`.
    #[inline]
    pub fn from_key(key: impl Hash) -> ValueNumber {
        ValueNumber(NumberHasher::hash_key(key)).with_class(OPAQUE)
    }

    const fn with_class(self, class: u64) -> ValueNumber {
        ValueNumber(self.0 & !CLASS_MASK | class)
    }

    /// Tags `self` as a single-precision MAU result, which is normalized.
    pub(super) const fn to_normalized_single(self) -> ValueNumber {
        self.with_class(NORMALIZED_SINGLE)
    }

    /// Derives the value numbers `[high, low]` of a double-precision MAU result from `self`.
    pub(super) const fn to_normalized_double(self) -> [ValueNumber; 2] {
        [self.with_class(NORMALIZED_DOUBLE_HIGH), self.with_class(NORMALIZED_DOUBLE_LOW)]
    }

    pub const fn as_constant(self) -> Option<u32> {
        if self.0 & CLASS_MASK == CONSTANT { Some((self.0 >> 32) as u32) } else { None }
    }

    /// Whether `fvpassa` leaves the word unchanged.
    pub fn is_normalized_single(self) -> bool {
        match self.as_constant() {
            Some(bits) => is_normalized(Format::SINGLE, bits.into()),
            None => self.0 & CLASS_MASK == NORMALIZED_SINGLE,
        }
    }

    /// Whether `dvpassa` leaves the long word unchanged.
    pub fn is_normalized_double(high: ValueNumber, low: ValueNumber) -> bool {
        match (high.as_constant(), low.as_constant()) {
            (Some(high), Some(low)) => is_normalized(Format::DOUBLE, u64::from(high) << 32 | u64::from(low)),
            _ => [high, low] == high.to_normalized_double(),
        }
    }
}

/// Whether the MAU can produce `bits` in `format`: not -0, nor a zero or an infinity with mantissa bits.
fn is_normalized(format: Format, bits: u64) -> bool {
    match bits & format.encode_infinity() {
        0 => bits == 0,
        exponent if exponent == format.encode_infinity() => bits & format.get_mantissa_mask() == 0,
        _ => true,
    }
}

/// A deterministic hasher that mixes all bits after every input. Faster hash-table hashers collide more
/// often, and a collision would be a false proof of equivalence.
#[derive(Clone, Copy, Debug, Default)]
pub struct NumberHasher(u64);

impl NumberHasher {
    #[inline]
    pub fn hash_key(key: impl Hash) -> u64 {
        let mut hasher = NumberHasher::default();
        key.hash(&mut hasher);
        hasher.finish()
    }
}

impl Hasher for NumberHasher {
    /// One round of SplitMix64, which is a bijection.
    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        let mut state = (self.0 ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
        state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.0 = state ^ state >> 31;
    }

    #[inline(always)]
    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
