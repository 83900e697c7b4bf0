//! The contest's notation for the layout of a tensor:
//! `(32,16)/((8_L2B:1, 4:2), (2:1, 4_PE:1, 2_W:1); B@[MAB])`.
//!
//! An index is split into one digit for each axis of its dimension, the first most significant. Each digit
//! times its stride is added to the coordinate that the axis targets.

use crate::isa::{Cell, Level, Memory, Pe, Scope};
use crate::source::truncate_for_message;
use enum_map::{Enum, EnumMap, enum_map};
use itertools::Itertools;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, usize as natural};
use nom::combinator::{all_consuming, opt, value};
use nom::multi::{separated_list0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};
use std::fmt;
use std::str::FromStr;

/// The maximum element count of a tensor, which equals the number of long words in all LMs.
pub const MAX_TENSOR_ELEMENTS: usize = 1 << 24;
/// The maximum number of dimensions of a tensor.
pub const MAX_TENSOR_RANK: usize = 16;
/// The exclusive upper bound on the length of a layout's text, without whitespace.
const MAX_NOTATION_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The length of each dimension, which is at most the product of that dimension's axis sizes.
    shape: Vec<usize>,
    dimensions: Vec<Vec<Axis>>,
    broadcast: Vec<AxisTarget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Axis {
    size: usize,
    target: AxisTarget,
    stride: usize,
}

/// The coordinate that an axis advances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
enum AxisTarget {
    /// The L2B index within the board (0 to 7), which also selects the group.
    L2b,
    L1b,
    Mab,
    Pe,
    #[strum(serialize = "W")]
    Lane,
    #[strum(serialize = "long word")]
    Address,
}

/// A `Layout` bound to a start cell, with every element verified to be within the memory's bounds.
#[derive(Clone, Debug)]
pub struct TensorPlacement<'a> {
    layout: &'a Layout,
    origin: EnumMap<AxisTarget, usize>,
    /// The levels in each element's scope: those down to the memory's owner that are not broadcast.
    scope_levels: Vec<Level>,
}

/// The storage location of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementAddress {
    pub scope: Scope,
    pub cell_index: u32,
    pub lane: u8,
}

impl AxisTarget {
    fn from_level(level: Level) -> AxisTarget {
        match level {
            Level::Group | Level::L2b => AxisTarget::L2b,
            Level::L1b => AxisTarget::L1b,
            Level::Mab => AxisTarget::Mab,
            Level::Pe => AxisTarget::Pe,
        }
    }
}

impl Layout {
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Returns this layout for an array of `shape`. An array of a different rank fills the layout in
    /// row-major order.
    pub fn fit_to_shape(&self, shape: &[usize]) -> Result<Layout, String> {
        let (size, capacity) = (count_elements(shape)?, count_elements(&self.shape)?);
        if fits_within(shape, &self.shape) {
            Ok(Layout { shape: shape.to_vec(), ..self.clone() })
        } else if shape.len() == 1 && size < capacity || shape.len() != self.shape.len() && size == capacity {
            Ok(self.clone())
        } else {
            Err(format!("values of shape {shape:?} do not fit a layout of shape {:?}", self.shape))
        }
    }

