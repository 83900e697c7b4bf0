//! The result of the `error` command as text.

use super::why::{format_line_reference, format_site_code};
use crate::debug::{Debuggee, ErrorCause, ErrorReport, WriteSite};
use crate::source::format_count;
use itertools::Itertools;

/// Maximum row count of each list in a report.
const MAX_CONTRIBUTIONS: usize = 6;
const MAX_CANCELLATIONS: usize = 3;
const MAX_BOUNDARIES: usize = 3;

pub fn format_error_report(report: &ErrorReport, debuggee: &Debuggee) -> Vec<String> {
    let format_site = |site: WriteSite| {
        format!(
            "{}  {}",
            format_line_reference(site.position.statement, debuggee),
            format_site_code(site, debuggee)
        )
    };
    let value = report.value;
    let mut lines = Vec::new();
    if let Some(site) = report.derived_from {
        lines.push(format!(
            "the value is not a float; its latest floating-point input is from {}",
            format_site(site)
        ));
    }
    lines.push(format!(
        "{} {} = {value} ({})",
        value.format_location(),
        value.cell.get_scope(),
        value.value_type
    ));
    if report.absolute_error == 0.0 {
        lines.push(format!(
            "no error in {}",
            format_count(report.operation_count as u64, "floating-point operation")
        ));
    } else {
        lines.push(format!(
            "exact {:?}, relative error {:.1e}: {:.1} of {} bits are correct after {}",
            report.exact,
            report.compute_relative_error(),
            report.count_correct_bits(),
            report.precision_bits,
            format_count(report.operation_count as u64, "operation"),
        ));
        lines.extend(format_contributions(report, format_site));
    }
    for cancellation in report.cancellations.iter().take(MAX_CANCELLATIONS) {
        lines.push(format!(
            "cancellation loses {:.1} bits in {}",
            cancellation.lost_bits,
            format_site(cancellation.site)
        ));
    }
    for &site in report.boundaries.iter().take(MAX_BOUNDARIES) {
        lines.push(format!("the analysis ends at a bit operation, taken as exact: {}", format_site(site)));
    }
    if report.boundaries.len() > MAX_BOUNDARIES {
        lines.push(format!(
            "and at {}",
            format_count((report.boundaries.len() - MAX_BOUNDARIES) as u64, "more line")
        ));
    }
    if report.is_truncated {
        lines.push(
            "the analysis ends at its limit of operations; earlier results are taken as exact".to_owned(),
        );
    }
    lines
}

/// Formats a table of the largest error contributions. Each percentage is relative to the sum of absolute
/// errors, because signed errors can cancel.
fn format_contributions(report: &ErrorReport, format_site: impl Fn(WriteSite) -> String) -> Vec<String> {
    let total: f64 = report.contributions.iter().map(|contribution| contribution.error.abs()).sum();
    let format_row = |error: f64, magnitude: f64, cause, subject: String| {
        format!(
            "  {:>4.0}%  {error:>8.1e}  {:22}  {subject}",
            100.0 * magnitude / total,
            get_cause_name(cause)
        )
    };
    let (printed, rest) = report.contributions.split_at(report.contributions.len().min(MAX_CONTRIBUTIONS));
    let mut lines = vec![format!("  {:>5}  {:>8}  cause", "share", "error")];
    for contribution in printed {
        lines.push(format_row(
            contribution.error,
            contribution.error.abs(),
            contribution.cause,
            format_site(contribution.site),
        ));
    }
    for cause in rest.iter().map(|contribution| contribution.cause).sorted().dedup() {
        let errors = rest.iter().filter(|other| other.cause == cause).map(|other| other.error).collect_vec();
        let magnitude = errors.iter().map(|error| error.abs()).sum();
        lines.push(format_row(
            errors.iter().sum(),
            magnitude,
            cause,
            format_count(errors.len() as u64, "other line"),
        ));
    }
    lines
}

fn get_cause_name(cause: ErrorCause) -> &'static str {
    match cause {
        ErrorCause::Rounding => "rounding",
        ErrorCause::BlockConversion => "block-float conversion",
        ErrorCause::RsqrtEstimate => "rsqrt estimate",
    }
}
