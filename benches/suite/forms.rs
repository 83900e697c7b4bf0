//! The slowest forms of a step, among all combinations of opcode, operand length, mask and addressing.
//!
//! `cargo bench -- forms TEXT` lists every form that contains TEXT.

use crate::common::get_filter;
use crate::common::step_timer::{StepTimer, measure_copy, parse_form};
use itertools::Itertools;
use std::cmp::Reverse;
use vsmdb::internal::isa::Program;
use vsmdb::internal::syntax::list_mnemonics;

/// The text after a mnemonic. A, B and C are sources, D the destinations, and F a zero flush.
#[rustfmt::skip]
const SHAPES: [&str; 38] = [
    "F A B C D", "F A B D", "F A D", "F D", "/9 A D", "F i\"1\" D", "F $lx A C D", "F $lx A D",
    " A $lx0", " A $llx0", "F $lx0 D", "F $llx0 D",
    "F $lb^ D", "F $llb^ D", "+5F $lb^ D", " A $lb^", " A $llb^", " A $lbi", "+5 A $lb^", "@1 A $lb^", "@1 A $llb^",
    " $lc^ $lb^", " $lb^ $lc^", "@1 $lb^ $lc^", "@1 $lb^ $lb^", " $lc^@.0 $dar0", "",  " i01; nop",
    "/n256 $lc^ $d^", "/n256 $d^ $lc^", "/n256nd1 $lc^ $di0", "/n256nd1 $di0 $lc^", "/n256 $lc^ $p^@0", "/n256 $p^@0 $lc^",
    "/n256 $p^@0 $d^", "/n256 $d^ $p^@0", "/n256 $p^@0 $d^@1", "/n256 $lc^@0 $p^@0",
];

/// The replacements for A, B, C, D and F.
#[rustfmt::skip]
const OPERANDS: [[&str; 5]; 9] = [
    ["$lm_v", "$ln_v", "$lr_v", "$ls_v", ""],
    ["$m_v", "$n_v", "$r_v", "$s_v", ""],
    ["$llm_v", "$lln_v", "$llr_v", "$lls_v", ""],
    ["$llm_v", "$lln_v", "$llr_v", "$lls_v/$llimr1", "/$llimr1"],
    ["$llm_v", "$lln_v", "$llr_v", "$lls_v/$llimr1 $omr2", "/$llimr1"],
    ["$llm_vr", "$lln_vr", "$llr_v", "$lls_v/$llimr1 $omr2", ""],
    ["$lm_ve", "$ln_ve", "$lr_ve", "$ls_v/$imr1 $omr2", ""],
    ["$lm_ve", "$ln_ve", "$lr_ve", "$ls_v/1010", ""],
    ["$peid", "$ln[6,2,4,0]", "$lr_v", "$ls_v/$imr1", ""],
];

/// Addresses that differ among the PEs. Those that write LM0 come last, because they overwrite its blocks.
#[rustfmt::skip]
const COMPUTED_OPERANDS: [[&str; 5]; 7] = [
    ["$llm_vj1", "$lln_vj1", "$llr_v", "$lls_v", ""],
    ["$lmt_v", "$ln_v", "$lr_v", "$ls_v", ""],
    ["$llmt_v", "$lln_v", "$llr_v", "$lls_v/$llimr1", ""],
    ["$lln_v", "$llr_v", "$llr_v", "$lmb/$imr1", ""],
    ["$lln_v", "$llr_v", "$llr_v", "$llm_vj1/$llimr1", ""],
    ["$ln_v", "$lr_v", "$lr_v", "$lmt_v", ""],
    ["$lln_v", "$llr_v", "$llr_v", "$llmt_v/$llimr1", ""],
];

/// The cost of an address does not depend on the opcode, so these mnemonics represent their units.
const UNIT_REPRESENTATIVES: [&str; 12] = [
    "ladd",
    "hbfe",
    "fvfma",
    "hvfma",
    "dvfmau",
    "gmfma",
    "hmfma",
    "hmwrite",
    "hmread",
    "l1bmd",
    "l1bmm4",
    "l1bmrffadd",
];

/// Without a filter, this many of the slowest forms are timed precisely, and listed.
const MAX_PRINTED_FORMS: usize = 30;

pub fn print_report() {
    let filter = get_filter();
    let mut forms = list_forms();
    forms.retain(|form| filter.as_ref().is_none_or(|filter| form.contains(filter)));
    if filter.is_none() {
        println!("The slowest of {} forms:", forms.len());
        // This short pass is noisy and runs with a cold cache, so it only selects the forms.
        let slowest: Vec<String> =
            measure_forms(&forms, 16).take(MAX_PRINTED_FORMS).map(|(form, _)| form.clone()).collect();
        forms.retain(|form| slowest.contains(form));
    }
    for (form, copy_count) in measure_forms(&forms, 256) {
        println!("{form:76}{copy_count:>8.1} copies");
    }
}

/// The cost of each form in copies, highest first. They run in the order given, on one board.
fn measure_forms(forms: &[String], step_count: usize) -> impl Iterator<Item = (&String, f64)> {
    let mut timer = StepTimer::new();
    let copy_time = measure_copy();
    let times = forms.iter().filter_map(|form| Some((form, timer.measure_step(form, step_count, 2)?)));
    times
        .sorted_by_key(|&(_, time)| Reverse(time))
        .map(move |(form, time)| (form, time.div_duration_f64(copy_time)))
}

/// Every mnemonic with every kind of operand that it takes.
fn list_forms() -> Vec<String> {
    let direct = OPERANDS.map(|operands| (operands, list_mnemonics()));
    let computed = COMPUTED_OPERANDS.map(|operands| (operands, UNIT_REPRESENTATIVES.to_vec()));
    let mut forms = Vec::new();
    for (operands, mnemonics) in direct.into_iter().chain(computed) {
        for (mnemonic, shape) in mnemonics.into_iter().cartesian_product(SHAPES) {
            let mut form = mnemonic.to_owned();
            for character in shape.chars() {
                match "ABCDF".find(character) {
                    Some(index) => form.push_str(operands[index]),
                    None => form.push(character),
                }
            }
            if parse_form(&form, 1).is_some_and(|program| has_sources_of_shape(&program, shape)) {
                forms.push(form);
            }
        }
    }
    let is_covered =
        |mnemonic: &&str| forms.iter().any(|form| form.split([' ', '/', '@']).next() == Some(mnemonic));
    assert_eq!(list_mnemonics().into_iter().find(|mnemonic| !is_covered(mnemonic)), None);
    forms.into_iter().unique().collect()
}

/// Whether the parser took A, B and C as sources, and not as further destinations.
fn has_sources_of_shape(program: &Program, shape: &str) -> bool {
    let source_count =
        program.statements()[0].iter_expressions().flat_map(|expression| &expression.sources).count();
    source_count == shape.matches(['A', 'B', 'C']).count()
}
