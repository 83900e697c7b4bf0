//! The named line ranges that `#@clock NAME` and `#@clock end` delimit.

use super::directive_comment::DirectiveComment;
use super::message::{escape_controls, truncate_for_message};
use std::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceRegion {
    /// The region name, with control characters escaped.
    pub name: String,
    /// The number of enclosing regions.
    pub depth: usize,
    /// The lines from the opening comment to the closing comment, including statements on those two lines.
    pub lines: RangeInclusive<u32>,
    /// The index of the directly enclosing region.
    pub parent: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegionTree {
    /// The regions, sorted by opening line, so each region precedes its nested regions.
    pub regions: Vec<SourceRegion>,
    /// The line of each invalid `#@clock` comment.
    pub errors: Vec<(u32, RegionError)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegionError {
    #[error("expected `#@clock NAME`, with a name of one word, or `#@clock end`")]
    InvalidName,
    #[error("clock regions may nest only {} deep", SourceRegion::MAX_DEPTH)]
    TooDeep,
    #[error("no clock region is open here")]
    NotOpen,
    #[error("with no `#@clock end`, this region runs to the end")]
    NotClosed,
}

impl SourceRegion {
    pub const MAX_DEPTH: usize = 32;
}

impl RegionTree {
    /// Adds the `#@clock` comments of one file. A region that is still open ends at `last_line`.
    pub fn add_clock_comments<'a>(
        &mut self,
        comments: impl Iterator<Item = DirectiveComment<'a>>,
        last_line: u32,
    ) {
        // The opening line and index of each open region. The index is `None` beyond `MAX_DEPTH`.
        let mut open: Vec<(u32, Option<usize>)> = Vec::new();
        for DirectiveComment { arguments, line, .. } in comments.filter(|comment| comment.keyword == "clock")
        {
            if arguments == "end" {
                match open.pop() {
                    Some((first_line, Some(index))) => self.regions[index].lines = first_line..=line,
                    Some((_, None)) => {}
                    None => self.errors.push((line, RegionError::NotOpen)),
                }
            } else if arguments.split_ascii_whitespace().count() != 1 {
                self.errors.push((line, RegionError::InvalidName));
            } else if open.len() >= SourceRegion::MAX_DEPTH {
                self.errors.push((line, RegionError::TooDeep));
                open.push((line, None));
            } else {
                let name = escape_controls(&truncate_for_message(arguments)).into_owned();
                let parent = open.last().and_then(|&(_, index)| index);
                self.regions.push(SourceRegion { name, depth: open.len(), lines: line..=last_line, parent });
                open.push((line, Some(self.regions.len() - 1)));
            }
        }
        self.errors.extend(open.into_iter().map(|(line, _)| (line, RegionError::NotClosed)));
    }

    /// The regions that contain `line`, innermost first.
    pub fn iter_enclosing(&self, line: u32) -> impl Iterator<Item = &SourceRegion> {
        let opened_count = self.regions.partition_point(|region| *region.lines.start() <= line);
        let last_opened = self.regions[..opened_count].last();
        std::iter::successors(last_opened, |region| Some(&self.regions[region.parent?]))
            .filter(move |region| region.lines.contains(&line))
    }
}
