//! Helpers that format counts, lists and quoted user text in messages.

use std::borrow::Cow;
use std::fmt::Display;

/// The maximum number of characters of user text that a message quotes.
const MAX_QUOTED_CHARACTERS: usize = 40;

/// Formats `count` and `noun`, as in "1 step" or "2 steps".
pub fn format_count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins `items`, as in "0", "0 and 1" or "0, 1 and 2".
pub fn format_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Truncates `text` to [`MAX_QUOTED_CHARACTERS`] and appends an ellipsis if it is longer.
pub fn truncate_for_message(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Replaces control characters and bidirectional overrides, which a terminal would interpret, with printable
/// characters.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return Cow::Borrowed(text);
    }
    const CONTROL_PICTURES: u32 = 0x2400;
    let escape = |character: char| match character {
        '\t' => ' ',
        '\0'..' ' => {
            char::from_u32(CONTROL_PICTURES + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        }
        _ if is_terminal_control(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(escape).collect()
}

fn is_terminal_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
