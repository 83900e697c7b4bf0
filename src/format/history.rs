//! Text, CSV and NumPy files for the history of an expression, and text for the uses of a value.

use super::statement::format_statement_line;
use super::stop::format_position;
use super::value::{format_lanes, format_scalar};
use crate::debug::{
    Debuggee, LifetimeEnd, RunView, Scalar, ScalarType, ValueHistory, ValueScale, ValueUse, ValueUses,
};
use crate::number::format_python_repr;
use crate::source::{escape_controls, format_count};
use itertools::Itertools;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

/// Maximum number of reads or samples that are printed individually.
const MAX_PRINTED_ENTRIES: usize = 24;
/// The width of a text plot.
const PLOT_WIDTH: usize = 64;
const MAX_PLOTTED_LANES: usize = 8;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn format_uses(uses: &ValueUses, debuggee: &Debuggee) -> Vec<String> {
    let ValueUses { value, uses, lifetime_end } = uses;
    let mut lines = vec![format!("{} in {} = {value}", value.format_location(), value.cell.get_scope())];
    lines.extend(uses.iter().take(MAX_PRINTED_ENTRIES).map(|value_use| format_use(value_use, debuggee)));
    if uses.len() > MAX_PRINTED_ENTRIES {
        lines.push(format!("  and {} more reads", uses.len() - MAX_PRINTED_ENTRIES));
    }
    lines.push(match (*lifetime_end, debuggee.testcase.as_ref()) {
        (LifetimeEnd::Overwritten(position), _) if uses.is_empty() => {
            format!(
                "  dead: nothing reads it before it is overwritten at {}",
                format_position(position, debuggee)
            )
        }
        (LifetimeEnd::Overwritten(position), _) => {
            format!("  overwritten at {}", format_position(position, debuggee))
        }
        (LifetimeEnd::Output(ordinal), Some(testcase)) => {
            format!(
                "  stays to the end, where it is the output {}",
                testcase.output().get_element(ordinal).format_label()
            )
        }
        _ if uses.is_empty() => "  dead: nothing reads it".to_owned(),
        _ => "  stays to the end".to_owned(),
    });
    lines
}

fn format_use(value_use: &ValueUse, debuggee: &Debuggee) -> String {
    let mut line = format!("  read at {}", format_position(value_use.position, debuggee));
    if value_use.cycle_count > 1 {
        line += &format!(" and in {}", format_count(value_use.cycle_count as u64 - 1, "later cycle"));
    }
    if let Some(span) = value_use.operand_span {
        line += &format!(" by {}", debuggee.format_source_excerpt(span));
    }
    if let Some(addresses) = value_use.addresses {
        line += &format!(" ({})", addresses.iter().format(", "));
    }
    format!("{line}: {}", format_statement_line(debuggee, value_use.position.statement))
}

/// Formats a heading, and the samples of `history` nearest to the cursor of `view`.
pub fn format_history_list(history: &ValueHistory, view: &RunView) -> Vec<String> {
    let (debuggee, samples) = (view.debuggee(), &history.samples);
    let subject = match history.word {
        Some((cell, lanes)) => format!("{} in {}", cell.format_operand(lanes), cell.get_scope()),
        None => format!("{} in {}", escape_controls(&history.title), view.focus()),
    };
    let count = format_count(samples.len() as u64, "time");
    let mut lines = vec![match &history.initial {
        Some(initial) => format!("{subject} starts as {} and is written {count}", format_lanes(initial)),
        None => format!("{subject} is sampled {count}"),
    }];
    // A write sample takes effect after its position, hence `<`. A line sample is taken at its position.
    let past_count = samples.partition_point(|sample| match history.initial {
        Some(_) => sample.position < view.position(),
        None => sample.position <= view.position(),
    });
    let first = past_count
        .saturating_sub(MAX_PRINTED_ENTRIES / 2)
        .min(samples.len().saturating_sub(MAX_PRINTED_ENTRIES));
    if first > 0 {
        lines.push(format!("  ({first} earlier)"));
    }
    for (index, sample) in samples.iter().enumerate().skip(first).take(MAX_PRINTED_ENTRIES) {
        let marker = if index + 1 == past_count { '▸' } else { ' ' };
        let position = format_position(sample.position, debuggee);
        let code = debuggee
            .get_statement(sample.position.statement)
            .map(|_| format_statement_line(debuggee, sample.position.statement));
        lines.push(format!(
            "{marker} {position:<28} {:>20}  {}",
            format_lanes(&sample.lanes),
            code.unwrap_or_default()
        ));
    }
    if first + MAX_PRINTED_ENTRIES < samples.len() {
        lines.push(format!("  ({} later)", samples.len() - first - MAX_PRINTED_ENTRIES));
    }
    lines
}

