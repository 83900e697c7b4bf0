//! Parses the directives `#@name` and `#@tensor`, and validates all directives. The official tools treat
//! directives as comments, so an invalid directive is a warning and never an error.

use super::layout::Layout;
use super::location::Location;
use super::parser::{MAX_ERRORS, parse_location};
use crate::isa::{Length, Memory};
use crate::number::ValueType;
use crate::source::{
    Diagnostic, DirectiveComment, LocDirective, RuleId, Severity, SourceText, Span, escape_controls,
    truncate_for_message,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub kind: DirectiveKind,
    pub line: u32,
    pub span: Span,
}

/// Each `name` has its control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    /// `#@name LOCATION NAME [TYPE]`
    Name { location: Location, name: String, value_type: Option<ValueType> },
    /// `#@tensor NAME LOCATION LAYOUT TYPE`. The layout fits the memory from the start of the location.
    Tensor { name: String, location: Location, layout: Layout, value_type: ValueType },
}

/// Returns the directives, and a warning for each invalid `#@name`, `#@tensor`, `#@loc` or `#@clock`. Both
/// lists are sorted by line.
pub fn parse_directives(source: &SourceText) -> (Vec<Directive>, Vec<Diagnostic>) {
    let (mut directives, mut warnings) = (Vec::new(), Vec::new());
    let mut add_warning = |comment: &DirectiveComment, message: String| {
        if warnings.len() < MAX_ERRORS {
            warnings.push(Diagnostic::new(
                Severity::Warning,
                RuleId::Directive,
                comment.line,
                comment.span,
                message,
            ));
        }
    };
    for comment in source.iter_directive_comments(1..source.line_count() + 1) {
        match parse_directive(&comment) {
            Ok(Some(kind)) => directives.push(Directive { kind, line: comment.line, span: comment.span }),
            Ok(None) => {}
            Err(message) => add_warning(&comment, message),
        }
    }
    for &(line, error) in source.region_errors() {
        for comment in source.iter_directive_comments(line..line + 1) {
            add_warning(&comment, error.to_string());
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    (directives, warnings)
}

/// Parses a `#@name` or `#@tensor` comment. Returns `None` for `#@clock`, a valid `#@loc` and unknown
/// keywords.
fn parse_directive(comment: &DirectiveComment) -> Result<Option<DirectiveKind>, String> {
    match comment.keyword {
        "name" => parse_name_directive(comment.arguments).map(Some),
        "tensor" => parse_tensor_directive(comment.arguments).map(Some),
        "loc" if LocDirective::parse(comment.arguments).is_none() => {
            Err("expected `#@loc FILE:LINE`, with a line from 1, or `#@loc end`".into())
        }
        _ => Ok(None),
    }
}

fn parse_name_directive(arguments: &str) -> Result<DirectiveKind, String> {
    let words: Vec<&str> = arguments.split_ascii_whitespace().take(4).collect();
    let ([location, name] | [location, name, _]) = words[..] else {
        return Err("expected `#@name LOCATION NAME [TYPE]`, as in `#@name $lr0..8 sums double`".into());
    };
    Ok(DirectiveKind::Name {
        location: parse_location(location)?,
        name: sanitize_name(name),
        value_type: words.get(2).map(|text| text.parse()).transpose()?,
    })
}

fn parse_tensor_directive(arguments: &str) -> Result<DirectiveKind, String> {
    let split_arguments = || {
        let (name, rest) = arguments.split_once([' ', '\t'])?;
        let (location, rest) = rest.trim_ascii_start().split_once([' ', '\t'])?;
        let (layout, value_type) = rest.rsplit_once([' ', '\t']).filter(|(_, last)| !last.ends_with(')'))?;
        Some((name, location, layout, value_type))
    };
    let (name, location, layout, value_type) = split_arguments().ok_or(
        "expected `#@tensor NAME LOCATION LAYOUT TYPE`, as in `#@tensor a $lm0 ((4:1), (4_PE:1)) double`",
    )?;
    let (location, layout) = (parse_tensor_start(location)?, layout.parse::<Layout>()?);
    let value_type: ValueType = value_type.parse()?;
    let lane_count = if value_type == ValueType::Text { 8 } else { value_type.get_lane_count() };
    layout.place_at(location.get_first_cell(), lane_count)?;
    Ok(DirectiveKind::Tensor { name: sanitize_name(name), location, layout, value_type })
}

/// Parses the location at which a tensor starts, in the debugger's notation or in the contest's: `$lm0`,
/// `$lm0..40`, `$lm[0:40]` or `$d[0:32]@0`.
pub fn parse_tensor_start(text: &str) -> Result<Location, String> {
    let location = parse_location(&text.replace(['[', ']'], "").replace(':', "..").replace('@', "n"))?;
    let is_array_memory = location.memory.is_word_addressed()
        || matches!(location.memory, Memory::L1bm | Memory::L2bm | Memory::Pdm | Memory::Dram);
    if !is_array_memory || location.length != Length::Long {
        let text = truncate_for_message(text);
        return Err(format!("`{text}` is not a long word of a GRF, an LM, L1BM, L2BM, PDM or DRAM"));
    }
    Ok(location)
}

fn sanitize_name(name: &str) -> String {
    escape_controls(&truncate_for_message(name)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_directives_only_at_comment_start() {
        let text = "#@tensor a\u{1b} $lm0 ((2:1), (4_PE:1)) float # remark\r\n\
                    nop #@name $lr0..8 sums double\n# #@name $lr0 off\n#@todo";
        let (directives, warnings) = parse_directives(&SourceText::new("test.vsm", text));
        let tensor = DirectiveKind::Tensor {
            name: "a␛".into(),
            location: parse_location("$lm0").unwrap(),
            layout: "((2:1),(4_PE:1))".parse().unwrap(),
            value_type: ValueType::Float,
        };
        let location = parse_location("$lr0..8").unwrap();
        let name = DirectiveKind::Name { location, name: "sums".into(), value_type: Some(ValueType::Double) };
        let actual: Vec<_> =
            directives.into_iter().map(|directive| (directive.line, directive.kind)).collect();
        assert_eq!((actual, warnings), (vec![(1, tensor), (2, name)], vec![]));
    }

    #[test]
    fn warns_about_each_invalid_directive() {
        let cases = [
            ("#@clock", "expected `#@clock NAME`"),
            ("#@clock a b", "expected `#@clock NAME`"),
            ("#@clock end", "no clock region is open"),
            ("#@clock a", "runs to the end"),
            ("#@name $q x", "expected a location"),
            ("#@name $lr0 x real", "unknown type"),
            ("nop #@name ", "expected `#@name"),
            ("#@loc gen.py", "expected `#@loc"),
            ("#@tensor a $lm0 ((2:1), (2:2))", "expected `#@tensor"),
            ("#@tensor a $aluf (2:1) double", "is not a long word of"),
            ("#@tensor a $lr0 (257:1) double", "reaches long word 256"),
        ];
        for (text, expected) in cases {
            let (directives, warnings) = parse_directives(&SourceText::new("test.vsm", text));
            assert!(directives.is_empty() && warnings.len() == 1, "{text}");
            assert!(warnings[0].message.contains(expected), "{text}: {}", warnings[0].message);
        }
    }
}
