//! The cost of each region that `#@clock NAME` and `#@clock end` mark.

use super::cost::Cost;
use crate::isa::Program;
use crate::source::{SourceRegion, SourceText};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// Sorted by start line, so a parent precedes its children.
    pub regions: Vec<ClockRegion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClockRegion {
    /// The region's name, with no control characters.
    pub name: String,
    /// The number of enclosing regions.
    pub depth: usize,
    /// The index in [`Profile::regions`] of the innermost enclosing region.
    pub parent: Option<usize>,
    /// The source lines from the opening to the closing directive, including statements on those two lines.
    pub lines: RangeInclusive<u32>,
    /// Indices into [`Program::statements`].
    pub statements: Range<usize>,
    pub cost: Cost,
}

/// The total cost of the regions with the same `path`, such as the iterations of a generator's loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionSummary<'a> {
    /// The region names, from the outermost region to this one.
    pub path: Vec<&'a str>,
    pub count: usize,
    pub cost: Cost,
    /// The cycles outside all nested regions.
    pub self_cycles: u64,
}

impl Profile {
    pub fn new(source: &SourceText, program: &Program) -> Profile {
        Profile { regions: source.regions().iter().map(|region| ClockRegion::new(region, program)).collect() }
    }

    /// One entry for each distinct path, longest duration first.
    pub fn summarize_regions(&self) -> Vec<RegionSummary<'_>> {
        let mut summaries: Vec<RegionSummary> = Vec::new();
        let mut index_by_path = FxHashMap::default();
        // For each region, its index in `summaries`.
        let mut summary_indices: Vec<usize> = Vec::with_capacity(self.regions.len());
        for region in &self.regions {
            let parent = region.parent.map(|parent| summary_indices[parent]);
            let index = *index_by_path.entry((parent, region.name.as_str())).or_insert(summaries.len());
            if index == summaries.len() {
                let mut path = parent.map_or_else(Vec::new, |parent| summaries[parent].path.clone());
                path.push(&region.name);
                summaries.push(RegionSummary { path, count: 0, cost: Cost::default(), self_cycles: 0 });
            }
            summaries[index].count += 1;
            summaries[index].cost += &region.cost;
            summaries[index].self_cycles += region.cost.count_cycles();
            if let Some(parent) = parent {
                summaries[parent].self_cycles -= region.cost.count_cycles();
            }
            summary_indices.push(index);
        }
        summaries.sort_by_key(|summary| Reverse(summary.cost.get_min_duration()));
        summaries
    }
}

impl ClockRegion {
    fn new(region: &SourceRegion, program: &Program) -> ClockRegion {
        let SourceRegion { name, depth, lines, parent } = region.clone();
        let statements = program.index_of_line(*lines.start())..program.index_of_line(lines.end() + 1);
        let cost = Cost::from_statements(&program.statements()[statements.clone()]);
        ClockRegion { name, depth, parent, lines, statements, cost }
    }

    /// Creates a region named `total` that covers all of `program`.
    pub fn from_program(source: &SourceText, program: &Program) -> ClockRegion {
        let lines = 1..=source.line_count().max(1);
        ClockRegion::new(&SourceRegion { name: "total".to_owned(), depth: 0, lines, parent: None }, program)
    }
}
