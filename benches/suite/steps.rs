//! The engine: the cost of common steps, and of a training step without loading.
//!
//! It is reported for each vector instruction set of the processor. `cargo bench -- steps baseline` selects one.

use crate::common::step_timer::{StepTimer, measure_copy};
use crate::common::{get_filter, measure_min_time, programs};
use vsmdb::internal::sim::InstructionSet;
use vsmdb::{SourceText, Testcase, assemble};

/// Forms, as [`StepTimer`] takes them.
const FORMS: [&str; 8] = [
    "ladd $lm_v $ln_v $ls_v",
    "l1bmd $lb^ $ls_v",
    "l1bmd $lm_v $lb^",
    "fvfma $lm_v $ln_v $lr_v $ls_v",
    "dvfmau $lm_v $ln_v $lr_v $ls_v",
    "gmmul $lx $lm_v $ls_v",
    "gbfn $lm_v $ls_v",
    "hmfma $lx $lm_v $llr_v $lls_v",
];

pub fn print_report() {
    let default_set = InstructionSet::get_selected();
    let filter = get_filter();
    let mut timer = StepTimer::new();
    for set in InstructionSet::iter_supported() {
        let is_selected = match &filter {
            Some(name) => format!("{set:?}").eq_ignore_ascii_case(name),
            None => set != InstructionSet::Baseline || set == default_set,
        };
        if is_selected {
            set.select();
            print_table(set, &mut timer);
        }
    }
    default_set.select();
}

fn print_table(set: InstructionSet, timer: &mut StepTimer) {
    let copy_time = measure_copy();
    println!("{set:?}: one copy takes {copy_time:.2?}");
    for form in FORMS {
        let time = timer.measure_step(form, 1024, 12).unwrap();
        println!("{form:48}{time:>10.1?}{:>8.1} copies", time.div_duration_f64(copy_time));
    }
    let testcase =
        Testcase::parse(&SourceText::new("testcase", programs::generate_large_testcase(13.0))).unwrap();
    let (board, (program, _)) =
        (testcase.board(), assemble(&SourceText::new("step", programs::generate_training_step())));
    let time = measure_min_time(20, || board.clone().run(&program, 0..program.statements().len()).unwrap());
    println!("{:48}{time:>10.1?}\n", "training step, on all threads");
}
