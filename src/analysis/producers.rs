//! Tracks which immediate or floating-point operation produced each word of a PE. The producer is `None`
//! unless it is known statically.

use crate::isa::{
    AluFunction, Cycle, Cycles, Destination, Expression, Gather, Input, Instruction, Lanes, Memory, Op,
    Output, ReductionOperation, Region, ResultWord, Set, Source, Statement, StatementKind,
};
use crate::number::ValueType;

#[derive(Clone, Copy)]
pub struct Producer<'a> {
    pub expression: &'a Expression,
    pub value_type: ValueType,
}

/// The producers of the four words of the bus in one cycle.
type BusProducers<'a> = [Option<Producer<'a>>; 4];

#[derive(Clone, Copy, Default)]
struct ForwardedResult<'a> {
    cycles: [BusProducers<'a>; 4],
    /// Whether the four cycles were computed from different source addresses.
    varies_by_cycle: bool,
}

pub struct ProducerMap<'a> {
    /// The producer of each word of GRF0, GRF1, LM0 and LM1. A memory's table is emptied permanently after a
    /// write with a computed address or a write of its base register.
    memories: [Vec<Option<Producer<'a>>>; 4],
    /// The producers of each forwarding register's contents, indexed like [`Memory::FORWARDING`].
    forwarded: [ForwardedResult<'a>; 4],
}

impl Default for ProducerMap<'_> {
    fn default() -> Self {
        let memories = [Memory::Grf0, Memory::Grf1, Memory::Lm0, Memory::Lm1];
        let memories = memories.map(|memory| vec![None; memory.address_count() as usize]);
        ProducerMap { memories, forwarded: Default::default() }
    }
}

impl<'a> ProducerMap<'a> {
    pub fn read_source(&self, source: &Source, cycle: Cycle) -> BusProducers<'a> {
        match source.input {
            Input::Region(region @ Region { t_indirect: false, madpe: None, .. }) => {
                let start = region.get_address(cycle).0 as usize;
                let end = start + region.length.word_count() as usize;
                let words = self.memories[region.memory as usize].get(start..end).unwrap_or_default();
                std::array::from_fn(|index| words.get(index).copied().flatten())
            }
            Input::Register(register) if register.is_forwarding() => {
                self.forwarded[register.get_forwarding_index()].cycles[cycle.index()]
            }
            _ => BusProducers::default(),
        }
    }

    /// The first source of `expression` whose four cycles originate from different addresses.
    pub fn find_varying_source<'b>(&self, expression: &'b Expression) -> Option<&'b Source> {
        expression.sources.iter().find(|source| match source.input {
            Input::Region(region) => region.addresses != [region.addresses[0]; 4],
            Input::Register(register) => {
                register.is_forwarding() && self.forwarded[register.get_forwarding_index()].varies_by_cycle
            }
            Input::Fixed(_) => false,
        })
    }

    pub fn apply_statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Instruction(instruction) => self.apply_instruction(statement, instruction),
            StatementKind::Set(set) => self.invalidate_words(set),
            _ => {}
        }
    }

    fn apply_instruction(&mut self, statement: &Statement, instruction: &'a Instruction) {
        let iter_results = || {
            let with_index = |expression: &'a Expression| {
                Some((expression, expression.op.get_forwarding_register()?.get_forwarding_index()))
            };
            instruction.expressions.iter().filter_map(with_index)
        };
        // All sources are read before any destination is written.
        let mut results = [ForwardedResult::default(); 4];
        for (expression, index) in iter_results() {
            results[index].cycles = self.compute_result(expression);
            results[index].varies_by_cycle = self.find_varying_source(expression).is_some();
        }
        for (expression, index) in iter_results() {
            for destination in &expression.destinations {
                self.store_result(statement, destination, &results[index].cycles);
            }
        }
        if !instruction.noforward {
            self.forwarded = results;
        }
    }

    fn compute_result(&self, expression: &'a Expression) -> [BusProducers<'a>; 4] {
        if expression.flush.is_some() {
            return Default::default();
        }
        let word_kinds: [ResultWord; 4] = std::array::from_fn(|index| expression.classify_result_word(index));
        if word_kinds[0] == ResultWord::Copy {
            return Cycle::map_all(|cycle| self.read_source(&expression.sources[0], cycle));
        }
        let Some(value_type) = expression.get_result_signature().value_type else {
            return Default::default();
        };
        let is_float_arithmetic = value_type.is_float() && !is_used_on_any_type(&expression.op);
        let producers = word_kinds.map(|kind| match kind {
            ResultWord::Constant(1..) => Some(Producer { expression, value_type }),
            ResultWord::Computed if is_float_arithmetic => Some(Producer { expression, value_type }),
            _ => None,
        });
        [producers; 4]
    }

    fn store_result(
        &mut self,
        statement: &Statement,
        destination: &Destination,
        result: &[BusProducers<'a>; 4],
    ) {
        let region = match destination.output {
            Output::Region(region @ Region { t_indirect: false, madpe: None, .. }) => region,
            Output::Region(Region { memory, .. }) | Output::Base(memory, _) => {
                self.memories[memory.get_port_memory() as usize].clear();
                return;
            }
            _ => return,
        };
        let always_stores_low_long_word = !destination.get_stored_lanes(Lanes::NONE, 1).is_empty();
        let is_certain =
            destination.mask.is_none_or(|mask| !mask.is_variable() && !always_stores_low_long_word);
        let cycles = if is_certain { statement.get_live_cycles(destination.mask) } else { Cycles::ALL };
        for cycle in cycles.iter() {
            let words =
                self.memories[region.memory as usize].iter_mut().skip(region.get_address(cycle).0 as usize);
            for (word, producer) in words.zip(result[cycle.index()]).take(region.length.word_count() as usize)
            {
                *word = producer.filter(|_| is_certain);
            }
        }
    }

    fn invalidate_words(&mut self, set: &Set) {
        let memory = set.target.memory;
        let Some(words) = self.memories.get_mut(memory as usize) else { return };
        for offset in 0..2 * set.payload.len() as u32 {
            if let Some(word) = words.get_mut(set.target.address.wrapping_add(offset, memory).0 as usize) {
                *word = None;
            }
        }
    }
}

/// Whether programs commonly use `op` to select or test bits whose type differs from its precision letter. A
/// type mismatch at such an operation is not reported.
pub fn is_used_on_any_type(op: &Op) -> bool {
    use AluFunction::{Ilrelud, Lnot, Lrelud, Lreluo, Not, Packbit, Passa, Relu};
    match op {
        Op::Alu(op) => {
            matches!(op.function, Passa | Not | Lnot | Packbit | Relu(_) | Lrelud | Lreluo | Ilrelud)
        }
        Op::Mau(_) => false,
        Op::Up(transfer) => {
            !matches!(transfer.gather, Gather::Reduce { reduction, .. } if reduction.operation == ReductionOperation::Fadd)
        }
        _ => true,
    }
}
