//! A line chart of a value's history.

use crate::debug::Series;
use crate::number::format_significant_digits;
use crate::tui::canvas::Canvas;
use crate::tui::text::{create_dim_span, create_span};
use crate::tui::theme;
use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::symbols::Marker;
use ratatui::text::Span;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType, Widget};

/// The line style of each series. The styles repeat if there are more series than styles.
const SERIES_STYLES: [Style; 4] = [theme::ACCENT, theme::IN_FLIGHT, theme::TOLERATED, theme::MASK];
/// Number of downsampling buckets. Each keeps only its minimum and maximum, which bounds the drawing time.
const BUCKET_COUNT: usize = 512;
const LABEL_DIGITS: usize = 6;

pub struct HistoryChart {
    series: Vec<Series>,
    time_bounds: [f64; 2],
    value_bounds: [f64; 2],
}

impl HistoryChart {
    /// Creates a chart of `series`. Returns `None` if there are fewer than two points to plot.
    pub fn new(mut series: Vec<Series>) -> Option<HistoryChart> {
        if series.iter().all(|series| series.points.len() < 2) {
            return None;
        }
        for series in &mut series {
            series.points = downsample_points(&series.points);
        }
        let points = series.iter().flat_map(|series| &series.points);
        let time_bounds = find_bounds(points.clone().map(|&(time, _)| time))?;
        let value_bounds = find_bounds(points.map(|&(_, value)| value))?;
        Some(HistoryChart { series, time_bounds, value_bounds })
    }

    /// Formats the name of each series in that series' color. Empty for a single series.
    pub fn format_legend(&self) -> Vec<Span<'static>> {
        let named_series =
            self.series.iter().zip(SERIES_STYLES.iter().cycle()).filter(|_| self.series.len() > 1);
        named_series.map(|(series, style)| create_span(format!("  • {}", series.name), *style)).collect()
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let datasets = self.series.iter().zip(SERIES_STYLES.iter().cycle()).map(|(series, &style)| {
            Dataset::default()
                .data(&series.points)
                .style(style)
                .marker(Marker::Braille)
                .graph_type(GraphType::Line)
        });
        let time_labels =
            list_ticks(self.time_bounds).map(|time| create_dim_span(format!("t={}", time.round())));
        let value_labels = list_ticks(self.value_bounds)
            .map(|value| create_dim_span(format_significant_digits(value, LABEL_DIGITS)));
        Chart::new(datasets.collect())
            .x_axis(Axis::default().bounds(self.time_bounds).labels(time_labels).style(theme::DIM))
            .y_axis(Axis::default().bounds(self.value_bounds).labels(value_labels).style(theme::DIM))
            .render(area, canvas.buffer);
    }
}

/// The minimum and maximum of `values`, extended by a margin if they are equal.
fn find_bounds(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let (min, max) = values.minmax().into_option()?;
    let margin = if min == max { (min.abs() / 2.0).max(1.0) } else { 0.0 };
    Some([min - margin, max + margin])
}

fn list_ticks([min, max]: [f64; 2]) -> [f64; 3] {
    [min, min.midpoint(max), max]
}

/// Reduces `points` to the first, the last, and each bucket's minimum and maximum, in time order.
fn downsample_points(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let extremes = points.chunks(points.len().div_ceil(BUCKET_COUNT).max(1)).flat_map(|bucket| {
        let (low, high) =
            bucket.iter().position_minmax_by(|a, b| a.1.total_cmp(&b.1)).into_option().unwrap_or_default();
        [bucket[low.min(high)], bucket[low.max(high)]]
    });
    points.first().copied().into_iter().chain(extremes).chain(points.last().copied()).dedup().collect()
}
