//! The function that a node computes, independent of its operands' addresses.

use super::node::{Use, UseRole};
use super::value_number::NumberHasher;
use super::word_flow::WordFlow;
use super::word_range::{BusWords, ResultParts};
use crate::isa::{
    Cycle, Expression, Gather, Instruction, L1bmLayout, L1bmPort, Lanes, Mask, MauForm, Memory, Mv,
    MvOperand, Op, ResultWord, Unit, UpTransfer,
};
use crate::number::Precision;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

#[derive(Clone, Debug)]
pub struct NodeOperation {
    /// A hash of the opcode and of the signs and suffixes of its sources. Equal keys compute equal results
    /// from equal inputs, before the zero flush.
    pub key: u64,
    /// The zero-flush mask. A variable mask is normalized to entry 1, since a `Use` tracks its flags.
    pub flush: Option<Mask>,
    /// The high long word and the flags do not change when the first two sources are exchanged.
    pub is_commutative: bool,
    pub(super) flow: WordFlow,
    /// Whether the result depends on the cycle index, as for `mread`, which reads a different column per
    /// cycle.
    pub(super) depends_on_cycle: bool,
    /// The lane width of a fixed input.
    pub(super) lane_bits: u32,
    /// The format of the MAU's result.
    pub(super) mau_precision: Option<Precision>,
    /// Whether the operation is `fvpassa` or `dvpassa` without modifiers.
    pub(super) is_mau_copy: bool,
    /// Whether the operation is an unshifted `l1bmd`, up or down, which transfers a separate long word per
    /// PE.
    pub(super) is_per_pe_transfer: bool,
    /// The number of long words that a read of `$lbi` distributes per cycle.
    pub(super) turnaround_len: u32,
    /// Whether the operation is an MV that writes PDM before a `wait` for the host, which may read the data.
    pub(super) is_host_output: bool,
}

impl NodeOperation {
    /// Creates the operation identified by `key`, with a single result that depends on every use.
    fn from_key(key: u64) -> NodeOperation {
        NodeOperation {
            key,
            flush: None,
            is_commutative: false,
            flow: WordFlow::from_single_result(),
            depends_on_cycle: false,
            lane_bits: 64,
            mau_precision: None,
            is_mau_copy: false,
            is_per_pe_transfer: false,
            turnaround_len: 0,
            is_host_output: false,
        }
    }

    fn from_expression(expression: &Expression, key: u64, context: &OperationContext) -> NodeOperation {
        let has_modifiers =
            expression.sources.iter().any(|source| source.negate || source.conversion.is_some());
        let mut operation = NodeOperation::from_key(key);
        operation.flush = normalize_mask(expression.flush);
        if expression.op.get_unit() != Unit::L2bm {
            operation.flow = WordFlow::from_expression(expression);
        }
        let port = match expression.op {
            Op::Down(L1bmPort { address: None, .. }) => {
                Some(L1bmPort { shift: 0, ..context.turnaround_port })
            }
            Op::Down(port) | Op::Up(UpTransfer { port, .. }) => Some(port),
            _ => None,
        };
        operation.is_per_pe_transfer = !has_modifiers
            && port.is_some_and(|port| port.layout == L1bmLayout::Distribute && port.shift == 0);
        match &expression.op {
            Op::Alu(op) => {
                operation.lane_bits = op.precision.get_bit_width();
                operation.is_commutative = op.is_commutative() && !has_modifiers;
            }
            Op::Mau(op) => {
                let keeps_format = op.precision == op.get_result_precision() && !op.round;
                operation.mau_precision = Some(op.get_result_precision());
                operation.is_mau_copy = op.form == MauForm::Vpassa && keeps_format && !has_modifiers;
            }
            Op::MatrixRead(_) => operation.depends_on_cycle = true,
            Op::Down(L1bmPort { address: None, .. }) => {
                operation.turnaround_len = context.turnaround_port.get_stride()
            }
            _ => {}
        }
        operation
    }

