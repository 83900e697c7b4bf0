//! Arithmetic on rows and columns: scrolling, paging, and dividing space among panes.

use crate::isa::{Level, Pe};
use ratatui::layout::Rect;
use std::ops::Range;

/// Combined height of the top and bottom borders of a pane.
pub const BORDER_HEIGHT: u16 = 2;
/// Combined width of the left and right borders of a pane, including padding.
pub const BORDER_WIDTH: u16 = 4;

/// One row of `area`, or an empty rectangle if `row` is out of range.
pub fn get_row_area(area: Rect, row: usize) -> Rect {
    if row < area.height.into() { Rect { y: area.y + row as u16, height: 1, ..area } } else { Rect::ZERO }
}

/// Returns the first visible row index: `top`, adjusted by the minimum that shows `selected` with a margin.
pub fn scroll_into_view(top: usize, selected: usize, height: usize, row_count: usize) -> usize {
    let margin = (height.saturating_sub(1) / 3).min(5);
    let min_top = (selected + margin + 1).saturating_sub(height);
    let max_top = selected.saturating_sub(margin);
    let is_far = top + height < min_top || top > max_top + height;
    let top = if is_far { selected.saturating_sub(height / 2) } else { top.max(min_top).min(max_top) };
    top.min(row_count.saturating_sub(height))
}

/// Returns the index range of the page of `page_length` items that contains `selected`.
pub fn find_page(selected: usize, page_length: usize, item_count: usize) -> Range<usize> {
    let start = (selected / page_length.max(1) * page_length).min(item_count.saturating_sub(page_length));
    start..item_count.min(start + page_length)
}

/// `index + offset`, wrapped into `0..count`.
pub fn wrap_index(index: usize, offset: impl Into<i64>, count: usize) -> usize {
    (index as i64 + offset.into()).rem_euclid(count as i64) as usize
}

/// `pe` moved by `offset` units of `level`, wrapping around the board.
pub fn offset_pe(pe: Pe, level: Level, offset: i32) -> Pe {
    Pe::new(wrap_index(pe.index(), offset * level.pe_count() as i32, Pe::COUNT))
}

/// Divides `total` among `demands` by max-min fairness: no length exceeds its demand until every demand is
/// met. Any surplus is added to the largest demand.
pub fn allocate_lengths(total: u16, demands: &[u16]) -> Vec<u16> {
    let mut order: Vec<usize> = (0..demands.len()).collect();
    order.sort_by_key(|&index| demands[index]);
    let mut lengths = vec![0; demands.len()];
    let mut remaining = total;
    for (rank, &index) in order.iter().enumerate() {
        let unserved_count = (demands.len() - rank) as u16;
        let fair_share = remaining / unserved_count;
        lengths[index] = if unserved_count == 1 { remaining } else { demands[index].min(fair_share) };
        remaining -= lengths[index];
    }
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meets_small_demands_first_and_allocates_everything() {
        assert_eq!(allocate_lengths(20, &[30, 3, 30]), [8, 3, 9]);
        assert_eq!(allocate_lengths(20, &[4, 6, 3]), [4, 13, 3]);
    }
}
