//! The language server's latency through its standard streams, and `vsmdb check` on the same programs.

use crate::common::{Process, measure_min_time, programs};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

const URI: &str = "untitled:benchmark.vsm";
const SAMPLE_COUNT: usize = 11;

pub fn print_report() {
    let columns = ["edit", "20 keys", "hover", "definition", "tokens", "check", "--notes"];
    println!("{:26}{}", "median", columns.map(|column| format!("{column:>12}")).concat());
    for line_count in [400, 4_000, 100_000] {
        for (name, text) in [
            ("one PE", programs::generate_one_pe_program(line_count)),
            ("hazards", create_hazards(line_count)),
        ] {
            let times = measure_program(&text).map(|time| format!("{time:>12.2?}"));
            println!("{:26}{}", format!("{line_count} lines, {name}"), times.concat());
        }
    }
}

/// One line in eight has an early read that the assembler accepts, so the program still passes `check`.
fn create_hazards(line_count: usize) -> String {
    let create_block = |index: usize| {
        let address = 8 * (index % 500);
        format!(
            "zero $lr0 # 初期化\nnop\nlinc $lr0 $ls0v/0011\nlinc $lm{address}v $lr8v; dvpassa $lm{address}v $ls8v\nnop/2\n\
             ladd $lr8v $ls8v $nowrite\nladd $aluf $ls0v $ln{address}v\nnop/2\n"
        )
    };
    (0..line_count / 8).map(create_block).collect()
}

fn measure_program(text: &str) -> [Duration; 7] {
    let mut editor = Editor::open(text);
    let line = text.lines().count() / 2;
    let position = json!({ "position": { "line": line, "character": 1 } });
    let screen = json!({ "range": { "start": { "line": line, "character": 0 }, "end": { "line": line + 60, "character": 0 } } });
    let mut measure_edits = |key_count: usize| {
        measure_median(|| {
            (0..key_count).for_each(|_| editor.insert_space(line));
            editor.wait_for_diagnostics();
        })
    };
    let (edit, burst) = (measure_edits(1), measure_edits(20));
    let [hover, definition, tokens] =
        [("hover", &position), ("definition", &position), ("semanticTokens/range", &screen)].map(
            |(method, params)| {
                measure_median(|| editor.send_request(&format!("textDocument/{method}"), params.clone()))
            },
        );
    drop(editor);
    let [check, with_notes] = [&[][..], &["--notes"]].map(|options| {
        let mut process = Process::new("check", &[text]);
        process.command.args(options);
        measure_min_time(3, || process.run())
    });
    [edit, burst, hover, definition, tokens, check, with_notes]
}

fn measure_median(mut work: impl FnMut()) -> Duration {
    let mut times: [Duration; SAMPLE_COUNT] = std::array::from_fn(|_| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort();
    times[SAMPLE_COUNT / 2]
}

struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    version: i32,
}

impl Editor {
    fn open(text: &str) -> Editor {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vsmdb"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let mut editor = Editor { server, input, output, version: 0 };
        editor.send_request("initialize", json!({}));
        let document = json!({ "uri": URI, "languageId": "vsm", "version": 0, "text": text });
        editor.send_notification("textDocument/didOpen", json!({ "textDocument": document }));
        editor.wait_for_diagnostics();
        editor
    }

    fn insert_space(&mut self, line: usize) {
        self.version += 1;
        let position = json!({ "line": line, "character": 0 });
        let change = json!({ "range": { "start": position, "end": position }, "text": " " });
        let document = json!({ "uri": URI, "version": self.version });
        self.send_notification(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    fn send_notification(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    fn send_request(&mut self, method: &str, mut params: Value) {
        params["textDocument"] = json!({ "uri": URI });
        Message::from(Request::new(0.into(), method.to_owned(), params)).write(&mut self.input).unwrap();
        self.wait_until(|message| match message {
            Message::Response(response) => {
                assert!(response.response_result.is_ok(), "{response:?}");
                true
            }
            _ => false,
        });
    }

    fn wait_for_diagnostics(&mut self) {
        let version = self.version;
        self.wait_until(|message| matches!(message, Message::Notification(notification) if notification.params["version"] == version));
    }

    fn wait_until(&mut self, is_expected: impl Fn(&Message) -> bool) {
        while !is_expected(&Message::read(&mut self.output).unwrap().unwrap()) {}
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}
