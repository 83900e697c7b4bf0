//! `DatapathContext`: the state shared by the functions that build a datapath.

use crate::debug::program::debuggee::Debuggee;
use crate::debug::query::board_source::KnownBoard;
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::resolved_access::{ResolvedAccess, resolve_address, resolve_flags};
use crate::debug::query::step_simulator::StepSimulator;
use crate::debug::query::type_inference::TypeInference;
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Address, Cycle, Lanes, Mask, Pe, Region};
use crate::number::ValueType;

/// Selects which fields of a datapath are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DatapathDetail {
    Full,
    /// Omits the fields that need a search of earlier statements or other cycles: the origins of inputs, the
    /// types of overwritten values, and the cycle summaries.
    ValuesOnly,
}

/// The state for building the datapath of one statement in the focused PE.
pub struct DatapathContext<'a> {
    /// Supplies the focus and the displays. Its cursor need not be at the statement.
    pub view: &'a RunView,
    pub statement: usize,
    pub simulator: StepSimulator<'a>,
    /// The statement's writes in all four cycles.
    pub writes: &'a [ResolvedAccess<'a>],
    pub inference: TypeInference<'a>,
    /// The type that the user chose for all values.
    pub value_type: Option<ValueType>,
    pub detail: DatapathDetail,
}

impl<'a> DatapathContext<'a> {
    pub fn debuggee(&self) -> &'a Debuggee {
        self.view.debuggee()
    }

    pub fn pe(&self) -> Pe {
        self.view.focus()
    }

    /// The start of the statement, whose state all reads of the step observe.
    pub fn get_start_position(&self) -> Position {
        Position::from_statement_start(self.statement)
    }

    pub fn read_flags(&self, mask: Mask, cycle: Cycle) -> Lanes {
        resolve_flags(&mut self.get_known_board(), self.statement, mask, self.pe(), cycle).unwrap_or_default()
    }

    pub fn read_address(&self, region: &Region, cycle: Cycle) -> Address {
        resolve_address(&mut self.get_known_board(), self.statement, region, self.pe(), cycle)
            .unwrap_or_default()
    }

    fn get_known_board(&self) -> KnownBoard<'a, 'a> {
        KnownBoard { debuggee: self.debuggee(), board: self.simulator.before_step() }
    }

    /// Returns `(old, new)` for the lanes that `write` addresses. `old` has the type of `new`, unless
    /// `infers_old_type` is true and the old word is nonzero.
    pub fn read_change(&mut self, write: &ResolvedAccess<'a>, infers_old_type: bool) -> (Value, Value) {
        let (cell, lanes) = (write.cell, write.get_addressed_lanes());
        let old_word = self.simulator.read_before_cycle(cell, write.cycle);
        let word = self.simulator.read_after_cycle(cell, write.cycle);
        let chosen_type = self.value_type.or_else(|| find_display_type(self.view, cell));
        let value_type =
            chosen_type.unwrap_or_else(|| self.inference.infer_new_value_type(self.statement, write, word));
        let new = Value { cell, lanes, word, value_type };
        let mut old = Value { word: old_word, ..new };
        if infers_old_type && chosen_type.is_none() && old_word != 0 {
            old.value_type = self.inference.infer_display_type(
                cell,
                lanes,
                old_word,
                Position::from_statement(self.statement, write.cycle),
            );
        }
        (old, new)
    }
}
