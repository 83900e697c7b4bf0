//! Computes the pane areas of the Debug screen from the size demands of their content.

use super::datapath;
use super::memory_layout::{MIN_HEIGHT as MIN_MEMORY_HEIGHT, MemoryDemand, MemoryPlacement, place_memories};
use crate::tui::geometry::BORDER_HEIGHT;
use itertools::Itertools;
use ratatui::layout::Rect;

/// Minimum body height at which adjacent panes have separate borders.
const MIN_HEIGHT_FOR_SEPARATE_BORDERS: u16 = 34;
const MIN_SOURCE_WIDTH: u16 = 36;
/// Minimum width to which the Source pane shrinks, by wrapping long lines, to fit beside the Datapath pane.
const MIN_WRAPPED_SOURCE_WIDTH: u16 = 52;
/// Minimum width of the generator pane beside the listing, and minimum total height for stacking the two.
const MIN_GENERATOR_WIDTH: u16 = 44;
const MIN_HEIGHT_FOR_GENERATOR: u16 = 18;
/// Minimum width at which the Registers pane is placed beside the Datapath pane.
const MIN_WIDTH_FOR_TWO_TABLES: u16 = 150;
/// Minimum number of unused Source pane rows for placing a memory pane below the listing.
const MIN_HEIGHT_UNDER_SOURCE: u16 = 10;
/// Maximum number of rows added to the Datapath pane to match the height of the program.
const MAX_DATAPATH_SURPLUS: u16 = 7;

/// The size demands of the panes, borders included.
pub struct PaneDemands<'a> {
    /// The width of the longest statement without its comment, and with its comment.
    pub source_min_width: u16,
    pub source_width: u16,
    /// The Source pane height that shows the whole program.
    pub source_height: u16,
    /// Maps a pane width to the height of the wrapped current line.
    pub current_line_height: &'a dyn Fn(u16) -> u16,
    /// Maps a Datapath pane width to the pane's (minimum height, preferred height).
    pub datapath_heights: &'a dyn Fn(u16) -> (u16, u16),
    /// Height of the Registers pane. Zero hides the pane.
    pub registers_height: u16,
    pub problems_height: u16,
    /// The demands of the memory panes, in decreasing priority.
    pub memories: Vec<MemoryDemand>,
}

/// The area of each pane of the Debug screen. A hidden pane has an empty area.
#[derive(Default)]
pub struct PaneAreas {
    pub source: Rect,
    pub datapath: Rect,
    pub registers: Rect,
    pub memories: MemoryPlacement,
    /// The index and area of a memory pane in the rows below a short program.
    pub memory_under_source: Option<(usize, Rect)>,
    pub problems: Rect,
}

pub fn has_shared_borders(area: Rect) -> bool {
    area.height < MIN_HEIGHT_FOR_SEPARATE_BORDERS
}

/// `previous` is the placement of the memories in the last frame.
pub fn compute_layout(mut demands: PaneDemands, area: Rect, previous: &MemoryPlacement) -> PaneAreas {
    let splitter = Splitter { overlap: has_shared_borders(area).into() };
    let mut areas = PaneAreas::default();
    let mut remaining = area;
    areas.problems = splitter.take_bottom(&mut remaining, demands.problems_height.min(area.height * 3 / 10));
    if let Some(source_width) = choose_source_width(&demands, area.width + splitter.overlap) {
        place_side_by_side(&demands, splitter, &mut remaining, source_width, &mut areas);
        place_memory_under_source(&mut demands, splitter, &mut areas);
    } else {
        lay_out_stacked_panes(&demands, splitter, &mut remaining, &mut areas);
    }
    areas.memories = place_memories(&demands.memories, remaining, splitter.overlap, previous);
    areas
}

/// The Source pane's share of `total_width` beside the Datapath pane. `None` if the two must be stacked.
fn choose_source_width(demands: &PaneDemands, total_width: u16) -> Option<u16> {
    let min_width = demands.source_min_width.clamp(MIN_SOURCE_WIDTH, MIN_WRAPPED_SOURCE_WIDTH);
    // The maximum width is 3/5 of `total_width` for code, and 1/2 for code with comments.
    let max_share = (total_width / 2).max(demands.source_min_width.min(total_width * 3 / 5));
    let max_width = total_width.saturating_sub(datapath::PREFERRED_WIDTH).min(max_share);
    let width = demands.source_width.max(total_width / 4).min(max_width).max(min_width);
    (width + datapath::MIN_WIDTH <= total_width).then_some(width)
}

