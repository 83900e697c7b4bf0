//! Generates random programs. The generator tracks the forwarding registers, T and tags, so that later lines
//! can use them.

use super::expression::{LineGenerator, choose_one};
use super::parse_program;
use super::state::{MASK_ENTRIES, MAX_ADDRESS_OFFSET, generate_scoped_set};
use fastrand::Rng;
use vsmdb::internal::check;
use vsmdb::internal::isa::{L1bmPort, Mask, Memory, Output, Tag};
use vsmdb::internal::source::SourceText;

#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// T-indirect writes, and base registers other than 0.
    pub computed_writes: bool,
    /// Masks that use the entries 1 to 15, and not only patterns.
    pub variable_masks: bool,
    /// `$l1bid` and `$l2bid`, which make the simulator compute each L1B separately.
    pub board_positions: bool,
    /// L2BM expressions, the DAR, MV statements and `wait`.
    pub upper_memories: bool,
    /// `d set` and `d get` among the instructions.
    pub debug_statements: bool,
}

impl Features {
    pub const ALL: Features = Features {
        computed_writes: true,
        variable_masks: true,
        board_positions: true,
        upper_memories: true,
        debug_statements: true,
    };
}

/// A program of `lines` lines that may have hazards, but no other error, and that never aborts or stalls,
/// whatever the GRFs, LMs and L1BMs hold.
pub fn generate_random_program(rng: &mut Rng, lines: usize, features: Features) -> String {
    let mut writer = ProgramGenerator {
        rng,
        features,
        lines: Vec::new(),
        forwarded: Vec::new(),
        turnaround: None,
        t_is_small: true,
        setting: None,
        raised: Vec::new(),
    };
    while writer.lines.len() < lines {
        writer.emit_line_group();
    }
    writer.lines[..lines].iter().map(|line| format!("{line}\n")).collect()
}

struct ProgramGenerator<'a> {
    rng: &'a mut Rng,
    features: Features,
    lines: Vec<String>,
    forwarded: Vec<Memory>,
    /// The transfer that filled `$lbi`, until it is read.
    turnaround: Option<L1bmPort>,
    t_is_small: bool,
    /// The `mask` statement in force.
    setting: Option<String>,
    raised: Vec<Tag>,
}

