mod command_line;
mod moves;
mod properties;
mod scheduling;
mod text;
mod transformations;

use vsmdb::internal::analysis::dataflow::{LiveOut, WordRange};
use vsmdb::internal::isa::Memory;
use vsmdb::internal::optimize::{Effort, Optimization, OptimizeOptions, optimize};
use vsmdb::internal::source::SourceText;

fn create_options(live_out: LiveOut) -> OptimizeOptions {
    OptimizeOptions { live_out, effort: Effort::Quick, ..OptimizeOptions::new(None) }
}

/// A live-out set of only LM1, as with most testcases.
fn create_lm1_live_out() -> LiveOut {
    LiveOut::from_ranges([WordRange::from_memory(Memory::Lm1)])
}

/// Optimizes a valid program. No candidate may fail verification.
#[track_caller]
fn optimize_with(text: &str, options: &OptimizeOptions) -> Optimization {
    let result = optimize(&SourceText::new("test.vsm", text), options, &|| false).unwrap();
    assert_eq!(result.failure, None, "in:\n{text}");
    assert!(
        result.lower_bound.get_score() <= result.score_after,
        "{:?} in:\n{}",
        result.lower_bound,
        result.text
    );
    result
}

/// The optimized program, with single blanks between tokens.
#[track_caller]
fn optimize_text(text: &str, live_out: LiveOut) -> String {
    collapse_blanks(&optimize_with(text, &create_options(live_out)).text)
}

#[track_caller]
fn get_optimized_score(text: &str, live_out: LiveOut) -> u64 {
    optimize_with(text, &create_options(live_out)).score_after
}

fn collapse_blanks(text: &str) -> String {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

/// `body` for each of `count` vectors of four long words, with `@` replaced by the vector's address.
fn repeat_for_vectors(count: usize, body: &str) -> String {
    (0..count).map(|index| body.replace('@', &(8 * index).to_string())).collect()
}
