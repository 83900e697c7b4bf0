//! The rows and the summary of a provenance tree as text.

use super::statement::format_statement_line;
use crate::debug::{
    BaselineMatch, Debuggee, DependencyKind, GroupKind, ProvenanceNode, ProvenanceNodeId, ProvenanceTree,
    RunView, TreeItem, TreeRow, Value, ValueSource, WriteSite, find_name,
};
use crate::isa::{Lanes, Level, Memory, Op, Pe};
use crate::source::{escape_controls, format_count, format_list};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

/// Maximum width of the value column in plain text. A longer value misaligns only its own row.
const MAX_VALUE_WIDTH: usize = 56;
/// Maximum number of line numbers in a collapsed group of copies.
const MAX_PRINTED_LINES: usize = 8;

/// The columns of one row, with control characters escaped. Any column may be empty.
#[derive(Clone, Debug)]
pub struct WhyRowText {
    /// The location and its value.
    pub value: String,
    /// The value in its written type, if it is read as a different type.
    pub remark: String,
    /// `=` if the value equals the baseline's value, `≠` if it differs.
    pub baseline_mark: &'static str,
    /// The line and cycle of the write, or a description of the source if there is no write.
    pub location: String,
    /// The writing expression, in VSM.
    pub code: String,
    pub note: String,
    pub kind: WhyRowKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhyRowKind {
    Written,
    Blocked,
    Input,
    /// A read of uninitialized memory. Also used for summary lines about other probable errors.
    Uninitialized,
    Fold,
}

/// Formats the summary and the rows of `tree` as plain text.
pub fn format_why_tree(tree: &ProvenanceTree) -> Vec<String> {
    let format_columns = |(index, row): (usize, &TreeRow)| {
        let text = format_why_row(tree, index);
        let value = join_nonempty([text.baseline_mark, &text.value, &text.remark], " ");
        let note = if text.note.is_empty() { String::new() } else { format!("# {}", text.note) };
        let source = join_nonempty([text.location.as_str(), &text.code, &note], "  ");
        (format!("{}{} {value}", "  ".repeat(row.depth), get_row_marker(row)), source)
    };
    let rows: Vec<(String, String)> = tree.rows().iter().enumerate().map(format_columns).collect();
    let width = rows.iter().map(|(value, _)| value.width()).max().unwrap_or(0).min(MAX_VALUE_WIDTH);
    let rows = rows.iter().map(|(value, source)| format!("{value:width$}  {source}").trim_end().to_owned());
    format_why_summary(tree).into_iter().map(|(_, line)| line).chain(rows).collect()
}

pub fn get_row_marker(row: &TreeRow) -> char {
    match (row.is_open, row.can_open) {
        (true, _) => '▾',
        (false, true) => '▸',
        (false, false) => '·',
    }
}

pub fn format_why_row(tree: &ProvenanceTree, row_index: usize) -> WhyRowText {
    let (row, node) = (&tree.rows()[row_index], tree.get_node(row_index));
    let debuggee = tree.view().debuggee();
    let mut text = format_source(node, tree.view());
    text.baseline_mark = match node.baseline {
        Some(BaselineMatch::Equal) => "=",
        Some(BaselineMatch::Different) => "≠",
        None => "",
    };
    let members: Vec<&ProvenanceNode> =
        row.item.get_node_ids().iter().map(|&id| tree.resolve_id(id)).collect();
    match row.item {
        TreeItem::Value(_) | TreeItem::Link(_) => {
            let parent = row.parent.filter(|&parent| matches!(tree.rows()[parent].item, TreeItem::Value(_)));
            text.value = format_value(node, parent.map(|parent| tree.get_node(parent).value.cell.pe));
            if let Some(value_type) = node.written_as {
                text.remark = format!("(written as {value_type} {})", Value { value_type, ..node.value });
            }
        }
        TreeItem::Group(GroupKind::Copies, _) => {
            let lines = members
                .iter()
                .map(|copy| format_line_number(copy.get_position().statement, debuggee))
                .dedup()
                .collect_vec();
            let ellipsis = if lines.len() > MAX_PRINTED_LINES { ", …" } else { "" };
            let location = format!("lines {}{ellipsis}", lines.iter().take(MAX_PRINTED_LINES).join(", "));
            let value = format!("{} more copies", members.len());
            return WhyRowText {
                value,
                location,
                code: String::new(),
                note: String::new(),
                kind: WhyRowKind::Fold,
                ..text
            };
        }
        TreeItem::Group(kind, _) => {
            text.value = format_group(&members, kind);
            if matches!(node.source, ValueSource::Input | ValueSource::Loaded) {
                text.location = format_inputs(&members, debuggee);
            }
        }
    }
    if let Some(shared_with) = row.shared_with {
        text.note = format!("inputs shown {}", if shared_with < row_index { "above" } else { "below" });
    }
    text
}

/// A summary of the leaves of `tree`, probable errors first. Empty if the root is a leaf.
pub fn format_why_summary(tree: &ProvenanceTree) -> Vec<(WhyRowKind, String)> {
    let (summary, debuggee) = (tree.summary(), tree.view().debuggee());
    if !tree.get_node(0).has_inputs() {
        return Vec::new();
    }
    let mut lines = Vec::new();
    let mut add_summary_line =
        |title: &str, ids: &[ProvenanceNodeId], describe: &dyn Fn(&ProvenanceNode) -> String| {
            let Some(node) = ids.first().map(|&id| tree.resolve_id(id)) else { return };
            let more = if ids.len() > 1 { format!(", and {} more", ids.len() - 1) } else { String::new() };
            let location = format!("{} {}", node.value.format_location(), node.value.cell.get_scope());
            lines.push((WhyRowKind::Uninitialized, format!("{title}: {location}, {}{more}", describe(node))));
        };
    let format_line = |statement| format_line_reference(statement, debuggee);
    add_summary_line("first differs from the baseline", &summary.first_differences, &|node| {
        format!("written in {}", format_line(node.get_position().statement))
    });
    add_summary_line("never written", &summary.uninitialized, &|node| {
        format!("read in {}", format_line(node.before.statement))
    });
    add_summary_line("read in another type", &summary.reinterpreted, &|node| {
        format!("as {} in {}", node.value.value_type, format_line(node.before.statement))
    });
    let mut sources = Vec::new();
    if !summary.inputs.is_empty() {
        let inputs: Vec<&ProvenanceNode> = summary.inputs.iter().map(|&id| tree.resolve_id(id)).collect();
        sources.push(format_inputs(&inputs, debuggee));
    }
    if !summary.constants.is_empty() {
        sources.push(format_count(summary.constants.len() as u64, "constant"));
    }
    if !sources.is_empty() {
        let extent = if summary.is_complete { "" } else { ", among others" };
        lines.push((WhyRowKind::Input, format!("computed from {}{extent}", format_list(sources))));
    }
    lines
}

/// Formats the line of `statement` as "line 4", with its generator line and `#@clock` region, if any.
pub fn format_line_reference(statement: usize, debuggee: &Debuggee) -> String {
    let line = format!("line {}", format_line_number(statement, debuggee));
    match format_context(statement, debuggee) {
        Some(context) => format!("{line} ({context})"),
        None => line,
    }
}

/// Returns the source text of the expression at `site`, or of the statement if `site.expression` is `None`.
pub fn format_site_code(site: WriteSite, debuggee: &Debuggee) -> String {
    match site.expression {
        Some(id) => debuggee.format_source_excerpt(debuggee.program.get_expression(id).span),
        None => format_statement_line(debuggee, site.position.statement),
    }
}

fn format_line_number(statement: usize, debuggee: &Debuggee) -> String {
    debuggee
        .get_statement(statement)
        .map_or("end".to_owned(), |statement| debuggee.source.format_line(statement.line))
}

fn format_context(statement: usize, debuggee: &Debuggee) -> Option<String> {
    debuggee.source.format_context(debuggee.get_statement(statement)?.line)
}

/// A row with the columns that describe the source of `node`.
fn format_source(node: &ProvenanceNode, view: &RunView) -> WhyRowText {
    let debuggee = view.debuggee();
    let format_site = |site: WriteSite| {
        format!(
            "line {} cycle {}",
            format_line_number(site.position.statement, debuggee),
            site.position.cycle
        )
    };
    let (kind, location, remark) = match node.source {
        ValueSource::Written { site, .. } => {
            let op = site.expression.map(|id| debuggee.program.get_expression(id).op);
            let pe_position = node.value.cell.pe.get_coordinate(Level::Pe);
            let is_idle = matches!(op, Some(Op::Mau(op)) if !op.is_multiplying_pe(pe_position));
            (WhyRowKind::Written, format_site(site), if is_idle { "this PE does not multiply" } else { "" })
        }
        ValueSource::Blocked { site, mask, mask_line } => {
            let origin =
                mask_line.map(|line| format!(" from `mask` in line {}", debuggee.source.format_line(line)));
            (
                WhyRowKind::Blocked,
                format!("{}  blocked by {mask}{}:", format_site(site), origin.unwrap_or_default()),
                "",
            )
        }
        ValueSource::Parts => (WhyRowKind::Fold, "written in parts".to_owned(), ""),
        ValueSource::Input | ValueSource::Loaded => (WhyRowKind::Input, format_inputs(&[node], debuggee), ""),
        ValueSource::NeverWritten => (WhyRowKind::Uninitialized, "never written".to_owned(), ""),
        ValueSource::IdleUnit => (WhyRowKind::Uninitialized, "no value: its unit was idle".to_owned(), ""),
    };
    let context = node.get_write_site().and_then(|site| format_context(site.position.statement, debuggee));
    let name = find_name(view, node.value.cell).or_else(|| {
        let writer = node.get_write_site()?.position.statement;
        Some(debuggee.find_loaded_element(Some(writer), node.value.cell, node.value.lanes)?.to_string())
    });
    WhyRowText {
        value: String::new(),
        remark: String::new(),
        baseline_mark: "",
        location,
        code: node.get_write_site().map(|site| format_site_code(site, debuggee)).unwrap_or_default(),
        note: join_nonempty(
            [&escape_controls(&name.unwrap_or_default()), remark, &context.unwrap_or_default()],
            "; ",
        ),
        kind,
    }
}

/// Formats the location, unit and value of `node`. The unit is omitted if it is `parent_pe`.
fn format_value(node: &ProvenanceNode, parent_pe: Option<Pe>) -> String {
    let cell = node.value.cell;
    let is_same_pe = parent_pe == Some(cell.pe) && cell.memory.owner() == Level::Pe;
    let unit = if is_same_pe { String::new() } else { format!(" {}", cell.get_scope()) };
    format!(
        "{}{}{unit}{} = {}",
        get_role_prefix(node),
        node.value.format_location(),
        format_part(node.value),
        node.value
    )
}

/// Formats `members` as one row, as in `$lr0, all 16 MABs: 1`.
fn format_group(members: &[&ProvenanceNode], kind: GroupKind) -> String {
    let first = members[0];
    let varies =
        |level: &Level| !members.iter().map(|node| node.value.cell.pe.get_coordinate(*level)).all_equal();
    let level = Level::ALL.into_iter().rfind(varies).unwrap_or(first.value.cell.memory.owner());
    let units = match kind {
        GroupKind::Remainder => format!("{} more", members.len()),
        _ if members.len() == level.get_units_per_parent() => format!("all {}", members.len()),
        _ => members.len().to_string(),
    };
    let location = match members.iter().map(|node| node.value.format_location()).all_equal_value() {
        Ok(location) => location,
        Err(_) => first.value.cell.memory.name().to_owned(),
    };
    let get_bits = |value: &Value| value.lanes.extract_bits(value.word);
    let values = members.iter().map(|node| node.value).collect_vec();
    let value_type = Value::fit_type(first.value.value_type, first.value.lanes);
    let has_one_lane = Value::iter_lane_bits(0, first.value.lanes, value_type).count() == 1;
    let range =
        values.iter().minmax_by(|a, b| value_type.compare_lanes(get_bits(a), get_bits(b))).into_option();
    let values = match range {
        _ if values.iter().map(get_bits).all_equal() => first.value.to_string(),
        Some((min, max)) if has_one_lane => format!("{min} to {max}"),
        _ => "different values".to_owned(),
    };
    format!(
        "{}{location}{}, {units} {}s: {values}",
        get_role_prefix(first),
        format_part(first.value),
        level.get_name()
    )
}

fn get_role_prefix(node: &ProvenanceNode) -> &'static str {
    match node.role {
        DependencyKind::Operand => "",
        DependencyKind::Flag => "flag ",
        DependencyKind::Address => "address ",
    }
}

