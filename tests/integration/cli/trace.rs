//! `vsmdb trace`.

use crate::common::process::{build_command, capture_output, create_directory_with};
use serde_json::{Value, json};
use std::path::Path;

/// The exit code, the records and the error text.
fn run_trace(directory: &Path, arguments: &str) -> (i32, Vec<Value>, String) {
    let (code, output, errors) = capture_output(&mut build_command(directory, &format!("trace {arguments}")));
    (code, output.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), errors)
}

#[test]
fn lists_every_cycle_of_a_range_in_order() {
    let program = "d set $lm0 4 l1l2l3l4\nlinc $lm0v $lr0\nnop/200\nmvp/n64 $lc0@0.0 $d0@0\nzero $lr0\n";
    let directory = create_directory_with(&[("a.vsm", program)]);
    let (code, records, _) = run_trace(directory.path(), "a.vsm --from t=1 --to t=805");
    assert_eq!(code, 0);
    let times: Vec<u64> = records.iter().map(|record| record["t"].as_u64().unwrap()).collect();
    assert_eq!(times, (1..=804).chain(804..=805).collect::<Vec<_>>());
    assert_eq!(
        records[1]["units"][0]["writes"],
        json!([{ "place": "$lr0", "old": "0000000000000003", "new": "0000000000000004", "value": "4" }])
    );
    assert_eq!(records[803]["units"][0]["unit"], "MV");
}

#[test]
fn reports_halt_after_the_cycles_before_it() {
    let directory = create_directory_with(&[("a.vsm", "zero $lr0\nnop; wait i01\nzero $lr2\n")]);
    let (code, records, errors) = run_trace(directory.path(), "a.vsm");
    assert_eq!((code, records.len()), (1, 4));
    assert!(errors.contains("execution halts at line 2"), "{errors}");
}

#[test]
fn applies_host_options_to_several_programs() {
    let directory = create_directory_with(&[
        ("a.vsm", &b"nop; wait i10\nmvp/n64i01 $p0@0 $lc0@0.0\n"[..]),
        ("b.vsm", b"nop; wait i01\nlinc $lm0 $ln0\n"),
        ("x.bin", &41u64.to_be_bytes()),
    ]);
    let arguments = "a.vsm b.vsm --load '$lm0=x.bin' --raise i10 --save '$ln0..2n0c0b0m0p0:long=y.bin'";
    let (code, records, errors) = run_trace(directory.path(), arguments);
    assert_eq!((code, errors.as_str()), (0, ""));
    let last = records.last().unwrap();
    assert_eq!((&last["file"], &last["line"]), (&json!("b.vsm"), &json!(2)));
    assert_eq!(last["units"][0]["output"]["value"], "42");
    assert_eq!(std::fs::read(directory.path().join("y.bin")).unwrap(), 42u64.to_be_bytes());
}

#[cfg(unix)]
#[test]
fn traces_the_output_of_a_generator() {
    let directory = create_directory_with(&[("gen.sh", "echo 'linc $peid $lr0'")]);
    let (code, records, _) = run_trace(directory.path(), "gen.sh --with sh --pe p2");
    assert_eq!((code, &records[0]["units"][0]["output"]["value"]), (0, &json!("3")));
}

#[test]
fn follows_one_l1b_across_transfers_between_l1bs() {
    // Each L1B adds 4 to its number, and then receives the sum over its L2B, which is 60.
    let increments = "linc $aluf $nowrite\n".repeat(3);
    let program = format!(
        "lpassa $l1bid $nowrite\n{increments}linc $aluf $lr0v\nnop/2\nl1bmm@0 $lr0v $lb0\nnop/3\n\
         l2bmrliadd $lb0 $lc0\nnop/3\nl2bmb $lc0 $lb64\nnop/3\nl1bmm $lb64 $nowrite\nladd $lbf $lr0v $nowrite\n{increments}"
    );
    let directory = create_directory_with(&[("a.vsm", program)]);
    let (_, records, errors) = run_trace(directory.path(), "a.vsm --pe n1c1b5m2p3");
    assert_eq!(records.last().unwrap()["units"][0]["output"]["value"], (60 + 9 + 3).to_string(), "{errors}");
}
