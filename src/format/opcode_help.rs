//! One line of help for each opcode. `x`, `y` and `z` are the sources in the order written.

use crate::check::describe_elements;
use crate::isa::{
    AluFunction, AluOp, Immediate, L1bmLayout, MatrixPort, MauForm, MauOp, PePair, Reduction,
    ReductionOperation,
};
use crate::number::Precision;
use crate::syntax::{Opcode, find_opcode};

/// `mnemonic` is an opcode without its suffixes, such as `ladd`, `dvfmau` or `l1bmrffadd`.
pub fn describe_opcode(mnemonic: &str) -> Option<String> {
    Some(match find_opcode(mnemonic)? {
        Opcode::Alu { op, .. } => format!("ALU: {}", describe_alu(op)),
        Opcode::Mau(op) => format!("MAU: {}", describe_mau(op)),
        Opcode::MatrixWrite(precision) => {
            format!(
                "writes rows of a matrix register, seen as {}; each PE gives a quarter of a row",
                describe_matrix(precision)
            )
        }
        Opcode::MatrixRead(precision) => {
            format!(
                "reads columns of a matrix register, seen as {}, and so transposes it",
                describe_matrix(precision)
            )
        }
        Opcode::L1bm(layout) => describe_l1bm(layout).to_owned(),
        Opcode::L1bmReduce { layout, reduction, round } => {
            let scope = if layout == L1bmLayout::Mab4 { "each 4 MABs" } else { "all 16 MABs" };
            format!(
                "PEs to L1BM: {} over {scope}{}",
                describe_reduction(reduction),
                if round { ", rounded to halves" } else { "" }
            )
        }
        Opcode::L2bm("l2bmr2", Some(reduction)) => {
            format!("L1BM to L2BM: {} over each pair of L1Bs", describe_reduction(reduction))
        }
        Opcode::L2bm(_, Some(reduction)) => {
            format!("L1BM to L2BM: {} over all L1Bs, or those after `@`", describe_reduction(reduction))
        }
        Opcode::L2bm(name, None) => describe_l2bm(name).to_owned(),
        Opcode::Multicast => {
            "L1BM to L1BM: the L1Bs after `@` send 16 long words a cycle to the others".to_owned()
        }
        Opcode::DarLoad => "loads 512 DRAM addresses from L2BM into the buffer of the DAR".to_owned(),
        Opcode::DarWrite => "moves the next 4 addresses from its buffer into the DAR".to_owned(),
        Opcode::Mv(name, reduction) => format!("MV: {}", describe_mv(name, reduction)),
        Opcode::MvNop => "MV: moves nothing and takes no step, but counts in the score".to_owned(),
        Opcode::Nop => {
            "an idle step, or N for `nop/N`; the forwarding registers keep their values".to_owned()
        }
        Opcode::Noforward => "this step leaves the forwarding registers and `$lbi` as they are".to_owned(),
        Opcode::Wait => "stalls this step until the MV with that tag is complete".to_owned(),
    })
}

fn describe_alu(AluOp { function, precision, unsigned }: AluOp) -> String {
    use AluFunction as F;
    let (operation, flag) = match function {
        F::Zero => return "128 zero bits".to_owned(),
        F::Imm(Immediate { upper_only: false, .. }) => {
            return "a 32-bit constant, repeated in all four words".to_owned();
        }
        F::Imm(_) => {
            return "a 32-bit constant in the upper word of each long word, zero in the lower".to_owned();
        }
        F::Msl => {
            return "passes a long word to the next higher PE of the MAB, and from PE 3 to PE 0".to_owned();
        }
        F::Msr => {
            return "passes a long word to the next lower PE of the MAB, and from PE 0 to PE 3".to_owned();
        }
        F::Bfn(_) => {
            return format!(
                "{} to block floats, which share an exponent across the MAB",
                describe_elements(precision)
            );
        }
        F::Bfe(_) => return "halves to block floats, with extra range for small elements".to_owned(),
        F::Passa => ("copies all 128 bits of x", "no bit set"),
        F::Add | F::Inc => (
            if function == F::Add { "x + y" } else { "x + 1" },
            if unsigned { "no carry" } else { "result ≥ 0" },
        ),
        F::Sub | F::Dec => (
            if function == F::Sub { "x - y" } else { "x - 1" },
            if unsigned { "no borrow" } else { "result ≥ 0" },
        ),
        F::Not => ("inverts every bit of x", "result = 0"),
        F::Lnot => ("1 where x is 0, else 0", "result = 0"),
        F::And => ("x AND y, bit by bit", "result = 0"),
        F::Or => ("x OR y, bit by bit", "result = 0"),
        F::Xor => ("x XOR y, bit by bit", "result = 0"),
        F::Lsl => ("x shifted left by y", "result = 0"),
        F::Lsr if unsigned => ("x shifted right by y, filling with zeros", "result = 0"),
        F::Lsr => ("x shifted right by y, filling with its sign", "result = 0"),
        F::Bsl => ("x rotated left by y", "result = 0"),
        F::Bsr => ("x rotated right by y", "result = 0"),
        F::Max => ("the larger of x and y", "x ≥ y"),
        F::Min => ("the smaller of x and y", "x ≤ y"),
        F::Packbit => ("2x + the top bit of y", "that bit is 0"),
        F::Rsqrt => ("1 / √|x| to about 5 bits", "sign of x is 0"),
        F::Floor => ("x rounded down to a whole number", ""),
        F::Ftoi if unsigned => ("|x| truncated to an unsigned integer of the same width", ""),
        F::Ftoi => ("x truncated to an integer of the same width", ""),
        F::Relu(0) => ("y, or -0 where x is negative", "y passed"),
        F::Relu(1) => ("y, or -0 where the 2nd bit of x from the top is set", "y passed"),
        F::Relu(2) => ("y, or -0 where the 3rd bit of x from the top is set", "y passed"),
        F::Relu(_) => ("y, or -0 where the 4th bit of x from the top is set", "y passed"),
        F::Lrelud => ("y, or y / 2 where x is negative", "y passed"),
        F::Lreluo => ("y, or y / 8 where x is negative", "y passed"),
        F::Ilrelud => ("y, or y × 2 where x is negative", "y passed"),
    };
    let sign = if unsigned && precision.try_get_float_format().is_none() { "unsigned " } else { "" };
    let flag = if flag.is_empty() { String::new() } else { format!("; flag: {flag}") };
    format!("{operation}, on {sign}{}{flag}", describe_elements(precision))
}

