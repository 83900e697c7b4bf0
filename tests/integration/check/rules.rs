//! The rules against the official assembler's verdicts and against `docs/rules.md`.

use super::{assert_snapshot, collect_diagnostics};
use std::collections::BTreeSet;
use strum::VariantArray;
use vsmdb::internal::analysis::{NopReport, find_dependencies, find_merge_obstacles};
use vsmdb::internal::check::{CheckOptions, CheckedProgram, is_hazard};
use vsmdb::internal::format::{explain_statement, format_merge_obstacle, render};
use vsmdb::internal::source::{Diagnostic, RuleId, Severity, SourceText};

const RULES_PAGE: &str = include_str!("../../../docs/rules.md");
const ALL_NOTES: CheckOptions = CheckOptions {
    min_severity: Severity::Note,
    allowed_rules: Vec::new(),
    outputs: None,
    max_dead_code_statements: usize::MAX,
};

#[derive(serde::Deserialize)]
struct LegalityCase {
    name: String,
    program: String,
    /// The first line with an error.
    line: Option<u32>,
    /// The first line with a hazard that the assembler accepts.
    warning: Option<u32>,
    rule: String,
}

fn load_legality_cases() -> Vec<LegalityCase> {
    serde_json::from_str(include_str!("../../../testcases/legality.json")).unwrap()
}

#[test]
fn reports_expected_line_and_rule_for_each_legality_case() {
    let cases = load_legality_cases();
    assert!(cases.len() >= 266);
    for LegalityCase { name, program, line, warning, rule } in &cases {
        let diagnostics = collect_diagnostics(program);
        let get_key = |diagnostic: &Diagnostic| (diagnostic.line, diagnostic.rule.as_str());
        let actual_error = diagnostics.iter().find(|diagnostic| diagnostic.is_error()).map(get_key);
        assert_eq!(actual_error, line.map(|line| (line, rule.as_str())), "{name}");
        if line.is_none() {
            let actual_warning = diagnostics.iter().find(|diagnostic| is_hazard(diagnostic)).map(get_key);
            assert_eq!(actual_warning, warning.map(|line| (line, rule.as_str())), "{name}");
        }
    }
}

#[test]
fn documented_examples_violate_exactly_their_rule() {
    let rows = RULES_PAGE.lines().map(|row| row.split(" | ").collect::<Vec<_>>());
    let mut tested_rules = BTreeSet::new();
    for cells in rows.filter(|cells| matches!(cells[..], [_, "error" | "warning" | "note", _, _, ..])) {
        let rule: RuleId = cells[0].trim_matches(['|', ' ', '`']).parse().unwrap();
        let example = cells[cells.len() - 1].replace("<br>", "\n").replace(['`', '|'], "");
        let mut diagnostics =
            CheckedProgram::new(SourceText::new("test.vsm", &example), &ALL_NOTES).report.diagnostics;
        // A minimal example often has an unused result, which adds unrelated dead-code notes.
        diagnostics.retain(|diagnostic| diagnostic.rule == rule || !diagnostic.rule.is_dead_code());
        let actual: Vec<_> =
            diagnostics.iter().map(|diagnostic| (diagnostic.rule, diagnostic.severity.name())).collect();
        assert_eq!(actual, [(rule, cells[1])], "{example}");
        tested_rules.insert(rule);
    }
    for rule in RuleId::VARIANTS {
        assert!(RULES_PAGE.contains(&format!("`{rule}`")), "{rule} is not documented");
    }
    for case in load_legality_cases().iter().filter(|case| case.rule != "no-hazard") {
        assert!(tested_rules.contains(&case.rule.parse().unwrap()), "{} has no example", case.rule);
    }
}

#[test]
fn renders_diagnostics_with_labels_and_fixes() {
    let programs = [
        "linc $lm0v $ln0v\nlinc $ln0v $lr0v",
        "imm i\"5\" $s9\nnop\niadd $m0v $s9 $n0v",
        "lpassa $lm0v $lr8\nnop\nlinc $lr8 $nowrite\nldec $aluf $ln0v/0011",
        "lpassa $lr0v $t\nlpassa $ls0v $lmt",
        "l2bmi@0 $lb0 $lb64\nl2bm@1 $lb512 $lc0\nmvp/n64 $lc0@.0 $d0",
        "dvadd $lm0v $ln0v $lr0v\nnop/4\ndvadd $lr0v $lr0v $ls0v",
        "fpassa $lm0v $nowrite\nfvadd $ln0v -$mauf $lr0v",
        "imm i\"3\" $nowrite\nladd $lm0v $aluf $ln0v",
        "lpassa $lm0v $ln0",
        "imm f\"1.5\" $nowrite\ndvadd $aluf $aluf $ln0v",
        "imm i\"1\" $lr0v; dvadd $lm0v $ls0v $lr8v",
        "mvp/n64i01 $d0 $lc0@.0\nl2bmb $lc0 $lb0\nnop; wait i01",
    ];
    let mut rendered = Vec::new();
    for text in programs {
        let source = SourceText::new("test.vsm", text);
        rendered.extend(collect_diagnostics(text).iter().map(|diagnostic| render(diagnostic, &source)));
    }
    assert_snapshot("check_findings", &anstream::adapter::strip_str(&rendered.join("\n\n")).to_string());
}

#[test]
fn spans_stay_in_bounds_on_malformed_programs() {
    const SEPARATORS: [&str; 8] = ["\n", "\n", "\n", "\r\n", "; ", " # é\r", " ", "\nnop/0\n"];
    let cases = load_legality_cases();
    let lines: Vec<&str> = cases.iter().flat_map(|case| case.program.lines()).collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..600 {
        let text: String = (0..random.usize(..12))
            .flat_map(|_| [*random.choice(&lines).unwrap(), random.choice(SEPARATORS).unwrap()])
            .collect();
        let CheckedProgram { source, program, report, .. } =
            CheckedProgram::new(SourceText::new("test.vsm", &text), &ALL_NOTES);
        assert!(
            NopReport::new(&program).iter_nops().all(|usage| usage.needed_steps <= usage.step_count),
            "{text}"
        );
        for (index, statement) in program.statements().iter().enumerate() {
            let dependencies = find_dependencies(&program, index..index + 1);
            assert!(dependencies.iter().all(|dependency| dependency.write.0 < index), "{text}");
            for obstacle in find_merge_obstacles(&source, &program, index) {
                assert_ne!(format_merge_obstacle(&source, &obstacle), "");
            }
            for (span, _) in explain_statement(&source, statement) {
                assert!(statement.span.start <= span.start && span.start < span.end, "{text}");
                assert!(span.end <= statement.span.end, "{text}");
            }
        }
        for diagnostic in &report.diagnostics {
            assert!(render(diagnostic, &source).contains(diagnostic.rule.as_str()), "{text}");
            assert!(diagnostic.diagram.iter().all(|row| row.chars().count() <= 48), "{text}");
        }
    }
}
