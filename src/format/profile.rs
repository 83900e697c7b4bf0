//! The output of `vsmdb profile`.

use crate::analysis::{ClockRegion, Cost, Profile, RegionSummary, TransferPath};
use crate::isa::Unit;
use crate::source::format_count;
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// Writes the regions of `profile` by cost to `output`, then the details of each region and of `total`.
pub fn write_profile(output: &mut impl Write, profile: &Profile, total: &ClockRegion) -> io::Result<()> {
    if !profile.regions.is_empty() {
        write_summary_table(output, &profile.summarize_regions(), &total.cost)?;
        writeln!(output)?;
    }
    profile.regions.iter().chain([total]).try_for_each(|region| write_region(output, region))
}

pub fn write_profile_json(output: &mut impl Write, profile: &Profile, total: &ClockRegion) -> io::Result<()> {
    write!(output, "{{\"summary\":")?;
    write_json_array(output, profile.summarize_regions().iter().map(serialize_summary))?;
    write!(output, ",\"regions\":")?;
    write_json_array(output, profile.regions.iter().map(serialize_region))?;
    writeln!(output, ",\"total\":{}}}", serialize_region(total))
}

fn write_summary_table(output: &mut impl Write, summaries: &[RegionSummary], total: &Cost) -> io::Result<()> {
    let header = ["cycles", "share", "self", "nop", "MV cycles", "busiest unit", "count"].map(str::to_owned);
    let mut rows = vec![(header, "region".to_owned())];
    for RegionSummary { path, count, cost, self_cycles } in summaries {
        let busiest_unit = match cost.find_busiest_unit() {
            Some((unit, steps)) => format!("{} {:>4}", unit.get_name(), format_percentage(steps, cost.steps)),
            None => "-".to_owned(),
        };
        let cells = [
            cost.count_cycles().to_string(),
            format_percentage(cost.steps, total.steps),
            self_cycles.to_string(),
            format_percentage(cost.nops, cost.steps),
            cost.min_mv_cycles.to_string(),
            busiest_unit,
            count.to_string(),
        ];
        rows.push((cells, path.join(" > ")));
    }
    let widths: [usize; 7] =
        std::array::from_fn(|column| rows.iter().map(|(cells, _)| cells[column].len()).fold(0, usize::max));
    // The region name is the last column, so that its width does not affect the alignment.
    for (cells, name) in &rows {
        for (cell, width) in cells.iter().zip(widths) {
            write!(output, "{cell:>width$}  ")?;
        }
        writeln!(output, "{name}")?;
    }
    Ok(())
}

fn write_region(output: &mut impl Write, region: &ClockRegion) -> io::Result<()> {
    let ClockRegion { name, depth, lines, cost, .. } = region;
    let nesting = if *depth == 0 { String::new() } else { format!(", at depth {depth}") };
    writeln!(output, "{name} execute cycle : {}", cost.count_cycles())?;
    writeln!(output, "  lines  {} to {}{nesting}", lines.start(), lines.end())?;
    writeln!(output, "  steps  {}, of which {} nop", cost.steps, cost.nops)?;
    for (unit, busy_count) in cost.iter_busy_counts().filter(|&(_, busy_count)| busy_count > 0) {
        let usage = if unit == Unit::Mv {
            let remark =
                if cost.min_mv_cycles > cost.count_cycles() { ", more than the PEs take" } else { "" };
            format!(
                "{}, at least {} cycles{remark}",
                format_count(busy_count, "statement"),
                cost.min_mv_cycles
            )
        } else {
            format!("{}, {}", format_count(busy_count, "step"), format_percentage(busy_count, cost.steps))
        };
        writeln!(output, "  {:<6} {usage}", unit.get_name())?;
    }
    for (path, word_count) in cost.iter_moved_words() {
        let (from, to) = get_endpoint_names(path);
        writeln!(output, "  moved  {word_count} long words, {from} to {to}")?;
    }
    Ok(())
}

fn format_percentage(part: u64, whole: u64) -> String {
    if whole == 0 { "-".to_owned() } else { format!("{:.0}%", 100.0 * part as f64 / whole as f64) }
}

const fn get_endpoint_names(path: TransferPath) -> (&'static str, &'static str) {
    match path {
        TransferPath::Top => ("DRAM/PDM", "DRAM/PDM"),
        TransferPath::TopToL2bm => ("DRAM/PDM", "L2BM"),
        TransferPath::L2bmToTop => ("L2BM", "DRAM/PDM"),
        TransferPath::L2bmToL1bm => ("L2BM", "L1BM"),
        TransferPath::L1bmToL2bm => ("L1BM", "L2BM"),
        TransferPath::L1bmToL1bm => ("L1BM", "L1BM"),
        TransferPath::L1bmToPe => ("L1BM", "PE"),
        TransferPath::PeToL1bm => ("PE", "L1BM"),
    }
}

/// Streams `items` to `output` as a JSON array, since there may be a million items.
fn write_json_array(output: &mut impl Write, items: impl Iterator<Item = Value>) -> io::Result<()> {
    Ok(serde::Serializer::collect_seq(&mut serde_json::Serializer::new(output), items)?)
}

fn serialize_summary(summary: &RegionSummary) -> Value {
    json!({
        "path": summary.path,
        "count": summary.count,
        "cycles": summary.cost.count_cycles(),
        "self_cycles": summary.self_cycles,
        "nops": summary.cost.nops,
        "least_mv_cycles": summary.cost.min_mv_cycles,
    })
}

fn serialize_region(region: &ClockRegion) -> Value {
    let cost = &region.cost;
    let busy: Map<_, _> =
        cost.iter_busy_counts().map(|(unit, count)| (unit.get_name().to_owned(), count.into())).collect();
    let moved = cost.iter_moved_words().map(|(path, word_count)| {
        let (from, to) = get_endpoint_names(path);
        json!({ "from": from, "to": to, "long_words": word_count })
    });
    json!({
        "name": region.name,
        "depth": region.depth,
        "first_line": region.lines.start(),
        "last_line": region.lines.end(),
        "cycles": cost.count_cycles(),
        "steps": cost.steps,
        "nops": cost.nops,
        "least_mv_cycles": cost.min_mv_cycles,
        "busy": busy,
        "moved": Value::from_iter(moved),
    })
}
