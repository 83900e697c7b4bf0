//! The order, the folds and the leaves of the `why` tree.

use crate::common::console::{assert_prints, execute_line, open_console, run_lines};
use vsmdb::internal::console::Console;
use vsmdb::internal::debug::{
    BaselineMatch, DependencyKind, GroupKind, ProvenanceTree, TreeItem, ValueSource,
};

fn explain_at_end<'a>(console: &'a mut Console, location: &str) -> &'a ProvenanceTree {
    execute_line(console, "goto end");
    execute_line(console, &format!("why {location}"));
    console.why.as_ref().unwrap()
}

fn list_children(tree: &ProvenanceTree, parent: usize) -> Vec<usize> {
    (0..tree.rows().len()).filter(|&index| tree.rows()[index].parent == Some(parent)).collect()
}

#[test]
fn lists_data_before_addresses_and_folds_both() {
    let mut console = open_console("lpassa $mabid $t\nnop/2\nl1bmrliadd $lmt0 $lb0", None);
    let tree = explain_at_end(&mut console, "$lb0");
    let children = list_children(tree, 0);
    let roles: Vec<_> = children.iter().map(|&index| tree.get_node(index).role).collect();
    assert_eq!(roles, [DependencyKind::Operand, DependencyKind::Address]);
    assert!(
        matches!(&tree.rows()[children[0]].item, TreeItem::Group(GroupKind::Equal, ids) if ids.len() == 16)
    );
    assert_eq!(tree.get_node(children[0]).source, ValueSource::NeverWritten);
    assert_prints(&mut console, &["why $lb0"], "address $t[0] (low word), all 16 MABs: 0 to 15");
}

#[test]
fn shows_an_outlier_before_its_equal_siblings() {
    let mut console = open_console("d set $lr0 1 l1\nd set $lr0n0c0b0m5 1 l7\nl1bmrliadd $lr0 $lb0", None);
    let output = run_lines(&mut console, &["goto end", "why $lb0"]);
    assert!(
        output.find("$lr0 n0c0b0m5p0 = 7").unwrap() < output.find("$lr0, 15 MABs: 1").unwrap(),
        "{output}"
    );
    let mut console = open_console("d set $lr0 1 l1\nl1bmrliadd $lr0 $lb0", None);
    assert_prints(&mut console, &["goto end", "why $lb0"], "$lr0, all 16 MABs: 1");
}

#[test]
fn expands_and_reports_unwritten_operand_first() {
    let chain = "ladd $lr0 $aluf $nowrite\n".repeat(8);
    let program = format!("linc $peid $lr0\nnop/2\nlinc $ls6 $nowrite\n{chain}lpassa $aluf $ln0");
    let mut console = open_console(&program, None);
    let tree = explain_at_end(&mut console, "$ln0");
    let first_leaf = (0..tree.rows().len()).find(|&index| !tree.rows()[index].can_open).unwrap();
    assert_eq!(tree.get_node(first_leaf).source, ValueSource::NeverWritten);
    assert_eq!(tree.rows()[first_leaf].depth, first_leaf, "no other row comes before the path");
    let output = run_lines(&mut console, &["why $ln0"]);
    assert_eq!(output.lines().next(), Some("never written: $ls6 n0c0b0m0p0, read in line 3"));
}

#[test]
fn ignores_zero_inputs_of_bitwise_reduction() {
    let mut console = open_console("d set $lr0n0c0b0m5p0 1 l7\nl1bmrlbor $lr0 $lb0", None);
    let tree = explain_at_end(&mut console, "$lb0");
    assert_eq!((tree.summary().uninitialized.len(), tree.summary().constants.len()), (0, 1));
    assert_eq!(tree.get_node(1).value.word, 7);
}

#[test]
fn shows_a_shared_subtree_once() {
    let doubling = "ladd $lr0 $ls0 $lr0/1000 $ls0/1000\nnop/2\n";
    let mixing = "ladd $lr0 $ls0 $lr0/1000; dvadd $lr0 $ls0 $ls0/1000\nnop/2\n".repeat(40);
    let mut console = open_console(&format!("{doubling}{mixing}"), None);
    execute_line(&mut console, "goto end");
    execute_line(&mut console, "why $lr0 depth 100");
    let rows = console.why.as_ref().unwrap().rows();
    assert!((100..200).contains(&rows.len()), "{} rows", rows.len());
    assert!(rows.iter().filter_map(|row| row.shared_with).all(|index| rows[index].is_open));
    assert!(rows.iter().any(|row| row.shared_with.is_some()));
}

#[test]
fn names_the_mask_statement_that_blocks_a_write() {
    let mut console = open_console("nop\nmaskr 1\nlinc $lm0 $lr0\nmask 0\nlinc $lm0 $ls0/$imr1", None);
    assert_prints(&mut console, &["goto end", "why $lr0"], "blocked by /$imr1 from `mask` in line 2:");
    assert_prints(&mut console, &["why $ls0"], "blocked by /$imr1:");
}

#[test]
fn follows_the_writes_of_a_suffix_program() {
    let testcase = "d set $lm0 1 0000000000000029 # values=[41] / Long @[0]\n\
                    # ======= YOUR VSM WILL BE INSERTED HERE =======\n\
                    linc $lr0 $ln0\n\
                    # ======= Output =======\n\
                    d getd $ln0n0c0b0m0p0 1 # expect=[42] / Long @[0]\n";
    let mut console = open_console("ldec $lm0 $lr0", Some(testcase));
    let output = run_lines(&mut console, &["goto end", "why $ln0"]);
    for expected in ["= 41", "line testcase.vsm:3 cycle 3  linc $lr0 $ln0", "ldec $lm0 $lr0", "input in[0]"] {
        assert!(output.contains(expected), "`{expected}` is not in:\n{output}");
    }
}

#[test]
fn reports_reinterpreted_constant_unless_float_bit_pattern() {
    for (constant, expected_count) in [("imm f\"1.5\"", 1), ("imm i\"2\"", 1), ("immu i\"0x40040000\"", 0)] {
        let mut console = open_console(&format!("{constant} $nowrite\ndvpassa $aluf $ln0"), None);
        assert_eq!(
            explain_at_end(&mut console, "$ln0").summary().reinterpreted.len(),
            expected_count,
            "{constant}"
        );
    }
}

#[test]
fn marks_rows_against_the_baseline_and_opens_along_the_differences() {
    let chain = "ladd $ls0 $aluf $nowrite\n".repeat(20);
    let program = format!("linc $peid $ls0\nnop/2\nlinc $lm0 $nowrite\n{chain}lpassa $aluf $ln0");
    let mut console = open_console(&program, None);
    for line in ["baseline here", "goto 3", "d set $lm0 1 l5"] {
        execute_line(&mut console, line);
    }
    let tree = explain_at_end(&mut console, "$ln0");
    let marks: Vec<_> = (0..tree.rows().len()).map(|index| tree.get_node(index).baseline).collect();
    assert_eq!(marks[..23], [Some(BaselineMatch::Different); 23]);
    assert_eq!(marks[23..], [Some(BaselineMatch::Equal); 20]);
    assert_eq!(tree.resolve_id(tree.summary().first_differences[0]).value.format_location(), "$lm0");
}

#[test]
fn names_the_region_of_a_write() {
    let mut console = open_console("#@clock setup\nlinc $lm0 $lr0\n#@clock end", None);
    assert_prints(&mut console, &["goto end", "why $lr0"], "in setup");
}
