//! Verifies fixes and merge advice against the simulator, on random programs.

use super::random_case::{CASE_COUNT, CASES, Case};
use std::collections::BTreeSet;
use vsmdb::internal::analysis::{NopReport, NopUsage, find_dependencies, find_hazards, find_merge_obstacles};
use vsmdb::internal::check::{NopEdits, compute_nop_edits, diagnose_hazard, find_errors};
use vsmdb::internal::isa::StatementKind;
use vsmdb::internal::source::{Diagnostic, Edit, RuleId, Severity, Span};

const ALLOW_MV_HAZARDS: &[RuleId] = &[RuleId::L2bmWriteToMv];

fn compute_edits(case: &Case, allowed_rules: &[RuleId]) -> NopEdits {
    compute_nop_edits(&case.source, &case.program, allowed_rules)
}

#[test]
fn fixed_program_assembles_preserves_values_and_has_no_needless_nop() {
    let (mut inserted_steps, mut removed_steps) = (0, 0);
    for (index, case) in CASES.iter().enumerate() {
        let allowed_rules = if index % 3 == 0 { ALLOW_MV_HAZARDS } else { &[] };
        let edits = compute_edits(case, allowed_rules);
        let fixed = case.with_edits(&edits.edits);
        let context = format!("\n{}\nbecame\n{}", case.text(), fixed.text());
        let errors = find_errors(&fixed.source, &fixed.program);
        if !errors.is_empty() {
            let is_in_dar_load =
                |error: &Diagnostic| error.fixes.last().is_some_and(|fix| fix.edits.is_empty());
            assert!(errors.iter().all(is_in_dar_load), "{context}");
            continue;
        }
        assert!(
            fixed.collect_keys(Severity::Warning).is_subset(&case.collect_keys(Severity::Warning)),
            "{context}"
        );
        for hazard in find_hazards(&fixed.source, &fixed.program)
            .iter()
            .filter(|hazard| hazard.rule.id == RuleId::L2bmWriteToMv)
        {
            assert!(allowed_rules.contains(&hazard.rule.id), "{context}");
        }
        assert!(fixed.compute_final_state() == case.compute_final_state(), "{context}");
        assert_eq!(
            fixed.program.score().steps + edits.removed_steps,
            case.program.score().steps + edits.inserted_steps
        );
        assert_eq!(compute_edits(&fixed, allowed_rules).edits, [], "{context}");
        assert_eq!(find_needless_nop(&fixed), None, "{context}");
        inserted_steps += edits.inserted_steps as usize;
        removed_steps += edits.removed_steps as usize;
    }
    assert!(
        inserted_steps.min(removed_steps) > CASE_COUNT,
        "{inserted_steps} inserted, {removed_steps} removed"
    );
}

/// Returns the line of a `nop` that can be one step shorter without adding an error or a warning, or making
/// two `l2bmdars` adjacent.
fn find_needless_nop(case: &Case) -> Option<u32> {
    let statements = case.program.statements();
    let loads_dar = |step: u64| {
        let mut in_step = statements.iter().filter(|statement| statement.step.0 == step);
        in_step.any(|statement| case.source.slice(statement.span).contains("l2bmdars"))
    };
    let warning_count = case.count_severity(Severity::Warning);
    let needless = statements.iter().find(|statement| {
        let StatementKind::Nop { count, wait: None } = statement.kind else { return false };
        let shorter =
            case.with_edits(&[Edit { span: statement.span, replacement: format!("nop/{}", count - 1) }]);
        let separates_dar_loads =
            loads_dar(statement.step.0 + 1) && loads_dar(statement.step.0.wrapping_sub(1));
        shorter.count_severity(Severity::Error) == 0
            && shorter.count_severity(Severity::Warning) <= warning_count
            && !separates_dar_loads
    });
    needless.map(|statement| statement.line)
}

