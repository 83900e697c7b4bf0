//! The cost of clock regions.

use crate::common::parse_program;
use vsmdb::internal::analysis::{Cost, Profile};
use vsmdb::internal::source::SourceText;

fn compute_profile(text: &str) -> Profile {
    Profile::new(&SourceText::new("test.vsm", text), &parse_program(text))
}

#[test]
fn regions_nest_and_include_their_directive_lines() {
    let profile = compute_profile(
        "nop\n#@clock outer\nnop/3\nzero $lr0 #@clock inner\nnop #@clock end\n#@clock end\nnop",
    );
    let regions = profile.regions.iter();
    let actual = regions.map(|region| {
        (region.depth, region.statements.clone(), region.cost.count_cycles(), region.cost.nops)
    });
    assert_eq!(actual.collect::<Vec<_>>(), [(0, 1..4, 20, 4), (1, 2..4, 8, 1)]);
}

#[test]
fn sums_regions_by_path_and_sorts_them_by_duration() {
    let iteration = "#@clock step\nnop/2\n#@clock end\n";
    let transfer = "#@clock load\nmvp/n1024 $d0 $lc0@.0\n#@clock end\n";
    let profile = compute_profile(
        &[iteration, "#@clock loop\nnop\n", &iteration.repeat(3), "#@clock end\n", transfer].concat(),
    );
    let summaries = profile.summarize_regions();
    let actual = summaries.iter().map(|summary| {
        (summary.path.join("/"), summary.count, summary.cost.count_cycles(), summary.self_cycles)
    });
    let expected = [("load", 1, 0, 0), ("loop", 1, 28, 4), ("loop/step", 3, 24, 24), ("step", 1, 8, 8)];
    assert_eq!(
        actual.collect::<Vec<_>>(),
        expected.map(|(path, count, cycles, self_cycles)| (path.to_owned(), count, cycles, self_cycles))
    );
}

#[test]
fn counts_words_at_the_destination() {
    let text = "mvb/n128 $d0 $lc0\nmvd/n64 $lc0 $p0@1\nmvp/n64 $d0@0 $p0@1\nl2bmb@[2,6] $lc0 $lb0; l1bmp $llb0 $llr0v\n\
                l2bmrliadd $lb0 $lc0; l1bmrdfadd $lr0v $lb0\nl2bmi@1 $lb0 $lb64; zero $lr0";
    let cost = Cost::from_statements(parse_program(text).statements());
    let word_counts: Vec<u64> = cost.iter_moved_words().map(|(_, word_count)| word_count).collect();
    assert_eq!(word_counts, [64, 1024, 512, 1024, 512, 3584, 32768, 1024]);
    assert_eq!(cost.iter_busy_counts().map(|(_, count)| count).collect::<Vec<_>>(), [1, 0, 0, 2, 3, 3]);
    assert_eq!(cost.min_mv_cycles, 4 + 64 + 16);
}
