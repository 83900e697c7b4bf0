//! A minimal client that drives `vsmdb lsp` over its standard streams.

use crate::common::process::{build_command, create_directory_with};
use lsp_server::{Message, Notification, Request, RequestId, ResponseError};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(120);

/// A client with one document, `answer.vsm`, in a directory whose name needs percent-encoding.
pub struct TestClient {
    pub directory: TempDir,
    pub uri: String,
    server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    /// Messages that were received but not yet consumed.
    backlog: VecDeque<Message>,
    last_request_id: i32,
    version: i32,
}

impl TestClient {
    /// Starts the server without initializing it.
    pub fn start_server(arguments: &str, testcase: Option<&str>) -> TestClient {
        let directory = create_directory_with::<&str>(&[]);
        let workspace = directory.path().join("a 問");
        std::fs::create_dir(&workspace).unwrap();
        if let Some(testcase) = testcase {
            std::fs::write(workspace.join("testcase.vsm"), testcase).unwrap();
        }
        let mut command = build_command(&directory, &format!("lsp {arguments}"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut stdout)
                && sender.send(message).is_ok()
            {}
        });
        let path = directory.path().to_str().unwrap().replace('\\', "/");
        let uri = format!("file:///{}/a%20%E5%95%8F/answer.vsm", path.trim_start_matches('/'));
        let input = server.stdin.take().unwrap();
        TestClient {
            directory,
            uri,
            server,
            input,
            output,
            backlog: VecDeque::new(),
            last_request_id: 0,
            version: 0,
        }
    }

    /// Starts and initializes the server, and opens the document.
    pub fn open(text: &str, testcase: Option<&str>) -> TestClient {
        let mut client = TestClient::start_server("", testcase);
        client.call_method("initialize", json!({ "capabilities": {} })).unwrap();
        client.open_document(text);
        client
    }

    pub fn open_document(&mut self, text: &str) {
        let document = json!({ "uri": self.uri, "languageId": "vsm", "version": self.version, "text": text });
        self.send_notification("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Each change is a range as `[line, column, end line, end column]`, and its new text.
    pub fn send_change(&mut self, changes: &[([u32; 4], &str)]) {
        self.version += 1;
        let changes: Value =
            changes.iter().map(|&(range, text)| json!({ "range": to_range(range), "text": text })).collect();
        let document = json!({ "uri": self.uri, "version": self.version });
        self.send_notification(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": changes }),
        );
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn send_notification(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> RequestId {
        self.last_request_id += 1;
        let id = RequestId::from(self.last_request_id);
        Message::from(Request::new(id.clone(), method.to_owned(), params)).write(&mut self.input).unwrap();
        id
    }

    pub fn wait_for_response(&mut self, id: &RequestId) -> Result<Value, ResponseError> {
        self.wait_for_message(|message| match message {
            Message::Response(response) if response.id == *id => Some(response.response_result.clone()),
            _ => None,
        })
    }

    pub fn call_method(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.send_request(method, params);
        self.wait_for_response(&id)
    }

    /// Sends `textDocument/{method}` for the open document.
    pub fn call_document_method(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri });
        self.call_method(&format!("textDocument/{method}"), params).unwrap()
    }

    pub fn call_at_position(&mut self, method: &str, line: u32, column: u32) -> Value {
        let mut params = json!({ "position": { "line": line, "character": column } });
        if method == "references" {
            params["context"] = json!({ "includeDeclaration": false });
        }
        self.call_document_method(method, params)
    }

    pub fn list_code_actions(&mut self, range: [u32; 4]) -> Vec<Value> {
        let params = json!({ "range": to_range(range), "context": { "diagnostics": [] } });
        self.call_document_method("codeAction", params).as_array().unwrap().clone()
    }

    /// The parameters of the next notification or request with this method.
    pub fn wait_for_method(&mut self, expected: &str) -> Value {
        self.wait_for_message(|message| match message {
            Message::Notification(Notification { method, params })
            | Message::Request(Request { method, params, .. }) => {
                (method == expected).then(|| params.clone())
            }
            Message::Response(_) => None,
        })
    }

    /// The next diagnostics of the current version. The first is the score.
    pub fn wait_for_diagnostics(&mut self) -> Vec<Value> {
        loop {
            let params = self.wait_for_method("textDocument/publishDiagnostics");
            if params["version"] == self.version {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// The message that follows the score of the current version.
    pub fn wait_for_verdict(&mut self) -> String {
        self.wait_for_diagnostics();
        self.wait_for_diagnostics()[0]["message"].as_str().unwrap().to_owned()
    }

    pub fn exit_server(&mut self) -> Option<i32> {
        self.send_notification("exit", Value::Null);
        self.server.wait().unwrap().code()
    }

    fn wait_for_message<T>(&mut self, extract: impl Fn(&Message) -> Option<T>) -> T {
        for index in 0.. {
            if index == self.backlog.len() {
                self.backlog
                    .push_back(self.output.recv_timeout(TIMEOUT).expect("the server sends a message"));
            }
            if let Some(result) = extract(&self.backlog[index]) {
                self.backlog.remove(index);
                return result;
            }
        }
        unreachable!()
    }
}

impl Drop for TestClient {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

pub fn to_range([line, column, end_line, end_column]: [u32; 4]) -> Value {
    json!({ "start": { "line": line, "character": column }, "end": { "line": end_line, "character": end_column } })
}

/// Applies text edits, whose columns count UTF-16 units, to a text with LF line endings.
pub fn apply_text_edits(text: &str, edits: &Value) -> String {
    let mut units: Vec<u16> = text.encode_utf16().collect();
    let to_index = |position: &Value| {
        let preceding_lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        preceding_lines.flat_map(str::encode_utf16).count() + position["character"].as_u64().unwrap() as usize
    };
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = to_index(&edit["range"]["start"])..to_index(&edit["range"]["end"]);
        units.splice(range, edit["newText"].as_str().unwrap().encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}
