//! The dataflow of a program, from its text alone: definitions and uses, liveness and value numbers.
//!
//! A VSM program is one basic block, so every word that is read has exactly one reaching definition. All PEs
//! execute the same instruction, so one word of the graph stands for that word in every PE.

mod builder;
mod dead_code;
mod dependence;
mod equivalence;
mod graph;
mod live_out;
mod liveness;
mod node;
mod numbering;
mod operation;
mod origin_map;
mod tables;
mod value_number;
mod word_flow;
mod word_range;

pub use dead_code::{DeadCode, DeadReason, find_dead_code};
pub use dependence::{Dependence, DependenceKind, find_dependences};
pub use equivalence::{ObservableNumbers, are_equivalent};
pub use graph::DataflowGraph;
pub use live_out::LiveOut;
pub use liveness::Liveness;
pub use node::{
    Addressing, Definition, DefinitionId, DefinitionRole, Node, NodeId, NodeKind, Origin, Use, UseRole,
};
pub use numbering::{ResultNumbers, ValueNumbers};
pub use value_number::{NumberHasher, ValueNumber};
pub use word_range::{BusWords, ResultParts, WordRange};