    /// Places the layout at `start` and checks its bounds. `lane_count` is the number of elements per long
    /// word.
    pub fn place_at(&self, start: Cell, lane_count: usize) -> Result<TensorPlacement<'_>, String> {
        let Cell { memory, pe, index } = start;
        let origin = enum_map! {
            AxisTarget::L2b => pe.get_unit_index(Level::L2b),
            AxisTarget::L1b => pe.get_coordinate(Level::L1b),
            AxisTarget::Mab => pe.get_coordinate(Level::Mab),
            AxisTarget::Pe => pe.get_coordinate(Level::Pe),
            AxisTarget::Lane => 0,
            AxisTarget::Address => index as usize,
        };
        for (target, first) in origin {
            let (limit, within) = match target {
                AxisTarget::L2b | AxisTarget::L1b => (8, String::new()),
                AxisTarget::Mab => (16, String::new()),
                AxisTarget::Pe => (4, String::new()),
                AxisTarget::Lane => (lane_count, " for this type".to_owned()),
                AxisTarget::Address => (memory.cell_count() as usize, format!(" in {memory}")),
            };
            let last = self.compute_max_offset(target, |stride| stride).saturating_add(first);
            if last >= limit {
                return Err(format!(
                    "the layout reaches {target} {last}, but the last{within} is {}",
                    limit - 1
                ));
            }
        }
        self.check_owner(memory)?;
        let is_named = |level: &Level| {
            *level <= memory.owner() && !self.broadcast.contains(&AxisTarget::from_level(*level))
        };
        Ok(TensorPlacement {
            layout: self,
            origin,
            scope_levels: Level::ALL.into_iter().filter(is_named).collect(),
        })
    }

    /// Fails if an axis steps through units that share one `memory`.
    fn check_owner(&self, memory: Memory) -> Result<(), String> {
        for level in Level::ALL.into_iter().filter(|&level| level > memory.owner()) {
            let target = AxisTarget::from_level(level);
            // An even stride over the L2Bs steps through whole groups.
            if self.compute_max_offset(target, |stride| stride % level.get_units_per_parent()) > 0 {
                let owner = memory.owner().get_name();
                return Err(format!(
                    "the layout steps through each {target}, but there is one {memory} for each {owner}"
                ));
            }
        }
        Ok(())
    }

    /// The largest offset of any element along `target`, with each stride mapped by `map_stride`.
    fn compute_max_offset(&self, target: AxisTarget, map_stride: impl Fn(usize) -> usize) -> usize {
        let mut total = 0usize;
        for (axes, length) in self.dimensions.iter().zip(&self.shape) {
            // Maximum offset of the digits processed so far: `bounded` if the higher digits equal those of
            // the last index, and `unconstrained` if the higher digits are smaller.
            let (mut bounded, mut unconstrained, mut last_index) = (0usize, 0usize, length - 1);
            for axis in axes.iter().rev() {
                let weight = if axis.target == target { map_stride(axis.stride) } else { 0 };
                let add_digit =
                    |digit: usize, lower: usize| digit.saturating_mul(weight).saturating_add(lower);
                let last_digit = last_index % axis.size;
                let with_smaller_digit =
                    last_digit.checked_sub(1).map_or(0, |digit| add_digit(digit, unconstrained));
                bounded = add_digit(last_digit, bounded).max(with_smaller_digit);
                unconstrained = add_digit(axis.size - 1, unconstrained);
                last_index /= axis.size;
            }
            total = total.saturating_add(bounded);
        }
        total
    }
}

impl TensorPlacement<'_> {
    /// Returns the storage location of the element at the row-major `position` in the layout's shape.
    pub fn locate_element(&self, mut position: usize) -> ElementAddress {
        let mut coordinates = self.origin;
        for (axes, length) in self.layout.dimensions.iter().zip(&self.layout.shape).rev() {
            let mut index = position % length;
            position /= length;
            for axis in axes.iter().rev() {
                coordinates[axis.target] += index % axis.size * axis.stride;
                index /= axis.size;
            }
        }
        let pe = Pe::from_unit(Level::L2b, coordinates[AxisTarget::L2b])
            .with_coordinate(Level::L1b, coordinates[AxisTarget::L1b])
            .with_coordinate(Level::Mab, coordinates[AxisTarget::Mab])
            .with_coordinate(Level::Pe, coordinates[AxisTarget::Pe]);
        let add_level = |scope: Scope, &level: &Level| scope.with_coordinate(level, pe.get_coordinate(level));
        ElementAddress {
            scope: self.scope_levels.iter().fold(Scope::BOARD, add_level),
            cell_index: coordinates[AxisTarget::Address] as u32,
            lane: coordinates[AxisTarget::Lane] as u8,
        }
    }
}

/// The number of elements of `shape`, if it is within the limits of a tensor.
pub fn count_elements(shape: &[usize]) -> Result<usize, String> {
    if shape.len() > MAX_TENSOR_RANK {
        return Err(format!("a tensor may have at most {MAX_TENSOR_RANK} dimensions"));
    }
    let size = shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length));
    if size > MAX_TENSOR_ELEMENTS {
        return Err(format!("the shape {shape:?} exceeds the limit of {MAX_TENSOR_ELEMENTS} elements"));
    }
    Ok(size)
}

