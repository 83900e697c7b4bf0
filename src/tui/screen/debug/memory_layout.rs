//! Arranges the memory panes in rows, so that they show as much of their content as possible.

use crate::tui::geometry::{BORDER_HEIGHT, allocate_lengths};
use ratatui::layout::{Rect, Size};

/// Minimum width of a memory pane, in columns. Values may be rounded to fit this width.
const MIN_WIDTH: u16 = 26;
/// Minimum height of a memory pane: the four long words of a vector operand, plus the borders.
pub const MIN_HEIGHT: u16 = 4 + BORDER_HEIGHT;
/// Maximum number of visible memory panes, because the layout search is exponential in the pane count.
const MAX_PANE_COUNT: usize = 7;
/// The previous placement is retained while its score is at least this fraction of the best score, so that
/// the layout is stable.
const HYSTERESIS: f64 = 0.9;

pub struct MemoryDemand {
    pub pane_index: usize,
    /// Whether the user, the last stop or the current line selects this memory.
    pub is_relevant: bool,
    /// The sizes at which the pane shows all its content, borders included, in increasing width.
    pub sizes: Vec<Size>,
}

impl MemoryDemand {
    /// A concave, increasing function of the fraction of the content that is visible in `area`.
    fn compute_score(&self, area: Rect) -> f64 {
        let fitting_size = self.sizes.iter().rfind(|size| size.width <= area.width);
        let size = fitting_size.unwrap_or(&self.sizes[0]);
        let row_fraction = f64::from(area.height - BORDER_HEIGHT) / f64::from(size.height - BORDER_HEIGHT);
        let width_fraction = (f64::from(area.width) / f64::from(size.width)).min(1.0);
        let weight = if self.is_relevant { 4.0 } else { 1.0 };
        weight * (1.0 + row_fraction.min(1.0).sqrt()) * width_fraction
    }
}

/// The (pane index, area) of each visible memory pane, in row-major order.
pub type MemoryPlacement = Vec<(usize, Rect)>;

/// `demands` are in decreasing priority; trailing panes are hidden if that increases the score. Adjacent
/// panes share `overlap` rows or columns.
pub fn place_memories(
    demands: &[MemoryDemand],
    area: Rect,
    overlap: u16,
    previous: &MemoryPlacement,
) -> MemoryPlacement {
    let demands = &demands[..demands.len().min(MAX_PANE_COUNT)];
    let compute_score = |placement: &MemoryPlacement| -> f64 {
        let find_area =
            |demand: &MemoryDemand| placement.iter().find(|(index, _)| *index == demand.pane_index);
        demands.iter().filter_map(|demand| Some(demand.compute_score(find_area(demand)?.1))).sum()
    };
    let mut best = (0.0, MemoryPlacement::new());
    for pane_count in 1..=demands.len() {
        let mut panes: Vec<&MemoryDemand> = demands[..pane_count].iter().collect();
        panes.sort_by_key(|pane| pane.pane_index);
        // Bit `i` ends a row after pane `i`. Ties are broken by the fewest rows.
        let mut row_breaks: Vec<u32> = (0..1 << (pane_count - 1)).collect();
        row_breaks.sort_by_key(|bits| bits.count_ones());
        for placement in
            row_breaks.into_iter().filter_map(|bits| place_rows(&split_rows(&panes, bits), area, overlap))
        {
            let score = compute_score(&placement);
            if score > best.0 {
                best = (score, placement);
            }
        }
    }
    let (best_score, best_placement) = best;
    let is_listed =
        |placement: &MemoryPlacement, pane_index| placement.iter().any(|&(index, _)| index == pane_index);
    let is_previous_usable = previous.iter().map(|&(_, area)| area).reduce(Rect::union) == Some(area)
        && previous.iter().all(|&(index, _)| demands.iter().any(|demand| demand.pane_index == index))
        && (demands.iter().filter(|demand| demand.is_relevant)).all(|demand| {
            is_listed(previous, demand.pane_index) || !is_listed(&best_placement, demand.pane_index)
        });
    if is_previous_usable && compute_score(previous) >= HYSTERESIS * best_score {
        previous.clone()
    } else {
        best_placement
    }
}

fn split_rows<'a>(panes: &'a [&'a MemoryDemand], row_breaks: u32) -> Vec<&'a [&'a MemoryDemand]> {
    let mut rows = Vec::new();
    let mut start = 0;
    for end in (1..=panes.len()).filter(|&end| end == panes.len() || row_breaks >> (end - 1) & 1 == 1) {
        rows.push(&panes[start..end]);
        start = end;
    }
    rows
}

/// Assigns each pane of `rows` a part of `area`. `None` if a pane would be below the minimum size.
fn place_rows(rows: &[&[&MemoryDemand]], area: Rect, overlap: u16) -> Option<MemoryPlacement> {
    // Lengths exclude the border that a pane shares with the next one.
    let (total_width, total_height) = (area.width - overlap, area.height - overlap);
    let row_sizes: Vec<Vec<Size>> = rows.iter().map(|row| choose_sizes(row, total_width, overlap)).collect();
    let height_demands: Vec<u16> = row_sizes
        .iter()
        .map(|sizes| sizes.iter().map(|size| size.height).max().unwrap_or(0) - overlap)
        .collect();
    let heights = allocate_lengths(total_height, &add_surplus(total_height, &height_demands));
    let mut placement = MemoryPlacement::new();
    let mut y = area.y;
    for (index, (row, sizes)) in rows.iter().zip(row_sizes).enumerate() {
        let height = heights[index];
        if rows.len() > 1 && height < height_demands[index].min(MIN_HEIGHT - overlap) {
            return None;
        }
        let width_demands: Vec<u16> = sizes.iter().map(|size| size.width.max(MIN_WIDTH) - overlap).collect();
        let mut x = area.x;
        for (pane, width) in
            row.iter().zip(allocate_lengths(total_width, &add_surplus(total_width, &width_demands)))
        {
            if width + overlap < MIN_WIDTH {
                return None;
            }
            placement.push((pane.pane_index, Rect::new(x, y, width + overlap, height + overlap)));
            x += width;
        }
        y += height;
    }
    Some(placement)
}

/// Starts each pane of `row` at its narrowest size, then widens the tallest pane while `total_width` allows.
fn choose_sizes(row: &[&MemoryDemand], total_width: u16, overlap: u16) -> Vec<Size> {
    let get_width = |size: &Size| size.width.max(MIN_WIDTH) - overlap;
    let mut sizes: Vec<Size> = row.iter().map(|pane| pane.sizes[0]).collect();
    loop {
        let available_width = total_width.saturating_sub(sizes.iter().map(get_width).sum());
        let upgrades = row.iter().zip(&sizes).enumerate().filter_map(|(index, (pane, size))| {
            let wider = pane.sizes.iter().find(|other| other.width > size.width)?;
            (get_width(wider) - get_width(size) <= available_width).then_some((index, *wider))
        });
        let Some((index, wider)) = upgrades.max_by_key(|&(index, _)| sizes[index].height) else {
            return sizes;
        };
        sizes[index] = wider;
    }
}

/// Returns `demands`, each increased by an equal share of `total - sum(demands)`.
fn add_surplus(total: u16, demands: &[u16]) -> Vec<u16> {
    let share = total.saturating_sub(demands.iter().sum()) / demands.len() as u16;
    demands.iter().map(|demand| demand + share).collect()
}
