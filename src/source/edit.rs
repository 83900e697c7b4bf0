//! Applies edits to text, and to files without changing their encoding or inode.

use super::diagnostic::Edit;
use super::lines::split_lines;
use super::message::escape_controls;
use super::span::Span;
use super::text::{SourceText, TextError};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use itertools::Itertools;
use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Read(#[from] TextError),
    #[error("cannot write {name}: {cause}")]
    Write { name: String, cause: io::Error },
    #[error("cannot write {name}: it has changed since it was read")]
    Modified { name: String },
    #[error("cannot rewrite {name}: line {line} is neither UTF-8 nor UTF-16, and would be corrupted")]
    UnknownEncoding { name: String, line: u32 },
}

/// Returns `text` with `edits` applied. `edits` may be in any order, but must not overlap.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied_end = 0;
    for edit in sort_edits(edits) {
        result.push_str(&text[copied_end..edit.span.start as usize]);
        result.push_str(&edit.replacement);
        copied_end = edit.span.end as usize;
    }
    result + &text[copied_end..]
}

/// Applies `edits` to the file that `source` was read from, and returns its previous bytes.
pub fn edit_file(path: &Path, source: &SourceText, edits: &[Edit]) -> Result<Vec<u8>, EditError> {
    let old_bytes = SourceText::read_bytes(path)?;
    if UTF_8.decode(&old_bytes).0 != source.text() {
        return Err(EditError::Modified { name: source.name().to_owned() });
    }
    let new_bytes = splice_edits(source, &old_bytes, edits)?;
    if new_bytes != old_bytes {
        overwrite_file(path, &new_bytes)?;
    }
    Ok(old_bytes)
}

/// Like [`edit_file`] for the whole text. Each line of `new_text` gets the line ending of the file's first line.
pub fn rewrite_file(path: &Path, source: &SourceText, new_text: &str) -> Result<Vec<u8>, EditError> {
    let line_ending =
        match source.slice(Span { start: source.line_span(1).end, end: source.line_span(2).start }) {
            "" => "\n",
            line_ending => line_ending,
        };
    let replacement = split_lines(new_text).flat_map(|line| [line, line_ending]).collect();
    edit_file(path, source, &[Edit { span: (0..source.text().len()).into(), replacement }])
}

/// Applies `edits` to the `bytes` that `source` was decoded from. All other bytes are unchanged.
pub fn splice_edits(source: &SourceText, bytes: &[u8], edits: &[Edit]) -> Result<Vec<u8>, EditError> {
    let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut result = bytes[..bom_length].to_vec();
    let mut rest = &bytes[bom_length..];
    let mut rest_offset = 0;
    for edit in sort_edits(edits) {
        let unchanged_text = source.slice(Span { start: rest_offset, end: edit.span.start });
        let (unchanged, after_unchanged) = split_encoded(encoding, rest, unchanged_text);
        let replaced_text = source.slice(edit.span);
        let (replaced, after_replaced) = split_encoded(encoding, after_unchanged, replaced_text);
        // Undecodable bytes became U+FFFD, from which they cannot be restored.
        if let Some(offset) = replaced_text.find(char::REPLACEMENT_CHARACTER)
            && encode_text(encoding, replaced_text) != replaced
        {
            let line = source.find_line(edit.span.start + offset as u32);
            return Err(EditError::UnknownEncoding { name: source.name().to_owned(), line });
        }
        result.extend_from_slice(unchanged);
        result.extend(encode_text(encoding, &edit.replacement));
        rest = after_replaced;
        rest_offset = edit.span.end;
    }
    result.extend_from_slice(rest);
    Ok(result)
}

/// Replaces the contents of an existing file in place, which preserves its hard links, owner, group and mode.
pub fn overwrite_file(path: &Path, bytes: &[u8]) -> Result<(), EditError> {
    write_in_place(path, bytes).map_err(|cause| {
        let name = escape_controls(&SourceText::get_display_name(path)).into_owned();
        EditError::Write { name, cause }
    })
}

fn write_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = fs::File::options().write(true).open(path)?;
    // `tail` extends the file and is written first, so that a full disk leaves the old contents intact.
    let (head, tail) = bytes.split_at(metadata.len().min(bytes.len() as u64) as usize);
    file.seek(SeekFrom::End(0))?;
    if let Err(error) = file.write_all(tail) {
        file.set_len(metadata.len())?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

fn sort_edits(edits: &[Edit]) -> impl Iterator<Item = &Edit> {
    edits.iter().sorted_by_key(|edit| (edit.span.start, edit.span.end))
}

fn encode_text(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_vec()
    }
}

/// Splits `bytes` after the prefix that decodes to `text`.
fn split_encoded<'a>(encoding: &'static Encoding, bytes: &'a [u8], text: &str) -> (&'a [u8], &'a [u8]) {
    let mut length = 0;
    if encoding == UTF_8 {
        // Each U+FFFD in `text` was decoded either from U+FFFD or from an invalid sequence of 1 to 3 bytes.
        for (index, part) in text.split(char::REPLACEMENT_CHARACTER).enumerate() {
            if index > 0
                && let Some(chunk) = bytes[length..bytes.len().min(length + 4)].utf8_chunks().next()
            {
                length += chunk.valid().chars().next().map_or(chunk.invalid().len(), char::len_utf8);
            }
            length += part.len();
        }
    } else {
        length = 2 * text.encode_utf16().count();
    }
    bytes.split_at(length.min(bytes.len()))
}