/// A suffix that names the lanes of `value`. Empty if the operand name already identifies them.
fn format_part(value: Value) -> String {
    let is_word_operand =
        value.cell.memory.is_word_addressed() && matches!(value.lanes, Lanes::HIGH_WORD | Lanes::LOW_WORD);
    let bit_mask = value.lanes.to_bit_mask();
    match value.lanes {
        _ if is_word_operand || value.lanes == Lanes::ALL || value.cell.memory == Memory::Mask => {
            String::new()
        }
        Lanes::HIGH_WORD => " (high word)".to_owned(),
        Lanes::LOW_WORD => " (low word)".to_owned(),
        _ if bit_mask.count_ones() == 16 => {
            format!(" (bits {}-{})", bit_mask.ilog2(), bit_mask.trailing_zeros())
        }
        lanes => format!(" (half words {:04b})", lanes.0),
    }
}

/// The elements of the testcase or of the host's files that `nodes` hold, as in `input in[0]`.
fn format_inputs(nodes: &[&ProvenanceNode], debuggee: &Debuggee) -> String {
    let mut loaded = Vec::new();
    let mut labels = Vec::new();
    for Value { cell, lanes, .. } in nodes.iter().map(|node| node.value) {
        match debuggee.find_loaded_element(None, cell, lanes) {
            Some(element) => loaded.push(element),
            None => {
                let elements = debuggee.testcase.iter().flat_map(|testcase| testcase.find_inputs_at(cell));
                let elements = elements.filter(|element| element.get_half_words().overlaps(lanes));
                labels.extend(elements.map(|element| {
                    (element.tensor().name().to_owned(), element.compute_index(), element.format_label())
                }));
            }
        }
    }
    let mut parts = Vec::new();
    let labels = labels.into_iter().sorted().dedup().collect_vec();
    for tensor in labels.chunk_by(|a, b| a.0 == b.0) {
        parts.push(match tensor {
            [(.., only)] => format!("input {only}"),
            [(.., first), (.., second)] => format!("inputs {first}, {second}"),
            _ => format!("{} inputs from {} to {}", tensor.len(), tensor[0].2, tensor[tensor.len() - 1].2),
        });
    }
    loaded.sort_by(|a, b| (&a.file, a.index).cmp(&(&b.file, b.index)));
    for file in loaded.chunk_by(|a, b| a.file == b.file) {
        parts.push(match file {
            [only] => only.to_string(),
            _ => format!("{} elements of {}", file.len(), file[0].file),
        });
    }
    if parts.is_empty() {
        "input padding".to_owned()
    } else {
        escape_controls(&parts.join(", ")).into_owned()
    }
}

fn join_nonempty<'a>(parts: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).join(separator)
}
