//! `vsmdb trace`: one line of JSON for each cycle of one PE.

use super::debug::DebuggeeArgs;
use super::spinner::Spinner;
use crate::debug::{CommandError, JumpTarget, Position, RunView, Stride, trace_cycles};
use crate::format::{TraceFormatter, format_halt, format_position};
use crate::isa::{Program, Scope, Time};
use crate::syntax::parse_scope;
use anyhow::{Context, bail};
use std::io::IsTerminal;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

const CYCLES_PER_BATCH: usize = 256;
const MAX_PENDING_BATCHES: usize = 8;
const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
pub struct TraceArgs {
    #[command(flatten)]
    debuggee: DebuggeeArgs,
    /// The PE to follow, as in n0c1b2m3p0; levels left out are 0
    #[arg(long, value_parser = parse_scope, default_value = "p0")]
    pe: Scope,
    /// The first line, or the first cycle as t=N
    #[arg(long, value_name = "LINE|t=N", default_value = "start")]
    from: JumpTarget,
    /// The last line, or the last cycle as t=N
    #[arg(long, value_name = "LINE|t=N", default_value = "end")]
    to: JumpTarget,
}

pub fn run_trace(args: TraceArgs) -> anyhow::Result<ExitCode> {
    let mut session = args.debuggee.open_session()?;
    super::diagnostics::warn_if_empty(&session.debuggee().program, &session.debuggee().source)?;
    session.set_focus(args.pe);
    session.goto_target(args.from)?;
    let (view, debuggee) = (session.view(), session.debuggee());
    let end = find_range_end(&debuggee.program, args.to);
    if view.position() >= end && !debuggee.program.statements().is_empty() {
        bail!("no cycle lies in the range: it would start at {}", format_position(view.position(), debuggee));
    }
    // On a terminal, the trace itself shows the progress.
    let spinner = (!io::stdout().is_terminal()).then(|| Spinner::start("tracing"));
    let reached = write_trace(view, view.position()..end)?;
    drop(spinner);
    if reached < end {
        view.wait_for_outcome()?;
        let diagnostic = view.get_halt_diagnostic().context("execution halts within the range")?;
        bail!(format_halt(&diagnostic, debuggee));
    }
    session.write_host_outputs()?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the cycles of `range` to standard output. Returns `range.end`, or the earlier position at which
/// execution halts. Simulation and formatting take about equally long, so they run on separate threads.
fn write_trace(view: &RunView, range: Range<Position>) -> anyhow::Result<Position> {
    let (sender, receiver) = mpsc::sync_channel(MAX_PENDING_BATCHES);
    let send_cycles = move || {
        let mut batch = Vec::new();
        // Sending fails only after the receiver has failed, and the receiver's error is the one reported.
        let send_batch = |batch| sender.send(batch).map_err(|_| CommandError::Cancelled);
        let reached = trace_cycles(view, range, |cycle| {
            batch.push(cycle);
            if batch.len() == CYCLES_PER_BATCH { send_batch(std::mem::take(&mut batch)) } else { Ok(()) }
        })?;
        send_batch(batch).map(|()| reached)
    };
    thread::scope(|scope| {
        let producer = scope.spawn(send_cycles);
        let mut output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout().lock());
        let mut formatter = TraceFormatter::new(view);
        for cycle in receiver.into_iter().flatten() {
            formatter.write_cycle(&cycle, &mut output)?;
        }
        output.flush()?;
        Ok(producer.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))?)
    })
}

/// Returns the exclusive end of the trace range: the first position in `program` after the target `last`.
fn find_range_end(program: &Program, last: JumpTarget) -> Position {
    match last {
        JumpTarget::Start => Position::default().move_forward(program, Stride::Cycle, 1),
        JumpTarget::End => Position::from_program_end(program),
        JumpTarget::Line(line) => {
            Position::from_statement_start(program.index_of_line(line.saturating_add(1)))
        }
        JumpTarget::Time(time) => Position::from_time(program, Time(time.0.saturating_add(1))),
    }
}
