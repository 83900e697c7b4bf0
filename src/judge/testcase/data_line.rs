//! The fields of a data line: `STATEMENT # LABEL=VALUES / DTYPE @INDICES [atol=A] [rtol=R]`.
//!
//! A large testcase consists almost entirely of data lines, so parsing one allocates nothing.

use crate::judge::tensor::Tolerance;
use crate::source::{format_count, truncate_for_message};
use smallvec::SmallVec;

pub struct DataLine<'a> {
    pub statement: &'a str,
    pub values: &'a str,
    pub dtype: &'a str,
    indices: &'a str,
    /// The unparsed text after the indices, which holds the optional `atol` and `rtol`.
    tolerances: &'a str,
}

impl<'a> DataLine<'a> {
    pub fn split(line: &'a str) -> Result<DataLine<'a>, String> {
        let split_fields = || {
            let (statement, comment) = split_at_byte(line, b'#')?;
            let comment = split_at_byte(comment, b'=')?.1.trim_ascii_start();
            // A string may contain a slash, so its separator is the last slash. After a list, it is the
            // first.
            let find_slash = if comment.starts_with(['"', '\'']) { memchr::memrchr } else { memchr::memchr };
            let slash = find_slash(b'/', comment.as_bytes())?;
            let (dtype, rest) = split_at_byte(&comment[slash + 1..], b'@')?;
            let indices_end = rest.bytes().position(|byte| byte.is_ascii_alphabetic() || byte == b'#');
            let (indices, tolerances) = rest.split_at(indices_end.unwrap_or(rest.len()));
            let (values, dtype, indices) =
                (comment[..slash].trim_ascii(), dtype.trim_ascii(), indices.trim_ascii());
            (!indices.is_empty()).then_some(DataLine { statement, values, dtype, indices, tolerances })
        };
        split_fields().ok_or_else(|| {
            "a data line ends in a comment such as `# values=[3, -1] / Int @[0],[1]`".to_owned()
        })
    }

    /// Returns the rank: the number of coordinates in the line's first index.
    pub fn count_dimensions(&self) -> usize {
        1 + self.indices.bytes().take_while(|&byte| byte != b']').filter(|&byte| byte == b',').count()
    }

    /// Appends the `rank` coordinates of each index to `coordinates`. A coordinate saturates at `u32::MAX`.
    pub fn parse_indices(&self, rank: usize, coordinates: &mut Vec<u32>) -> Result<(), String> {
        let mut rest = self.indices.as_bytes();
        while !rest.is_empty() {
            rest = parse_index(rest, rank, coordinates).ok_or_else(|| {
                let (numbers, text) =
                    (format_count(rank as u64, "number"), truncate_for_message(self.indices));
                format!("expected indices of {numbers} in brackets, found `{text}`")
            })?;
        }
        Ok(())
    }

    /// The tolerances as the official judge reads them, and a warning if it ignores a part of the line.
    pub fn parse_tolerance(&self) -> Result<(Tolerance, Option<String>), String> {
        let mut words = self.tolerances.split_ascii_whitespace().peekable();
        let (mut tolerance, mut warning) = (Tolerance::default(), None);
        for (prefix, bound) in [("atol=", &mut tolerance.atol), ("rtol=", &mut tolerance.rtol)] {
            let Some(word) = words.next_if(|word| word.starts_with(prefix)) else { continue };
            let quoted = truncate_for_message(word);
            match word[prefix.len()..].parse() {
                Ok(value @ 0.0..) => *bound = value,
                Ok(..0.0) => warning = Some(format!("`{quoted}` is negative, and is taken as 0")),
                _ => return Err(format!("expected a tolerance such as `atol=1e-05`, found `{quoted}`")),
            }
        }
        if let Some(word) = words.next().filter(|word| !word.starts_with('#')) {
            let quoted = truncate_for_message(word);
            warning =
                Some(format!("`{quoted}` is ignored: the judge reads only `atol=A rtol=R`, in this order"));
        }
        Ok((tolerance, warning))
    }

    /// Iterates over the item strings of `self.values`, which must be a Python list.
    pub fn iter_numbers(&self) -> Result<impl Iterator<Item = &'a str>, String> {
        let items = self.values.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
        let items = items.ok_or_else(|| {
            format!("expected a list such as `[3, -1]`, found `{}`", truncate_for_message(self.values))
        })?;
        Ok(items.trim_ascii().split_terminator(',').map(str::trim_ascii))
    }

    /// Parses `self.values` as a Python string literal, and returns its bytes.
    pub fn parse_string(&self) -> Result<SmallVec<u8, 8>, String> {
        parse_python_string(self.values).ok_or_else(|| {
            format!("expected a quoted string of bytes, found `{}`", truncate_for_message(self.values))
        })
    }
}

fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    memchr::memchr(separator, text.as_bytes()).map(|index| (&text[..index], &text[index + 1..]))
}

fn strip_punctuation(text: &[u8], punctuation: u8) -> Option<&[u8]> {
    text.trim_ascii_start().strip_prefix(&[punctuation])
}

/// Appends an index such as `[0,4],` from `text` to `coordinates`, and returns the rest of `text`.
fn parse_index<'a>(text: &'a [u8], rank: usize, coordinates: &mut Vec<u32>) -> Option<&'a [u8]> {
    let mut rest = strip_punctuation(text, b'[')?;
    for dimension in 0..rank {
        let number = rest.trim_ascii_start();
        let (digits, after) = number.split_at(number.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let terminator = if dimension + 1 == rank { b']' } else { b',' };
        rest = strip_punctuation(after, terminator).filter(|_| !digits.is_empty())?;
        let append_digit =
            |value: u32, digit: &u8| value.saturating_mul(10).saturating_add((digit - b'0').into());
        coordinates.push(digits.iter().fold(0, append_digit));
    }
    if rest.is_empty() { Some(rest) } else { strip_punctuation(rest, b',') }
}

/// Parses `text` as a Python string literal whose code points are all below 256.
fn parse_python_string(text: &str) -> Option<SmallVec<u8, 8>> {
    const ESCAPE_LETTERS: &[u8] = b"abfnrtv\\'\"";
    const ESCAPED_BYTES: &[u8] = b"\x07\x08\x0c\n\r\t\x0b\\'\"";
    let mut rest = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))?;
    let parse_byte =
        |text: &str, digit_count: usize, radix| u8::from_str_radix(text.get(..digit_count)?, radix).ok();
    let mut bytes = SmallVec::new();
    while let Some(character) = rest.chars().next() {
        let (byte, length) = match rest.as_bytes() {
            [b'\\', b'x', ..] => (parse_byte(&rest[2..], 2, 16)?, 4),
            [b'\\', b'u', ..] => (parse_byte(&rest[2..], 4, 16)?, 6),
            [b'\\', b'0'..=b'7', ..] => {
                let digit_count =
                    rest[1..].bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                (parse_byte(&rest[1..], digit_count, 8)?, 1 + digit_count)
            }
            [b'\\', letter, ..] => match memchr::memchr(*letter, ESCAPE_LETTERS) {
                Some(index) => (ESCAPED_BYTES[index], 2),
                None => (b'\\', 1),
            },
            _ => (character.try_into().ok()?, character.len_utf8()),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}
