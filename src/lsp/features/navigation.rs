//! Handles the go-to-definition and find-references requests.

use crate::analysis::ReferenceFinder;
use crate::lsp::request::{RequestContext, RequestResult};
use crate::lsp::snapshot::Snapshot;
use crate::source::Span;
use lsp_types::{GotoDefinitionParams, GotoDefinitionResponse, Location, ReferenceParams};

pub fn find_definitions(
    context: &RequestContext,
    params: GotoDefinitionParams,
) -> RequestResult<Option<GotoDefinitionResponse>> {
    let snapshot = context.snapshot;
    let offset = snapshot.get_position_map().to_offset(params.text_document_position_params.position);
    let writes = create_finder(snapshot)?.find_definitions(offset);
    Ok(Some(to_locations(snapshot, &writes).into()))
}

pub fn find_references(
    context: &RequestContext,
    params: ReferenceParams,
) -> RequestResult<Option<Vec<Location>>> {
    let snapshot = context.snapshot;
    let offset = snapshot.get_position_map().to_offset(params.text_document_position.position);
    let (writes, reads) = create_finder(snapshot)?.find_references(offset);
    let spans = if params.context.include_declaration { [writes, reads].concat() } else { reads };
    Ok(Some(to_locations(snapshot, &spans)))
}

fn create_finder<'a>(snapshot: &'a Snapshot) -> RequestResult<ReferenceFinder<'a>> {
    Ok(ReferenceFinder { program: snapshot.get_program()?, graph: snapshot.get_graph()? })
}

fn to_locations(snapshot: &Snapshot, spans: &[Span]) -> Vec<Location> {
    let map = snapshot.get_position_map();
    spans.iter().map(|&span| Location::new(snapshot.context.uri.clone(), map.to_range(span))).collect()
}