    /// The number of source operands that the operation reads from the PEs.
    pub fn source_count(&self) -> usize {
        self.flow.source_count
    }

    /// Whether result word `word` is a constant, a copy or computed, before the zero flush.
    pub fn classify_word(&self, word: usize) -> ResultWord {
        self.flow.result_words[word]
    }

    /// The words of the result that the zero flush can clear in `cycle`.
    pub fn get_flushable_words(&self, cycle: Cycle) -> BusWords {
        match self.flush {
            Some(mask) if mask.get_constant_flag(cycle) != Some(true) => {
                let [high, low] = [0, 1].map(|index| !mask.get_enabled_lanes(Lanes::NONE, index));
                BusWords::from_lanes(high, low)
            }
            _ => BusWords::NONE,
        }
    }

    /// The bus positions of `source` that `parts` of the result depend on in `cycle`.
    pub fn get_needed_source_words(&self, source: usize, cycle: Cycle, parts: ResultParts) -> BusWords {
        self.flow.get_inputs(source, self.remove_flushed_words(cycle, parts))
    }

    /// The bus positions of `input` that `parts` of the result depend on in `cycle`: all or none if `input`
    /// is not on the bus. The result does not depend on the masks and addresses of destinations.
    pub fn get_needed_words(&self, input: &Use, cycle: Cycle, parts: ResultParts) -> BusWords {
        let is_needed = match input.role {
            UseRole::Source(source) if input.is_on_bus() => {
                let needed = self.get_needed_source_words(source.into(), cycle, parts);
                return needed & BusWords::from_run(input.offset, input.range.len);
            }
            UseRole::Source(source) | UseRole::SourceAddress(source) => {
                !self.get_needed_source_words(source.into(), cycle, parts).is_empty()
            }
            UseRole::FlushMask => parts.words.overlaps(self.get_flushable_words(cycle)),
            UseRole::Operation => {
                let parts = self.remove_flushed_words(cycle, parts);
                let mut words = parts.words.iter().filter(|&word| word >= 2 || !input.is_stale_turnaround());
                parts.flags || words.any(|word| self.classify_word(word) == ResultWord::Computed)
            }
            UseRole::DestinationAddress(_) | UseRole::WriteMask(_) | UseRole::Preserved => false,
        };
        if is_needed { BusWords::ALL } else { BusWords::NONE }
    }

    /// Returns `parts` without the words that a constant zero flush clears in `cycle`.
    fn remove_flushed_words(&self, cycle: Cycle, parts: ResultParts) -> ResultParts {
        match self.flush {
            Some(mask) if !mask.is_variable() => {
                ResultParts { words: parts.words.difference(self.get_flushable_words(cycle)), ..parts }
            }
            _ => parts,
        }
    }
}

/// The state, other than its own text, that determines the semantics of an expression.
pub(super) struct OperationContext<'a> {
    pub instruction: &'a Instruction,
    /// The transfer that wrote `$lbi`. The emulator reads `$lbi` with this port's layout, ignoring that of
    /// the reader.
    pub turnaround_port: L1bmPort,
    /// The previous step has an `l2bmdars`, so one in this step does not reset the DAR's cursor.
    pub follows_dar_load: bool,
}

/// The distinct operations of a program.
#[derive(Clone, Debug, Default)]
pub(super) struct OperationTable {
    pub operations: Vec<NodeOperation>,
    /// Maps `(key, flush, flag)` to an index in `operations`. `key` and `flush` are the fields of
    /// `NodeOperation`. `flag` is whether the operation reads `$lbi` for an expression, `is_host_output` for
    /// an MV, and false otherwise.
    indexes: FxHashMap<(u64, Option<Mask>, bool), u32>,
}

impl OperationTable {
    pub fn intern_expression(&mut self, expression: &Expression, context: &OperationContext) -> u32 {
        let key = hash_expression(expression, context);
        let reads_turnaround = matches!(expression.op, Op::Down(L1bmPort { address: None, .. }));
        let identity = (key, normalize_mask(expression.flush), reads_turnaround);
        self.intern_operation(identity, || NodeOperation::from_expression(expression, key, context))
    }

