//! The declaration of a command, from which the parser, completion, `help` and the manual all read.

use crate::console::state::Console;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

/// Lists the candidates for the next argument, given the arguments before it.
pub type Completer = fn(&Console, &[&str]) -> Vec<String>;

/// One entry of a command group's table. `C` is the group's command type.
pub struct CommandSpec<C> {
    pub info: CommandInfo,
    pub parse: fn(&Arguments) -> Result<C, ArgumentError>,
}

pub struct CommandInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The usage text of the arguments. Placeholders are upper case and keywords are lower case.
    pub argument_syntax: &'static str,
    pub help: &'static str,
    /// Whether `!` may follow the name.
    pub accepts_force: bool,
    /// Whether `/MODIFIER` may follow the name.
    pub accepts_modifier: bool,
    /// A custom argument completer. If `None`, candidates are derived from `argument_syntax`.
    pub completer: Option<Completer>,
}

impl<C> CommandSpec<C> {
    pub const fn new(
        name: &'static str,
        argument_syntax: &'static str,
        help: &'static str,
        parse: fn(&Arguments) -> Result<C, ArgumentError>,
    ) -> CommandSpec<C> {
        let info = CommandInfo {
            name,
            aliases: &[],
            argument_syntax,
            help,
            accepts_force: false,
            accepts_modifier: false,
            completer: None,
        };
        CommandSpec { info, parse }
    }

    pub const fn with_aliases(mut self, aliases: &'static [&'static str]) -> CommandSpec<C> {
        self.info.aliases = aliases;
        self
    }

    pub const fn with_force(mut self) -> CommandSpec<C> {
        self.info.accepts_force = true;
        self
    }

    pub const fn with_modifier(mut self) -> CommandSpec<C> {
        self.info.accepts_modifier = true;
        self
    }

    pub const fn with_completer(mut self, completer: Completer) -> CommandSpec<C> {
        self.info.completer = Some(completer);
        self
    }
}

impl CommandInfo {
    pub fn format_usage(&self) -> String {
        format!("{} {}", self.name, self.argument_syntax).trim_end().to_owned()
    }
}

/// The arguments and modifiers after a command name.
pub struct Arguments<'a> {
    /// The text after the command name, without leading and trailing whitespace.
    pub text: &'a str,
    /// `text`, split at whitespace.
    pub words: Vec<&'a str>,
    /// The text after `/` in the command word, such as `x` in `print/x`.
    pub modifier: Option<&'a str>,
    /// Whether `!` follows the name.
    pub force: bool,
}

impl Arguments<'_> {
    /// Returns `command` if there are no arguments.
    pub fn expect_none<C>(&self, command: C) -> Result<C, ArgumentError> {
        if self.words.is_empty() { Ok(command) } else { Err(ArgumentError::Usage) }
    }

    /// Returns `self.text` without enclosing quotes. Fails if the text is empty.
    pub fn get_unquoted_text(&self) -> Result<&str, ArgumentError> {
        if self.words.is_empty() { Err(ArgumentError::Usage) } else { Ok(strip_quotes(self.text)) }
    }

    /// Parses all of `self.text` as a file path.
    pub fn parse_path(&self) -> Result<PathBuf, ArgumentError> {
        self.get_unquoted_text().map(PathBuf::from)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgumentError {
    /// The arguments do not match the command's `argument_syntax`.
    Usage,
    /// `span` is the byte range of the offending token in [`Arguments::text`].
    Invalid { message: String, span: Option<Range<usize>> },
}

impl From<String> for ArgumentError {
    fn from(message: String) -> ArgumentError {
        ArgumentError::Invalid { message, span: None }
    }
}

impl From<&str> for ArgumentError {
    fn from(message: &str) -> ArgumentError {
        message.to_owned().into()
    }
}

pub fn parse_number<T: FromStr>(text: &str) -> Result<T, ArgumentError> {
    text.parse().map_err(|_| ArgumentError::Usage)
}

/// Converts `text` to a path. `text` may contain spaces, with or without enclosing quotes.
pub fn parse_path(text: &str) -> PathBuf {
    strip_quotes(text).into()
}

fn strip_quotes(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Splits `line` into its first word and the remaining text, both trimmed.
pub fn split_first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, text)| (word, text.trim_start()))
}
