//! A solution of a [`Model`]: a line for each operation, and a route for each read.
//!
//! A schedule may violate constraints. Every change updates the violation count incrementally and is
//! recorded in a journal, so a search can try a change and undo it in time independent of the program size.

mod active_accesses;
mod dependence;
mod line_state;
mod sparse_index;

use super::model::{
    ForwardingRequirement, IdTable, Line, Model, OperationId, PORT_HAZARD_STEPS, Path, ReadId, Resources,
    RouteId, StoreId, TurnaroundRole,
};
use active_accesses::ActiveAccesses;
use line_state::{ClaimedRegister, LineState};
use smallvec::SmallVec;
use std::ops::Range;

pub use dependence::{ActiveDependence, DependenceOrigin};

/// The line of an operation that is not in the schedule. No constraint applies to it.
pub const UNPLACED: Line = Line::MIN;

/// The maximum latency of any dependence, in steps.
pub const MAX_LATENCY: Line = 4;

#[derive(Clone)]
pub struct Schedule<'m> {
    pub model: &'m Model,
    placements: IdTable<OperationId, OperationPlacement>,
    operation_lines: IdTable<OperationId, Line>,
    routes: IdTable<ReadId, Option<RouteId>>,
    /// For each store, the number of chosen routes that depend on it, plus 1 if the store is required.
    store_users: IdTable<StoreId, u32>,
    /// The state of each step, plus a final entry for stepless operations after the last step.
    lines: Vec<LineState>,
    body: Range<Line>,
    accesses: ActiveAccesses<'m>,
    violation_count: i32,
    journal: Vec<JournalEntry>,
}

#[derive(Clone, Copy, Default)]
struct OperationPlacement {
    variant: usize,
    resources: Resources,
}

/// A journal entry: the previous value of a line, route or variant assignment.
#[derive(Clone, Copy)]
enum JournalEntry {
    Line(OperationId, Line),
    Route(ReadId, Option<RouteId>),
    Variant(OperationId, usize),
}

/// A state to which [`Schedule::roll_back`] returns.
#[derive(Clone, Copy)]
pub struct UndoMark {
    journal_length: usize,
    violation_count: i32,
}