fn describe_mau(op: MauOp) -> String {
    let operation = match op.form {
        MauForm::Vfma => "x × y + z",
        MauForm::Vmul => "x × y",
        MauForm::Vadd => "x + y",
        MauForm::Vpassa => "x + 0",
        MauForm::Mfma => "matrix × x + y",
        MauForm::Mmul => "matrix × x",
    };
    let operand_type = if op.form.uses_matrix() {
        format!("{} in block form", describe_matrix(op.precision))
    } else {
        describe_elements(op.precision).to_owned()
    };
    let result_type = match op.get_result_precision() {
        result if result == op.precision => String::new(),
        result => format!(", giving {}", describe_elements(result)),
    };
    let pair = match op.pair {
        Some(PePair::Upper) => "; only PEs 0 and 1 multiply",
        Some(PePair::Lower) => "; only PEs 2 and 3 multiply",
        None => "; flag: result ≥ 0",
    };
    format!("{operation}, on {operand_type}{result_type}{pair}")
}

fn describe_matrix(precision: Precision) -> String {
    format!("{size}×{size} {}", describe_elements(precision), size = MatrixPort::get_dimension(precision))
}

const fn describe_l1bm(layout: L1bmLayout) -> &'static str {
    match layout {
        L1bmLayout::Pe => "L1BM to PEs: all 64 PEs get the same long word",
        L1bmLayout::Mab16 => {
            "L1BM to PEs: all 16 MABs get the same 4 long words; with `@MAB`, that MAB sends"
        }
        L1bmLayout::Mab4 => {
            "L1BM to PEs: each 4 MABs get the same 4 long words; with `@N`, one of each 4 sends"
        }
        L1bmLayout::Distribute => {
            "between L1BM and PEs: a separate long word for each PE; `+N` shifts by N MABs"
        }
    }
}

fn describe_l2bm(name: &str) -> &'static str {
    match name {
        "l2bmb" => "L2BM to L1BM: all L1Bs, or those after `@`, get the same 16 long words a cycle",
        "l2bmb2" => "L2BM to L1BM: each pair of L1Bs gets the same 16 long words a cycle",
        "l2bmd" => "between L2BM and L1BM: a separate 8 long words a cycle for each L1B",
        _ => "L1BM to L2BM: the L1B after `@` sends 16 long words a cycle",
    }
}

fn describe_mv(name: &str, reduction: Option<Reduction>) -> String {
    let Some(reduction) = reduction else {
        let operation = match name {
            "mvp" => "copies between PDM, DRAM and L2BM, in the groups after `@` or in all four",
            "mvb" => "copies from PDM or DRAM to all 8 L2BMs",
            "mvb2" => "copies from each group's DRAM to both of its L2BMs",
            "mvb4" => "copies from the DRAMs to the L2BMs; the same L2B of every group gets the same data",
            _ => "distributes one PDM to the L2BMs or DRAMs in chunks of 16 long words, or gathers it",
        };
        return operation.to_owned();
    };
    let scope = match name {
        "mvr2" => "the 2 L2BMs of a group, to DRAM or PDM",
        "mvr4" => "the same L2BM of all 4 groups, to DRAM",
        _ => "all 8 L2BMs, to DRAM or PDM",
    };
    format!("{} over {scope}", describe_reduction(reduction))
}

fn describe_reduction(Reduction { operation, precision }: Reduction) -> String {
    let result = match operation {
        ReductionOperation::Fadd | ReductionOperation::Iadd => "sum",
        ReductionOperation::Max => "maximum",
        ReductionOperation::Min => "minimum",
        ReductionOperation::Band => "bitwise AND",
        ReductionOperation::And => "logical AND",
        ReductionOperation::Bor => "bitwise OR",
        ReductionOperation::Or => "logical OR",
    };
    format!("the {result} of {}", describe_elements(precision))
}
