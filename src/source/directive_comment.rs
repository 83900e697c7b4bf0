//! Comments of the form `#@KEYWORD ARGUMENTS`, which vsmdb interprets and the official tools ignore.

use super::span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DirectiveComment<'a> {
    pub keyword: &'a str,
    /// The text after the keyword, trimmed and without a trailing comment after a second `#`.
    pub arguments: &'a str,
    pub line: u32,
    /// The span from `#@` to the end of the line.
    pub span: Span,
    /// Whether code precedes the comment on its line.
    pub is_trailing: bool,
}

impl<'a> DirectiveComment<'a> {
    /// Parses the line `text`, which starts at byte `offset`. A directive must start the comment of its line,
    /// so that it can itself be commented out.
    pub fn parse(text: &'a str, line: u32, offset: u32) -> Option<DirectiveComment<'a>> {
        let (code, comment) = text.split_once('#').filter(|(code, _)| !code.contains('!'))?;
        let words = comment.strip_prefix('@')?;
        let words = words.split_once('#').map_or(words, |(words, _remark)| words).trim_ascii();
        let (keyword, arguments) = words.split_once([' ', '\t']).unwrap_or((words, ""));
        Some(DirectiveComment {
            keyword,
            arguments: arguments.trim_ascii_start(),
            line,
            span: Span {
                start: offset + code.len() as u32,
                end: offset + text.trim_ascii_end().len() as u32,
            },
            is_trailing: !code.trim_ascii().is_empty(),
        })
    }
}
