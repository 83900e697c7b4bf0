//! The senders and receivers of the transfers in the cycle at the cursor, and the route of one word. The
//! routes are derived from the `isa` tables that the simulator uses.

use crate::debug::replay::view::RunView;
use crate::isa::{
    Address, AluFunction, AluOp, CHUNK_LONG_WORDS, Cell, Chunk, Cycle, Expression, L1bmPort, L2B_COUNT,
    L2bmTransfer, Level, Memory, Multicast, Mv, Op, Pe, PeSet, Scope, StatementKind,
};

/// Maximum number of MV routes that are searched for the focused word; sufficient to fill every L2BM.
const MAX_ROUTES: usize = 1 << 14;

/// The index of the sender in a `[sender, receiver]` array.
const SENDER: usize = 0;
const RECEIVER: usize = 1;

pub struct Transfer {
    pub opcode: String,
    /// `[senders, receivers]` of the whole transfer.
    pub endpoints: [TransferEndpoint; 2],
    /// `[senders, receivers]` of the focused word. `None` if the focused unit does not participate.
    pub word: Option<[TransferEndpoint; 2]>,
}

pub struct TransferEndpoint {
    pub storage: EndpointStorage,
    pub level: Level,
    pub units: PeSet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EndpointStorage {
    Memory(Memory),
    /// One long word, by its memory and cell index.
    Word(Memory, u32),
    /// The text of a PE operand.
    Operand(String),
}

/// The first PE of a unit, and a cell index in that unit.
type UnitAddress = (Pe, u32);

struct RouteMap {
    storage: [EndpointStorage; 2],
    /// The number of consecutive long words that each route carries.
    route_length: u32,
    routes: Vec<[UnitAddress; 2]>,
}

/// Lists the transfers of the cycle at the cursor. `Transfer::word` describes `selected` if the transfer
/// moves that cell, and otherwise the first word of the focused unit.
pub fn list_transfers(view: &RunView, selected: Option<Cell>) -> Vec<Transfer> {
    let debuggee = view.debuggee();
    let statement = debuggee.get_statement(view.position().statement).filter(|_| view.cursor().can_advance);
    let to_transfer = |opcode: String, map: RouteMap| Transfer {
        opcode,
        endpoints: [SENDER, RECEIVER].map(|side| map.build_endpoint(side, None, map.routes.iter())),
        word: map.find_word_route(view.focus(), selected),
    };
    match statement.map(|statement| &statement.kind) {
        Some(StatementKind::Mv(mv)) => {
            vec![to_transfer(mv.mode.name.to_owned(), build_mv_routes(view, mv, selected))]
        }
        Some(StatementKind::Instruction(instruction)) => instruction
            .expressions
            .iter()
            .filter_map(|expression| {
                let map = build_expression_routes(view, expression)?;
                Some(to_transfer(debuggee.format_source_excerpt(expression.opcode_span), map))
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether the expression moves data between the PEs and L1BM, or among the PEs of a MAB.
pub fn is_pe_transfer(expression: &Expression) -> bool {
    matches!(expression.op, Op::Up(_) | Op::Down(_))
        || find_rotation_sender(expression, Pe::default()).is_some()
}

/// For `msl` and `msr`, the PE whose source becomes the result in `pe`.
pub fn find_rotation_sender(expression: &Expression, pe: Pe) -> Option<Pe> {
    let offset = match expression.op {
        Op::Alu(AluOp { function: AluFunction::Msl, .. }) => 3,
        Op::Alu(AluOp { function: AluFunction::Msr, .. }) => 1,
        _ => return None,
    };
    Some(pe.with_coordinate(Level::Pe, pe.get_coordinate(Level::Pe) + offset))
}

fn build_mv_routes(view: &RunView, mv: &Mv, selected: Option<Cell>) -> RouteMap {
    let memories = [mv.mode.from.memory, mv.mode.to.memory];
    let may_move_selected = selected.is_some_and(|cell| memories.contains(&cell.memory));
    // Every participating unit occurs in the routes of the first four chunks.
    let route_count = if may_move_selected { MAX_ROUTES } else { 4 * L2B_COUNT };
    let locate = |chunk: &Chunk| (chunk.first.pe, chunk.first.index);
    let mut routes = Vec::new();
    for route in mv.iter_routes(|entry| view.cursor().before_step.read_cell(entry)).take(route_count) {
        routes.extend(route.from.iter().map(|source| [locate(source), locate(&route.to)]));
    }
    RouteMap { storage: memories.map(EndpointStorage::Memory), route_length: CHUNK_LONG_WORDS, routes }
}

fn build_expression_routes(view: &RunView, expression: &Expression) -> Option<RouteMap> {
    let (debuggee, cycle) = (view.debuggee(), view.position().cycle);
    let get_source = || EndpointStorage::Operand(debuggee.format_source_excerpt(expression.sources[0].span));
    let get_destination = |register| match expression
        .destinations
        .iter()
        .find(|destination| destination.get_memory().is_some())
    {
        Some(destination) => EndpointStorage::Operand(debuggee.format_source_excerpt(destination.span)),
        None => EndpointStorage::Memory(register),
    };
    let get_port_storage = |port: &L1bmPort| {
        EndpointStorage::Memory(if port.address.is_some() { Memory::L1bm } else { Memory::Turnaround })
    };
    let locate_slot = |port: &L1bmPort, pe: Pe, slot: usize| {
        let index = port.get_slot_address(cycle, slot, 0).map_or(slot as u32, |address| address.0);
        (pe.get_first_in_unit(Level::L1b), index)
    };
    let (storage, routes) = match &expression.op {
        Op::Down(port) => {
            // The turnaround register is distributed in the layout of the transfer that filled it.
            let layout = if port.address.is_some() {
                *port
            } else {
                debuggee.find_turnaround_port(view.position().statement)
            };
            let routes = Pe::iter_all()
                .map(|pe| [locate_slot(port, pe, layout.get_down_slot(pe.get_peid())), (pe, 0)]);
            ([get_port_storage(port), get_destination(Memory::Lbf)], routes.collect())
        }
        Op::Up(transfer) => {
            let port = &transfer.port;
            let is_sender = |pe: &Pe| {
                let mab = pe.get_coordinate(Level::Mab);
                transfer.get_sender_mabs(mab).contains(&mab)
            };
            let routes = Pe::iter_all()
                .filter(is_sender)
                .map(|pe| [(pe, 0), locate_slot(port, pe, port.get_up_slot(pe.get_peid()))]);
            ([get_source(), get_port_storage(port)], routes.collect())
        }
        Op::Alu(_) => {
            let routes = Pe::iter_all().map(|pe| Some([(find_rotation_sender(expression, pe)?, 0), (pe, 0)]));
            let routes = routes.collect::<Option<_>>()?;
            ([get_source(), get_destination(Memory::Aluf)], routes)
        }
        Op::L2bm(transfer) => return Some(build_l2bm_routes(transfer, cycle)),
        Op::Multicast(multicast) => return Some(build_multicast_routes(multicast, cycle)),
        _ => return None,
    };
    Some(RouteMap { storage, route_length: 1, routes })
}

fn build_l2bm_routes(transfer: &L2bmTransfer, cycle: Cycle) -> RouteMap {
    let l1bs = Scope::BOARD
        .iter_units(Level::L1b)
        .filter(|l1b| transfer.set.contains(l1b.get_coordinate(Level::L1b)));
    let to_downward_route = |l1b: Pe| {
        let l2bm_address = transfer.get_l2bm_address(cycle, l1b.get_coordinate(Level::L1b));
        [(l1b.get_first_in_unit(Level::L2b), l2bm_address.0), (l1b, transfer.get_l1bm_address(cycle).0)]
    };
    let mut map = RouteMap {
        storage: [Memory::L2bm, Memory::L1bm].map(EndpointStorage::Memory),
        route_length: transfer.form.l1bm_stride,
        routes: l1bs.map(to_downward_route).collect(),
    };
    if !transfer.form.down {
        map.storage.reverse();
        map.routes.iter_mut().for_each(|route| route.reverse());
    }
    map
}

fn build_multicast_routes(multicast: &Multicast, cycle: Cycle) -> RouteMap {
    let get_index = |start: Address| start.wrapping_add(cycle.as_u32() * Multicast::STRIDE, Memory::L1bm).0;
    let to_route = |l1b: Pe| {
        let sender = l1b.with_coordinate(Level::L1b, multicast.get_sender(l1b.get_coordinate(Level::L1b))?);
        Some([(sender, get_index(multicast.from)), (l1b, get_index(multicast.to))])
    };
    RouteMap {
        storage: [Memory::L1bm; 2].map(EndpointStorage::Memory),
        route_length: Multicast::STRIDE,
        routes: Scope::BOARD.iter_units(Level::L1b).filter_map(to_route).collect(),
    }
}

impl EndpointStorage {
    fn get_level(&self) -> Level {
        match *self {
            EndpointStorage::Memory(Memory::Turnaround) => Level::L1b,
            EndpointStorage::Memory(memory) | EndpointStorage::Word(memory, _) => memory.owner(),
            EndpointStorage::Operand(_) => Level::Pe,
        }
    }
}

impl RouteMap {
    fn find_word_route(&self, focus: Pe, selected: Option<Cell>) -> Option<[TransferEndpoint; 2]> {
        let levels = self.storage.each_ref().map(EndpointStorage::get_level);
        let iter_focused_routes = |side: usize| {
            let unit = focus.get_first_in_unit(levels[side]);
            self.routes.iter().filter(move |route| route[side].0 == unit)
        };
        let find_selected = |side: usize| {
            let cell = selected.filter(|cell| {
                !cell.memory.is_per_cycle() && self.storage[side] == EndpointStorage::Memory(cell.memory)
            })?;
            iter_focused_routes(side)
                .map(|route| (route, cell.index.wrapping_sub(route[side].1)))
                .find(|&(_, offset)| offset < self.route_length)
        };
        let find_first = |side: usize| {
            let is_lowest_level = levels[side] >= levels[1 - side];
            iter_focused_routes(side).next().filter(|_| is_lowest_level).map(|route| (route, 0))
        };
        let sides = [SENDER, RECEIVER];
        let (route, offset) =
            sides.into_iter().find_map(find_selected).or_else(|| sides.into_iter().find_map(find_first))?;
        // Include all senders to this receiver (reduction) and all receivers of this sender (broadcast).
        Some(sides.map(|side| {
            let related_routes = self.routes.iter().filter(|other| other[1 - side] == route[1 - side]);
            self.build_endpoint(side, Some(route[side].1 + offset), related_routes)
        }))
    }

    fn build_endpoint<'a>(
        &self,
        side: usize,
        index: Option<u32>,
        routes: impl Iterator<Item = &'a [UnitAddress; 2]>,
    ) -> TransferEndpoint {
        let level = self.storage[side].get_level();
        let storage = match (&self.storage[side], index) {
            (&EndpointStorage::Memory(memory), Some(index)) if !memory.is_per_cycle() => {
                EndpointStorage::Word(memory, index)
            }
            (storage, _) => storage.clone(),
        };
        TransferEndpoint {
            storage,
            level,
            units: PeSet::from_units(level, routes.map(|route| route[side].0)),
        }
    }
}
