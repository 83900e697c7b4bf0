//! The text of `help`, from the command table.

use crate::console::command::{find_command, iter_commands};
use crate::console::error::ConsoleError;
use crate::console::spec::CommandInfo;
use crate::debug::CommandResult;
use crate::format::describe_opcode;
use crate::number::ValueType;
use itertools::Itertools;

/// The width of the usage column.
const USAGE_WIDTH: usize = 33;

/// Formats the `help` output: one line per command, then one line per argument placeholder.
pub fn format_help_lines() -> Vec<String> {
    let placeholders = list_placeholders().map(describe_placeholder);
    iter_commands().map(describe_command).chain(placeholders).collect()
}

/// Each placeholder of the usage texts, with its meaning.
fn list_placeholders() -> [(&'static str, String); 6] {
    let type_names = ValueType::ALL.iter().map(|value_type| value_type.get_name()).join(" ");
    [
        ("LINE", "as in: 12, b.vsm:12, gen.py:12".to_owned()),
        ("POSITION", "any of the levels of n0c1b2m3p0".to_owned()),
        (
            "LOCATION",
            "as in: $lr0, $ln4m3p1, $lr0..16, $lm0v, $r, $aluf, $t[2], $omr1, $d0n1, out[3]".to_owned(),
        ),
        ("EXPR", "as in: $lr0 * 2 + 1, abs($lm0 - out[3]), 0x3f800000 as float".to_owned()),
        ("COND", "as in: new != old, new < 0.5 as float, $lr0 == 14 and not isinf($ls0)".to_owned()),
        ("TYPE", format!("one of: {type_names}")),
    ]
}

fn describe_placeholder((placeholder, meaning): (&str, String)) -> String {
    format!("{placeholder} is {meaning}")
}

/// Returns the help for `topic`, a command or an opcode. An opcode overrides an abbreviated command.
pub fn describe_topic(topic: &str) -> CommandResult<Vec<String>> {
    let command = find_command(topic);
    if command.is_none_or(|info| info.name != topic)
        && let Some(description) = describe_opcode(topic)
    {
        return Ok(vec![description]);
    }
    let info = command.ok_or_else(|| ConsoleError::UnknownHelpTopic(topic.to_owned()))?;
    let mut lines = vec![describe_command(info)];
    if !info.aliases.is_empty() {
        lines.push(format!("also: {}", info.aliases.join(", ")));
    }
    let is_used = |(placeholder, _): &(&str, String)| info.argument_syntax.contains(placeholder);
    lines.extend(list_placeholders().into_iter().filter(is_used).map(describe_placeholder));
    Ok(lines)
}

fn describe_command(info: &CommandInfo) -> String {
    format!("{:<USAGE_WIDTH$}  {}", info.format_usage(), info.help)
}
