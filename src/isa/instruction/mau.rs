//! The MAU's arithmetic and its matrix registers [SDM 3.6.9 to 3.6.11].

use crate::isa::{Conversion, Cycle, Memory};
use crate::number::Precision;
use crate::source::Span;

/// An input of the MAU, which computes `A × B + C`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    A,
    B,
    C,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MauForm {
    Vfma,
    Vmul,
    Vadd,
    Vpassa,
    Mfma,
    Mmul,
}

/// Each form's name and the ports that its PE sources feed.
pub const MAU_FORMS: [(MauForm, &str, &[Port]); 6] = [
    (MauForm::Vfma, "vfma", &[Port::A, Port::B, Port::C]),
    (MauForm::Vmul, "vmul", &[Port::A, Port::B]),
    (MauForm::Vadd, "vadd", &[Port::A, Port::C]),
    (MauForm::Vpassa, "vpassa", &[Port::A]),
    (MauForm::Mfma, "mfma", &[Port::A, Port::C]),
    (MauForm::Mmul, "mmul", &[Port::A]),
];

impl MauForm {
    pub const fn get_ports(self) -> &'static [Port] {
        MAU_FORMS[self as usize].2
    }

    pub const fn uses_matrix(self) -> bool {
        matches!(self, MauForm::Mfma | MauForm::Mmul)
    }

    pub const fn is_multiplication(self) -> bool {
        !matches!(self, MauForm::Vadd | MauForm::Vpassa)
    }
}

/// The two PEs of a MAB that multiply doubles in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PePair {
    /// `u`: PEs 0 and 1.
    Upper,
    /// `d`: PEs 2 and 3.
    Lower,
}

impl PePair {
    /// Whether the pair includes the PE at position `pe` (0 to 3) of a MAB.
    pub const fn contains(self, pe: usize) -> bool {
        pe / 2 == self as usize
    }
}

/// One of the two matrix registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixRegister {
    X,
    Y,
}

impl MatrixRegister {
    pub const fn get_opposite(self) -> MatrixRegister {
        [MatrixRegister::Y, MatrixRegister::X][self as usize]
    }

    pub const fn to_memory(self) -> Memory {
        [Memory::MatrixX, Memory::MatrixY][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MauOp {
    pub form: MauForm,
    pub precision: Precision,
    pub pair: Option<PePair>,
    /// The opcode's `r`: the result is rounded to the next narrower format.
    pub round: bool,
    /// The register that a matrix form multiplies by, and the span of that operand.
    pub matrix: Option<(MatrixRegister, Span)>,
}

impl MauOp {
    /// Returns the precision of the MAU input `port`, after any `e` or `r` conversion.
    pub const fn get_port_precision(&self, port: Port) -> Precision {
        match (port, self.precision) {
            (Port::C, Precision::Half | Precision::PseudoSingle) => Precision::Single,
            (_, precision) => precision,
        }
    }

    /// Returns the precision of the result, which has `self.precision.get_lane_count()` elements.
    pub const fn get_result_precision(&self) -> Precision {
        match (self.round, self.get_port_precision(Port::C)) {
            (false, precision) => precision,
            (true, Precision::Double) => Precision::Single,
            (true, _) => Precision::Half,
        }
    }

    /// The suffix that a source on `port` may have.
    pub const fn get_allowed_conversion(&self, port: Port) -> Option<Conversion> {
        match (port, self.get_port_precision(port)) {
            (_, Precision::Half) => Some(Conversion::Round),
            _ => Some(Conversion::Extend),
        }
    }
}

/// The matrix operand of `mwrite` and `mread`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixPort {
    pub side: MatrixRegister,
    pub precision: Precision,
    /// The index of the first row that `mwrite` writes, or of the first column that `mread` reads.
    pub start: u8,
    /// Whether the operand has the prefix `$ll`, which transfers two rows or columns per cycle.
    pub double_long: bool,
    pub span: Span,
}

impl MatrixPort {
    /// Returns the number of rows, which is also the number of columns, of a matrix register at `precision`.
    pub const fn get_dimension(precision: Precision) -> usize {
        4 * precision.get_lane_count()
    }

    /// Returns the physical row index (0 to 15) of logical row `row` at `precision`.
    pub const fn get_physical_row(precision: Precision, row: usize) -> usize {
        row * (4 / precision.get_lane_count())
    }

    /// Returns the number of long words per PE and cycle.
    pub const fn long_word_count(&self) -> usize {
        1 + self.double_long as usize
    }

    /// The row or column that the high (`long_word_index` = 0) or low long word of `cycle` corresponds to.
    pub const fn get_row_or_column(&self, cycle: Cycle, long_word_index: usize) -> usize {
        let start = self.start as usize / self.long_word_count() * self.long_word_count();
        (start + cycle.index() * self.long_word_count() + long_word_index)
            % Self::get_dimension(self.precision)
    }
}