#[test]
fn nop_report_agrees_with_nop_edits() {
    for case in CASES.iter() {
        let needless_steps: u32 =
            NopReport::new(&case.program).iter_nops().map(NopUsage::count_needless_steps).sum();
        assert_eq!(
            u64::from(needless_steps),
            compute_edits(case, ALLOW_MV_HAZARDS).removed_steps,
            "\n{}",
            case.text()
        );
    }
}

#[test]
fn suggested_fixes_remove_the_hazard_and_preserve_values() {
    let list_error_lines = |case: &Case| -> BTreeSet<u32> {
        case.collect_keys(Severity::Error).iter().map(|key| key.original_line).collect()
    };
    let mut fix_counts = [("read $", 0), ("write $", 0), ("insert nop", 0)];
    for case in CASES.iter() {
        let (expected_state, error_lines) = (case.compute_final_state(), list_error_lines(case));
        for hazard in find_hazards(&case.source, &case.program) {
            let diagnostic = diagnose_hazard(&case.source, &case.program, &hazard);
            for fix in diagnostic.fixes.iter().filter(|fix| !fix.edits.is_empty()) {
                let fixed = case.with_edits(&fix.edits);
                let context = format!("line {}: {}\n{}", diagnostic.line, fix.title, case.text());
                assert!(fixed.compute_final_state() == expected_state, "{context}");
                assert!(
                    !fixed.collect_keys(Severity::Warning).contains(&case.get_key(&diagnostic)),
                    "{context}"
                );
                assert!(list_error_lines(&fixed).is_subset(&error_lines), "{context}");
                let (_, count) =
                    fix_counts.iter_mut().find(|(prefix, _)| fix.title.starts_with(prefix)).unwrap();
                *count += 1;
            }
        }
    }
    assert!(fix_counts.iter().all(|&(_, count)| count >= 5), "{fix_counts:?}");
}

#[test]
fn merging_lines_without_obstacles_preserves_values() {
    let mut merge_count = 0;
    for case in CASES.iter() {
        let case = case.with_edits(&compute_edits(case, &[]).edits);
        // A stale `$lbf` or `$lbi` depends on the emulator's behavior in steps that do not use them.
        if case.count_severity(Severity::Warning) > 0 {
            continue;
        }
        let expected_state = case.compute_final_state();
        for (index, pair @ [first, second]) in case.program.statements().array_windows().enumerate() {
            let repeats_noforward =
                pair.iter().all(|statement| case.source.slice(statement.span).contains("noforward"));
            if repeats_noforward || !find_merge_obstacles(&case.source, &case.program, index).is_empty() {
                continue;
            }
            let span = Span { start: first.span.end, end: second.span.start };
            let merged = case.with_edits(&[Edit { span, replacement: "; ".to_owned() }]);
            let context = format!("line {}\n{}", first.line, case.text());
            assert!(
                merged.count_severity(Severity::Error) <= case.count_severity(Severity::Error),
                "{context}"
            );
            assert!(merged.compute_final_state() == expected_state, "{context}");
            merge_count += 1;
        }
    }
    assert!(merge_count > CASE_COUNT / 4, "{merge_count}");
}

#[test]
fn negative_slack_matches_hazards_for_any_range() {
    for case in CASES.iter() {
        let indices = 0..case.program.statements().len();
        let dependencies = find_dependencies(&case.program, indices.clone());
        let by_statement: Vec<_> =
            indices.flat_map(|index| find_dependencies(&case.program, index..index + 1)).collect();
        assert_eq!(by_statement, dependencies, "\n{}", case.text());
        let early = dependencies.iter().filter(|dependency| dependency.slack < 0);
        let early_statements: BTreeSet<usize> = early.map(|dependency| dependency.read.0).collect();
        let hazard_statements =
            find_hazards(&case.source, &case.program).iter().map(|hazard| hazard.read.statement).collect();
        assert_eq!(early_statements, hazard_statements, "\n{}", case.text());
    }
}
