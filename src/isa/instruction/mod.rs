//! Opcodes, operands, statements and programs.

mod alu;
mod debug;
mod expression;
mod id;
mod l1bm;
mod l2bm;
mod mask;
mod mau;
mod mv;
mod operand;
mod program;
mod reduction;

pub use alu::{ALU_FAMILIES, AluFamily, AluFunction, AluOp, Immediate};
pub use debug::{DebugTarget, DumpType, Get, GetError, Set};
pub use expression::{Expression, Instruction, Op, Unit};
pub use id::{ExpressionId, OperandId};
pub use l1bm::{Gather, L1bmLayout, L1bmPort, UpTransfer};
pub use l2bm::{DarLoad, L1bSet, L2BM_FORMS, L2bmForm, L2bmTransfer, Multicast};
pub use mask::Mask;
pub use mau::{MAU_FORMS, MatrixPort, MatrixRegister, MauForm, MauOp, PePair, Port};
pub use mv::{CHUNK_LONG_WORDS, Chunk, ChunkRoute, MV_MODES, Mv, MvEndpoint, MvOperand, Tag, UnitSelector};
pub use operand::{Conversion, Destination, FixedInput, Input, Output, Region, Source};
pub use program::{Program, Score, Statement, StatementKind};
pub use reduction::{REDUCTIONS, Reduction, ReductionOperation};
