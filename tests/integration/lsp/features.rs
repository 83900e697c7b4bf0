//! Each feature, as an editor requests it.

use super::client::{TestClient, apply_text_edits, to_range};
use serde_json::{Value, json};

const HAZARD: &str = "linc $lm0v $lr0v # 加算 𠮷\nlinc $lr0v $ln0v\n";
const TESTCASE: &str = include_str!("../../../testcases/plus2.vsm");

/// Adds 2 to the 20 inputs of `TESTCASE`, with needless `nop`s.
fn create_solution() -> String {
    (0..5).map(|index| format!("linc $lm{0}v $lr0v\nnop\nlinc $lr0v $ln{0}v\n", 8 * index)).collect()
}

fn list_field(items: &Value, field: &str) -> Vec<Value> {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn get_edits(workspace_edit: &Value) -> &Value {
    &workspace_edit["documentChanges"][0]["edits"]
}

#[test]
fn reports_both_ends_of_a_hazard_and_fixes_it() {
    let mut client = TestClient::open(HAZARD, None);
    let [score, read, write] = &client.wait_for_diagnostics()[..] else {
        panic!("expected three diagnostics")
    };
    assert_eq!(score["message"], "score 2");
    assert_eq!(
        (&read["code"], &read["severity"], &read["range"]),
        (&json!("grf-race"), &json!(1), &to_range([1, 5, 1, 10]))
    );
    assert_eq!(write["range"], to_range([0, 11, 0, 16]));
    assert_eq!(read["relatedInformation"][0]["location"]["range"], write["range"]);
    let actions = client.list_code_actions([1, 0, 1, 0]);
    let results: Vec<String> =
        actions.iter().map(|action| apply_text_edits(HAZARD, get_edits(&action["edit"]))).collect();
    let with_nop = HAZARD.replacen('\n', "\nnop\n", 1);
    assert_eq!(results, [HAZARD.replace("$lr0v $ln", "$aluf $ln"), with_nop.clone(), with_nop]);
    client.send_change(&[([1, 5, 1, 10], "$aluf")]);
    assert_eq!(client.wait_for_diagnostics().len(), 1);
}

#[test]
fn tags_dead_code_as_unnecessary() {
    let diagnostics = TestClient::open("linc $lm0v $lr0v $ls0v\nzero $ls0v\n", None).wait_for_diagnostics();
    assert_eq!((&diagnostics[1]["tags"], &diagnostics[1]["range"]), (&json!([1]), &to_range([0, 17, 0, 22])));
}

#[test]
fn reports_the_verdict_after_each_change() {
    let mut client = TestClient::open(&create_solution(), Some(TESTCASE));
    let verdict = client.wait_for_verdict();
    assert!(verdict.starts_with("accepted") && verdict.ends_with("score 15 (testcase.vsm)"), "{verdict}");
    client.send_change(&[([0, 1, 0, 4], "dec")]);
    assert!(client.wait_for_verdict().starts_with("4 of 20 outputs"));
}

#[test]
fn reports_an_unusable_testcase_and_judges_again_when_it_is_saved() {
    let mut client = TestClient::open(&create_solution(), Some("not a testcase"));
    assert!(client.wait_for_verdict().starts_with("score 15; the testcase is not used: "));
    std::fs::write(client.directory.path().join("a 問/testcase.vsm"), TESTCASE).unwrap();
    let uri = client.uri.replace("answer", "testcase");
    client.send_notification("textDocument/didSave", json!({ "textDocument": { "uri": uri } }));
    assert!(client.wait_for_verdict().starts_with("accepted"));
}

#[test]
fn hover_explains_operands_and_shows_their_values() {
    let mut client =
        TestClient::open("imm f\"1.5\" $r1/1000\nnop\nfvadd $r1 $r1 $s0v\nlinc $lr0,", Some(TESTCASE));
    let mut get_hover = |line, column| {
        client.call_at_position("hover", line, column)["contents"]["value"].as_str().map(str::to_owned)
    };
    assert!(get_hover(2, 2).unwrap().starts_with("MAU: x + y, on singles"));
    assert!(get_hover(1, 0).unwrap().contains("needed: line 1 writes, line 3 reads `$r1`"));
    let masked = get_hover(0, 12).unwrap();
    assert!(masked.contains("only in cycle 0") && masked.contains("cycle 1  keeps"), "{masked}");
    let destination = get_hover(2, 15).unwrap();
    assert!(destination.starts_with("writes GRF1: the words at 0, 1, 2 and 3"), "{destination}");
    assert!(destination.contains("cycle 3  writes  $s3 = 3.0  (float)"), "{destination}");
    // A line that does not parse still has help for its opcode.
    assert!(get_hover(3, 0).unwrap().starts_with("ALU: x + 1"));
    assert_eq!(get_hover(3, 7), None);
}

#[test]
fn navigates_between_writes_and_reads() {
    let text = "linc $lm0v $lr0v\nlinc $aluf $lr0v/$imr1\nnop\nladd $lr0v $lm0v $ls0v\nl1bmd $lr0v $lb0\nzero $lr0v\n\
                nop/2\nl1bmd $lb0 $ln0v\nlinc $lr0v $t";
    let mut client = TestClient::open(text, None);
    let mut list_ranges =
        |method, line, column| list_field(&client.call_at_position(method, line, column), "range");
    let (first_store, masked_store) = (to_range([0, 11, 0, 16]), to_range([1, 11, 1, 22]));
    assert_eq!(list_ranges("definition", 3, 6), [first_store, masked_store]);
    assert_eq!(list_ranges("definition", 1, 6), [to_range([0, 0, 0, 4])]);
    assert_eq!(list_ranges("definition", 7, 7), [to_range([4, 12, 4, 16])]);
    assert!(list_ranges("definition", 3, 12).is_empty());
    let memory_reads = [to_range([3, 5, 3, 10]), to_range([4, 6, 4, 11])];
    assert_eq!(list_ranges("references", 0, 12), memory_reads);
    assert_eq!(list_ranges("references", 3, 6), memory_reads);
    assert_eq!(list_ranges("references", 0, 1), [&[to_range([1, 5, 1, 10])], &memory_reads[..]].concat());
}

#[test]
fn finds_reaching_stores_of_indirect_read() {
    let mut client = TestClient::open("zero $lm0\nzero $lm8 $t\nnop/2\nlinc $lmt $lr0v", None);
    let expected = [[0, 5, 0, 9], [1, 5, 1, 9], [1, 10, 1, 12]].map(to_range);
    assert_eq!(list_field(&client.call_at_position("definition", 3, 6), "range"), expected);
    assert_eq!(list_field(&client.call_at_position("references", 0, 6), "range"), [to_range([3, 5, 3, 9])]);
}

#[test]
fn completes_by_context() {
    let mut client = TestClient::open("zero $lr0; fvf\nfvadd -$al\nzero $lr0/\n#@cl\nnop # $\nmvp/n", None);
    let cases = [(0, 14, "fvfma", 11), (1, 10, "$aluf", 7), (2, 10, "/1000", 9), (3, 4, "#@clock", 0)];
    for (line, column, label, start_column) in cases {
        let items = client.call_at_position("completion", line, column);
        let item = items.as_array().unwrap().iter().find(|item| item["label"] == label).expect(label);
        assert_eq!(item["textEdit"]["range"], to_range([line, start_column, line, column]));
    }
    assert_eq!(
        [client.call_at_position("completion", 4, 7), client.call_at_position("completion", 5, 5)],
        [Value::Null, Value::Null]
    );
}

#[test]
fn classifies_tokens_with_utf16_lengths() {
    let mut client = TestClient::start_server("", None);
    let result = client.call_method("initialize", json!({ "capabilities": {} })).unwrap();
    let legend = &result["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    client.open_document("\nlinc/1100 $peid $lr0v/$imr1; imm i\"1\" $nowrite # 加算 𠮷\nnop/1000 #@clock a");
    let data: Vec<usize> =
        serde_json::from_value(client.call_document_method("semanticTokens/full", json!({}))["data"].clone())
            .unwrap();
    let (tokens, _) = data.as_chunks::<5>();
    let actual: Vec<_> = tokens
        .iter()
        .map(|&[lines, columns, length, kind, _]| (lines, columns, length, legend[kind].as_str().unwrap()))
        .collect();
    let expected = [
        (1, 0, 4, "function"),
        (0, 4, 5, "string"),
        (0, 6, 5, "enumMember"),
        (0, 6, 5, "variable"),
        (0, 5, 6, "string"),
        (0, 8, 3, "function"),
        (0, 4, 4, "number"),
        (0, 5, 8, "type"),
        (0, 9, 7, "comment"),
        (1, 0, 8, "keyword"),
        (0, 9, 9, "macro"),
    ];
    assert_eq!(actual, expected);
    let last_line =
        client.call_document_method("semanticTokens/range", json!({ "range": to_range([2, 0, 9, 0]) }));
    assert_eq!(last_line["data"], json!([2, 0, 8, 1, 0, 0, 9, 9, 8, 0]));
}

#[test]
fn labels_each_nop_in_the_range() {
    let mut client = TestClient::open("nop\nzero $ln0v\nnop/2 # 待つ\nlinc $ln0v $t\nnop", None);
    let hints = client.call_document_method("inlayHint", json!({ "range": to_range([1, 0, 4, 3]) }));
    assert_eq!(list_field(&hints, "label"), ["for LM1, 2 → 4", "not needed"]);
    assert_eq!(hints[0]["position"], json!({ "line": 2, "character": 5 }));
}

#[test]
fn formats_as_the_fmt_command_does() {
    let text = "linc   $lm0v $lr0v;dvpassa $lm0v $ls0v   # 加算 𠮷\ndvpassa $lm8v  $ls8v # 複写\n";
    let mut client = TestClient::open(text, None);
    let edits = client
        .call_document_method("formatting", json!({ "options": { "tabSize": 4, "insertSpaces": true } }));
    std::fs::write(client.directory.path().join("a.vsm"), text).unwrap();
    let (_, expected) = crate::common::process::run_vsmdb(&client.directory, "fmt a.vsm");
    assert_ne!(expected, text);
    assert_eq!(apply_text_edits(text, &edits), expected);
}

#[test]
fn optimizes_through_a_code_action() {
    let solution = create_solution();
    let mut client = TestClient::open(&solution, Some(TESTCASE));
    let actions = client.list_code_actions([0, 0, 6, 0]);
    assert_eq!(list_field(&json!(actions), "title"), ["optimize lines 1 to 6", "optimize the program"]);
    client.call_method("workspace/executeCommand", actions[1]["command"].clone()).unwrap();
    let optimized =
        apply_text_edits(&solution, get_edits(&client.wait_for_method("workspace/applyEdit")["edit"]));
    assert!(client.wait_for_method("window/showMessage")["message"].as_str().unwrap().contains("15"));
    client.send_change(&[([0, 0, 99, 0], &optimized)]);
    let verdict = client.wait_for_verdict();
    assert!(verdict.starts_with("accepted") && verdict.contains("score 10"), "{verdict}");
    let outdated = client.call_method("workspace/executeCommand", actions[1]["command"].clone());
    assert_eq!(outdated.unwrap_err().code, lsp_server::ErrorCode::ContentModified as i32);
}