impl ProgramGenerator<'_> {
    /// Emits one line, or a short sequence of dependent lines.
    fn emit_line_group(&mut self) {
        let Features { computed_writes, upper_memories, debug_statements, .. } = self.features;
        match self.rng.u8(..40) {
            0 => self.lines.push(choose_one(self.rng, &["nop", "nop/2", "nop/0", "mvnop"]).to_owned()),
            1 if self.setting.is_none() => self.emit_mask_statement(),
            1..4 => self.clear_mask(),
            4 | 5 => self.emit_matrix_product(),
            6 | 7 => self.emit_small_integers(|_| " $t".to_owned()),
            8 if computed_writes => self.emit_small_integers(|line| {
                let register = choose_one(line.rng, &["$mb", "$lmb", "$nb", "$lnb"]);
                line.append_mask(register, true)
            }),
            9..13 if upper_memories => self.emit_mv(),
            13 if !self.raised.is_empty() => self.lines.push(format!("nop; wait {}", self.raised.remove(0))),
            14 if debug_statements => self.lines.push(generate_scoped_set(self.rng)),
            15 if debug_statements => {
                self.lines.push(format!("d get $lr{}n0c0b0m0p0 2", 2 * self.rng.u8(..8)))
            }
            _ => self.emit_independent_line(),
        }
    }

    fn emit_independent_line(&mut self) {
        let (turnaround, upper_memories) = (self.turnaround, self.features.upper_memories);
        let wait = self.raised.pop_if(|_| self.rng.u8(..4) == 0);
        let count = self.rng.usize(1..=4);
        self.emit_instruction(|line| {
            let letter = line.choose_letter("dffhg");
            let mut units = [0, 0, 0, 1, 1, 2, 3, 4, 5, 5, 6, 6, 7, 8, 9, 10];
            line.rng.shuffle(&mut units);
            let expressions = units[..count].iter().map(|unit| match unit {
                1 if letter != "g" => line.generate_vector_form(letter),
                2 => line.generate_matrix_write(letter),
                3 => line.generate_matrix_read(letter),
                4 | 7 => line.generate_down_transfer(turnaround.filter(|_| *unit == 7)),
                5 if turnaround.is_some() && line.rng.bool() => line.generate_down_transfer(turnaround),
                5 => line.generate_up_transfer(),
                6 if upper_memories => line.generate_l2bm_transfer(),
                8 if upper_memories && line.rng.bool() => line.generate_dar_load(),
                9 if upper_memories => "l2bmdarw".to_owned(),
                10 if line.rng.bool() => "noforward".to_owned(),
                _ => line.generate_alu(),
            });
            expressions.chain(wait.map(|tag| format!("wait {tag}"))).collect::<Vec<_>>().join("; ")
        });
    }

    /// Fills a matrix register with blocks first, since a product of anything else aborts.
    fn emit_matrix_product(&mut self) {
        let (letter, side) = (choose_one(self.rng, &["d", "f", "g", "h"]), choose_one(self.rng, &["x", "y"]));
        let (convert, writes) = match letter {
            "d" => ("dbfn".to_owned(), ["$l_0"].as_slice()),
            "h" => (
                format!("hbf{}/{}", choose_one(self.rng, &["n", "e"]), self.rng.u8(6..=9)),
                ["$ll_0", "$ll_8"].as_slice(),
            ),
            _ => (format!("{letter}bfn"), ["$l_0", "$l_4"].as_slice()),
        };
        let convert = |line: &mut LineGenerator| format!("{convert} {} $nowrite", line.generate_source());
        self.emit_instruction(convert);
        for rows in writes {
            self.emit_instruction(|line| {
                format!("{letter}mwrite $aluf {}; {}", rows.replace('_', side), convert(line))
            });
        }
        self.emit_instruction(|line| line.generate_matrix_form(letter, side));
    }

    /// Stores integers up to `MAX_ADDRESS_OFFSET`, which may differ among the PEs, in `destination`.
    fn emit_small_integers(&mut self, destination: impl Fn(&mut LineGenerator) -> String) {
        self.clear_mask();
        let max_offset = self.rng.u32(..=MAX_ADDRESS_OFFSET);
        self.emit_instruction(|_| format!("imm i\"{max_offset}\" $nowrite"));
        let mut is_t = false;
        self.emit_instruction(|line| {
            let destination = destination(line);
            is_t = destination == " $t";
            format!("iand {} $aluf{destination}", line.generate_source())
        });
        self.t_is_small |= is_t;
    }

    fn emit_mv(&mut self) {
        let tag = Some(Tag(self.rng.u8(1..4))).filter(|tag| !self.raised.contains(tag));
        self.raised.extend(tag);
        let text = self.create_line_generator().generate_mv(tag);
        self.lines.push(text);
    }

    fn emit_mask_statement(&mut self) {
        let Mask { entry, double_long } = self.generate_mask();
        let letters: String = "rstmnk".chars().filter(|_| self.rng.bool()).collect();
        let text = format!("mask{}{letters} {entry}", if double_long { "ll" } else { "" });
        self.lines.push(self.setting.insert(text).clone());
    }

    fn clear_mask(&mut self) {
        self.lines.extend(self.setting.take().map(|_| "mask 0".to_owned()));
    }

    fn generate_mask(&mut self) -> Mask {
        let is_variable = self.features.variable_masks && self.rng.bool();
        Mask {
            entry: self.rng.u32(if is_variable { MASK_ENTRIES } else { 16..32 }) as u8,
            double_long: self.rng.u8(..3) == 0,
        }
    }

    fn create_line_generator(&mut self) -> LineGenerator<'_> {
        let Features { computed_writes, board_positions, .. } = self.features;
        LineGenerator {
            mask: self.generate_mask().to_string().split_off(1),
            rng: self.rng,
            forwarded: self.forwarded.clone(),
            t_is_small: self.t_is_small,
            computed_writes,
            board_positions,
            reads: Default::default(),
        }
    }

    /// Calls `generate_line` until the line has no issue conflict, and emits that line.
    fn emit_instruction(&mut self, mut generate_line: impl FnMut(&mut LineGenerator) -> String) {
        let (text, program) = loop {
            let text = generate_line(&mut self.create_line_generator());
            let source =
                SourceText::new("line", format!("{}\n{text}", self.setting.as_deref().unwrap_or("")));
            let program = parse_program(source.text());
            let is_conflict = |rule: &str| rule.starts_with("issue-") || rule == "duplicate-output";
            if !check::find_errors(&source, &program).iter().any(|error| is_conflict(&error.rule)) {
                break (text, program);
            }
        };
        self.lines.push(text);
        let instruction = program.statements()[0].as_instruction().unwrap();
        self.t_is_small &= instruction.iter_destinations().all(|destination| destination.output != Output::T);
        if !instruction.noforward {
            self.forwarded = instruction
                .expressions
                .iter()
                .filter_map(|expression| expression.op.get_forwarding_register())
                .collect();
            let retained_turnaround = self.turnaround.filter(|_| !instruction.destroys_turnaround());
            self.turnaround = instruction.find_up_transfer().map(|up| up.port).or(retained_turnaround);
        }
    }
}
