//! Syntax highlighting.

use crate::lsp::request::{RequestContext, RequestError, RequestResult};
use crate::syntax::{TokenKind, tokenize_line};
use lsp_types::{
    SemanticToken, SemanticTokenType, SemanticTokens, SemanticTokensLegend, SemanticTokensParams,
    SemanticTokensRangeParams, SemanticTokensRangeResult, SemanticTokensResult,
};
use std::ops::RangeInclusive;

/// Maps each `TokenKind` to a standard LSP token type, since every color scheme supports those types.
const TOKEN_TYPES: [(TokenKind, SemanticTokenType); 9] = [
    (TokenKind::Opcode, SemanticTokenType::FUNCTION),
    (TokenKind::Keyword, SemanticTokenType::KEYWORD),
    (TokenKind::Memory, SemanticTokenType::VARIABLE),
    (TokenKind::Forwarding, SemanticTokenType::TYPE),
    (TokenKind::FixedInput, SemanticTokenType::ENUM_MEMBER),
    (TokenKind::Mask, SemanticTokenType::STRING),
    (TokenKind::Literal, SemanticTokenType::NUMBER),
    (TokenKind::Comment, SemanticTokenType::COMMENT),
    (TokenKind::Directive, SemanticTokenType::MACRO),
];

pub fn create_token_legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(|(_, token_type)| token_type).into(),
        token_modifiers: Vec::new(),
    }
}

pub fn tokenize_document(
    context: &RequestContext,
    _: SemanticTokensParams,
) -> RequestResult<Option<SemanticTokensResult>> {
    Ok(Some(encode_tokens(context, 1..=context.snapshot.source.line_count())?.into()))
}

pub fn tokenize_range(
    context: &RequestContext,
    params: SemanticTokensRangeParams,
) -> RequestResult<Option<SemanticTokensRangeResult>> {
    Ok(Some(encode_tokens(context, context.snapshot.get_position_map().to_lines(params.range))?.into()))
}

/// Encodes the semantic tokens of `lines`. Each position is relative to the start of the previous token.
fn encode_tokens(context: &RequestContext, lines: RangeInclusive<u32>) -> RequestResult<SemanticTokens> {
    let snapshot = context.snapshot;
    let encoding = snapshot.context.encoding;
    let mut data = Vec::new();
    let mut previous_line = 1;
    for line in lines {
        if snapshot.is_stale() {
            return Err(RequestError::ContentModified);
        }
        let text = snapshot.source.line(line);
        let mut previous_start = 0;
        for token in tokenize_line(text) {
            let Some(token_type) = TOKEN_TYPES.iter().position(|(kind, _)| *kind == token.kind) else {
                continue;
            };
            data.push(SemanticToken {
                delta_line: line - previous_line,
                delta_start: encoding.count_units(&text[previous_start..token.range.start]),
                length: encoding.count_units(&text[token.range.clone()]),
                token_type: token_type as u32,
                token_modifiers_bitset: 0,
            });
            previous_line = line;
            previous_start = token.range.start;
        }
    }
    Ok(SemanticTokens { result_id: None, data })
}
