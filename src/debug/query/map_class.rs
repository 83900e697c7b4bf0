//! Classifies the PEs of the board, or the elements of a tensor, for a map.

use super::value::Value;

/// The display class of a PE or a tensor element. If several items share one map character, the greatest
/// class is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MapClass {
    /// The value is zero, or the item has no data for this map.
    Blank,
    Match,
    WithinTolerance,
    /// A level of a [`ValueScale`], below [`MapClass::VALUE_LEVELS`].
    Value(u8),
    Masked,
    /// Only some of the half words are written, or only some of the mask flags are set.
    Partial,
    Flagged,
    Written,
    Receives,
    Sends,
    SendsAndReceives,
    /// The unit sends or receives the focused word of a transfer.
    FocusedWord,
    /// The severity of an error, up to [`MapClass::MAX_SEVERITY`]. A non-finite value has the maximum.
    Mismatch(u8),
}

impl MapClass {
    pub const VALUE_LEVELS: u8 = 8;
    /// The class of the nonzero value in a map that has exactly one distinct nonzero value.
    pub const SINGLE_VALUE: MapClass = MapClass::Value(3);
    pub const MAX_SEVERITY: u8 = 2;
    pub const WORST_MISMATCH: MapClass = MapClass::Mismatch(MapClass::MAX_SEVERITY);
}

/// The legend of a map: one entry for each `MapClass` that occurs in the map.
pub type Legend = Vec<LegendEntry>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LegendEntry {
    pub class: MapClass,
    pub meaning: ClassMeaning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClassMeaning {
    /// A level of a `ValueScale` other than the highest level.
    ScaleLevel,
    /// The highest level of the given `ValueScale`.
    ScaleEnd(ValueScale),
    Value(Value),
    Zero,
    NotFinite,
    AllFlags,
    SomeFlags,
    NoFlags,
    Written,
    PartlyMasked,
    Masked,
    NotWritten,
    Sends,
    Receives,
    SendsAndReceives,
    FocusedWord,
    Mismatch,
    WithinTolerance,
    Match,
    NoOutput,
}

impl LegendEntry {
    /// Whether the legend is a scale with several levels.
    pub fn is_scale(&self) -> bool {
        self.meaning == ClassMeaning::ScaleLevel
    }
}

/// Divides the range from `min` to `max` into equal levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueScale {
    pub min: f64,
    pub max: f64,
}

impl ValueScale {
    /// Returns the scale from the minimum to the maximum of the finite values in `numbers`.
    pub fn from_values(numbers: impl Iterator<Item = f64>) -> Option<ValueScale> {
        numbers
            .filter(|number| number.is_finite())
            .map(|number| ValueScale { min: number, max: number })
            .reduce(|a, b| ValueScale { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    /// The level of `number`, from 0 to `level_count` − 1.
    pub fn quantize(self, number: f64, level_count: u8) -> u8 {
        // Dividing by 2 before subtracting prevents overflow to infinity.
        let fraction = (number / 2.0 - self.min / 2.0) / (self.max / 2.0 - self.min / 2.0);
        if fraction.is_nan() {
            level_count - 1
        } else {
            ((fraction * f64::from(level_count)) as u8).min(level_count - 1)
        }
    }
}

/// The class of each number, and the legend. Zeros are blank and do not extend the scale.
pub fn classify_values(numbers: &[f64]) -> (Vec<MapClass>, Legend) {
    let scale = ValueScale::from_values(numbers.iter().copied().filter(|&number| number != 0.0));
    let classify = |&number: &f64| match scale {
        _ if number == 0.0 => MapClass::Blank,
        Some(scale) if number.is_finite() => MapClass::Value(scale.quantize(number, MapClass::VALUE_LEVELS)),
        _ => MapClass::WORST_MISMATCH,
    };
    let classes: Vec<MapClass> = numbers.iter().map(classify).collect();
    let mut legend = Legend::new();
    if let Some(scale) = scale {
        let last_level = MapClass::VALUE_LEVELS - 1;
        if scale.min < scale.max {
            let to_entry =
                |level| LegendEntry { class: MapClass::Value(level), meaning: ClassMeaning::ScaleLevel };
            legend.extend((0..last_level).map(to_entry));
        }
        legend
            .push(LegendEntry { class: MapClass::Value(last_level), meaning: ClassMeaning::ScaleEnd(scale) });
    }
    legend.extend(filter_legend(
        &classes,
        &[(MapClass::WORST_MISMATCH, ClassMeaning::NotFinite), (MapClass::Blank, ClassMeaning::Zero)],
    ));
    (classes, legend)
}

/// The entries of `meanings` whose class occurs in `classes`.
pub fn filter_legend(classes: &[MapClass], meanings: &[(MapClass, ClassMeaning)]) -> Legend {
    let occurring = meanings.iter().filter(|(class, _)| classes.contains(class));
    occurring.map(|&(class, meaning)| LegendEntry { class, meaning }).collect()
}