impl<'m> Schedule<'m> {
    /// Creates the schedule of `model` that has the lines and routes of the input program.
    pub fn new(model: &'m Model) -> Schedule<'m> {
        let mut schedule = Schedule {
            model,
            placements: model.operations.map(|_| OperationPlacement::default()),
            operation_lines: model.operations.map(|_| UNPLACED),
            routes: model.reads.map(|_| None),
            store_users: model.stores.map(|_| 0),
            lines: vec![LineState::default(); model.line_statements.len() + 1],
            body: model.body.clone(),
            accesses: ActiveAccesses::new(&model.accesses),
            violation_count: 0,
            journal: Vec::new(),
        };
        for (id, _) in model.stores.iter().filter(|(_, store)| store.is_required) {
            schedule.add_store_user::<true>(id, 1);
        }
        for (id, read) in model.reads.iter() {
            schedule.set_route(id, Some(read.routes[0]));
        }
        for id in model.operations.iter_ids() {
            schedule.update_resources::<true>(id);
        }
        let constant_count =
            schedule.count_context_violations(true) + schedule.count_context_violations(false);
        for (id, operation) in model.operations.iter() {
            schedule.set_line(id, operation.initial_line);
        }
        schedule.violation_count -= constant_count;
        schedule.commit();
        schedule
    }

    /// Counts the violations among the pinned operations before the body if `is_before_body`, or else after
    /// the body. The count is independent of the body. All operations must be `UNPLACED`.
    fn count_context_violations(&mut self, is_before_body: bool) -> i32 {
        let (model, checkpoint) = (self.model, self.create_checkpoint());
        for (id, operation) in model.operations.iter() {
            if operation.is_pinned && (operation.statement < model.first_statement) == is_before_body {
                self.set_line(id, operation.initial_line);
            }
        }
        let count = self.violation_count;
        self.roll_back(checkpoint);
        count
    }

    pub fn violation_count(&self) -> i32 {
        self.violation_count
    }

    pub fn body(&self) -> Range<Line> {
        self.body.clone()
    }

    pub fn step_count(&self) -> usize {
        self.body.len()
    }

    pub fn get_line(&self, operation: OperationId) -> Line {
        self.operation_lines[operation]
    }

    pub fn get_line_state(&self, line: Line) -> &LineState {
        &self.lines[line as usize]
    }

    /// The states of the lines in `range`, clamped to the length of the schedule.
    pub fn get_line_states(&self, range: Range<Line>) -> &[LineState] {
        let clamp = |line: Line| line.clamp(0, self.lines.len() as Line) as usize;
        &self.lines[clamp(range.start)..clamp(range.end.max(range.start))]
    }

    pub fn get_route(&self, read: ReadId) -> Option<RouteId> {
        self.routes[read]
    }

    pub fn get_variant(&self, operation: OperationId) -> usize {
        self.placements[operation].variant
    }

    pub fn get_resources(&self, operation: OperationId) -> &Resources {
        &self.placements[operation].resources
    }

    pub fn is_store_active(&self, store: StoreId) -> bool {
        self.store_users[store] > 0
    }

    pub fn is_movable(&self, operation: OperationId) -> bool {
        !self.model.operations[operation].is_pinned && self.get_line(operation) != UNPLACED
    }

    /// The lines to which `operation` may be assigned.
    pub fn get_allowed_lines(&self, operation: OperationId) -> Range<Line> {
        self.body.start..self.body.end + Line::from(self.model.operations[operation].is_stepless())
    }

    /// The producer from which `read` is forwarded; `None` if `read` has no forwarding route selected.
    pub fn find_forwarder(&self, read: ReadId) -> Option<OperationId> {
        match self.model.routes[self.routes[read]?].path {
            Path::Forward(producer) => Some(producer),
            Path::Load(_) | Path::Fixed => None,
        }
    }

    /// The latency from `producer` on the chosen route of `read`, if that route depends on it.
    pub fn find_latency(&self, read: ReadId, producer: OperationId) -> Option<Line> {
        let dependences = &self.model.routes[self.routes[read]?].dependences;
        let dependence = dependences.iter().find(|dependence| dependence.producer == producer)?;
        Some(self.select_latency(producer, dependence.latencies))
    }

    pub fn select_latency(&self, producer: OperationId, latencies: [Line; 2]) -> Line {
        if latencies[0] == latencies[1] {
            return latencies[0];
        }
        let variant = &self.model.operations[producer].variants[self.get_variant(producer)];
        latencies[usize::from(variant.is_masked)]
    }

    pub fn create_checkpoint(&self) -> UndoMark {
        UndoMark { journal_length: self.journal.len(), violation_count: self.violation_count }
    }

    pub fn roll_back(&mut self, checkpoint: UndoMark) {
        for index in (checkpoint.journal_length..self.journal.len()).rev() {
            match self.journal[index] {
                JournalEntry::Line(operation, line) => self.apply_line::<false>(operation, line),
                JournalEntry::Route(read, route) => self.apply_route::<false>(read, route),
                JournalEntry::Variant(operation, variant) => self.apply_variant::<false>(operation, variant),
            }
        }
        self.journal.truncate(checkpoint.journal_length);
        self.violation_count = checkpoint.violation_count;
    }

    /// Clears the undo journal, which invalidates all checkpoints.
    pub fn commit(&mut self) {
        self.journal.clear();
    }

    pub fn set_line(&mut self, operation: OperationId, line: Line) {
        if self.get_line(operation) != line {
            self.journal.push(JournalEntry::Line(operation, self.get_line(operation)));
            self.apply_line::<true>(operation, line);
        }
    }

    pub fn set_route(&mut self, read: ReadId, route: Option<RouteId>) {
        if self.routes[read] != route {
            self.journal.push(JournalEntry::Route(read, self.routes[read]));
            self.apply_route::<true>(read, route);
        }
    }

    pub fn set_variant(&mut self, operation: OperationId, variant: usize) {
        self.journal.push(JournalEntry::Variant(operation, self.get_variant(operation)));
        self.apply_variant::<true>(operation, variant);
    }

    /// Deletes `line` from a valid schedule. Its operations move to the next line or, if `joins_previous` or
    /// there is no next line, to the previous line. Invalidates all checkpoints.
    pub fn delete_line(&mut self, line: Line, joins_previous: bool) {
        // Only the constraints of these operations can become violated.
        let nearby: SmallVec<(OperationId, Line), 16> = self
            .get_line_states(line - MAX_LATENCY..line + 1)
            .iter()
            .flat_map(|state| &state.operations)
            .map(|&operation| (operation, self.get_line(operation)))
            .collect();
        for &(operation, _) in &nearby {
            self.set_line(operation, UNPLACED);
        }
        self.lines.remove(line as usize);
        self.body.end -= 1;
        for operation_line in self.operation_lines.values_mut() {
            *operation_line -= Line::from(*operation_line > line);
        }
        for (operation, old_line) in nearby {
            let mut new_line = old_line;
            if old_line == line && !self.model.operations[operation].is_stepless() {
                new_line = (line - Line::from(joins_previous)).clamp(self.body.start, self.body.end - 1);
            }
            self.set_line(operation, new_line);
        }
        self.commit();
    }

    /// Inserts `MAX_LATENCY - 1` empty lines before each line in `body.start..=body.end` that `is_selected`
    /// accepts. Invalidates all checkpoints.
    pub fn insert_gaps(&mut self, is_selected: impl Fn(&Schedule, Line) -> bool) {
        let has_gap: Vec<bool> = (0..self.lines.len() as Line)
            .map(|line| (self.body.start..=self.body.end).contains(&line) && is_selected(self, line))
            .collect();
        let old_lines = self.operation_lines.clone();
        for operation in self.model.operations.iter_ids() {
            self.set_line(operation, UNPLACED);
        }
        let mut new_lines = Vec::with_capacity(self.lines.len());
        for (state, has_gap) in std::mem::take(&mut self.lines).into_iter().zip(has_gap) {
            if has_gap {
                self.lines.resize_with(self.lines.len() + MAX_LATENCY as usize - 1, LineState::default);
            }
            new_lines.push(self.lines.len() as Line);
            self.lines.push(state);
        }
        self.body.end = new_lines[self.body.end as usize];
        for (operation, &line) in old_lines.iter().filter(|(_, line)| **line != UNPLACED) {
            let precedes_body = self.model.operations[operation].statement < self.model.first_statement;
            self.set_line(operation, if precedes_body { line } else { new_lines[line as usize] });
        }
        self.commit();
    }

    /// Whether `operation` takes part in a violated constraint.
    pub fn is_violating(&self, operation: OperationId) -> bool {
        if self.get_line(operation) == UNPLACED {
            return false;
        }
        let has_conflict = |lines| self.get_line_states(lines).iter().any(LineState::has_register_conflict);
        let line = self.get_line(operation);
        let data = &self.model.operations[operation];
        let forwarders = data.reads.iter().filter_map(|&read| self.find_forwarder(read));
        let mut forwarders = forwarders.chain(data.turnaround.and_then(TurnaroundRole::get_paired_operation));
        self.count_violations(operation) > 0
            || has_conflict(line..line + 1)
            || forwarders.any(|producer| has_conflict(self.get_line(producer)..line))
    }

    // If `COUNT` is false, the functions below do not maintain `violation_count`; the caller restores it.

    fn apply_line<const COUNT: bool>(&mut self, operation: OperationId, line: Line) {
        let old_line = self.get_line(operation);
        if old_line != UNPLACED {
            if COUNT {
                self.violation_count -= self.count_violations(operation);
            }
            self.add_register_claims(operation, -1);
            self.lines[old_line as usize].operations.retain(|other| *other != operation);
        }
        self.operation_lines[operation] = line;
        if line != UNPLACED {
            self.lines[line as usize].operations.push(operation);
            self.add_register_claims(operation, 1);
            if COUNT {
                self.violation_count += self.count_violations(operation);
            }
        }
    }

    fn apply_variant<const COUNT: bool>(&mut self, operation: OperationId, variant: usize) {
        if COUNT {
            self.violation_count -= self.count_violations(operation);
        }
        self.placements[operation].variant = variant;
        self.update_resources::<false>(operation);
        if COUNT {
            self.violation_count += self.count_violations(operation);
        }
    }

    fn apply_route<const COUNT: bool>(&mut self, read: ReadId, route: Option<RouteId>) {
        let old_route = std::mem::replace(&mut self.routes[read], route);
        let consumer = self.model.reads[read].consumer;
        let mut changes_resources = false;
        for (route, sign) in [(route, 1), (old_route, -1)] {
            let Some(route) = route else { continue };
            let route = &self.model.routes[route];
            changes_resources |= !route.resources.is_empty();
            if let Path::Forward(producer) = route.path {
                self.add_register_claim(ClaimedRegister::Forwarding, producer, consumer, sign);
            }
            for dependence in &route.dependences {
                if COUNT {
                    let latency = self.select_latency(dependence.producer, dependence.latencies);
                    self.violation_count +=
                        sign * self.get_latency_violation(dependence.producer, consumer, latency);
                }
                if let Some(store) = dependence.store {
                    self.add_store_user::<COUNT>(store, sign);
                }
            }
            for &access in &route.accesses {
                self.toggle_access::<COUNT>(access as usize, sign);
            }
        }
        if changes_resources {
            self.update_resources::<COUNT>(consumer);
        }
    }

    fn add_store_user<const COUNT: bool>(&mut self, store: StoreId, sign: i32) {
        let was_active = self.is_store_active(store);
        self.store_users[store] = self.store_users[store].wrapping_add_signed(sign);
        if was_active != self.is_store_active(store) {
            let store = &self.model.stores[store];
            for &access in &store.accesses {
                self.toggle_access::<COUNT>(access as usize, sign);
            }
            self.update_resources::<COUNT>(store.producer);
        }
    }

    /// Activates an access if `sign` is 1, and deactivates it if `sign` is -1.
    fn toggle_access<const COUNT: bool>(&mut self, index: usize, sign: i32) {
        if COUNT {
            let next_write = self.accesses.find_next_write(index);
            let mut added = self.get_order_violation(index, next_write);
            for earlier in self.accesses.iter_accesses_before_write(index) {
                added +=
                    self.get_order_violation(earlier, index) - self.get_order_violation(earlier, next_write);
            }
            self.violation_count += sign * added;
        }
        self.accesses.set_active(index, sign > 0);
    }

    fn update_resources<const COUNT: bool>(&mut self, id: OperationId) {
        let operation = &self.model.operations[id];
        let variant = &operation.variants[self.get_variant(id)];
        let mut resources = variant.resources;
        for route in operation.reads.iter().filter_map(|&read| self.routes[read]) {
            resources.merge(&self.model.routes[route].resources);
        }
        for &store in operation.stores.iter().filter(|&&store| self.store_users[store] > 0) {
            let store = &self.model.stores[store];
            resources.merge(&store.resources);
            if store.is_maskable && variant.is_masked {
                resources.merge(&Resources::FIRST_CYCLE_MASK);
            }
        }
        let is_counted = COUNT && self.get_line(id) != UNPLACED;
        if is_counted {
            self.violation_count -= self.count_resource_conflicts(id);
        }
        self.placements[id].resources = resources;
        if is_counted {
            self.violation_count += self.count_resource_conflicts(id);
        }
    }

    fn add_register_claims(&mut self, id: OperationId, sign: i32) {
        let operation = &self.model.operations[id];
        match operation.forwarding {
            ForwardingRequirement::Any => {}
            ForwardingRequirement::Update => {
                self.add_line_claims(ClaimedRegister::Forwarding, self.get_line(id), 0, sign)
            }
            ForwardingRequirement::Hold => {
                self.add_line_claims(ClaimedRegister::Forwarding, self.get_line(id), sign, 0)
            }
        }
        match operation.turnaround {
            None => {}
            Some(TurnaroundRole::Read { writer }) => {
                self.add_register_claim(ClaimedRegister::Turnaround, writer, id, sign)
            }
            Some(TurnaroundRole::Write { reader }) => {
                self.add_line_claims(ClaimedRegister::Turnaround, self.get_line(id), 0, sign);
                if let Some(reader) = reader {
                    self.add_register_claim(ClaimedRegister::Turnaround, id, reader, sign);
                }
            }
        }
        for &read in &operation.reads {
            if let Some(producer) = self.find_forwarder(read) {
                self.add_register_claim(ClaimedRegister::Forwarding, producer, id, sign);
            }
        }
        for &read in &operation.readers {
            if self.find_forwarder(read) == Some(id) {
                self.add_register_claim(
                    ClaimedRegister::Forwarding,
                    id,
                    self.model.reads[read].consumer,
                    sign,
                );
            }
        }
    }

    fn add_register_claim(
        &mut self,
        register: ClaimedRegister,
        producer: OperationId,
        consumer: OperationId,
        sign: i32,
    ) {
        let (from, to) = (self.get_line(producer), self.get_line(consumer));
        if from == UNPLACED || to == UNPLACED {
            return;
        }
        self.add_line_claims(register, from, 0, sign);
        for line in from + 1..to {
            self.add_line_claims(register, line, sign, 0);
        }
    }

    fn add_line_claims(&mut self, register: ClaimedRegister, line: Line, hold_count: i32, update_count: i32) {
        self.violation_count += self.lines[line as usize].add_claims(register, hold_count, update_count);
    }

    /// The number of steps by which the distance from `from` to `to` is less than `latency`; 0 if either is
    /// unplaced.
    pub fn get_latency_violation(&self, from: OperationId, to: OperationId, latency: Line) -> i32 {
        let (from, to) = (self.get_line(from), self.get_line(to));
        if from == UNPLACED || to == UNPLACED { 0 } else { (from + latency - to).max(0) }
    }

    fn get_order_violation(&self, access: usize, write: usize) -> i32 {
        self.accesses.find_pair(access, write).map_or(0, |(access, write)| {
            self.get_latency_violation(
                access.operation,
                write.operation,
                access.kind.get_distance_to(write.kind),
            )
        })
    }

    /// Visits the dependences between the access at `index` of the model's lists and its active neighbors.
    #[inline]
    pub fn visit_overwrites(&self, index: u32, mut visit: impl FnMut(ActiveDependence)) {
        self.accesses.visit_pairs(index as usize, |access, write| {
            visit(ActiveDependence {
                from: access.operation,
                to: write.operation,
                latency: access.kind.get_distance_to(write.kind),
                origin: DependenceOrigin::Overwrite(write.memory),
            });
        });
    }

    /// Visits each dependence that involves `id` under the current routes.
    #[inline]
    pub fn visit_dependences(&self, id: OperationId, mut visit: impl FnMut(ActiveDependence)) {
        let operation = &self.model.operations[id];
        for edge in &operation.predecessors {
            visit(ActiveDependence {
                from: edge.operation,
                to: id,
                latency: edge.latency,
                origin: DependenceOrigin::Edge(edge.memory),
            });
        }
        for edge in &operation.successors {
            visit(ActiveDependence {
                from: id,
                to: edge.operation,
                latency: edge.latency,
                origin: DependenceOrigin::Edge(edge.memory),
            });
        }
        for &read in &operation.readers {
            if let Some(latency) = self.find_latency(read, id) {
                visit(ActiveDependence {
                    from: id,
                    to: self.model.reads[read].consumer,
                    latency,
                    origin: DependenceOrigin::Value(read),
                });
            }
        }
        for &read in &operation.reads {
            let Some(route) = self.routes[read] else { continue };
            let route = &self.model.routes[route];
            for dependence in &route.dependences {
                let latency = self.select_latency(dependence.producer, dependence.latencies);
                visit(ActiveDependence {
                    from: dependence.producer,
                    to: id,
                    latency,
                    origin: DependenceOrigin::Value(read),
                });
            }
            for &access in &route.accesses {
                self.visit_overwrites(access, &mut visit);
            }
        }
        for &store in operation.stores.iter().filter(|&&store| self.is_store_active(store)) {
            for &access in &self.model.stores[store].accesses {
                self.visit_overwrites(access, &mut visit);
            }
        }
    }

    /// Counts the violations that involve the placed operation `id`, excluding forwarding conflicts.
    fn count_violations(&self, id: OperationId) -> i32 {
        let mut count = self.count_resource_conflicts(id);
        self.visit_dependences(id, |dependence| {
            count += self.get_latency_violation(dependence.from, dependence.to, dependence.latency);
        });
        count
    }

    fn count_resource_conflicts(&self, id: OperationId) -> i32 {
        self.count_conflicts_at(id, self.get_resources(id), self.get_line(id))
    }

    /// The conflicts that operation `id` would have if it used `resources` on `line`.
    pub fn count_conflicts_at(&self, id: OperationId, resources: &Resources, line: Line) -> i32 {
        let iter_resources = |line: Line| {
            let operations = self.lines.get(line as usize).into_iter().flat_map(|state| &state.operations);
            operations.filter(move |&&other| other != id).map(|&other| self.get_resources(other))
        };
        let mut count = resources.count_line_conflicts(iter_resources(line));
        for distance in 1..=PORT_HAZARD_STEPS {
            if resources.reads_port() {
                for earlier in iter_resources(line - distance) {
                    count += earlier.count_port_hazards(resources, distance);
                }
            }
            if resources.blocks_port(distance) {
                for later in iter_resources(line + distance) {
                    count += resources.count_port_hazards(later, distance);
                }
            }
        }
        count
    }
}
