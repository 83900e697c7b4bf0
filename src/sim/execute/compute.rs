//! The compute phase of a step: every unit computes its output from the state before the step. Nothing is
//! stored, so the debugger can preview a step.

use super::l1bm::{gather_slots, read_down_transfer};
use super::preview::StepPreview;
use super::row_access::{self, get_uniform_addresses, to_row_index};
use crate::isa::{
    AluFunction, AluOp, Cycle, Expression, Input, Instruction, Lanes, Length, Mask, MatrixPort, MauOp,
    Memory, Op, Output, Pe, Port, Region, Source, Statement,
};
use crate::sim::halt::HaltReason;
use crate::sim::kernel::{self, Buses, Flags, Mau, Operand, Row};
use crate::sim::state::{BusRegister, FIRST_PE_OF_EACH_MAB, L1b, PoisonSource, Validity};
use triomphe::Arc;

/// Indices of [`StepPreview::units`].
const ALU: usize = Memory::Aluf.get_forwarding_index();
const MAU: usize = Memory::Mauf.get_forwarding_index();
const DOWN_TRANSFER: usize = Memory::Lbf.get_forwarding_index();
const MATRIX_READ: usize = Memory::Mreadf.get_forwarding_index();

/// The inputs for executing one instruction in one L1B.
pub struct StepContext<'a> {
    pub instruction: &'a Instruction,
    pub statement: &'a Statement,
    /// The index of `statement` in its program.
    pub index: usize,
    /// The first PE of the L1B that represents the equivalence class.
    pub first_pe: Pe,
    /// Whether to compute flags for expressions without an `$omr` destination.
    pub computes_all_flags: bool,
}

/// Scratch space that is reused from step to step.
pub struct ComputeBuffers {
    /// Buffers for the sources that cannot be borrowed as whole rows of a memory.
    sources: Box<[Buses; 3]>,
    /// The MAU's scratch buffers, allocated lazily when the first MAU expression executes.
    mau: Option<Box<Mau>>,
}

impl Default for ComputeBuffers {
    fn default() -> ComputeBuffers {
        ComputeBuffers { sources: Box::new([Buses::ZERO; 3]), mau: None }
    }
}

#[inline]
pub fn compute_step(
    l1b: &L1b,
    context: &StepContext,
    buffers: &mut ComputeBuffers,
    outputs: &mut StepPreview,
) -> Result<(), HaltReason> {
    for unit in &mut outputs.units {
        unit.validity = Validity::Idle;
    }
    outputs.is_inexact = false;
    for expression in &context.instruction.expressions {
        compute_expression(l1b, expression, context, buffers, outputs)?;
    }
    // The emulator writes `$lbf` and `$mreadf` in every step. These implicit writes are computed only if a
    // later step reads the register.
    if context.statement.forwarded[DOWN_TRANSFER] && outputs.units[DOWN_TRANSFER].validity.is_idle() {
        let port = context.instruction.get_implicit_down_transfer();
        read_down_transfer(l1b, &port, &mut outputs.units[DOWN_TRANSFER]);
    }
    if context.statement.forwarded[MATRIX_READ] && outputs.units[MATRIX_READ].validity.is_idle() {
        read_matrix(l1b, &context.instruction.get_implicit_matrix_read(), &mut outputs.units[MATRIX_READ]);
    }
    Ok(())
}

