//! The completion candidates for VSM source, each with one line of help.

use super::opcode_help::describe_opcode;
use super::operand_help::describe_input;
use crate::isa::{FixedInput, Input, Length, Memory};
use crate::syntax::list_mnemonics;

pub struct HelpEntry {
    pub name: String,
    pub help: String,
}

const STATEMENTS: [(&str, &str); 4] = [
    ("mask", "`maskr 1` applies mask entry 1 to later writes to GRF0; `mask 0` ends that"),
    ("d get", "prints memory when the program runs; takes no step"),
    ("d set", "sets memory when the program runs; takes no step"),
    ("quit", "ends the program; later lines are ignored"),
];

/// (operand, help text) pairs. An operand that takes an address is listed as its prefix only.
const OTHER_OPERANDS: [(&str, &str); 17] = [
    ("$nowrite", "a destination that stores nothing; the result is still forwarded"),
    ("$omr", "a destination for the flags: mask entry 1 to 15"),
    ("$lmt", "LM0: a long word, at the address in T"),
    ("$mb", "a destination: the base register of LM0"),
    ("$nb", "a destination: the base register of LM1"),
    ("$lx", "matrix register x, from this row or column"),
    ("$ly", "matrix register y, from this row or column"),
    ("$llx", "matrix register x, two rows or columns of halves in each cycle"),
    ("$lly", "matrix register y, two rows or columns of halves in each cycle"),
    ("$lb", "L1BM: one long word for each PE and cycle"),
    ("$llb", "L1BM: two long words for each PE and cycle"),
    ("$lbi", "the turnaround register: one long word for each PE and cycle"),
    ("$llbi", "the turnaround register: two long words for each PE and cycle"),
    ("$lc", "L2BM"),
    ("$p", "PDM, in an MV statement"),
    ("$d", "DRAM, in an MV statement"),
    ("$dar", "an entry of the DRAM address register"),
];

const MASKS: [(&str, &str); 6] = [
    ("/1000", "writes only in cycle 0"),
    ("/0100", "writes only in cycle 1"),
    ("/0010", "writes only in cycle 2"),
    ("/0001", "writes only in cycle 3"),
    ("/$imr", "writes only where this mask entry is set"),
    ("/$llimr", "writes only where this mask entry is set, word by word"),
];

const DIRECTIVES: [(&str, &str); 4] = [
    ("#@clock", "`#@clock NAME` starts a region for the profile, and `#@clock end` ends it"),
    ("#@name", "`#@name LOCATION NAME [TYPE]` names a location in the debugger"),
    ("#@tensor", "`#@tensor NAME LOCATION LAYOUT TYPE` declares a tensor"),
    ("#@loc", "`#@loc FILE:LINE` maps the following lines to their source"),
];

pub fn list_opcode_help() -> Vec<HelpEntry> {
    let to_entry =
        |mnemonic: &str| Some(HelpEntry { name: mnemonic.to_owned(), help: describe_opcode(mnemonic)? });
    list_mnemonics().into_iter().filter_map(to_entry).chain(to_entries(&STATEMENTS)).collect()
}

pub fn list_operand_help() -> Vec<HelpEntry> {
    let mut entries = Vec::new();
    for memory in [Memory::Grf0, Memory::Grf1, Memory::Lm0, Memory::Lm1] {
        for length in [Length::Word, Length::Long, Length::DoubleLong] {
            let help =
                format!("{memory}: a {}; `v` after the address advances it in each cycle", length.get_name());
            entries.push(HelpEntry { name: memory.format_operand(length, ""), help });
        }
    }
    let registers = Memory::FORWARDING.map(|register| (register.name(), Input::Register(register)));
    let fixed_inputs = FixedInput::ALL.map(|input| (input.get_name(), Input::Fixed(input)));
    for (name, input) in [("$t", Input::Register(Memory::T))].into_iter().chain(registers).chain(fixed_inputs)
    {
        entries.push(HelpEntry { name: name.to_owned(), help: describe_input(input) });
    }
    entries.extend(to_entries(&OTHER_OPERANDS));
    entries
}

pub fn list_mask_help() -> Vec<HelpEntry> {
    to_entries(&MASKS)
}

pub fn list_directive_help() -> Vec<HelpEntry> {
    to_entries(&DIRECTIVES)
}

fn to_entries(table: &[(&str, &str)]) -> Vec<HelpEntry> {
    table.iter().map(|&(name, help)| HelpEntry { name: name.to_owned(), help: help.to_owned() }).collect()
}
