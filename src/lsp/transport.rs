//! Reads messages. Unlike the reader of `lsp-server`, it resynchronizes after a malformed message, and
//! allocates only for the bytes received.

use crate::source::SourceText;
use lsp_server::Message;
use std::io::{self, BufRead, Read};

/// Twice the maximum document size, to allow for JSON escapes.
const MAX_MESSAGE_BYTES: u64 = 2 * SourceText::MAX_BYTES as u64;
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Reads one message from `input`; `None` at end of file. An oversized or malformed body is an inner error.
pub fn read_message(input: &mut impl BufRead) -> io::Result<Option<Result<Message, String>>> {
    let Some(length) = read_headers(input)? else { return Ok(None) };
    if length > MAX_MESSAGE_BYTES {
        return Ok(Some(Err(format!("a message may have at most {MAX_MESSAGE_BYTES} bytes, got {length}"))));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(serde_json::from_slice(&body).map_err(|error| format!("malformed message: {error}"))))
}

/// Skips to the empty line after a `Content-Length` header, and returns that length.
fn read_headers(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        // The unread rest of a malformed message may precede the header on its line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if length.is_some() && line.trim().is_empty() {
            return Ok(length);
        }
    }
}
