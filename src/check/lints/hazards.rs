//! Reports reads that violate a write-to-read latency rule [SDM 3.6.3].

use crate::analysis::{DependenceEdge, Hazard, HazardClass, HazardEdges, TimedAccess, visit_hazards};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::check::fixes::suggest_hazard_fixes;
use crate::check::hazard_diagram::{draw_hazard_diagram, format_hazard_location};
use crate::check::message::format_cycles;
use crate::isa::{Accessor, Cycles, Latency, Memory, Program};
use crate::source::{Diagnostic, Severity, SourceText, format_count};

pub fn check_hazards(program: &Program, sink: &mut DiagnosticSink) {
    let source = sink.source;
    visit_hazards(source, program, |hazard| {
        sink.add_diagnostic(get_severity(&hazard), hazard.rule.id, hazard.read.span, |_| {
            diagnose_hazard(source, program, &hazard)
        });
    });
}

/// Builds the diagnostic and the fixes for `hazard`, in time independent of the length of `program`.
///
/// # Panics
///
/// If `hazard` is not from `program`.
pub fn diagnose_hazard(source: &SourceText, program: &Program, hazard: &Hazard) -> Diagnostic {
    let build = |edges: HazardEdges| {
        describe_hazard(source, program, hazard, &edges.violated)
            .with_fixes(suggest_hazard_fixes(source, program, edges.all))
    };
    hazard.inspect_edges(program, build).expect("the hazard is from this program")
}

fn get_severity(hazard: &Hazard) -> Severity {
    if hazard.class == HazardClass::Rejected { Severity::Error } else { Severity::Warning }
}

fn describe_hazard(
    source: &SourceText,
    program: &Program,
    hazard: &Hazard,
    edge: &DependenceEdge,
) -> Diagnostic {
    let DependenceEdge { rule, write, read, .. } = *edge;
    let line = program.statements()[read.statement].line;
    let read_line = source.format_line(line);
    let write_line = source.format_line(program.statements()[write.statement].line);
    let location = format_hazard_location(hazard, edge);
    let memory = read.access.memory;
    let write_time = write.step.to_time(hazard.write.cycle);
    let read_time = read.step.to_time(hazard.read.cycle);
    let ready_time = rule.get_ready_time(write_time);
    let format_message = |distance: String, latency: u64| {
        let target = if write.access.memory == memory { "it" } else { "its base" };
        format!(
            "line {read_line} reads {location} at t={read_time}, {distance} after line {write_line} writes {target}; {memory} needs {latency}"
        )
    };
    let (message, write_label) = match rule.latency {
        Latency::Steps(_) if read.accessor == Accessor::Mv => (
            format!(
                "the MV on line {read_line} reads {location} directly after line {write_line} writes it; it needs a step between"
            ),
            format!("writes {location} in the last step before the MV"),
        ),
        Latency::Cycles(latency) => {
            let addresses = write.access.addresses;
            let is_written_in_each_cycle = addresses == [addresses[0]; 4] && write.live_cycles == Cycles::ALL;
            let when = if is_written_in_each_cycle { "in all four cycles, last at" } else { "at" };
            (
                format_message(format_count(read_time.0 - write_time.0, "cycle"), latency),
                format!("writes {location} {when} t={write_time}"),
            )
        }
        Latency::Steps(latency) => (
            format_message(format_count(read.step.0 - write.step.0, "step"), latency),
            format!("keeps {location} busy until t={}", ready_time.0 - 1),
        ),
    };
    let purpose = if is_address_read(program, read) { " for its address" } else { "" };
    let mut diagnostic = Diagnostic::new(get_severity(hazard), rule.id, line, read.access.span, message)
        .with_primary_label(format!("reads it{purpose} at t={read_time}; readable from t={ready_time}"))
        .with_label(write.access.span, write_label)
        .with_note(rule.explanation);
    diagnostic.diagram = draw_hazard_diagram(program, hazard, edge);
    match hazard.class {
        HazardClass::Rejected => diagnostic,
        HazardClass::Unstored => diagnostic.with_note(format!(
            "not an error: the read is early in {}, where its result is never stored",
            format_cycles(edge.get_early_cycles())
        )),
        HazardClass::MissedAfterMv | HazardClass::MissedAfterNop => diagnostic.with_note(
            "not an error: the assembler does not detect this case, but the chip may transfer stale data",
        ),
    }
}

/// Whether `read` is the read of T by an indirect operand such as `$lmt`.
fn is_address_read(program: &Program, read: &TimedAccess) -> bool {
    let expression = program.statements()[read.statement].iter_expressions().nth(read.expression);
    read.access.memory == Memory::T
        && expression
            .is_some_and(|expression| expression.iter_regions().any(|(_, span)| span == read.access.span))
}
