//! The `error` command, on computations whose exact results are known.

use crate::common::console::{assert_prints, execute_line, open_console};
use fastrand::Rng;
use vsmdb::internal::console::{CommandOutput, ProvenanceOutput};
use vsmdb::internal::debug::{ErrorCause, ErrorReport};

fn analyze_at_end(program: &str, location: &str) -> ErrorReport {
    let mut console = open_console(program, None);
    execute_line(&mut console, "goto end");
    match execute_line(&mut console, &format!("error {location}")) {
        CommandOutput::Provenance(ProvenanceOutput::Errors(_, reports)) => reports[0].clone(),
        _ => panic!("`error` returns reports"),
    }
}

fn format_singles(operand: &str, value: f32) -> String {
    format!("d set {operand} 1 {0:08x}{0:08x}\n", value.to_bits())
}

/// `1 / sqrt(2)` in `$lr0`, after `step_count` Newton steps.
fn generate_rsqrt(step_count: usize) -> String {
    let constants =
        [("$lm0", 2.0), ("$ln0", -1.0), ("$ls0", 1.5)].map(|(operand, value)| format_singles(operand, value));
    let step = "fvmul $lr0 $ln0 $nowrite\nfvfma $mauf $lr0 $ls0 $nowrite\nfvmul $mauf $lr0 $lr0\nnop/2\n";
    format!("{}frsqrt $lm0 $lr0\nnop/2\n{}", constants.concat(), step.repeat(step_count))
}

#[test]
fn attributes_error_to_rsqrt_estimate_until_newton_converges() {
    let report = analyze_at_end(&generate_rsqrt(1), "$r0");
    assert!((report.exact - 0.5f64.sqrt()).abs() < 1e-15, "{report:?}");
    assert!((13.0..16.0).contains(&report.count_correct_bits()), "{report:?}");
    assert_eq!(
        (report.contributions[0].cause, report.contributions[0].site.position.statement),
        (ErrorCause::RsqrtEstimate, 3)
    );

    let report = analyze_at_end(&generate_rsqrt(3), "$r0");
    assert!(report.count_correct_bits() > 22.0, "{report:?}");
    assert_eq!(report.contributions[0].cause, ErrorCause::Rounding);
}

#[test]
fn reports_the_rounding_that_a_cancellation_magnifies() {
    let inputs = format_singles("$lm0", 1.0) + &format_singles("$ln0", 1e-4);
    let report = analyze_at_end(&format!("{inputs}fvadd $lm0 $ln0 $nowrite\nfvadd $mauf -$lm0 $lr0"), "$r0");
    assert_eq!(report.exact, f64::from(1e-4f32));
    assert_eq!(
        report.contributions.iter().map(|entry| entry.site.position.statement).collect::<Vec<_>>(),
        [2]
    );
    assert_eq!(report.cancellations[0].site.position.statement, 3);
    assert!((report.cancellations[0].lost_bits - 1e4f64.log2()).abs() < 0.1, "{report:?}");
}

#[test]
fn recomputes_a_matrix_product_from_the_values_before_block_conversion() {
    let values = [1000.0f32, 0.001, 0.3, 7.7];
    let inputs = values.iter().enumerate().map(|(pe, &value)| format_singles(&format!("$lm0p{pe}"), value));
    let program = inputs.collect::<String>()
        + "gbfn $lm0 $lr0\ngmwrite $aluf $lx0\nnop/2\ngmmul $lx $lr0 $ln0\nnop/2\nl1bmrffadd $ln0 $lb0";
    let report = analyze_at_end(&program, "$lb0");
    let expected: f64 = values.iter().map(|&value| 32.0 * f64::from(value).powi(2)).sum();
    assert!((report.exact / expected - 1.0).abs() < 1e-15, "{report:?}");
    assert!(
        report
            .contributions
            .iter()
            .any(|entry| entry.cause == ErrorCause::BlockConversion && entry.operation_count > 16)
    );
}

#[test]
fn contributions_add_up_to_the_error_of_random_polynomials() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..10 {
        let mut values: Vec<f64> = (0..4).map(|_| f64::from(rng.f32() + 0.5)).collect();
        let mut program = String::new();
        for (index, &value) in values.iter().enumerate() {
            program.extend(
                ["$lr", "$ls", "$lm"]
                    .map(|memory| format_singles(&format!("{memory}{}", 2 * index), value as f32)),
            );
        }
        for index in 4..14 {
            let [a, b, c] = [index - 1, rng.usize(..4), rng.usize(..index)];
            let (sign_text, sign) = [("", 1.0), ("-", -1.0)][rng.usize(..2)];
            let [a_address, b_address, c_address, address] = [a, b, c, index].map(|index| 2 * index);
            program += &format!(
                "fvfma $lr{a_address} $ls{b_address} {sign_text}$lm{c_address} $lr{address}\nnop/2\n"
            );
            program += &format!("fmax $lr{address} $lr{address} $lm{address}\nnop/2\n");
            values.push(values[a] * values[b] + sign * values[c]);
        }
        let report = analyze_at_end(&program, "$m26");
        assert!((report.exact / values[13] - 1.0).abs() < 1e-11, "{report:?}\n{program}");
        let total: f64 = report.contributions.iter().map(|entry| entry.error).sum();
        assert!((total / report.absolute_error - 1.0).abs() < 1e-6, "{report:?}\n{program}");
    }
}

#[test]
fn reports_bit_operations_as_analysis_boundaries() {
    let program =
        format_singles("$lm0", 1.1) + "fvmul $lm0 $lm0 $nowrite\niinc $mauf $nowrite\nfvmul $aluf $lm0 $lr0";
    let report = analyze_at_end(&program, "$r0");
    assert_eq!(report.boundaries.iter().map(|site| site.position.statement).collect::<Vec<_>>(), [2]);
    assert_eq!(report.operation_count, 1);

    let mut console =
        open_console(&(program + "\niinc $mauf $ls0\nlinc $ln0 $ln2\nnop/2\nfvmul $lr0 $ln4 $ln4"), None);
    assert_prints(&mut console, &["goto end", "error $s0"], "latest floating-point input is from line 4");
    assert_prints(
        &mut console,
        &["error $ln2"],
        "error: the value is a long, and no floating-point result leads to it",
    );
    assert_prints(
        &mut console,
        &["d set $lm8 1 7f8000007f800000", "error $m8 as float"],
        "error: the value is infinite",
    );
}
