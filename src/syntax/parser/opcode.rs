//! The table of all mnemonics, generated from the tables of `isa`, and suggestions for unknown ones.

use super::error::SyntaxError;
use crate::isa::{
    ALU_FAMILIES, AluFamily, AluOp, L1bmLayout, L2BM_FORMS, MAU_FORMS, MV_MODES, MauOp, PePair, REDUCTIONS,
    Reduction,
};
use crate::number::Precision;
use crate::source::{RuleId, truncate_for_message};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The meaning of a mnemonic: the letters and digits at the start of an expression.
#[derive(Clone, Copy, Debug)]
pub enum Opcode {
    Alu {
        op: AluOp,
        sources: usize,
    },
    Mau(MauOp),
    MatrixWrite(Precision),
    MatrixRead(Precision),
    /// An L1BM copy. The operands determine the transfer direction.
    L1bm(L1bmLayout),
    L1bmReduce {
        layout: L1bmLayout,
        reduction: Reduction,
        round: bool,
    },
    L2bm(&'static str, Option<Reduction>),
    Multicast,
    DarLoad,
    DarWrite,
    Mv(&'static str, Option<Reduction>),
    MvNop,
    Nop,
    Noforward,
    Wait,
}

static OPCODES: LazyLock<FxHashMap<String, Opcode>> = LazyLock::new(|| {
    let mut table = FxHashMap::with_capacity_and_hasher(640, Default::default());
    let mut add = |parts: &[&str], opcode| _ = table.insert(parts.concat(), opcode);
    add_alu_opcodes(&mut add);
    add_mau_opcodes(&mut add);
    add_transfer_opcodes(&mut add);
    add(&["nop"], Opcode::Nop);
    add(&["noforward"], Opcode::Noforward);
    add(&["wait"], Opcode::Wait);
    table
});

/// Every mnemonic, in alphabetical order.
pub fn list_mnemonics() -> Vec<&'static str> {
    let mut names: Vec<&str> = OPCODES.keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

pub fn find_opcode(mnemonic: &str) -> Option<Opcode> {
    OPCODES.get(mnemonic).copied()
}

/// Returns the opcode at the start of `token`, and the suffixes after its mnemonic.
pub fn parse_opcode(token: &str) -> Result<(Opcode, &str), SyntaxError<'_>> {
    let length = token.bytes().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(token.len());
    let (mnemonic, suffix) = token.split_at(length);
    match find_opcode(mnemonic) {
        Some(opcode) => Ok((opcode, suffix.trim_ascii_start())),
        None if mnemonic.is_empty() => Err(SyntaxError::from_message(
            token,
            format!("expected an opcode, found `{}`", truncate_for_message(token)),
        )),
        None => Err(diagnose_unknown_opcode(mnemonic)),
    }
}

fn iter_precisions(letters: &str) -> impl Iterator<Item = (&str, Precision)> {
    letters
        .char_indices()
        .filter_map(|(index, letter)| Some((&letters[index..=index], Precision::from_letter(letter)?)))
}

fn add_alu_opcodes(add: &mut impl FnMut(&[&str], Opcode)) {
    for AluFamily { name, function, sources, letters } in ALU_FAMILIES {
        let opcode =
            |precision, unsigned| Opcode::Alu { op: AluOp { function, precision, unsigned }, sources };
        if letters.is_empty() {
            add(&[name], opcode(Precision::Long, false));
        }
        for (letter, precision) in iter_precisions(letters) {
            add(&[letter, name], opcode(precision, false));
            // The official assembler accepts the prefix `u` even where it has no effect, except in `ugbfn`.
            if precision != Precision::PseudoSingle {
                add(&["u", letter, name], opcode(precision, true));
            }
        }
    }
}

fn add_mau_opcodes(add: &mut impl FnMut(&[&str], Opcode)) {
    for (form, name, _) in MAU_FORMS {
        for (letter, precision) in iter_precisions(if form.uses_matrix() { "dfgh" } else { "dfh" }) {
            let pairs: &[_] = match precision {
                Precision::Double if form.is_multiplication() => {
                    &[("u", Some(PePair::Upper)), ("d", Some(PePair::Lower))]
                }
                _ => &[("", None)],
            };
            for &(pair_letter, pair) in pairs {
                for (suffix, round) in [("", false), ("r", true)] {
                    let op = MauOp { form, precision, pair, round, matrix: None };
                    add(&[letter, name, pair_letter, suffix], Opcode::Mau(op));
                }
            }
        }
    }
    for (letter, precision) in iter_precisions("dfgh") {
        add(&[letter, "mwrite"], Opcode::MatrixWrite(precision));
        add(&[letter, "mread"], Opcode::MatrixRead(precision));
    }
}

fn add_transfer_opcodes(add: &mut impl FnMut(&[&str], Opcode)) {
    use L1bmLayout::{Distribute, Mab4, Mab16, Pe};
    for (name, layout) in [("l1bmp", Pe), ("l1bmm", Mab16), ("l1bmm4", Mab4), ("l1bmd", Distribute)] {
        add(&[name], Opcode::L1bm(layout));
    }
    let (reducing_modes, copying_modes): (Vec<_>, Vec<_>) =
        MV_MODES.iter().map(|mode| mode.name).partition(|name| name.starts_with("mvr"));
    for name in copying_modes {
        add(&[name], Opcode::Mv(name, None));
    }
    for form in L2BM_FORMS.iter().filter(|form| !form.reduces) {
        add(&[form.name], Opcode::L2bm(form.name, None));
    }
    for (operation, operation_name, letters) in REDUCTIONS {
        for (letter, precision) in iter_precisions(letters) {
            let reduction = Reduction { operation, precision };
            for (name, layout) in [("l1bmr", Mab16), ("l1bmr4", Mab4)] {
                add(&[name, letter, operation_name], Opcode::L1bmReduce { layout, reduction, round: false });
                if precision == Precision::Single {
                    add(
                        &[name, letter, operation_name, "r"],
                        Opcode::L1bmReduce { layout, reduction, round: true },
                    );
                }
            }
            for form in L2BM_FORMS.iter().filter(|form| form.reduces) {
                add(&[form.name, letter, operation_name], Opcode::L2bm(form.name, Some(reduction)));
            }
            for &name in &reducing_modes {
                add(&[name, letter, operation_name], Opcode::Mv(name, Some(reduction)));
            }
        }
    }
    add(&["l2bmi"], Opcode::Multicast);
    add(&["l2bmdars"], Opcode::DarLoad);
    add(&["l2bmdarw"], Opcode::DarWrite);
    add(&["mvnop"], Opcode::MvNop);
}

#[cold]
fn diagnose_unknown_opcode(mnemonic: &str) -> SyntaxError<'_> {
    let error = |message: String| SyntaxError::new(RuleId::UnknownOpcode, mnemonic, message);
    let unknown = || error(format!("there is no opcode `{}`", truncate_for_message(mnemonic)));
    if mnemonic.len() > 20 {
        return unknown();
    }
    let exists = |name: &str| OPCODES.contains_key(name);
    let lower = mnemonic.to_ascii_lowercase();
    if lower != mnemonic && (exists(&lower) || matches!(lower.as_str(), "d" | "quit" | "mask")) {
        return error("opcodes are written in lower case".to_owned()).with_replacement(lower);
    }
    let with_letter: Vec<String> = Precision::ALL
        .iter()
        .map(|precision| format!("{}{lower}", precision.to_letter()))
        .filter(|name| exists(name))
        .collect();
    if !with_letter.is_empty() {
        return error(format!("`{mnemonic}` needs a precision letter"))
            .with_help(format!("write `{}`", with_letter.join("`, `")));
    }
    let (letter, name) = lower.split_at(1);
    let needs_pair = |name: &str| exists(&format!("{name}u"));
    let vector = format!("{letter}v{name}");
    match name {
        _ if needs_pair(&lower) => {
            error(format!("`{mnemonic}` needs `u` or `d`: only two PEs of a MAB multiply doubles at a time"))
                .with_help(format!("`{lower}u` works on PEs 0 and 1, and `{lower}d` on PEs 2 and 3"))
        }
        _ if exists(&vector) => unknown().with_replacement(vector),
        _ if needs_pair(&vector) => unknown().with_replacement(vector + "u"),
        "sub" | "vsub" if "dfh".contains(letter) => {
            unknown().with_help(format!("negate a source: `{letter}vadd $lr0v -$ls0v …`"))
        }
        "mul" | "div" | "mod" => {
            unknown().with_help("the ALU neither multiplies nor divides; the MAU multiplies floats")
        }
        "ov" | "ove" | "mov" if lower.contains("mov") => unknown().with_replacement("lpassa"),
        _ => match find_nearest_mnemonic(&lower) {
            Some(name) => unknown().with_replacement(name),
            None => unknown(),
        },
    }
}

fn find_nearest_mnemonic(mnemonic: &str) -> Option<&'static str> {
    // A typo rarely changes both the first and the last letter. This prefilter limits the edit-distance
    // computations in a file with thousands of errors.
    let (first, last) = (mnemonic.bytes().next(), mnemonic.bytes().next_back());
    let is_close = |name: &&String| {
        name.len().abs_diff(mnemonic.len()) <= 1
            && (name.bytes().next() == first || name.bytes().next_back() == last)
    };
    let scored = OPCODES
        .keys()
        .filter(is_close)
        .map(|name| (strsim::osa_distance(name, mnemonic), name.bytes().next() != first, name));
    scored.min().filter(|&(distance, ..)| distance <= 1 + mnemonic.len() / 6).map(|(.., name)| name.as_str())
}
