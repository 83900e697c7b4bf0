//! The MN-Core 2 board, its instructions and their semantics. Nothing here parses text or computes values.
//!
//! "SDM" in comments is the MN-Core 2 Software Developer Manual.

mod instruction;
mod machine;
mod semantics;

pub use instruction::{
    ALU_FAMILIES, AluFamily, AluFunction, AluOp, CHUNK_LONG_WORDS, Chunk, ChunkRoute, Conversion, DarLoad,
    DebugTarget, Destination, DumpType, Expression, ExpressionId, FixedInput, Gather, Get, GetError,
    Immediate, Input, Instruction, L1bSet, L1bmLayout, L1bmPort, L2BM_FORMS, L2bmForm, L2bmTransfer,
    MAU_FORMS, MV_MODES, Mask, MatrixPort, MatrixRegister, MauForm, MauOp, Multicast, Mv, MvEndpoint,
    MvOperand, Op, OperandId, Output, PePair, Port, Program, REDUCTIONS, Reduction, ReductionOperation,
    Region, Score, Set, Source, Statement, StatementKind, Tag, Unit, UnitSelector, UpTransfer,
};
pub use machine::{
    Address, BusLanes, Cell, Cycle, Cycles, L1B_COUNT, L2B_COUNT, Lanes, Length, Level, Memory, PES_PER_L1B,
    Pe, PeBlock, PeSet, Scope, Step, Time,
};
pub use semantics::{
    Access, Accessor, Direction, IssueSlot, Latency, LatencyRule, MAX_LATENCY_STEPS, ResultWord,
    SharedResource, SourceRead, SourceUsage, get_latency_steps, get_ready_time,
};
