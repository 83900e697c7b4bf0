//! The storage of tensor elements, and a lookup index from cells to elements.

use super::dtype::Dtype;
use crate::isa::{Cell, Level, Memory, Pe, Scope};

/// The storage of one element. It is compact, since a tensor may have millions.
#[derive(Clone, Debug)]
pub struct TensorEntry {
    /// The row-major position in the shape of the tensor.
    pub position: u32,
    pub memory: Memory,
    pub cell_index: u32,
    pub scope: Scope,
    pub lane: u8,
    /// The tensor's dtype, unless the output lines of a testcase have different dtypes.
    pub dtype: Dtype,
    pub value: ElementValue,
}

#[derive(Clone, Debug)]
pub enum ElementValue {
    Unknown,
    /// The lane bits of an input value, or of an expected integer or character.
    Bits(u64),
    /// An expected float, not rounded to its dtype, or an expected number that the integer dtype cannot
    /// represent.
    Real(f64),
    /// An expected posit, which has more digits than a double.
    #[expect(clippy::box_collection, reason = "a thin pointer keeps every entry small")]
    Decimal(Box<String>),
}

/// The entries of a tensor, sorted by cell.
#[derive(Clone, Debug)]
pub struct CellIndex {
    /// The distinct sets of levels that the scopes name, each as a scope that contains the first PE.
    scope_shapes: Vec<Scope>,
    /// The first cell, lane, ordinal and scope shape of each entry.
    rows: Vec<(Cell, u8, u32, Scope)>,
}

impl TensorEntry {
    /// Returns the entry's cell in the first unit of its scope.
    pub fn get_cell(&self) -> Cell {
        Cell { memory: self.memory, pe: self.scope.first(), index: self.cell_index }
    }
}

impl ElementValue {
    /// Parses `text`, one number of an `expect` list, as an expected value of type `dtype`.
    pub fn parse_expected(dtype: Dtype, text: &str) -> Result<ElementValue, String> {
        let parse_real = || text.parse().ok().map(ElementValue::Real);
        let value = match dtype {
            Dtype::POSIT64 => {
                dtype.encode_text(text).map(|_| ElementValue::Decimal(Box::new(text.to_owned())))
            }
            _ if dtype.is_float() => parse_real(),
            _ => dtype.encode_text(text).map(ElementValue::Bits).or_else(parse_real),
        };
        value.ok_or_else(|| dtype.format_invalid_value(text))
    }
}

impl CellIndex {
    /// Builds the cell index of `entries`. The ordinal of an entry is its position in `entries`.
    pub fn new<'a>(entries: impl Iterator<Item = &'a TensorEntry>) -> CellIndex {
        let mut index = CellIndex { scope_shapes: Vec::new(), rows: Vec::new() };
        for (entry, ordinal) in entries.zip(0..) {
            let shape = move_scope_to(entry.scope, Pe::default());
            if !index.scope_shapes.contains(&shape) {
                index.scope_shapes.push(shape);
            }
            index.rows.push((entry.get_cell(), entry.lane, ordinal, shape));
        }
        index.rows.sort_unstable_by_key(|&(cell, lane, ordinal, _)| (cell, lane, ordinal));
        index
    }

    /// Returns the ordinals of the entries whose scope includes `cell`, sorted by lane within each scope.
    pub fn find_ordinals(&self, cell: Cell) -> impl Iterator<Item = usize> {
        self.scope_shapes.iter().flat_map(move |&shape| {
            let first_cell = Cell { pe: move_scope_to(shape, cell.pe).first(), ..cell };
            let start = self.rows.partition_point(|row| row.0 < first_cell);
            let rows = self.rows[start..].iter().take_while(move |row| row.0 == first_cell);
            rows.filter(move |row| row.3 == shape).map(|row| row.2 as usize)
        })
    }
}

/// The scope that names the same levels as `scope`, and contains `pe`.
fn move_scope_to(scope: Scope, pe: Pe) -> Scope {
    let named_levels = Level::ALL.into_iter().filter(|&level| scope.get_coordinate(level).is_some());
    named_levels.fold(scope, |scope, level| scope.with_coordinate(level, pe.get_coordinate(level)))
}