#[inline]
fn compute_expression(
    l1b: &L1b,
    expression: &Expression,
    context: &StepContext,
    buffers: &mut ComputeBuffers,
    outputs: &mut StepPreview,
) -> Result<(), HaltReason> {
    let lane_bits = if let Op::Alu(op) = expression.op { op.precision.get_bit_width() } else { 64 };
    let mut operands = [Operand::ZERO; 3];
    let mut validity = Validity::Valid;
    for ((source, operand), buffer) in expression.sources.iter().zip(&mut operands).zip(&mut *buffers.sources)
    {
        fetch_operand(l1b, &source.input, context.first_pe, lane_bits, buffer, operand);
        operand.negate = source.negate;
        operand.conversion = source.conversion;
        if let Input::Register(register @ (Memory::Aluf | Memory::Mauf | Memory::Lbf)) = source.input
            && !l1b.forwarding[register.get_forwarding_index()].validity.is_valid()
        {
            validity = validity.combine(propagate_poison(l1b, expression, source, register, context.index));
        }
    }
    let needs_flags = || {
        context.computes_all_flags
            || expression
                .destinations
                .iter()
                .any(|destination| matches!(destination.output, Output::Flags(_)))
    };
    let unit = match &expression.op {
        Op::Alu(op) => {
            let [x, y, _] = &operands;
            if lane_bits != 16 && (x.conversion.is_some() || y.conversion.is_some()) {
                return Err(HaltReason::RoundedWideLanes);
            }
            let flags = needs_flags().then_some(&mut outputs.flags[ALU]);
            kernel::execute_alu(*op, x, y, outputs.units[ALU].begin_write(validity), flags);
            ALU
        }
        Op::Mau(op) => {
            let mau = buffers.mau.get_or_insert_with(Mau::allocate);
            outputs.units[MAU].validity = validity;
            compute_mau(l1b, mau, op, &operands, context.index, outputs);
            if needs_flags() {
                kernel::compute_sign_flags(op, &outputs.units[MAU].buses, &mut outputs.flags[MAU]);
            }
            MAU
        }
        Op::MatrixRead(port) => {
            read_matrix(l1b, port, &mut outputs.units[MATRIX_READ]);
            MATRIX_READ
        }
        Op::Down(port) => {
            read_down_transfer(l1b, port, &mut outputs.units[DOWN_TRANSFER]);
            DOWN_TRANSFER
        }
        Op::MatrixWrite(port) => {
            kernel::convert_matrix_input(
                port.precision,
                &operands[0],
                outputs.matrix_rows.begin_write(validity),
            );
            return Ok(());
        }
        Op::Up(up) => {
            gather_slots(up, &operands[0], outputs.sent.begin_write(validity));
            return Ok(());
        }
        Op::L2bm(_) | Op::Multicast(_) | Op::DarLoad(_) | Op::DarWrite => return Ok(()),
    };
    if let Some(mask) = expression.flush {
        apply_zero_flush(l1b, mask, Arc::make_mut(&mut outputs.units[unit].buses));
    }
    if let (Validity::Poisoned(_, pes), Some(flags)) =
        (&outputs.units[unit].validity, outputs.flags.get_mut(unit))
    {
        clear_flags(pes, flags);
    }
    Ok(())
}

/// The caller must first set the validity of `outputs.units[MAU]` to that of the sources.
fn compute_mau(
    l1b: &L1b,
    mau: &mut Mau,
    op: &MauOp,
    operands: &[Operand; 3],
    statement: usize,
    outputs: &mut StepPreview,
) {
    let find_operand =
        |port| op.form.get_ports().iter().position(|&other| other == port).map(|index| &operands[index]);
    let (a, c) = (&operands[0], find_operand(Port::C));
    let result = &mut outputs.units[MAU];
    let buses = Arc::make_mut(&mut result.buses);
    let Some((register, _)) = op.matrix else {
        mau.execute_vector_form(op, a, find_operand(Port::B), c, buses);
        return;
    };
    let status = mau.execute_matrix_form(op, &l1b.matrices[register as usize], a, c, buses);
    outputs.is_inexact = status.inexact != [0; 4];
    if status.invalid != [0; 4] {
        result.validity =
            result.validity.combine(Validity::Poisoned(PoisonSource::Block { statement }, status.invalid));
    }
}

fn read_matrix(l1b: &L1b, port: &MatrixPort, out: &mut BusRegister) {
    kernel::read_matrix_columns(port, &l1b.matrices[port.side as usize], out.begin_write(Validity::Valid));
}

