//! Generates random expressions from the tables of `isa`.

use super::state::{DAR_TABLE, MASK_ENTRIES, PE_ADDRESS_LIMIT, UPPER_ADDRESS_LIMIT};
use fastrand::Rng;
use vsmdb::internal::isa::L1bmLayout::{Distribute, Mab4, Mab16, Pe};
use vsmdb::internal::isa::{
    ALU_FAMILIES, Address, AluFamily, AluFunction, CHUNK_LONG_WORDS, FixedInput, L1bmLayout, L1bmPort,
    L2BM_FORMS, Length, MAU_FORMS, MV_MODES, Memory, Port, REDUCTIONS, Tag, UnitSelector,
};

pub fn choose_one<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Writes the expressions of one line, which share a mask and the locations that they read.
pub struct LineGenerator<'a> {
    pub rng: &'a mut Rng,
    /// The forwarding registers that hold a value.
    pub forwarded: Vec<Memory>,
    /// Whether T holds small integers, so that T-indirect addresses stay in range.
    pub t_is_small: bool,
    pub computed_writes: bool,
    pub board_positions: bool,
    /// The mask of the line, without the slash, as in `$llimr2`.
    pub mask: String,
    /// The operand that the line reads from each of GRF0, GRF1, LM0 and LM1, once chosen.
    pub reads: [Option<String>; 4],
}

