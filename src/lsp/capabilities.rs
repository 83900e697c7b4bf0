//! The response to the `initialize` request.

use super::features::{OPTIMIZE_COMMAND, create_token_legend};
use super::position::PositionEncoding;
use lsp_types::{
    CodeActionKind, CodeActionOptions, CompletionOptions, ExecuteCommandOptions, InitializeResult, OneOf,
    SemanticTokensFullOptions, SemanticTokensOptions, ServerCapabilities, ServerInfo, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use serde_json::Value;

/// Reads only `positionEncodings` from `params`, so that another invalid field cannot fail the request.
pub fn negotiate_encoding(params: &Value) -> PositionEncoding {
    let offered = params.pointer("/capabilities/general/positionEncodings").and_then(Value::as_array);
    if offered.is_some_and(|encodings| encodings.iter().any(|encoding| encoding == "utf-8")) {
        PositionEncoding::Utf8
    } else {
        PositionEncoding::Utf16
    }
}

pub fn create_initialize_result(encoding: PositionEncoding) -> InitializeResult {
    let synchronization = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let code_actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE]),
        ..Default::default()
    };
    let semantic_tokens = SemanticTokensOptions {
        legend: create_token_legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let capabilities = ServerCapabilities {
        position_encoding: Some(encoding.to_kind()),
        text_document_sync: Some(synchronization.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(["$", "/", "@"].map(str::to_owned).into()),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(semantic_tokens.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(code_actions.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![OPTIMIZE_COMMAND.to_owned()],
            ..Default::default()
        }),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..Default::default()
    };
    let server_info =
        ServerInfo { name: "vsmdb".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
    InitializeResult { capabilities, server_info: Some(server_info) }
}
