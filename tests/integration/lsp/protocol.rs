//! The life cycle, text synchronization, and malformed input.

use super::client::{TestClient, to_range};
use lsp_server::ErrorCode;
use serde_json::{Value, json};

fn get_error_code(client: &mut TestClient, method: &str, params: Value) -> i32 {
    client.call_method(method, params).unwrap_err().code
}

#[test]
fn follows_the_life_cycle() {
    let mut client = TestClient::start_server("", None);
    assert_eq!(get_error_code(&mut client, "shutdown", Value::Null), ErrorCode::ServerNotInitialized as i32);
    client.call_method("initialize", json!({})).unwrap();
    assert_eq!(get_error_code(&mut client, "initialize", json!({})), ErrorCode::InvalidRequest as i32);
    client.call_method("shutdown", Value::Null).unwrap();
    assert_eq!(
        get_error_code(&mut client, "textDocument/hover", json!({})),
        ErrorCode::InvalidRequest as i32
    );
    assert_eq!(client.exit_server(), Some(0));
    assert_eq!(TestClient::start_server("", None).exit_server(), Some(1));
}

#[test]
fn recovers_from_malformed_messages() {
    let mut client = TestClient::open("zero $lr0", None);
    let malformed: [&[u8]; 7] = [
        b"Content-Length: 5\r\n\r\n{nope",
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 2\r\n\r\n{\"id\":1,\"method\":\"shutdown\"}",
        b"Content-Length: x\r\n\r\n{}",
        b"Content-Length: 99999999999999\r\n\r\n{}",
        b"no header\n\n",
    ];
    for bytes in malformed {
        client.send_bytes(bytes);
        assert!(client.call_at_position("hover", 0, 0).is_object(), "{}", bytes.escape_ascii());
    }
    client.send_notification("textDocument/didChange", json!({ "textDocument": 1 }));
    let no_position = json!({ "textDocument": { "uri": client.uri } });
    assert_eq!(
        get_error_code(&mut client, "textDocument/hover", no_position),
        ErrorCode::InvalidParams as i32
    );
    assert_eq!(get_error_code(&mut client, "textDocument/hover", json!([])), ErrorCode::InvalidParams as i32);
    assert_eq!(
        get_error_code(&mut client, "textDocument/rename", json!({})),
        ErrorCode::MethodNotFound as i32
    );
    assert_eq!(client.call_at_position("hover", u32::MAX, u32::MAX)["range"], to_range([0, 5, 0, 9]));
}

#[test]
fn handles_every_request_on_incomplete_lines() {
    let line = "imm f\"1.5\" $s9/$imr2; l1bmd+1 $lbi $lr[0,2,4,6] #@name 表𠮷";
    let mut client =
        TestClient::open("zero $lr0v\n\nlinc $lr0v $t", Some(include_str!("../../../testcases/plus2.vsm")));
    let mut column = 0;
    for character in line.chars() {
        client.send_change(&[([1, column, 1, column], &character.to_string())]);
        column += character.len_utf16() as u32;
        // A failed request panics.
        for method in ["hover", "completion", "definition", "references"] {
            client.call_at_position(method, 1, column);
        }
        client.list_code_actions([1, column, 2, 0]);
        client.call_document_method("semanticTokens/full", json!({}));
        client.call_document_method("inlayHint", json!({ "range": to_range([0, 0, 3, 0]) }));
        assert!(client.wait_for_diagnostics()[0]["message"].as_str().unwrap().starts_with("score"));
    }
}

#[test]
fn counts_columns_in_the_negotiated_encoding() {
    // The comment is 4 UTF-16 units or 8 bytes long.
    for (encodings, comment_length) in [(json!(["utf-16"]), 4), (json!(["utf-32", "utf-8"]), 8)] {
        let mut client = TestClient::start_server("", None);
        client
            .call_method(
                "initialize",
                json!({ "capabilities": { "general": { "positionEncodings": encodings } } }),
            )
            .unwrap();
        client.open_document("#表𠮷zero $lr1\r\nnop #表𠮷\r\n");
        client.send_change(&[([0, comment_length, 0, comment_length], "\r\n")]);
        let diagnostics = client.wait_for_diagnostics();
        assert_eq!(
            (&diagnostics[1]["code"], &diagnostics[1]["range"]),
            (&json!("pe-alignment"), &to_range([1, 5, 1, 9]))
        );
        let tokens =
            client.call_document_method("semanticTokens/range", json!({ "range": to_range([2, 0, 2, 0]) }));
        assert_eq!(tokens["data"][7], comment_length);
    }
}

#[test]
fn applies_several_changes_in_order() {
    let mut client = TestClient::open("zero $lr0\nzero $ls0\nzero $t\n", None);
    // Three changes from the bottom up, and then two that depend on them.
    client.send_change(&[
        ([3, 0, 3, 0], "nop/4"),
        ([1, 0, 2, 0], ""),
        ([0, 0, 0, 0], "nop/20\n"),
        ([3, 5, 3, 5], "00"),
        ([0, 6, 0, 6], "00"),
    ]);
    assert_eq!(client.wait_for_diagnostics()[0]["message"], "score 2402");
}

#[test]
fn cancels_stale_requests() {
    let text = "linc $lm0v $lr0v\nnop\nlinc $lr0v $ln0v\n".repeat(5000);
    let mut client = TestClient::open(&text, None);
    let params = json!({ "textDocument": { "uri": client.uri }, "position": { "line": 0, "character": 0 } });
    let cancelled = client.send_request("textDocument/definition", params.clone());
    client.send_notification("$/cancelRequest", json!({ "id": cancelled }));
    let outdated = client.send_request("textDocument/definition", params);
    for _ in 0..10 {
        client.send_change(&[([0, 0, 0, 0], "nop\n")]);
    }
    assert_eq!(client.wait_for_response(&cancelled).unwrap_err().code, ErrorCode::RequestCanceled as i32);
    assert_eq!(client.wait_for_response(&outdated).unwrap_err().code, ErrorCode::ContentModified as i32);
    assert_eq!(client.wait_for_diagnostics()[0]["message"], "score 15010");
}

#[test]
fn allows_rules_and_clears_diagnostics_on_close() {
    let mut client = TestClient::start_server("--allow needless-nop", None);
    client.call_method("initialize", json!({})).unwrap();
    client.open_document("nop\nlpassa $lm0v $ln0");
    let diagnostics = client.wait_for_diagnostics();
    assert_eq!(
        diagnostics.iter().map(|diagnostic| &diagnostic["code"]).collect::<Vec<_>>(),
        ["score", "missing-stride"]
    );
    client.send_notification("textDocument/didClose", json!({ "textDocument": { "uri": client.uri } }));
    assert_eq!(client.wait_for_method("textDocument/publishDiagnostics")["diagnostics"], json!([]));
}
