//! Completes a command line from the command table.

use crate::console::command::{find_command, iter_commands};
use crate::console::spec::CommandInfo;
use crate::console::state::Console;
use crate::debug::{SymbolTable, list_accesses};
use crate::isa::{Direction, Length, Memory};
use crate::number::ValueType;
use crate::source::escape_controls;
use crate::syntax::{Location, list_mnemonics};
use itertools::Itertools;
use std::fs::{self, DirEntry};

/// Maximum number of directory entries that are read for one completion.
const MAX_DIRECTORY_ENTRIES: usize = 10_000;
/// Maximum number of the current cycle's accesses that are offered as locations.
const MAX_ACCESSED_LOCATIONS: usize = 8;

/// Returns the completions of the last word of `line`. That word is empty if `line` ends with a space.
pub fn complete_line(line: &str, console: &Console) -> Vec<String> {
    let (head, prefix) = line.rsplit_once(' ').unwrap_or(("", line));
    let candidates = match head.split_whitespace().collect::<Vec<_>>()[..] {
        [] => list_command_names(),
        [name, ref arguments @ ..] => match find_command(name) {
            Some(info) => list_argument_candidates(info, arguments, prefix, console),
            None => Vec::new(),
        },
    };
    candidates.into_iter().filter(|candidate| candidate.starts_with(prefix)).unique().collect()
}

fn list_argument_candidates(
    info: &CommandInfo,
    arguments: &[&str],
    prefix: &str,
    console: &Console,
) -> Vec<String> {
    if let Some(completer) = info.completer {
        let candidates = completer(console, arguments);
        if !candidates.is_empty() {
            return candidates;
        }
    }
    let terms: Vec<&str> =
        info.argument_syntax.split([' ', '[', ']', '|']).filter(|term| !term.is_empty()).collect();
    let is_keyword = |term: &str| term.starts_with(|character: char| character.is_ascii_lowercase());
    let expand = |term: &str| expand_placeholder(term, prefix, console);
    match arguments.last() {
        Some(&"as") => return expand("TYPE"),
        Some(&("if" | "and" | "or" | "not")) => return expand("COND"),
        _ => {}
    }
    // If the last argument is a keyword, complete the placeholder that follows it in `argument_syntax`.
    // Otherwise offer the term at index `arguments.len()` of each syntax alternative, and the keywords.
    let follows_keyword =
        |&(keyword, _): &(&str, &str)| is_keyword(keyword) && arguments.last() == Some(&keyword);
    if let Some((_, term)) = terms.iter().copied().tuple_windows().find(follows_keyword) {
        let candidates = expand(term);
        if !candidates.is_empty() {
            return candidates;
        }
    }
    let mut candidates = Vec::new();
    for alternative in info.argument_syntax.split(" | ") {
        let term = alternative.split_whitespace().nth(arguments.len()).unwrap_or_default();
        candidates.extend(expand(term.trim_matches(['[', ']'])));
    }
    if candidates.is_empty() || !prefix.is_empty() {
        let keywords = terms.iter().filter(|term| is_keyword(term));
        candidates.extend(keywords.map(|keyword| keyword.trim_end_matches(char::is_uppercase).to_owned()));
    }
    candidates
}

fn expand_placeholder(placeholder: &str, prefix: &str, console: &Console) -> Vec<String> {
    match placeholder.trim_end_matches([',', '…']) {
        "LOCATION" | "EXPR" => list_locations(console),
        "COND" => ["new", "old"].map(str::to_owned).into_iter().chain(list_locations(console)).collect(),
        "TYPE" => ValueType::ALL.iter().map(|value_type| value_type.get_name().to_owned()).collect(),
        "COMMAND" if prefix.is_empty() => list_command_names(),
        "COMMAND" => {
            list_command_names().into_iter().chain(list_mnemonics().into_iter().map(str::to_owned)).collect()
        }
        placeholder if placeholder.starts_with("FILE") => list_files(prefix),
        _ => Vec::new(),
    }
}

fn list_command_names() -> Vec<String> {
    iter_commands().map(|info| info.name.to_owned()).collect()
}

/// The locations that the current cycle accesses, then the program's symbols, then address 0 of each memory.
fn list_locations(console: &Console) -> Vec<String> {
    let session = &console.session;
    let accesses =
        [Direction::Write, Direction::Read].map(|direction| list_accesses(session, direction)).concat();
    let accessed = (accesses.iter())
        .filter(|access| access.cell.memory.is_stored_by_cycle())
        .take(MAX_ACCESSED_LOCATIONS)
        .map(|access| access.cell.format_operand(access.lanes | access.masked));
    let names = SymbolTable::new(session).iter_names().map(str::to_owned);
    let format_start = |memory| {
        Location { addresses: 0..1, length: Length::Long, ..Location::from_memory(memory) }.to_string()
    };
    accessed.chain(names).chain(Memory::ALL.map(format_start)).collect()
}

/// The entries of the directory that `prefix` names. A directory ends with `/`.
fn list_files(prefix: &str) -> Vec<String> {
    let directory = &prefix[..prefix.rfind('/').map_or(0, |slash| slash + 1)];
    let Ok(entries) = fs::read_dir(if directory.is_empty() { "." } else { directory }) else {
        return Vec::new();
    };
    let format_entry = |entry: DirEntry| {
        let suffix = if entry.path().is_dir() { "/" } else { "" };
        format!("{directory}{}{suffix}", escape_controls(&entry.file_name().to_string_lossy()))
    };
    entries.flatten().take(MAX_DIRECTORY_ENTRIES).map(format_entry).sorted().collect()
}