impl LineGenerator<'_> {
    pub fn generate_alu(&mut self) -> String {
        let AluFamily { name, function, sources, letters } =
            &ALU_FAMILIES[self.rng.usize(..ALU_FAMILIES.len())];
        let letter = self.choose_letter(letters);
        let mut text = format!("{}{letter}{name}", self.choose_optional(!matches!(letter, "" | "g"), "u"));
        text += &match function {
            AluFunction::Bfn(_) | AluFunction::Bfe(_) if letter == "h" => format!("/{}", self.rng.u8(6..=9)),
            AluFunction::Bfn(_) => String::new(),
            AluFunction::Imm(_) => {
                format!("{} {}\"{}\"", self.generate_flush(), self.choose_letter("isfh"), self.rng.i8(..))
            }
            _ => self.generate_flush(),
        };
        for index in 0..*sources {
            let fixed = &FixedInput::ALL[if self.board_positions { 0 } else { 2 }..];
            let source = match self.rng.u8(..10) {
                0 if index == 0 => choose_one(self.rng, fixed).get_name().to_owned(),
                1..5 if index == 0 && self.forwarded.contains(&Memory::Mreadf) => "$mreadf".to_owned(),
                2 if index == 0 && self.rng.u8(..4) == 0 => "$mreadf".to_owned(),
                _ => self.generate_source() + self.choose_optional(matches!(letter, "h" | "s"), "r"),
            };
            text += &format!(" {source}");
        }
        text + &self.generate_destinations(true, false)
    }

    pub fn generate_vector_form(&mut self, letter: &str) -> String {
        let (form, name, ports) = choose_one(self.rng, &MAU_FORMS[..4]);
        let mut text = self.generate_mau_opcode(letter, name, form.is_multiplication());
        for &port in ports {
            text += &self.generate_modified_source(if letter == "h" && port != Port::C { "r" } else { "e" });
        }
        text + &self.generate_destinations(true, false)
    }

    /// The vector is `$aluf`, which must hold a block.
    pub fn generate_matrix_form(&mut self, letter: &str, side: &str) -> String {
        let (_, name, ports) = choose_one(self.rng, &MAU_FORMS[4..]);
        let opcode = self.generate_mau_opcode(letter, name, true);
        let addend = if ports.len() == 2 { self.generate_modified_source("e") } else { String::new() };
        format!(
            "{opcode} $l{side} {}$aluf{addend}{}",
            self.choose_optional(true, "-"),
            self.generate_destinations(true, false)
        )
    }

    fn generate_mau_opcode(&mut self, letter: &str, name: &str, multiplies: bool) -> String {
        let pair = self.choose_letter(if letter == "d" && multiplies { "ud" } else { "" });
        format!("{letter}{name}{pair}{}{}", self.choose_optional(true, "r"), self.generate_flush())
    }

    pub fn generate_matrix_write(&mut self, letter: &str) -> String {
        let source = self.generate_modified_source(if letter == "h" { "r" } else { "e" });
        let length = self.choose_optional(letter == "h", "l");
        format!("{letter}mwrite{source} $l{length}{}{}", self.choose_letter("xy"), self.rng.u8(..16))
    }

    pub fn generate_matrix_read(&mut self, letter: &str) -> String {
        let (length, side) = (if letter == "h" { "ll" } else { "l" }, self.choose_letter("xy"));
        let (flush, column) = (self.generate_flush(), self.rng.u8(..16));
        format!("{letter}mread{flush} ${length}{side}{column}{}", self.generate_destinations(false, false))
    }

    /// Generates a transfer from the turnaround register if `writer`, the port that filled it, is given, and
    /// otherwise from L1BM.
    pub fn generate_down_transfer(&mut self, writer: Option<L1bmPort>) -> String {
        let port = writer.map_or_else(
            || self.generate_port(&[Pe, Mab16, Mab4, Distribute]),
            |port| L1bmPort { address: None, ..port },
        );
        let name = match port.layout {
            Pe => "p".to_owned(),
            Mab16 => "m".to_owned(),
            Mab4 => "m4".to_owned(),
            Distribute => format!("d+{}", port.shift),
        };
        format!(
            "l1bm{name}{} {}{}",
            self.generate_flush(),
            format_l1bm_operand(port),
            self.generate_destinations(false, port.double_long)
        )
    }

    pub fn generate_up_transfer(&mut self) -> String {
        let mut port = self.generate_port(&[Mab16, Mab4, Distribute]);
        port.address = port.address.filter(|_| self.rng.u8(..3) > 0);
        let (four, mut source) = (if port.layout == Mab4 { "4" } else { "" }, self.generate_source());
        let name = match port.layout {
            Distribute => format!("d{}{}", self.choose_letter("+-"), port.shift),
            _ if self.rng.bool() => format!("m{four}@{}", self.rng.u8(..16)),
            _ => {
                let reduction = self.generate_reduction();
                source += self.choose_optional(reduction.starts_with('f'), "e");
                format!("r{four}{reduction}{}", self.choose_optional(reduction.starts_with('f'), "r"))
            }
        };
        format!("l1bm{name} {source} {}", format_l1bm_operand(port))
    }

    fn generate_port(&mut self, layouts: &[L1bmLayout]) -> L1bmPort {
        let layout = choose_one(self.rng, layouts);
        let distributes = layout == Distribute;
        let shift = if distributes && self.rng.bool() { self.rng.u8(..16) } else { 0 };
        let port = L1bmPort {
            layout,
            double_long: !distributes && self.rng.bool(),
            shift,
            ..L1bmPort::DEFAULT_TURNAROUND
        };
        L1bmPort { address: Some(Address(self.generate_aligned_address(port.get_stride()))), ..port }
    }

    pub fn generate_l2bm_transfer(&mut self) -> String {
        let Some(form) = L2BM_FORMS.get(self.rng.usize(..=L2BM_FORMS.len())) else {
            let (from, to) = (self.generate_aligned_address(16), self.generate_aligned_address(16));
            return format!("l2bmi@{}/{} $lb{from} $lb{to}", self.rng.u8(..8), self.rng.u8(..7));
        };
        let reduction = if form.reduces { self.generate_reduction() } else { String::new() };
        let set = match form.takes_set {
            true if !form.down && !form.reduces => format!("@{}", self.rng.u8(..8)),
            true if self.rng.bool() => format!("@{}/{}", self.rng.u8(..8), self.rng.u8(..8)),
            _ => String::new(),
        };
        let mut operands = [
            format!("$lc{}", self.generate_aligned_address(form.get_l2bm_stride())),
            format!("$lb{}", self.generate_aligned_address(form.l1bm_stride)),
        ];
        operands.rotate_left(usize::from(!form.down));
        format!("{}{reduction}{set} {}", form.name, operands.join(" "))
    }

    pub fn generate_dar_load(&mut self) -> String {
        format!(
            "l2bmdars $lc{}@.{} $dar{}",
            DAR_TABLE + self.generate_aligned_address(64),
            self.rng.u8(..2),
            self.rng.u8(..4)
        )
    }

    pub fn generate_mv(&mut self, tag: Option<Tag>) -> String {
        let mode = &MV_MODES[self.rng.usize(..MV_MODES.len())];
        let reduction = if mode.name.starts_with("mvr") { self.generate_reduction() } else { String::new() };
        let mut text = format!("{}{reduction}/n{}", mode.name, choose_one(self.rng, &[64, 64, 128]));
        text.extend(tag.map(|tag| tag.to_string()));
        let (mut group, mut operands) = (self.rng.u8(..4), String::new());
        for end in [mode.from, mode.to] {
            operands += &match end.memory {
                Memory::Dram if self.rng.u8(..3) == 0 => {
                    text.extend(self.rng.bool().then(|| format!("nd{}", self.rng.u8(1..4))));
                    format!(" $di{}", self.rng.u8(..4))
                }
                Memory::L2bm => format!(" $lc{}", self.generate_aligned_address(64)),
                memory => {
                    format!(" ${}{}", memory.letters(), self.generate_aligned_address(CHUNK_LONG_WORDS))
                }
            };
            operands += &match (end.group, end.l2b) {
                (UnitSelector::Named, UnitSelector::Named) => format!("@{group}.{}", self.rng.u8(..2)),
                (UnitSelector::Named, _) => format!("@{group}"),
                (_, UnitSelector::Named) => format!("@.{}", self.rng.u8(..2)),
                _ => String::new(),
            };
            if reduction.is_empty() {
                group = self.rng.u8(..4);
            }
        }
        text + &operands
    }

    pub fn generate_source(&mut self) -> String {
        let forwarded: Vec<_> =
            self.forwarded.iter().filter(|&&register| register != Memory::Mreadf).collect();
        match self.rng.usize(..12) {
            0 => "$t".to_owned(),
            1..5 if !forwarded.is_empty() => choose_one(self.rng, &forwarded).name().to_owned(),
            _ => {
                let bank = self.rng.usize(..4);
                let fresh = self.generate_region(bank, false, true);
                self.reads[bank].get_or_insert(fresh).clone()
            }
        }
    }

    fn generate_modified_source(&mut self, suffix: &'static str) -> String {
        format!(
            " {}{}{}",
            self.choose_optional(true, "-"),
            self.generate_source(),
            self.choose_optional(true, suffix)
        )
    }

    /// Generates the destinations, each preceded by a space.
    fn generate_destinations(&mut self, has_flags: bool, double_long: bool) -> String {
        let mut memories = [0, 1, 2, 3, 4, 5];
        let memories = &mut memories[..5 + usize::from(has_flags)];
        self.rng.shuffle(memories);
        let count = choose_one(self.rng, &[0, 1, 1, 1, 1, 1, 2, 2, 3]);
        let text: String =
            memories[..count].iter().map(|&memory| self.generate_destination(memory, double_long)).collect();
        if count == 0 { " $nowrite".to_owned() } else { text }
    }

    /// `memory` is 0 to 3 for the GRFs and LMs, 4 for T, and 5 for the mask register.
    fn generate_destination(&mut self, memory: usize, double_long: bool) -> String {
        let location = match memory {
            4 => "$t".to_owned(),
            5 => format!("$omr{}", self.rng.u32(MASK_ENTRIES)),
            // An LM has one port, so the write reuses the read's operand. Otherwise the line is invalid and
            // is regenerated.
            2 | 3
                if self.reads[memory].as_ref().is_some_and(|read| {
                    (self.computed_writes || !read.contains('t')) && (!double_long || read.starts_with("$ll"))
                }) =>
            {
                self.reads[memory].clone().unwrap()
            }
            _ => self.generate_region(memory, double_long, self.computed_writes),
        };
        self.append_mask(&location, memory < 4)
    }

    /// Returns a space, `location` and, at random, the mask. `has_length` is false for the destinations that
    /// take no suffix `t` or `p`.
    pub fn append_mask(&mut self, location: &str, has_length: bool) -> String {
        let suffix = match (has_length, location.starts_with("$ll"), self.mask.contains("ll")) {
            (true, true, false) => "p",
            (true, false, true) => "t",
            _ => "",
        };
        if self.rng.u8(..4) == 0 {
            format!(" {location}/{}{suffix}", self.mask)
        } else {
            format!(" {location}")
        }
    }

    fn generate_region(&mut self, bank: usize, double_long: bool, may_be_indirect: bool) -> String {
        let lengths = [Length::DoubleLong, Length::Word, Length::Long, Length::Long];
        let length = if double_long { Length::DoubleLong } else { choose_one(self.rng, &lengths) };
        let [a, b, c, d] =
            [(); 4].map(|()| self.rng.u32(..PE_ADDRESS_LIMIT) / length.word_count() * length.word_count());
        let addresses = match self.rng.u8(..6) {
            0 => format!("{a}"),
            1 => format!("[{a},{b},{c},{d}]"),
            2 => format!("{a}v4"),
            _ => format!("{a}v"),
        };
        let (prefix, letter) = (length.get_operand_prefix(), Memory::ALL[bank].letters());
        match letter {
            "m" if may_be_indirect && self.t_is_small && self.rng.bool() => format!("${prefix}mt{addresses}"),
            "m" | "n" if self.rng.u8(..8) == 0 => {
                format!("${prefix}{letter}{addresses}j{}", self.rng.u8(..4))
            }
            _ => format!("${prefix}{letter}{addresses}"),
        }
    }

    fn generate_flush(&mut self) -> String {
        if self.rng.u8(..8) == 0 { format!("/{}", self.mask) } else { String::new() }
    }

    fn generate_reduction(&mut self) -> String {
        let (_, name, letters) = choose_one(self.rng, &REDUCTIONS);
        format!("{}{name}", self.choose_letter(letters))
    }

    fn generate_aligned_address(&mut self, multiple: u32) -> u32 {
        self.rng.u32(..UPPER_ADDRESS_LIMIT) / multiple * multiple
    }

    /// Returns a random letter of `letters`, or "" if `letters` is empty.
    pub fn choose_letter(&mut self, letters: &'static str) -> &'static str {
        self.rng.choice(0..letters.len()).map_or("", |at| &letters[at..=at])
    }

    fn choose_optional(&mut self, allowed: bool, text: &'static str) -> &'static str {
        if allowed && self.rng.u8(..4) == 0 { text } else { "" }
    }
}

fn format_l1bm_operand(port: L1bmPort) -> String {
    let address = port.address.map_or("i".to_owned(), |address| address.to_string());
    format!("${}b{address}", if port.double_long { "ll" } else { "l" })
}
