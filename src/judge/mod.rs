//! Testcases, and the verdict that the MN-Core Challenge's judge gives on them.

mod comparison;
mod judgement;
mod mismatch_analysis;
mod tensor;
mod testcase;
mod written_addresses;

pub use crate::syntax::Layout;
pub use comparison::{Comparison, Verdict};
pub use judgement::{Judgement, Options, Outcome, judge, judge_program};
pub use mismatch_analysis::{MismatchPattern, Offset, analyze_mismatches, find_mismatch_patterns};
pub use tensor::{Array, ArrayValue, Dtype, Element, Tensor, Tolerance, build_declared_tensors};
pub use testcase::{
    OUTPUT_MARKER, PROGRAM_MARKER, Spec, Testcase, TestcaseError, find_writer_warnings, format_testcase,
    format_testcase_chunks,
};
