//! Parses command lines and scripts.

use crate::console::command::{Command, find_command, iter_commands, match_commands, parse_arguments};
use crate::console::commands::navigation::NavigationCommand;
use crate::console::error::ConsoleError;
use crate::console::spec::split_first_word;
use crate::console::spec::{ArgumentError, Arguments};
use crate::debug::{CommandResult, JumpTarget, LineSpec};
use crate::format::format_marked_token;
use crate::source::SourceText;
use std::ops::Range;
use std::str::FromStr;

/// Maximum number of characters of an unknown word that an error message quotes.
const MAX_QUOTED_CHARS: usize = 40;

/// Commands of gdb, lldb and vim, each with its vsmdb equivalent.
const EQUIVALENT_COMMANDS: [(&str, &str); 19] = [
    ("backtrace", "why"),
    ("bt", "why"),
    ("where", "info line"),
    ("finish", "goto end"),
    ("start", "goto start"),
    ("jump", "goto"),
    ("advance", "until"),
    ("stepi", "cycle"),
    ("si", "cycle"),
    ("nexti", "cycle"),
    ("ni", "cycle"),
    ("reverse-step", "rstep"),
    ("reverse-next", "rnext"),
    ("reverse-continue", "rcontinue"),
    ("awatch", "rwatch"),
    ("clear", "delete"),
    ("thread", "pe"),
    ("search", "find"),
    ("wq", "quit"),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandParseError {
    #[error("there is no command `{word}`; did you mean `{suggestion}`?")]
    UnknownCommand { word: String, suggestion: String },
    #[error("`{word}` is ambiguous: it may be `{}`", candidates.join("` or `"))]
    AmbiguousCommand { word: String, candidates: Vec<&'static str> },
    #[error("usage: {0}")]
    Usage(String),
    /// `span` is the byte range of the offending token in the line.
    #[error("{message}")]
    InvalidArgument { message: String, span: Option<Range<usize>> },
}

impl CommandParseError {
    /// Formats the message and, if the error has a span, `line` with carets under that span.
    pub fn format_with_marker(&self, line: &str) -> String {
        match self {
            CommandParseError::InvalidArgument { span: Some(span), .. } => {
                format!("{self}\n{}", format_marked_token(line, span))
            }
            _ => self.to_string(),
        }
    }
}

impl FromStr for Command {
    type Err = CommandParseError;

    fn from_str(line: &str) -> Result<Command, CommandParseError> {
        if let Ok(line) = line.trim().parse() {
            return Ok(NavigationCommand::GotoLine(LineSpec { file: None, line }).into());
        }
        if line.trim() == "$" {
            return Ok(NavigationCommand::Goto(JumpTarget::End).into());
        }
        let (word, text) = split_first_word(line);
        let (name, modifier) =
            word.split_once('/').map_or((word, None), |(name, modifier)| (name, Some(modifier)));
        let (name, force) = name.strip_suffix('!').map_or((name, false), |name| (name, true));
        let info = match match_commands(name)[..] {
            [info] if (info.accepts_force || !force) && (info.accepts_modifier || modifier.is_none()) => info,
            [] | [_] => {
                let word = word.chars().take(MAX_QUOTED_CHARS).collect();
                return Err(CommandParseError::UnknownCommand {
                    word,
                    suggestion: suggest_command(name, line),
                });
            }
            ref candidates => {
                let candidates = candidates.iter().map(|info| info.name).collect();
                return Err(CommandParseError::AmbiguousCommand { word: name.to_owned(), candidates });
            }
        };
        let arguments = Arguments { text, words: text.split_whitespace().collect(), modifier, force };
        parse_arguments(info, &arguments).map_err(|error| match error {
            ArgumentError::Usage => CommandParseError::Usage(info.format_usage()),
            ArgumentError::Invalid { message, span } => {
                let offset = line.trim_end().len() - text.len();
                CommandParseError::InvalidArgument {
                    message,
                    span: span.map(|span| span.start + offset..span.end + offset),
                }
            }
        })
    }
}

/// The command that the user most likely meant by `name`, the first word of `line`.
fn suggest_command(name: &str, line: &str) -> String {
    let name = name.chars().take(MAX_QUOTED_CHARS).collect::<String>().to_lowercase();
    if name.starts_with(|character: char| "$(-".contains(character) || character.is_ascii_digit())
        || name.contains('[')
    {
        return format!("print {}", line.trim().chars().take(MAX_QUOTED_CHARS).collect::<String>());
    }
    if let Some(info) = find_command(&name) {
        return info.name.to_owned();
    }
    let candidates = iter_commands().map(|info| (info.name, info.name)).chain(EQUIVALENT_COMMANDS);
    let rank = |&(candidate, _): &(&str, &str)| {
        let similarity = strsim::normalized_damerau_levenshtein(candidate, &name);
        (similarity, strsim::jaro_winkler(candidate, &name))
    };
    let nearest = candidates
        .max_by(|left, right| rank(left).partial_cmp(&rank(right)).expect("similarities are finite"));
    nearest.filter(|candidate| rank(candidate).0 > 0.0).map_or("help", |(_, command)| command).to_owned()
}

/// Parses every line of `script` as a command. Fails on the first invalid line.
pub fn parse_script(script: &SourceText) -> CommandResult<Vec<Command>> {
    let lines = (1..=script.line_count()).map(|line| (line, strip_script_comment(script.line(line).trim())));
    let parse_line = |(line, text): (u32, &str)| {
        let to_error = |error: CommandParseError| ConsoleError::InvalidScript {
            file: script.name().to_owned(),
            line,
            message: error.format_with_marker(text),
        };
        text.parse().map_err(to_error)
    };
    lines
        .filter(|(_, text)| !text.is_empty())
        .map(parse_line)
        .map(|result| result.map_err(Into::into))
        .collect()
}

/// A comment starts with a `#` at the start of a word. It does not start inside double quotes, at a `#@`
/// directive in the arguments, or at the first character of a command's free text.
fn strip_script_comment(line: &str) -> &str {
    let (word, text) = split_first_word(line);
    if word.starts_with('#') {
        return "";
    }
    let takes_text = find_command(word).is_some_and(|info| info.argument_syntax == "TEXT");
    let text_offset = line.len() - text.len();
    let mut is_quoted = false;
    for (offset, character) in line.char_indices() {
        is_quoted ^= character == '"';
        let starts_word = line[..offset].ends_with([' ', '\t']);
        let is_literal = is_quoted || line[offset..].starts_with("#@") || takes_text && offset == text_offset;
        if character == '#' && starts_word && !is_literal {
            return line[..offset].trim_end();
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_error_message(line: &str) -> String {
        line.parse::<Command>().unwrap_err().to_string()
    }

    #[test]
    fn resolves_aliases_and_unique_prefixes() {
        for (word, name) in
            [("cont", "continue"), ("del", "delete"), ("br", "break"), ("s", "step"), ("q!", "quit")]
        {
            assert_eq!(find_command(word).map(|info| info.name), Some(name));
        }
        assert_eq!(get_error_message("dis 1"), "`dis` is ambiguous: it may be `disable` or `display`");
    }

    #[test]
    fn parses_line_number_as_jump() {
        let command = " 5 ".parse();
        assert!(matches!(
            command,
            Ok(Command::Navigation(NavigationCommand::GotoLine(LineSpec { line: 5, .. })))
        ));
    }

    #[test]
    fn suggests_command_for_every_unknown_word() {
        for (line, suggestion) in [
            ("stpe", "step"),
            ("STEP", "step"),
            ("step!", "step"),
            ("bt", "why"),
            ("finsh", "goto end"),
            ("$lr0 + 1", "print $lr0 + 1"),
            ("out[3]", "print out[3]"),
            ("終了", "help"),
            ("", "help"),
        ] {
            let message = get_error_message(line);
            assert!(message.ends_with(&format!("did you mean `{suggestion}`?")), "{line}: {message}");
        }
    }

    #[test]
    fn strips_only_real_comments_from_scripts() {
        for (line, expected) in [
            ("# note", ""),
            ("step 2 # note", "step 2"),
            ("step\t#note", "step"),
            ("find #@clock", "find #@clock"),
            ("find # TODO # note", "find # TODO"),
            ("save \"a #1\" # note", "save \"a #1\""),
            ("save a#1", "save a#1"),
        ] {
            assert_eq!(strip_script_comment(line), expected);
        }
    }
}
