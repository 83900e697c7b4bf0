//! The debugger core, independent of any user interface.
//!
//! A VSM program has no branches and no run-time input, so its run is deterministic. No trace is recorded: a
//! query uses static analysis first, and replays from a checkpoint only for run-time values.

mod assignment;
mod baseline;
pub(crate) mod breakpoint;
mod diff;
mod dump;
pub(crate) mod error;
pub(crate) mod expression;
mod interval;
pub(crate) mod navigation;
pub(crate) mod program;
pub(crate) mod provenance;
pub(crate) mod query;
mod reload_summary;
pub(crate) mod replay;
pub(crate) mod session;
mod stop;
mod verdict;

pub use assignment::build_assignment;
pub use baseline::{Baseline, BaselineOrigin};
pub use breakpoint::definition::{Breakpoint, Trigger, Watch};
pub use breakpoint::hit::{BreakpointHit, HitCause};
pub use diff::{
    AlignedRow, BaselineDiff, Cause, CauseKind, Certainty, DiffError, Evidence, EvidenceSubject, Observables,
    OperandValues, OutputDifference, ProgramVersion, RowStatus, RunComparison, Suspect, SuspectReason,
    ValueSite, Version, rank_suspects,
};
pub use dump::format_dump_lines;
pub use error::{CommandError, CommandResult};
pub use expression::condition::Condition;
pub use expression::debug_expression::DebugExpression;
pub use expression::display::DisplayEntry;
pub use expression::error::ExpressionError;
pub use expression::evaluation::{
    EvaluatedElement, Evaluation, EvaluationOptions, PrintFormat, WordValue, evaluate_expression,
};
pub use expression::history::{Series, ValueHistory, record_writes, sample_at_statements};
pub use expression::scalar::{Scalar, ScalarType};
pub use expression::symbol_table::SymbolTable;
pub use interval::RunInterval;
pub use navigation::JumpDestination;
pub use program::debuggee::{Debuggee, RunInputs};
pub use program::edit::{ProgramEdit, TextChange};
pub use program::error::LoadError;
pub use program::label::LocationLabel;
pub use program::line_map::LineMap;
pub use program::line_spec::{GeneratorLine, LineSpec, ResolvedLine};
pub use program::patch::PatchKind;
pub use program::source_files::{FileMetadata, SourceFiles};
pub use program::utilization::Resource;
pub use provenance::{
    BaselineMatch, ErrorCause, ErrorReport, GroupKind, ProvenanceNode, ProvenanceNodeId, ProvenanceTree,
    TreeItem, TreeRow, ValueSource, WriteSite, analyze_error,
};
pub use query::cell_view::{
    CellView, find_name, inspect_cell, list_accesses, list_accesses_in_pe, read_value, read_value_in_cycle,
};
pub use query::datapath::builder::build_datapath;
pub use query::datapath::unit_view::{
    BusOrigin, BusValue, CycleSummary, MemoryRange, StoreView, UnitNote, UnitView, UpTransferRole,
};
pub use query::def_use::{LifetimeEnd, ValueUse, ValueUses, find_uses};
pub use query::dependency::DependencyKind;
pub use query::error::QueryError;
pub use query::map_class::{ClassMeaning, Legend, LegendEntry, MapClass, ValueScale};
pub use query::operand_values::{OperandValue, read_operand_values};
pub use query::pe_map::{PeMap, PeMapContent, PeMapMode, build_pe_map};
pub use query::probe::Probe;
pub use query::resolved_access::ResolvedAccess;
pub use query::static_origin::{StaticOrigin, find_static_origin};
pub use query::target::{get_first_cell, read_target_value, resolve_default_cell};
pub use query::tensor_catalog::{TensorCatalog, TensorId, TensorRequest, TensorSnapshotCache, define_tensor};
pub use query::tensor_snapshot::TensorSnapshot;
pub use query::trace::{TracedCycle, trace_cycles};
pub use query::transfer::{EndpointStorage, Transfer, TransferEndpoint};
pub use query::value::Value;
pub use reload_summary::{CountChange, OutputChanges, ReloadSummary, RerunCause, RerunResult};
pub use replay::cancellation::CancellationToken;
pub use replay::checkpoint_store::DEFAULT_CHECKPOINT_BUDGET;
pub use replay::cursor::CursorState;
pub use replay::position::{JumpTarget, Position, Stride, TimeDirection};
pub use replay::view::RunView;
pub use session::{Session, SessionConfig};
pub use stop::{MoveKind, StopEvent, StopReason};
pub use verdict::RunVerdict;