/// Plots `history` as one separately scaled row of bars per lane. A bar is its bucket's last sample.
pub fn format_history_plot(history: &ValueHistory) -> Vec<String> {
    let lane_count = history.lane_count();
    let format_lane = |lane: usize| {
        let values = history.iter_plotted_samples().filter_map(|(_, lanes)| *lanes.get(lane)?).collect_vec();
        let finite_values = values.iter().filter(|value| value.to_f64().is_finite());
        let (&min, &max) = finite_values.minmax_by(|a, b| a.to_f64().total_cmp(&b.to_f64())).into_option()?;
        let scale = ValueScale { min: min.to_f64(), max: max.to_f64() };
        let to_bar = |run: &[Scalar]| match run[run.len() - 1].to_f64() {
            value if value.is_finite() => BARS[usize::from(scale.quantize(value, BARS.len() as u8))],
            _ => '∞',
        };
        let bars: String = values.chunks(values.len().div_ceil(PLOT_WIDTH)).map(to_bar).collect();
        let name = if lane_count > 1 { format!("[{lane}] ") } else { String::new() };
        (values.len() > 1)
            .then(|| format!("  {name}{bars}  from {} to {}", format_number(min), format_number(max)))
    };
    let mut lines = (0..lane_count.min(MAX_PLOTTED_LANES)).filter_map(format_lane).collect_vec();
    if !lines.is_empty() && lane_count > MAX_PLOTTED_LANES {
        lines.push(format!("  ({} more lanes)", lane_count - MAX_PLOTTED_LANES));
    }
    lines
}

/// Formats `scalar` as a number. Mask flags are formatted as the integer that the plot uses.
fn format_number(scalar: Scalar) -> String {
    if scalar.scalar_type == ScalarType::Flags { scalar.bits.to_string() } else { format_scalar(scalar) }
}

fn count_sample_lanes(history: &ValueHistory) -> usize {
    history.samples.iter().map(|sample| sample.lanes.len()).max().unwrap_or(1)
}

/// Formats one CSV row per sample. A float is converted to `f64` and printed with full precision.
pub fn format_history_csv(history: &ValueHistory, debuggee: &Debuggee) -> String {
    let lane_count = count_sample_lanes(history);
    let mut text = match lane_count {
        1 => "t,line,cycle,value\n".to_owned(),
        _ => format!("t,line,cycle,{}\n", (0..lane_count).map(|lane| format!("lane{lane}")).format(",")),
    };
    let format_field = |lane: Option<Scalar>| match lane {
        Some(scalar) => scalar
            .to_integer()
            .map_or_else(|| format_python_repr(scalar.to_f64()), |integer| integer.to_string()),
        None => String::new(),
    };
    for sample in &history.samples {
        let line = sample
            .position
            .get_line(&debuggee.program)
            .map_or(String::new(), |line| debuggee.source.locate_line(line).line.to_string());
        let fields = (0..lane_count).map(|lane| format_field(sample.lanes.get(lane).copied().flatten()));
        text += &format!("{},{line},{},{}\n", sample.time, sample.position.cycle, fields.format(","));
    }
    text
}

/// Encodes an NPY array with one row per sample, and a second dimension if there are several lanes. The
/// element type is `i64` or `u64` if all values fit, and otherwise `f64` with NaN for a missing lane.
pub fn encode_history_npy(history: &ValueHistory) -> Vec<u8> {
    let lane_count = count_sample_lanes(history);
    let shape = [history.samples.len() as u64, lane_count as u64];
    let shape = &shape[..if lane_count == 1 { 1 } else { 2 }];
    let lanes = history
        .samples
        .iter()
        .flat_map(|sample| (0..lane_count).map(|lane| sample.lanes.get(lane).copied().flatten()));
    let integers = lanes.clone().map(|lane| lane?.to_integer());
    if let Some(values) =
        integers.clone().map(|integer| i64::try_from(integer?).ok()).collect::<Option<Vec<_>>>()
    {
        return encode_npy(shape, values);
    }
    match integers.map(|integer| u64::try_from(integer?).ok()).collect::<Option<Vec<_>>>() {
        Some(values) => encode_npy(shape, values),
        None => encode_npy(shape, lanes.map(|lane| lane.map_or(f64::NAN, Scalar::to_f64)).collect()),
    }
}

fn encode_npy<T: AutoSerialize>(shape: &[u64], values: Vec<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let write_array = || {
        let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd()?;
        writer.extend(values)?;
        writer.finish()
    };
    write_array().expect("the values match the shape, and writing to a vector cannot fail");
    bytes
}
