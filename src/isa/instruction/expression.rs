//! A PE instruction: the expressions that share one step [SDM 3.6].

use crate::isa::{
    AluOp, DarLoad, Destination, L1bmPort, L2bmTransfer, Mask, MatrixPort, MauOp, Memory, Multicast,
    OperandId, Port, Region, Source, Tag, UpTransfer,
};
use crate::source::Span;
use enum_map::Enum;
use smallvec::SmallVec;
use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    /// The expressions in source order. Their order does not affect execution.
    pub expressions: Vec<Expression>,
    /// If true, the step does not update the forwarding and turnaround registers.
    pub noforward: bool,
    pub wait: Option<Tag>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    pub op: Op,
    /// The zero-flush mask on the opcode.
    pub flush: Option<Mask>,
    /// The source operands in the PE. Operands outside the PE are part of `op`.
    pub sources: SmallVec<Source, 2>,
    pub destinations: SmallVec<Destination, 1>,
    /// The span of the opcode, including its suffixes.
    pub opcode_span: Span,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Alu(AluOp),
    Mau(MauOp),
    MatrixWrite(MatrixPort),
    MatrixRead(MatrixPort),
    /// A transfer from L1BM or the turnaround register to the PEs.
    Down(L1bmPort),
    /// A transfer from the PEs to the turnaround register, and also to L1BM if the port has an address.
    Up(UpTransfer),
    L2bm(L2bmTransfer),
    Multicast(Multicast),
    /// `l2bmdars`, which copies addresses from L2BM to the DAR buffer.
    DarLoad(DarLoad),
    /// `l2bmdarw`, which copies the DAR buffer to the DAR.
    DarWrite,
}

/// The hardware unit that executes an expression or a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Enum, VariantArray, IntoStaticStr)]
#[strum(const_into_str, serialize_all = "UPPERCASE")]
pub enum Unit {
    Alu,
    Mau,
    #[strum(serialize = "matrix")]
    Matrix,
    L1bm,
    L2bm,
    Mv,
}

impl Unit {
    pub const ALL: [Unit; Unit::VARIANTS.len()] = *Unit::VARIANTS.as_array().unwrap();

    pub const fn get_name(self) -> &'static str {
        self.into_str()
    }
}

impl Op {
    pub const fn get_unit(&self) -> Unit {
        match self {
            Op::Alu(_) => Unit::Alu,
            Op::Mau(_) => Unit::Mau,
            Op::MatrixWrite(_) | Op::MatrixRead(_) => Unit::Matrix,
            Op::Down(_) | Op::Up(_) => Unit::L1bm,
            Op::L2bm(_) | Op::Multicast(_) | Op::DarLoad(_) | Op::DarWrite => Unit::L2bm,
        }
    }

    /// Returns the forwarding register that receives the result, or `None` if the operation has no PE
    /// destinations.
    pub const fn get_forwarding_register(&self) -> Option<Memory> {
        match self {
            Op::Alu(_) => Some(Memory::Aluf),
            Op::Mau(_) => Some(Memory::Mauf),
            Op::Down(_) => Some(Memory::Lbf),
            Op::MatrixRead(_) => Some(Memory::Mreadf),
            _ => None,
        }
    }
}

impl Expression {
    /// The GRF and LM operands, sources first.
    pub fn iter_regions(&self) -> impl Iterator<Item = (&Region, Span)> {
        let sources = self.sources.iter().filter_map(|source| Some((source.as_region()?, source.span)));
        sources.chain(self.destinations.iter().filter_map(|output| Some((output.as_region()?, output.span))))
    }

    /// The span of `operand`; the span of the whole expression for [`OperandId::Operation`].
    pub fn get_operand_span(&self, operand: OperandId) -> Span {
        match operand {
            OperandId::Source(index) => self.sources[usize::from(index)].span,
            OperandId::Destination(index) => self.destinations[usize::from(index)].span,
            OperandId::FlushMask => self.opcode_span,
            OperandId::Operation => self.span,
        }
    }

    /// Returns the source operand of the MAU input `port`, or `None` if the operation has no such input.
    pub fn get_port_source(&self, port: Port) -> Option<&Source> {
        let Op::Mau(op) = &self.op else { return None };
        self.sources.get(op.form.get_ports().iter().position(|&candidate| candidate == port)?)
    }
}

impl Instruction {
    pub const EMPTY: Instruction = Instruction { expressions: Vec::new(), noforward: false, wait: None };

    pub fn iter_sources(&self) -> impl Iterator<Item = &Source> {
        self.expressions.iter().flat_map(|expression| &expression.sources)
    }

    pub fn iter_destinations(&self) -> impl Iterator<Item = &Destination> {
        self.expressions.iter().flat_map(|expression| &expression.destinations)
    }

    /// Returns the expression whose result is written to the register `forwarding`.
    pub fn find_producer(&self, forwarding: Memory) -> Option<&Expression> {
        self.expressions.iter().find(|expression| expression.op.get_forwarding_register() == Some(forwarding))
    }

    /// Applies `select` to the operation of each expression, and returns the first `Some` result.
    pub fn find_op<'a, T>(&'a self, select: impl Fn(&'a Op) -> Option<T>) -> Option<T> {
        self.expressions.iter().find_map(|expression| select(&expression.op))
    }

    pub fn find_down_transfer(&self) -> Option<&L1bmPort> {
        self.find_op(|op| if let Op::Down(port) = op { Some(port) } else { None })
    }

    pub fn find_up_transfer(&self) -> Option<&UpTransfer> {
        self.find_op(|op| if let Op::Up(up) = op { Some(up) } else { None })
    }

    pub fn find_dar_load(&self) -> Option<&DarLoad> {
        self.find_op(|op| if let Op::DarLoad(load) = op { Some(load) } else { None })
    }
}