/// Sets `out` to the value of `input`. Whole rows are borrowed, and other sources are built in `buffer`.
#[inline(always)]
fn fetch_operand<'a>(
    l1b: &'a L1b,
    input: &Input,
    first_pe: Pe,
    lane_bits: u32,
    buffer: &'a mut Buses,
    out: &mut Operand<'a>,
) {
    match *input {
        Input::Region(ref region) => match get_uniform_addresses(l1b, region) {
            Some(addresses) if region.length != Length::Word => {
                let bank = &l1b.banks[region.memory as usize];
                out.high = Cycle::map_all(|cycle| bank.get_row(to_row_index(addresses[cycle.index()], 0)));
                if region.length == Length::DoubleLong {
                    out.low =
                        Some(Cycle::map_all(|cycle| bank.get_row(to_row_index(addresses[cycle.index()], 1))));
                }
            }
            _ => {
                gather_region(l1b, region, buffer);
                *out = buffer.as_operand();
            }
        },
        Input::Register(Memory::T) => *out = l1b.t.as_operand(),
        Input::Register(register) => {
            *out = l1b.forwarding[register.get_forwarding_index()].get_buses().as_operand()
        }
        Input::Fixed(fixed) => {
            row_access::fill_fixed_input(fixed, first_pe, lane_bits, &mut buffer.high[0]);
            out.high = [&buffer.high[0]; 4];
            out.low = Some(out.high);
        }
    }
}

/// Copies `region` to `out`, for word-length operands and for addresses that differ among the PEs.
#[inline(never)]
fn gather_region(l1b: &L1b, region: &Region, out: &mut Buses) {
    let bank = &l1b.banks[region.memory as usize];
    out.has_low = region.length == Length::DoubleLong;
    if let Some(addresses) = get_uniform_addresses(l1b, region) {
        row_access::read_words(bank, addresses, &mut out.high);
        return;
    }
    let lanes = if region.length == Length::Word { Lanes::HIGH_WORD } else { Lanes::ALL };
    for cycle in Cycle::ALL {
        let addresses = row_access::get_pe_addresses(l1b, region, cycle);
        row_access::gather_row(bank, &addresses, 0, lanes, &mut out.high[cycle.index()]);
        if out.has_low {
            row_access::gather_row(bank, &addresses, 1, lanes, &mut out.low[cycle.index()]);
        }
    }
}

/// Clears the lanes that `mask` disables [SDM 3.6.2.2].
#[inline(never)]
fn apply_zero_flush(l1b: &L1b, mask: Mask, buses: &mut Buses) {
    let long_word_count = if buses.has_low && mask.double_long { 2 } else { 1 };
    let mut enabled_bits = Row::ZERO;
    for long_word_index in 0..long_word_count {
        for cycle in Cycle::ALL {
            let get_lanes = |flags| mask.get_enabled_lanes(flags, long_word_index);
            row_access::expand_flags(l1b.get_flags(mask, cycle), get_lanes, &mut enabled_bits);
            row_access::apply_bit_mask(&enabled_bits, buses.get_row_mut(cycle, long_word_index));
        }
    }
}

/// The validity of the result of `expression`, whose `source` reads a forwarding register that is not valid.
#[cold]
fn propagate_poison(
    l1b: &L1b,
    expression: &Expression,
    source: &Source,
    register: Memory,
    statement: usize,
) -> Validity {
    use AluFunction::{Bfe, Bfn, Msl, Msr};
    let spread_over_mabs = |pes: u64| ((pes | pes >> 1 | pes >> 2 | pes >> 3) & FIRST_PE_OF_EACH_MAB) * 0xf;
    let validity = l1b.forwarding[register.get_forwarding_index()].validity;
    match expression.op {
        _ if validity.is_idle() => {
            Validity::Poisoned(PoisonSource::IdleUnit { statement, register }, [u64::MAX; 4])
        }
        Op::Alu(AluOp { function: Msl | Msr | Bfn(_) | Bfe(_), .. }) => {
            validity.map_poisoned_pes(spread_over_mabs)
        }
        Op::Mau(op) if op.matrix.is_some() && expression.get_port_source(Port::A) == Some(source) => {
            validity.map_poisoned_pes(spread_over_mabs)
        }
        Op::Up(up) => {
            let sender_mabs = (0..16).flat_map(|mab| up.get_sender_mabs(mab));
            let sender_pes = sender_mabs.fold(0, |pes, mab| pes | 0xf << (4 * mab));
            validity.map_poisoned_pes(|pes| pes & sender_pes)
        }
        _ => validity,
    }
}

/// Clears the flags of each PE whose bit is set in `pes[cycle]`.
#[cold]
fn clear_flags(pes: &[u64; 4], flags: &mut [Flags; 4]) {
    for (flags, pes) in flags.iter_mut().zip(pes) {
        for (pe_id, flags) in flags.iter_mut().enumerate() {
            if pes >> pe_id & 1 == 1 {
                *flags = 0;
            }
        }
    }
}
