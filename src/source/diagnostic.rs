//! Diagnostics as structured data, which the command line, the TUI and the JSON output each format.

use super::rule_id::RuleId;
use super::span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The official assembler rejects the program.
    Error,
    /// The program assembles, but violates a hardware rule or is certain to fail at run time.
    Warning,
    /// The code is legal and may be intended.
    Note,
}

impl Severity {
    pub const fn name(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub rule: RuleId,
    /// The line of `primary`; for a hazard, the reading line.
    pub line: u32,
    pub message: String,
    pub primary: Label,
    /// The other spans involved; for a hazard, the write comes first.
    pub related: Vec<Label>,
    pub notes: Vec<String>,
    /// The lines of a timing diagram, to be shown in a fixed-width font.
    pub diagram: Vec<String>,
    /// The suggested fixes, sorted by ascending cost.
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// The text edits that apply the fix; empty if the fix is only advice.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(severity: Severity, rule: RuleId, line: u32, span: Span, message: impl Into<String>) -> Self {
        let (message, primary) = (message.into(), Label { span, text: String::new() });
        Diagnostic {
            severity,
            rule,
            line,
            message,
            primary,
            related: vec![],
            notes: vec![],
            diagram: vec![],
            fixes: vec![],
        }
    }

    #[doc(hidden)]
    pub fn error(rule: RuleId, line: u32, span: Span, message: impl Into<String>) -> Self {
        Diagnostic::new(Severity::Error, rule, line, span, message)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn with_message(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), ..self }
    }

    pub(crate) fn with_primary_label(mut self, text: impl Into<String>) -> Diagnostic {
        self.primary.text = text.into();
        self
    }

    /// Appends a label with `span` and `text` to `related`.
    pub(crate) fn with_label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.related.push(Label { span, text: text.into() });
        self
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn with_fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Diagnostic {
        self.fixes.extend(fixes);
        self
    }

    /// Appends a fix with `title` and no edits.
    pub(crate) fn with_advice(self, title: impl Into<String>) -> Diagnostic {
        self.with_fixes([Fix::from_advice(title)])
    }
}

impl Fix {
    pub(crate) fn from_replacement(
        title: impl Into<String>,
        span: Span,
        replacement: impl Into<String>,
    ) -> Fix {
        Fix { title: title.into(), edits: vec![Edit { span, replacement: replacement.into() }] }
    }

    pub(crate) fn from_advice(title: impl Into<String>) -> Fix {
        Fix { title: title.into(), edits: vec![] }
    }
}
