//! Reports malformed `#@` comments. They are warnings, because the official tools ignore comments.

use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::Program;
use crate::syntax::parse_directives;

pub fn check_directives(_program: &Program, sink: &mut DiagnosticSink) {
    let (_, warnings) = parse_directives(sink.source);
    for warning in warnings {
        sink.add_diagnostic(warning.severity, warning.rule, warning.primary.span, |_| warning);
    }
}
