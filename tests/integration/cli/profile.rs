//! `vsmdb profile` as a process.

use crate::common::process::{create_directory_with, run_vsmdb};
use serde_json::{Value, json};

const KERNEL: &str =
    "#@clock 準備\nzero $lr0v\n#@clock end\n#@clock main\nnop/2\nl1bmd $lr0v $lb0\n#@clock end\n";

fn run_profile(text: &str, options: &str) -> (i32, String) {
    run_vsmdb(create_directory_with(&[("kernel.vsm", text)]), &format!("profile {options} kernel.vsm"))
}

#[test]
fn starts_with_the_regions_sorted_by_cost() {
    let (code, output) = run_profile(KERNEL, "");
    let expected = [
        "cycles  share  self  nop  MV cycles  busiest unit  count  region",
        "    12    75%    12  67%          0     L1BM  33%      1  main",
        "     4    25%     4   0%          0      ALU 100%      1  準備",
        "",
    ];
    assert_eq!((code, output.lines().take(4).collect::<Vec<_>>()), (0, expected.to_vec()));
    assert!(run_profile("zero $lr0v", "").1.starts_with("total execute cycle : 4\n"));
}

#[test]
fn reports_the_summary_regions_and_total_in_json() {
    let report: Value = serde_json::from_str(&run_profile(KERNEL, "--json").1).unwrap();
    let expected_summary = json!({ "path": ["main"], "count": 1, "cycles": 12, "self_cycles": 12, "nops": 2, "least_mv_cycles": 0 });
    assert_eq!(report["summary"][0], expected_summary);
    let expected_region = json!({
        "name": "main", "depth": 0, "first_line": 4, "last_line": 7, "cycles": 12, "steps": 3, "nops": 2,
        "least_mv_cycles": 0,
        "busy": { "ALU": 0, "MAU": 0, "matrix": 0, "L1BM": 1, "L2BM": 0, "MV": 0 },
        "moved": [{ "from": "PE", "to": "L1BM", "long_words": 16384 }],
    });
    assert_eq!(report["regions"][1], expected_region);
    assert_eq!(report["total"]["cycles"], 16);
}

#[test]
fn warns_about_unbalanced_regions_and_fails_on_syntax_errors() {
    let (code, output) = run_profile("#@clock end\n#@clock open\nnop", "");
    assert_eq!((code, output.matches("warning[directive]").count()), (0, 2), "{output}");
    assert!(output.contains("open execute cycle : 4"), "{output}");
    assert_eq!(run_profile("zero $lr1", "").0, 1);
}