/// Splits `area` between the listing, which needs `code_width` columns, and the generator pane. Returns
/// `None` if `area` is too small for both, unless `is_forced`.
pub fn split_source(
    mut area: Rect,
    code_width: u16,
    has_shared_borders: bool,
    is_forced: bool,
) -> Option<(Rect, Rect)> {
    let splitter = Splitter { overlap: has_shared_borders.into() };
    let listing_width = code_width.max(MIN_SOURCE_WIDTH).max(area.width / 2);
    if area.width >= listing_width + MIN_GENERATOR_WIDTH {
        let listing = splitter.take_left(&mut area, listing_width);
        Some((listing, area))
    } else if area.height >= MIN_HEIGHT_FOR_GENERATOR {
        let generator_height = area.height * 2 / 5;
        let generator = splitter.take_bottom(&mut area, generator_height);
        Some((area, generator))
    } else if is_forced {
        let listing_width = area.width / 2;
        let listing = splitter.take_left(&mut area, listing_width);
        Some((listing, area))
    } else {
        None
    }
}

/// Puts the Source pane above the Datapath pane, both at full width.
fn lay_out_stacked_panes(
    demands: &PaneDemands,
    splitter: Splitter,
    remaining: &mut Rect,
    areas: &mut PaneAreas,
) {
    let preferred_height = (remaining.height * 7 / 20).min(demands.source_height);
    let current_line_height = (demands.current_line_height)(remaining.width).min(remaining.height / 2);
    areas.source = splitter.take_top(remaining, preferred_height.max(current_line_height));
    let datapath_height = choose_datapath_height(demands, splitter, *remaining);
    areas.datapath = splitter.take_top(remaining, datapath_height);
}

/// Puts the Source pane to the left of the Datapath pane.
fn place_side_by_side(
    demands: &PaneDemands,
    splitter: Splitter,
    remaining: &mut Rect,
    source_width: u16,
    areas: &mut PaneAreas,
) {
    let whole = *remaining;
    areas.source = splitter.take_left(remaining, source_width);
    let mut band_height = choose_datapath_height(demands, splitter, *remaining);
    let is_short_program =
        demands.source_height <= (band_height + MAX_DATAPATH_SURPLUS).min(whole.height / 2);
    if is_short_program {
        band_height = band_height.max(demands.source_height);
    }
    areas.datapath = splitter.take_top(remaining, band_height);
    if is_short_program {
        // The memory panes extend below the Source pane.
        areas.source.height = band_height;
        *remaining = Rect { x: whole.x, width: whole.width, ..*remaining };
    }
    let registers_height = demands.registers_height;
    if registers_height == 0 {
        return;
    }
    if areas.datapath.width >= MIN_WIDTH_FOR_TWO_TABLES && areas.datapath.height >= registers_height {
        areas.registers = areas.datapath;
        areas.datapath = splitter.take_left(&mut areas.registers, areas.datapath.width * 11 / 20);
    } else if areas.source.height >= demands.source_height + registers_height
        && source_width >= datapath::MIN_WIDTH
    {
        areas.registers = splitter.take_bottom(&mut areas.source, registers_height);
    } else if remaining.height >= registers_height + 4 * MIN_MEMORY_HEIGHT {
        areas.registers = splitter.take_top(remaining, registers_height);
    }
}

/// Moves the memory pane with the lowest index under the Source pane, if enough rows are unused.
fn place_memory_under_source(demands: &mut PaneDemands, splitter: Splitter, areas: &mut PaneAreas) {
    let available_height = (areas.source.height + splitter.overlap).saturating_sub(demands.source_height);
    if available_height >= MIN_HEIGHT_UNDER_SOURCE
        && demands.memories.len() > 1
        && let Some(index) = demands.memories.iter().position_min_by_key(|demand| demand.pane_index)
    {
        let area = splitter.take_bottom(&mut areas.source, available_height);
        areas.memory_under_source = Some((demands.memories.remove(index).pane_index, area));
    }
}

/// The Datapath pane's height within `area`. The memory panes get the remaining rows.
fn choose_datapath_height(demands: &PaneDemands, splitter: Splitter, area: Rect) -> u16 {
    let (min_height, preferred_height) = (demands.datapath_heights)(area.width);
    let leave = |memory_height: u16| (area.height + splitter.overlap).saturating_sub(memory_height);
    let max_preferred_height = leave(MIN_MEMORY_HEIGHT).min((area.height / 2).max(MIN_MEMORY_HEIGHT + 3));
    preferred_height
        .min(max_preferred_height)
        .max(min_height)
        .min(leave(1 + BORDER_HEIGHT))
        .max(1 + BORDER_HEIGHT)
}

/// Splits panes from the edges of an area. Adjacent panes share `overlap` rows or columns.
#[derive(Clone, Copy)]
struct Splitter {
    overlap: u16,
}

impl Splitter {
    fn take_top(self, area: &mut Rect, height: u16) -> Rect {
        let taken = Rect { height, ..*area };
        area.y += height - self.overlap;
        area.height -= height - self.overlap;
        taken
    }

    fn take_bottom(self, area: &mut Rect, height: u16) -> Rect {
        let taken = Rect { y: area.bottom() - height, height, ..*area };
        area.height -= height.saturating_sub(self.overlap);
        taken
    }

    fn take_left(self, area: &mut Rect, width: u16) -> Rect {
        let taken = Rect { width, ..*area };
        area.x += width - self.overlap;
        area.width -= width - self.overlap;
        taken
    }
}