fn fits_within(shape: &[usize], capacity: &[usize]) -> bool {
    shape.len() == capacity.len() && shape.iter().zip(capacity).all(|(length, capacity)| length <= capacity)
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> Result<Layout, String> {
        let compact: String = text.split_whitespace().collect();
        let parsed =
            (compact.len() < MAX_NOTATION_BYTES).then(|| all_consuming(parse_notation).parse(&compact));
        let Some(Ok((_, (shape, dimensions, broadcast)))) = parsed else {
            let example = "((8_L2B:1, 4:2), (4_PE:1, 2_W:1); B@[L1B,MAB])";
            return Err(format!(
                "`{}` is not a layout; expected a layout such as `{example}`",
                truncate_for_message(text)
            ));
        };
        let multiply_sizes =
            |axes: &Vec<Axis>| axes.iter().fold(1, |length, axis| axis.size.saturating_mul(length));
        let capacity: Vec<usize> = dimensions.iter().map(multiply_sizes).collect();
        let shape = shape.unwrap_or_else(|| capacity.clone());
        if !fits_within(&shape, &capacity) {
            return Err(format!("the shape {shape:?} does not fit the axes, whose shape is {capacity:?}"));
        }
        if count_elements(&shape)? == 0 {
            return Err("a size of 0 leaves the layout empty".into());
        }
        if let Some(axis) = dimensions.iter().flatten().find(|axis| broadcast.contains(&axis.target)) {
            return Err(format!("{} cannot both be an axis and be broadcast", axis.target));
        }
        Ok(Layout { shape, dimensions, broadcast })
    }
}

/// The shape, if it is given, the dimensions and the broadcast levels.
type ParsedNotation = (Option<Vec<usize>>, Vec<Vec<Axis>>, Vec<AxisTarget>);

/// Parses the layout notation in `input`, which must not contain whitespace.
fn parse_notation(input: &str) -> IResult<&str, ParsedNotation> {
    let shape = delimited(char('('), separated_list1(char(','), natural), (opt(char(',')), char(')')));
    let dimension = delimited(char('('), separated_list0(char(','), parse_axis), char(')'));
    // A single dimension may omit its parentheses.
    let dimensions = alt((
        separated_list1(char(','), dimension),
        separated_list1(char(','), parse_axis).map(|axes| vec![axes]),
    ));
    let broadcast = delimited(tag(";B@["), separated_list0(char(','), parse_level), char(']'));
    (opt(terminated(shape, char('/'))), delimited(char('('), (dimensions, opt(broadcast)), char(')')))
        .map(|(shape, (dimensions, broadcast))| (shape, dimensions, broadcast.unwrap_or_default()))
        .parse(input)
}

fn parse_axis(input: &str) -> IResult<&str, Axis> {
    let target = preceded(char('_'), alt((parse_level, value(AxisTarget::Lane, char('W')))));
    (natural, opt(target), preceded(char(':'), natural))
        .map(|(size, target, stride)| Axis { size, target: target.unwrap_or(AxisTarget::Address), stride })
        .parse(input)
}

fn parse_level(input: &str) -> IResult<&str, AxisTarget> {
    let levels = [AxisTarget::L2b, AxisTarget::L1b, AxisTarget::Mab, AxisTarget::Pe];
    alt(levels.map(|target| value(target, tag(<&str>::from(target))))).parse(input)
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            AxisTarget::Address => write!(f, "{}:{}", self.size, self.stride),
            target => write!(f, "{}_{target}:{}", self.size, self.stride),
        }
    }
}

/// Formats only the axes, as the headers of testcases do.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dimensions = self.dimensions.iter().map(|axes| format!("({})", axes.iter().format(", ")));
        write!(f, "({})", dimensions.format(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn computes_the_largest_offset_of_a_partly_filled_layout() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let axes = [(); 3].map(|()| (random.usize(1..5), random.usize(..9)));
            let length = random.usize(1..=axes.iter().map(|(size, _)| size).product());
            let axes = axes.iter().map(|(size, stride)| format!("{size}:{stride}")).join(",");
            let layout: Layout = format!("({length})/({axes})").parse().unwrap();
            let placement = layout.place_at(Cell::new(Memory::Dram, Pe::default(), 0), 1).unwrap();
            let actual = (0..length).map(|position| placement.locate_element(position).cell_index).max();
            assert_eq!(Some(layout.compute_max_offset(AxisTarget::Address, |stride| stride) as u32), actual);
        }
    }
}
