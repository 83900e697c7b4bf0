//! The ALU's opcodes [SDM 3.6.12].

use crate::number::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AluOp {
    pub function: AluFunction,
    /// The lane precision: `Long` for `zero`, `msl` and `msr`, and the precision of the literal for `imm`.
    pub precision: Precision,
    /// Whether the opcode has the prefix `u`, or, for `imm`, whether the literal has type `ui` or `us`.
    pub unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    pub word: u32,
    /// `immu`: only the first word of each long word is set.
    pub upper_only: bool,
}

impl Immediate {
    pub const fn to_long_word(self) -> u64 {
        (self.word as u64) << 32 | if self.upper_only { 0 } else { self.word as u64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluFunction {
    Zero,
    Imm(Immediate),
    Msl,
    Msr,
    Passa,
    Inc,
    Dec,
    Not,
    Lnot,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Lsl,
    Lsr,
    Bsl,
    Bsr,
    Max,
    Min,
    Packbit,
    Rsqrt,
    Floor,
    Ftoi,
    /// The field is the offset below the sign bit of the tested bit of the first source.
    Relu(u8),
    Lrelud,
    Lreluo,
    Ilrelud,
    /// Converts to block float. The field is the mantissa length, which applies to halves only.
    Bfn(u8),
    /// Converts to half block float with the extended representation.
    Bfe(u8),
}

/// The opcodes that differ only in their precision letter and `u`.
pub struct AluFamily {
    pub name: &'static str,
    pub function: AluFunction,
    pub sources: usize,
    /// The allowed precision letters; empty for an opcode without a precision.
    pub letters: &'static str,
}

const fn define_family(
    name: &'static str,
    function: AluFunction,
    sources: usize,
    letters: &'static str,
) -> AluFamily {
    AluFamily { name, function, sources, letters }
}

pub const ALU_FAMILIES: [AluFamily; 35] = {
    use AluFunction as F;
    [
        define_family("passa", F::Passa, 1, "lisdfh"),
        define_family("add", F::Add, 2, "lis"),
        define_family("sub", F::Sub, 2, "lis"),
        define_family("inc", F::Inc, 1, "lis"),
        define_family("dec", F::Dec, 1, "lis"),
        define_family("and", F::And, 2, "lis"),
        define_family("or", F::Or, 2, "lis"),
        define_family("xor", F::Xor, 2, "lis"),
        define_family("not", F::Not, 1, "lis"),
        define_family("lnot", F::Lnot, 1, "lis"),
        define_family("lsl", F::Lsl, 2, "lis"),
        define_family("lsr", F::Lsr, 2, "lis"),
        define_family("bsl", F::Bsl, 2, "lis"),
        define_family("bsr", F::Bsr, 2, "lis"),
        define_family("max", F::Max, 2, "lisdfh"),
        define_family("min", F::Min, 2, "lisdfh"),
        define_family("packbit", F::Packbit, 2, "lisdfh"),
        define_family("rsqrt", F::Rsqrt, 1, "dfh"),
        define_family("floor", F::Floor, 1, "dfh"),
        define_family("ftoi", F::Ftoi, 1, "dfh"),
        define_family("relu", F::Relu(0), 2, "dfh"),
        define_family("relu0", F::Relu(0), 2, "dfh"),
        define_family("relu1", F::Relu(1), 2, "dfh"),
        define_family("relu2", F::Relu(2), 2, "dfh"),
        define_family("relu3", F::Relu(3), 2, "dfh"),
        define_family("lrelud", F::Lrelud, 2, "dfh"),
        define_family("lreluo", F::Lreluo, 2, "dfh"),
        define_family("ilrelud", F::Ilrelud, 2, "dfh"),
        define_family("bfn", F::Bfn(9), 1, "dfgh"),
        define_family("bfe", F::Bfe(9), 1, "h"),
        define_family("msl", F::Msl, 1, ""),
        define_family("msr", F::Msr, 1, ""),
        define_family("zero", F::Zero, 0, ""),
        define_family("imm", F::Imm(Immediate { word: 0, upper_only: false }), 0, ""),
        define_family("immu", F::Imm(Immediate { word: 0, upper_only: true }), 0, ""),
    ]
};
