//! The request handlers and the diagnostics publisher for one document.

mod code_actions;
mod completion;
mod diagnostics;
mod formatting;
mod hover;
mod inlay_hints;
mod navigation;
mod optimize;
mod semantic_tokens;

pub use diagnostics::{clear_diagnostics, publish_diagnostics};
pub use optimize::OPTIMIZE_COMMAND;
pub use semantic_tokens::create_token_legend;

use super::request::{RequestContext, RequestResult};
use lsp_types::request::{
    CodeActionRequest, Completion, ExecuteCommand, Formatting, GotoDefinition, HoverRequest,
    InlayHintRequest, References, Request, SemanticTokensFullRequest, SemanticTokensRangeRequest,
};
use serde_json::Value;

/// A function from the JSON parameters of a request to its JSON result.
pub type Handler = Box<dyn FnOnce(&RequestContext, Value) -> RequestResult<Value> + Send>;

pub fn find_handler(method: &str) -> Option<Handler> {
    Some(match method {
        CodeActionRequest::METHOD => wrap_handler::<CodeActionRequest>(code_actions::list_code_actions),
        Completion::METHOD => wrap_handler::<Completion>(completion::list_completions),
        ExecuteCommand::METHOD => wrap_handler::<ExecuteCommand>(optimize::execute_optimize),
        Formatting::METHOD => wrap_handler::<Formatting>(formatting::format_document),
        GotoDefinition::METHOD => wrap_handler::<GotoDefinition>(navigation::find_definitions),
        HoverRequest::METHOD => wrap_handler::<HoverRequest>(hover::create_hover),
        InlayHintRequest::METHOD => wrap_handler::<InlayHintRequest>(inlay_hints::list_inlay_hints),
        References::METHOD => wrap_handler::<References>(navigation::find_references),
        SemanticTokensFullRequest::METHOD => {
            wrap_handler::<SemanticTokensFullRequest>(semantic_tokens::tokenize_document)
        }
        SemanticTokensRangeRequest::METHOD => {
            wrap_handler::<SemanticTokensRangeRequest>(semantic_tokens::tokenize_range)
        }
        _ => return None,
    })
}

fn wrap_handler<R: Request + 'static>(
    handle: fn(&RequestContext, R::Params) -> RequestResult<R::Result>,
) -> Handler {
    Box::new(move |context, params| {
        Ok(serde_json::to_value(handle(context, serde_json::from_value(params)?)?)?)
    })
}
