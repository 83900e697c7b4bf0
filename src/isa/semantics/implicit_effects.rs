//! The implicit writes of a step to the forwarding and turnaround registers.

use crate::isa::instruction::{
    Expression, Instruction, L1bmLayout, L1bmPort, MatrixPort, MatrixRegister, MauOp, Op, Port,
};
use crate::isa::machine::{Address, Memory};
use crate::number::Precision;
use crate::source::Span;

impl Instruction {
    /// Whether the step writes `register`, a forwarding register or `$lbi`, with the result of an explicit
    /// expression. For `$lbi`, the write of [`destroys_turnaround`](Self::destroys_turnaround) also counts.
    pub fn writes_register(&self, register: Memory) -> bool {
        let has_producer = match register {
            Memory::Turnaround => self.find_up_transfer().is_some() || self.destroys_turnaround(),
            _ => register.is_forwarding() && self.find_producer(register).is_some(),
        };
        has_producer && !self.noforward
    }

    /// Whether the step overwrites `$lbi` implicitly: a turnaround read without an up transfer in the same
    /// instruction also acts as `l1bmm@0 $lbf $lbi`.
    pub fn destroys_turnaround(&self) -> bool {
        let reads_turnaround = self.find_down_transfer().is_some_and(|port| port.address.is_none());
        reads_turnaround && !self.noforward && self.find_up_transfer().is_none()
    }

    /// The transfer that writes `$lbf` in a step without a down transfer: a turnaround read if the step has
    /// an up transfer, and otherwise `l1bmp $lb0`.
    pub fn get_implicit_down_transfer(&self) -> L1bmPort {
        let address = self.find_up_transfer().is_none().then_some(Address(0));
        L1bmPort { layout: L1bmLayout::Pe, address, double_long: false, shift: 0, span: Span::default() }
    }

    /// The read that writes `$mreadf` in a step without `mread`. The emulator reads a matrix register in
    /// every step, and decodes the operand from the MAU's instruction fields.
    pub fn get_implicit_matrix_read(&self) -> MatrixPort {
        let matrix_write = self.find_op(|op| if let Op::MatrixWrite(port) = op { Some(port) } else { None });
        let (precision, side, start) = match (matrix_write, self.find_producer(Memory::Mauf)) {
            (None, Some(Expression { op: Op::Mau(op), .. })) => (
                op.precision,
                op.matrix.map_or(MatrixRegister::Y, |(register, _)| register.get_opposite()),
                0,
            ),
            (Some(port), Some(arithmetic @ Expression { op: Op::Mau(op), .. })) => {
                (port.precision, port.side.get_opposite(), encode_arithmetic_fields(arithmetic, op))
            }
            (Some(port), _) => (port.precision, port.side.get_opposite(), 0),
            _ => (Precision::Double, MatrixRegister::Y, 0),
        };
        let double_long = precision == Precision::Half;
        MatrixPort { side, precision, start, double_long, span: Span::default() }
    }
}

/// The four instruction bits that MAU arithmetic shares with the start column of `mread`.
fn encode_arithmetic_fields(expression: &Expression, op: &MauOp) -> u8 {
    let is_negated = |port| expression.get_port_source(port).is_some_and(|source| source.negate);
    u8::from(is_negated(Port::A)) << 3
        | u8::from(is_negated(Port::C)) << 2
        | u8::from(!op.form.is_multiplication()) << 1
        | u8::from(expression.get_port_source(Port::C).is_none())
}
