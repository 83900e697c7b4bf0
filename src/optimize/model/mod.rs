//! Builds the scheduling `Model` of a program segment.

mod access_order;
mod alternative_routes;
mod builder;
mod dependences;
mod id;
mod operations;
mod original_routes;
mod resources;
mod turnaround;
mod types;
mod values;

use super::analyzed_program::AnalyzedProgram;
use super::segment::ScheduleSegment;
use builder::ModelBuilder;

pub use builder::ModelKind;
pub use id::{IdTable, Line, OperationId, ReadId, RouteId, StoreId};
pub use resources::{FIRST_CYCLE, PORT_HAZARD_STEPS, Resources};
pub use types::{ForwardingRequirement, Model, OperationKind, OrderedAccess, Path, TurnaroundRole};

pub fn build_model(analyzed: &AnalyzedProgram, segment: &ScheduleSegment, kind: ModelKind) -> Model {
    let mut builder = ModelBuilder::new(analyzed, segment, kind);
    operations::add_operations(&mut builder);
    dependences::add_dependences(&mut builder);
    original_routes::add_original_routes(&mut builder);
    alternative_routes::add_alternative_routes(&mut builder);
    operations::add_variants(&mut builder);
    access_order::build_access_lists(&mut builder.model, builder.accesses);
    builder.model
}