    /// `host_wait_count` is the number of earlier `wait`s for the host, at each of which PDM may have changed.
    pub fn intern_mv(&mut self, mv: &Mv, host_wait_count: usize, precedes_host_wait: bool) -> u32 {
        let describe = |operand: &MvOperand| {
            (operand.group, operand.l2b, operand.indirect.then_some((operand.address, mv.chunks_per_entry)))
        };
        let transfer = (mv.mode.number, mv.reduction, mv.size, describe(&mv.from), describe(&mv.to));
        let pdm_version = if mv.mode.from.memory == Memory::Pdm { host_wait_count } else { 0 };
        let key = NumberHasher::hash_key((u64::MAX, transfer, pdm_version));
        let is_host_output = precedes_host_wait && mv.mode.to.memory == Memory::Pdm;
        self.intern_operation((key, None, is_host_output), || NodeOperation {
            is_host_output,
            ..NodeOperation::from_key(key)
        })
    }

    /// Returns the index of an operation whose result is a function of `key` and of all its uses.
    pub fn intern_opaque(&mut self, key: impl Hash) -> u32 {
        let key = NumberHasher::hash_key((u64::MAX, key));
        self.intern_operation((key, None, false), || NodeOperation::from_key(key))
    }

    fn intern_operation(
        &mut self,
        identity: (u64, Option<Mask>, bool),
        create: impl FnOnce() -> NodeOperation,
    ) -> u32 {
        *self.indexes.entry(identity).or_insert_with(|| {
            self.operations.push(create());
            self.operations.len() as u32 - 1
        })
    }
}

fn normalize_mask(mask: Option<Mask>) -> Option<Mask> {
    mask.map(|mask| if mask.is_variable() { Mask { entry: 1, ..mask } } else { mask })
}

fn hash_expression(expression: &Expression, context: &OperationContext) -> u64 {
    let state = &mut NumberHasher::default();
    discriminant(&expression.op).hash(state);
    match &expression.op {
        Op::Alu(op) => op.hash(state),
        Op::Mau(op) => (op.form, op.precision, op.pair, op.round).hash(state),
        Op::MatrixWrite(port) => (port.precision, port.double_long).hash(state),
        Op::MatrixRead(port) => (port.precision, port.double_long, port.start).hash(state),
        Op::Down(L1bmPort { address: None, .. }) => {
            // The up transfer's shift is already part of the data's value number, as in L1BM, so 0 is hashed.
            (context.turnaround_port.layout, context.turnaround_port.double_long, 0_u8).hash(state);
        }
        Op::Down(port) => (port.layout, port.double_long, port.shift).hash(state),
        Op::Up(up) => {
            (up.port.layout, up.port.double_long, up.port.shift, discriminant(&up.gather)).hash(state);
            match up.gather {
                Gather::Copy(sender) => sender.hash(state),
                Gather::Reduce { reduction, round } => (reduction, round).hash(state),
            }
        }
        Op::L2bm(transfer) => {
            (transfer.form.name, transfer.form.down, transfer.set, transfer.reduction).hash(state)
        }
        Op::Multicast(multicast) => multicast.senders.hash(state),
        Op::DarLoad(load) => (load.l2b, load.dar, context.follows_dar_load).hash(state),
        // An `l2bmdars` on the same line takes effect first, but the DAR's definitions follow the order of the
        // text. The key therefore says whether that load is the previous definition or the next one.
        Op::DarWrite => {
            let is_write_first = context.instruction.find_op(|op| match op {
                Op::DarLoad(_) => Some(false),
                Op::DarWrite => Some(true),
                _ => None,
            });
            (context.instruction.find_dar_load().is_some(), is_write_first).hash(state);
        }
    }
    for source in &expression.sources {
        let conversion = source.conversion.map_or(0, |conversion| 1 + conversion as u8);
        (2 * conversion + u8::from(source.negate)).hash(state);
    }
    state.finish()
}
