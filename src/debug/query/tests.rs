//! Unit tests of the `query` functions, which assert on the returned data rather than on formatted text.

use super::cell_view::{inspect_cell, list_accesses};
use super::datapath::builder::build_datapath;
use super::datapath::unit_view::{BusOrigin, UnitNote};
use super::def_use::{LifetimeEnd, find_uses};
use super::map_class::MapClass;
use super::pe_map::{PeMapContent, PeMapMode, build_pe_map};
use super::target::read_target_value;
use super::transfer::{EndpointStorage, list_transfers};
use crate::debug::program::debuggee::{Debuggee, RunInputs};
use crate::debug::replay::checkpoint_store::DEFAULT_CHECKPOINT_BUDGET;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Address, Cell, Cycle, Direction, Lanes, Level, Memory, OperandId, Pe, Time};
use crate::number::ValueType;
use crate::source::SourceText;
use std::sync::Arc;

pub fn open_view(program: &str, position: Position) -> RunView {
    let debuggee = Debuggee::new(Arc::new(SourceText::new("test.vsm", program)), RunInputs::default());
    RunView::start_run(debuggee, DEFAULT_CHECKPOINT_BUDGET).unwrap().with_position(position).unwrap()
}

#[test]
fn accesses_identify_their_operand_and_masked_lanes() {
    let view = open_view(
        "fvpassa $lm0v $nowrite; linc $ln0v $r1v $ls0v/$imr1",
        Position::from_statement(0, Cycle::new(2)),
    );
    let writes = list_accesses(&view, Direction::Write);
    let summary: Vec<_> = writes[..2]
        .iter()
        .map(|write| (write.expression_index, write.operand, write.cell.index, write.lanes, write.masked))
        .collect();
    assert_eq!(
        summary,
        [
            (1, Some(OperandId::Destination(0)), 1, Lanes::LOW_WORD, Lanes::NONE),
            (1, Some(OperandId::Destination(1)), 2, Lanes::NONE, Lanes::ALL)
        ]
    );
    assert!(writes[2..].iter().all(|write| write.cell.memory.is_forwarding() && write.operand.is_none()));
}

#[test]
fn cell_in_flight_has_a_ready_time() {
    let view = open_view("imm i\"2\" $lr0/1000\nnop/2", Position::from_statement_start(1));
    let inspect_index =
        |index| inspect_cell(&view, Cell::new(Memory::Grf0, Pe::default(), index), None, &[], &[]);
    let (written, unwritten) = (inspect_index(0), inspect_index(1));
    assert_eq!(
        (written.ready_time, written.is_uninitialized, written.value.value_type),
        (Some(Time(7)), false, ValueType::Int)
    );
    assert_eq!((unwritten.ready_time, unwritten.is_uninitialized), (None, true));
}

#[test]
fn uses_end_at_the_write_of_the_last_live_lane() {
    let view = open_view(
        "imm i\"9\" $lr2/1000\nnop/2\niinc $lr0v $r2/1000\nnop/2\nzero $r3/0100\nlinc $lr2 $ln0",
        Position::default(),
    );
    let (value, before) = read_target_value(&view, None).unwrap();
    let result = find_uses(&mut view.start_replay(), value, before).unwrap();
    let uses: Vec<_> = result
        .uses
        .iter()
        .map(|value_use| (value_use.position, value_use.cycle_count, value_use.addresses))
        .collect();
    assert_eq!(uses, [(Position::from_statement(2, Cycle::new(1)), 1, Some([0, 2, 4, 6].map(Address)))]);
    assert_eq!(result.lifetime_end, LifetimeEnd::Overwritten(Position::from_statement(4, Cycle::new(1))));
}

#[test]
fn datapath_reports_origin_and_misread_type_of_inputs() {
    let view =
        open_view("imm i\"2\" $nowrite\nfvadd $aluf $lm0 $lr0", Position::from_statement(1, Cycle::new(3)));
    let units = build_datapath(&view, None);
    let [forwarded, unwritten] = &units[0].inputs[..] else { panic!("{units:?}") };
    assert_eq!(forwarded.origin, Some(BusOrigin::Forwarded { statement: 0, cycle: Cycle::new(3) }));
    assert_eq!((forwarded.value_type, forwarded.written_as), (ValueType::Float, Some(ValueType::Int)));
    assert_eq!((&unwritten.origin, unwritten.written_as), (&Some(BusOrigin::NeverWritten), None));
}

#[test]
fn rotation_is_a_transfer_between_neighboring_pes() {
    for (opcode, receiver, sender) in [("msl", 1, 3), ("msr", 3, 1)] {
        let view = open_view(&format!("{opcode} $subpeid $lr0"), Position::default());
        let transfers = list_transfers(&view, None);
        let [from, to] = transfers[0].word.as_ref().unwrap();
        assert!(
            from.units.contains(Pe::new(0)) && to.units.contains(Pe::new(receiver)) && to.units.count() == 1
        );
        assert_eq!(to.storage, EndpointStorage::Operand("$lr0".to_owned()));
        let unit = build_datapath(&view, None).remove(0);
        assert!(matches!(unit.notes[..], [UnitNote::Rotation { sender: pe }] if pe.get_peid() == sender));
        assert_eq!(unit.output.unwrap().bus[0], sender as u64);
    }
}

#[test]
fn map_classifies_masked_writes_and_varying_values() {
    let view = open_view("lpassa $subpeid $omr1\nlinc $mabid $lr0/$imr1", Position::from_statement_start(1));
    let written = build_pe_map(&view, &PeMapMode::Written, None, None);
    assert_eq!(
        [MapClass::Written, MapClass::Masked].map(|class| written.find_pes(class).count()),
        [1024, 3072]
    );
    let values = build_pe_map(&view, &PeMapMode::Value(None), None, None);
    assert_eq!(values.content, PeMapContent::ValueScale { varying_levels: vec![Level::Mab, Level::Pe] });
    assert_eq!(
        [0, 1, 60].map(|index| values.classes[index]),
        [MapClass::Value(0), MapClass::Blank, MapClass::Value(7)]
    );
}
