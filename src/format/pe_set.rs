//! Describes a set of PEs as text, such as "p2 and p3 of every MAB".

use crate::isa::{Level, Pe, PeBlock, PeSet};
use crate::source::format_list;
use itertools::Itertools;

/// Maximum number of `PeBlock`s that the description of a PE set lists.
const MAX_BLOCKS: usize = 3;

/// Describes `pes` as units of `level`: as a few blocks, as a block with exceptions, or else by their count.
pub fn format_pe_set(pes: &PeSet, level: Level) -> String {
    if pes.count() == 0 {
        return format!("no {}", level.get_name());
    }
    let format_blocks = |set: &PeSet| {
        let blocks = set.split_into_blocks(MAX_BLOCKS).filter(|blocks| !blocks.is_empty())?;
        Some(blocks.into_iter().map(|block| format_block(block, level)).join("; "))
    };
    let bounds = pes.get_bounding_block();
    let exceptions = format_blocks(&bounds.to_pe_set().difference(pes));
    let with_exceptions =
        exceptions.map(|exceptions| format!("{}, except {exceptions}", format_block(bounds, level)));
    if let Some(shortest) = format_blocks(pes).into_iter().chain(with_exceptions).min_by_key(String::len) {
        return shortest;
    }
    let extent = if bounds.to_pe_set().count() == Pe::COUNT {
        "the board".to_owned()
    } else {
        format_block(bounds, level)
    };
    let consists_of = |&unit: &Level| unit >= level || PeSet::from_units(unit, pes.iter()) == *pes;
    let unit = Level::ALL.into_iter().find(consists_of).unwrap_or(level);
    format!("{} {}s scattered over {extent}", pes.count() / unit.pe_count(), unit.get_name())
}

/// Describes `block` from `lowest_level` upward. Adjacent single coordinates form one name, as in `m3p1`.
fn format_block(block: PeBlock, lowest_level: Level) -> String {
    let is_single = |level: Level| block.list_coordinates(level).len() == 1;
    let is_complete = |level: Level| block.list_coordinates(level).len() == level.get_units_per_parent();
    let levels = &Level::ALL[..=lowest_level as usize];
    let mut phrases = Vec::new();
    for run in
        levels.chunk_by(|&a, &b| is_single(a) && is_single(b) || is_complete(a) && is_complete(b)).rev()
    {
        let last_level = run[run.len() - 1];
        if !is_complete(last_level) {
            phrases.push(run.iter().map(|&level| format_coordinates(block, level)).collect());
        } else if !phrases.is_empty() || run.len() == levels.len() {
            phrases.push(format!("every {}", last_level.get_name()));
        }
    }
    phrases.join(" of ")
}

fn format_coordinates(block: PeBlock, level: Level) -> String {
    let (coordinates, letter) = (block.list_coordinates(level), level.get_letter());
    let parity = coordinates[0] % 2;
    if coordinates.len() > 2
        && coordinates.iter().copied().eq((parity..level.get_units_per_parent()).step_by(2))
    {
        return format!("the {} {}s", ["even", "odd"][parity], level.get_name());
    }
    format_list(coordinates.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{letter}{first} to {letter}{last}")],
        _ => run.iter().map(|coordinate| format!("{letter}{coordinate}")).collect(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `is_member` takes the coordinates n, c, b, m and p.
    fn describe_matching_pes(level: Level, mut is_member: impl FnMut([usize; 5]) -> bool) -> String {
        let pes = Pe::iter_all().filter(|pe| is_member(Level::ALL.map(|level| pe.get_coordinate(level))));
        format_pe_set(&PeSet::from_units(level, pes), level)
    }

    #[test]
    fn describes_a_regular_set_in_one_phrase() {
        assert_eq!(describe_matching_pes(Level::Pe, |[.., p]| p > 1), "p2 and p3 of every MAB");
        assert_eq!(
            describe_matching_pes(Level::Pe, |coordinates| coordinates == [1, 0, 7, 12, 3]),
            "n1c0b7m12p3"
        );
        assert_eq!(describe_matching_pes(Level::Pe, |[.., m, _]| m % 2 == 1), "the odd MABs of every L1B");
        assert_eq!(
            describe_matching_pes(Level::Pe, |[n, .., m, p]| n < 3 && m + p == 0),
            "m0p0 of every L1B of n0 to n2"
        );
        assert_eq!(
            describe_matching_pes(Level::L1b, |[n, c, b, ..]| n + c == 0 && b % 3 == 0),
            "b0, b3 and b6 of n0c0"
        );
        assert_eq!(describe_matching_pes(Level::L2b, |_| true), "every L2B");
        assert_eq!(describe_matching_pes(Level::Pe, |_| false), "no PE");
    }

    #[test]
    fn describes_other_sets_by_lists_exceptions_or_counts() {
        assert_eq!(
            describe_matching_pes(Level::Pe, |coordinates| coordinates != [0; 5]),
            "every PE, except n0c0b0m0p0"
        );
        assert_eq!(
            describe_matching_pes(Level::Pe, |coordinates| coordinates == [0; 5] || coordinates[0] == 3),
            "n0c0b0m0p0; n3"
        );
        assert_eq!(
            describe_matching_pes(Level::Pe, |[n, .., m, p]| n == 2 && m % 5 == p),
            "208 PEs scattered over m0 to m3, m5 to m8, m10 to m13 and m15 of every L1B of n2"
        );
    }

    #[test]
    fn blocks_are_not_empty_and_cover_exactly_a_random_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let members = rng.u16(..);
            let is_member = |pe: &Pe| pe.index() < 16 && members >> pe.index() & 1 == 1;
            let pes = PeSet::from_units(Level::Pe, Pe::iter_all().filter(is_member));
            let blocks = pes.split_into_blocks(16).unwrap().into_iter().map(PeBlock::to_pe_set).collect_vec();
            assert!(blocks.iter().all(|block| block.count() > 0));
            assert_eq!(PeSet::from_units(Level::Pe, blocks.iter().flat_map(PeSet::iter)), pes);
        }
    }
}
