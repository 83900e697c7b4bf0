//! The built-in examples.

use crate::common::parse_program;
use crate::common::process::run_vsmdb;
use std::path::Path;
use vsmdb::internal::check::check_program;
use vsmdb::internal::example::{Example, axpy, gather_adds, posit_gemm};
use vsmdb::internal::judge::{Array, ArrayValue, Tolerance};
use vsmdb::internal::number::posit;
use vsmdb::internal::source::Generator;
use vsmdb::{Options, Severity, SourceText, Testcase, judge};

const POSIT_TWO: u64 = 0x4400_0000_0000_0000;
const MATRIX_ELEMENTS: usize = posit_gemm::MATRIX_SIZE * posit_gemm::MATRIX_SIZE;

/// Memory starts with random values, so the program must not rely on zeros.
#[track_caller]
fn assert_accepted(program: &str, testcase: &str, element_count: usize) {
    let testcase = Testcase::parse(&SourceText::new("testcase.vsm", testcase)).unwrap();
    let options = Options { dirty: Some(1), ..Options::default() };
    let verdict = judge(&testcase, &SourceText::new("example.vsm", program), options).verdict.unwrap();
    assert_eq!((verdict.mismatches.first(), verdict.correct), (None, element_count));
}

#[track_caller]
fn assert_product_accepted(a: &[u64], b: &[u64], tolerance: Tolerance) {
    let testcase = posit_gemm::build_testcase(a, b, tolerance).unwrap();
    assert_accepted(&posit_gemm::generate_program(), &testcase, MATRIX_ELEMENTS);
}

#[test]
fn judges_course_examples_as_documented() {
    let judge_example = |name| {
        let (program, testcase) = Example::from_name(name).unwrap().generate_sources();
        judge(&Testcase::parse(&testcase).unwrap(), &program, Options::default())
    };
    for (name, score) in
        [("plus2-lm", 20), ("plus2-grf", 15), ("plus2", 10), ("plus2-imm", 9), ("plus2-stride", 6)]
    {
        let judgement = judge_example(name);
        assert_eq!((judgement.is_accepted(), judgement.score.total()), (true, score), "{name}");
    }
    assert_eq!(judge_example("plus2-hazard").diagnostics[0].rule, "grf-race");
    assert_eq!(judge_example("plus2-wrong").verdict.unwrap().actual[1], 0x2_0000_0002);
}

#[test]
fn checks_kernels_without_warnings() {
    for program in [gather_adds::generate_program(), posit_gemm::generate_program(), axpy::PROGRAM.to_owned()]
    {
        let report = check_program(
            &SourceText::new("example.vsm", &program),
            &parse_program(&program),
            Severity::Warning,
        );
        assert_eq!(report.diagnostics, []);
    }
}

#[test]
fn gathers_random_indices() {
    assert_accepted(
        &gather_adds::generate_program(),
        &gather_adds::generate_testcase(2),
        gather_adds::INDEX_COUNT,
    );
}

#[test]
fn gathers_repeated_and_block_boundary_indices() {
    use gather_adds::{BLOCK_LONG_WORDS, FLOAT_COUNT, INDEX_COUNT};
    let table: Vec<f32> = (0..FLOAT_COUNT).map(|index| index as f32).collect();
    let block_starts = (2 * BLOCK_LONG_WORDS..FLOAT_COUNT).step_by(2 * BLOCK_LONG_WORDS);
    let boundaries = block_starts.flat_map(|start| [start - 1, start]).chain([0, 0, FLOAT_COUNT - 1]);
    let indices: Vec<usize> = boundaries.cycle().take(INDEX_COUNT).collect();
    let testcase = gather_adds::build_testcase(&table, &indices).unwrap();
    assert_accepted(&gather_adds::generate_program(), &testcase, INDEX_COUNT);
}

#[test]
fn computes_posit_reference_beyond_double_precision() {
    let one = posit::from_f64(1.0);
    let pairs = [[one + 1, POSIT_TWO.wrapping_neg()], [one, one], [0, POSIT_TWO]];
    // 1 - 2 (1 + 2^-58)
    assert_eq!(posit_gemm::compute_exact_dot_product(pairs.into_iter()), "-1.0000000000000000069388939");
}

#[test]
fn multiplies_random_posits() {
    assert_accepted(&posit_gemm::generate_program(), &posit_gemm::generate_testcase(2), MATRIX_ELEMENTS);
}

#[test]
fn multiplies_posits_near_two_within_the_tolerance() {
    let mut random = fastrand::Rng::with_seed(4);
    for spread in [1 << 6, 1 << 12, 1 << 40, 1 << 54] {
        let [a, b] =
            [(); 2].map(|()| Vec::from_iter((0..MATRIX_ELEMENTS).map(|_| POSIT_TWO - random.u64(1..spread))));
        assert_product_accepted(&a, &b, posit_gemm::TOLERANCE);
    }
}

#[test]
fn preserves_every_regime_length_in_identity_product() {
    let mut random = fastrand::Rng::with_seed(5);
    let is_diagonal = |position: usize| position.is_multiple_of(posit_gemm::MATRIX_SIZE + 1);
    let identity =
        Vec::from_iter((0..MATRIX_ELEMENTS).map(|position| posit::from_f64(is_diagonal(position).into())));
    let all_regimes = Vec::from_iter((0..MATRIX_ELEMENTS).map(|position| {
        let small = (random.u64(..) | 1 << 63) >> 1 >> (position / 4 % 64);
        let magnitude = if position & 1 == 0 { small } else { posit::NAR - small.max(1) };
        if position & 2 == 0 { magnitude } else { magnitude.wrapping_neg() }
    }));
    // Half a unit in the last place of a double.
    let tolerance = Tolerance { atol: 0.0, rtol: 1.12e-16 };
    assert_product_accepted(&all_regimes, &identity, tolerance);
    assert_product_accepted(&identity, &all_regimes, tolerance);
}

#[test]
fn stores_the_current_output_of_the_axpy_generator() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/examples/axpy.py");
    assert_eq!(Generator::new("python3", None).run_script(&script, &|| false).unwrap().text(), axpy::PROGRAM);
}

#[test]
fn computes_axpy_once_the_host_has_raised_its_tag() {
    assert_accepted(&axpy::PROGRAM.replace("nop; wait i10", ""), &axpy::generate_testcase(), axpy::LENGTH);
}

#[test]
fn runs_saved_axpy_with_the_printed_command() {
    let directory = tempfile::tempdir().unwrap();
    let (_, usage) = run_vsmdb(&directory, "example axpy 'saved files'");
    let arguments = usage.lines().find_map(|line| line.strip_prefix("run it with: vsmdb ")).unwrap();
    assert_eq!(run_vsmdb(&directory, arguments), (0, String::new()));
    let expected: Array =
        (0..axpy::LENGTH).map(|index| ArrayValue::Real(1000.0 + 1.5 * index as f64)).collect();
    assert!(Array::read_npy(&directory.path().join("saved files/result.npy")).unwrap() == expected);
}
