//! Random programs that are dense in hazards, and whose only errors are hazards.

use fastrand::Rng;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use vsmdb::internal::check::{check_program, find_diagnostics, is_hazard};
use vsmdb::internal::isa::{Cell, Memory, Pe, Program};
use vsmdb::internal::sim::Board;
use vsmdb::internal::source::{Diagnostic, Edit, RuleId, Severity, SourceText, Span, apply_edits};
use vsmdb::internal::syntax::parse_source_text;

pub const CASE_COUNT: usize = 600;

/// Generated once for all tests.
pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| (0..CASE_COUNT).map(Case::from_seed).collect());

static INITIAL_BOARD: LazyLock<Board> = LazyLock::new(create_initial_board);

/// Each line ends in a comment with its original number, which identifies it after edits.
pub struct Case {
    pub source: SourceText,
    pub program: Program,
}

/// Identifies a diagnostic before and after edits.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DiagnosticKey {
    pub original_line: u32,
    expression_index: usize,
    operand: String,
}

impl Case {
    fn new(text: impl Into<String>) -> Case {
        let source = SourceText::new("random.vsm", text);
        let parsed = parse_source_text(&source);
        assert_eq!(parsed.diagnostics, [], "\n{}", source.text());
        Case { source, program: parsed.program }
    }

    fn from_seed(seed: usize) -> Case {
        let mut random = Rng::with_seed(seed as u64);
        let forms = match seed % 4 {
            0 => PE_FORMS.to_vec(),
            1 => PE_FORMS[..6].to_vec(),
            2 => TRANSFER_FORMS.to_vec(),
            _ => [&PE_FORMS[..], &TRANSFER_FORMS].concat(),
        };
        let is_acceptable = |diagnostic: &Diagnostic| {
            is_hazard(diagnostic) || !diagnostic.is_error() && diagnostic.rule != RuleId::IdleForwarding
        };
        let mut case = Case::new("");
        for number in 0..random.u32(3..30) {
            let template = match random.u32(..10) {
                0 | 1 => "<idle>".to_owned(),
                2 => "<extra>".to_owned(),
                3 | 4 => format!("{}; {}", random.choice(&forms).unwrap(), random.choice(&forms).unwrap()),
                _ => random.choice(&forms).unwrap().to_string(),
            };
            let line = expand_template(&template.replacen("noforward; ", "", 1), &mut random);
            let extended = Case::new(format!("{}{line} # {number}\n", case.text()));
            if find_diagnostics(&extended.source, &extended.program).iter().all(is_acceptable) {
                case = extended;
            }
        }
        case
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    pub fn with_edits(&self, edits: &[Edit]) -> Case {
        Case::new(apply_edits(self.text(), edits))
    }

    pub fn count_severity(&self, severity: Severity) -> usize {
        check_program(&self.source, &self.program, severity).count_severity(severity)
    }

    pub fn collect_keys(&self, min_severity: Severity) -> BTreeSet<DiagnosticKey> {
        let diagnostics = check_program(&self.source, &self.program, min_severity).diagnostics;
        let located = diagnostics.iter().filter(|diagnostic| diagnostic.rule != RuleId::EmptyProgram);
        located.map(|diagnostic| self.get_key(diagnostic)).collect()
    }

    pub fn get_key(&self, diagnostic: &Diagnostic) -> DiagnosticKey {
        let span = diagnostic.primary.span;
        let prefix = self.source.slice(Span { end: span.start, ..self.source.line_span(diagnostic.line) });
        DiagnosticKey {
            original_line: self.source.line(diagnostic.line).rsplit("# ").next().unwrap().parse().unwrap(),
            expression_index: prefix.matches(';').count(),
            // Several operands of one expression can read T.
            operand: if diagnostic.rule == RuleId::TRace { "$t" } else { self.source.slice(span) }.to_owned(),
        }
    }

    /// Every cell that the forms can write, in two PEs.
    pub fn compute_final_state(&self) -> Vec<u64> {
        const CELL_COUNTS: [(Memory, u32); 14] = [
            (Memory::Grf0, 16),
            (Memory::Grf1, 16),
            (Memory::Lm0, 48),
            (Memory::Lm1, 48),
            (Memory::T, 8),
            (Memory::Mask, 12),
            (Memory::Lm0Base, 1),
            (Memory::Lm1Base, 1),
            (Memory::MatrixX, 16),
            (Memory::MatrixY, 16),
            (Memory::L1bm, 320),
            (Memory::L2bm, 320),
            (Memory::Dram, 64),
            (Memory::Dar, 32),
        ];
        let mut board = INITIAL_BOARD.clone();
        board.run(&self.program, 0..self.program.statements().len()).unwrap();
        let mut state = Vec::new();
        for pe in [0, 71].map(Pe::new) {
            for (memory, cell_count) in CELL_COUNTS {
                state.extend((0..cell_count).map(|index| board.read_cell(Cell::new(memory, pe, index))));
            }
        }
        state
    }
}

/// Distinct finite floats in every word that the forms read.
fn create_initial_board() -> Board {
    let mut random = Rng::with_seed(1);
    let mut text = String::new();
    for (target, count) in
        [("$lr0", 16), ("$ls0", 16), ("$lm0", 2048), ("$ln0", 2048), ("$lb0", 320), ("$lc0", 512)]
    {
        let words = (0..count)
            .map(|_| format!("{:016x}", random.u64(..) & 0xbfff_ffff_bfff_ffff | 0x3000_0000_3000_0000));
        text += &format!("d set {target} {count} {}\n", words.collect::<String>());
    }
    let program = Case::new(text).program;
    let mut board = Board::default();
    board.run(&program, 0..program.statements().len()).unwrap();
    board
}

/// Replaces each `<name>` by one of its [`CHOICES`].
fn expand_template(template: &str, random: &mut Rng) -> String {
    let Some((prefix, rest)) = template.split_once('<') else { return template.to_owned() };
    let (name, suffix) = rest.split_once('>').unwrap();
    let (_, choices) = CHOICES.iter().find(|(key, _)| *key == name).unwrap();
    let choice = random.choice(choices.split('|').collect::<Vec<_>>()).unwrap();
    prefix.to_owned() + &expand_template(&format!("{choice}{suffix}"), random)
}

const PE_FORMS: [&str; 16] = [
    "<immediate> <literal> <out>",
    "<unary> <in> <out>",
    "<unary> <in> <out> <out>",
    "<binary> <in> <in> <out>",
    "<mau> <in> <out>",
    "<unary> $peid <out>",
    "<unary> <in> $nowrite",
    "fvadd <in>e -<in> <out>",
    "hvadd <in>r <in> <out>",
    "isub <in> <in> $omr1<mask>",
    "fmwrite <in> $lx0",
    "fmread $lx0 <out>",
    "l1bmm $lb<l1> <out>",
    "l1bmm@1 <in> $lb<l1i>",
    "l1bmm $lbi <out>",
    "linc <in> <out>; noforward",
];

const TRANSFER_FORMS: [&str; 11] = [
    "l1bmd $lb0 <out>",
    "l1bmm $lb<l1> <out>",
    "l1bmp $llb<l1> $t",
    "l1bmm@1 <in> $lb<l1i>",
    "l1bmd <in> $lb0",
    "l2bmb<set> $lc<l1> $lb<l1>",
    "l2bm@0 $lb<l1> $lc<l1>",
    "l2bmi@1/2 $lb<l1> $lb<l1>",
    "l2bmdars $lc<l2>@.0 $dar<entry>",
    "l2bmdars $lc<l2>@.0 $dar<entry>; l2bmdarw",
    "l2bmdarw",
];

const CHOICES: [(&str, &str); 16] = [
    ("idle", "nop|nop|nop/2|nop/3|nop/5"),
    (
        "extra",
        "mvp/n64 $lc<l2>@.0 $d0|mvp/n64 $lc0@.0 $d0|mvp/n64i01 $d0 $lc<l2>@.0 # 99\nnop; wait i01|maskr 1|masks 24|mask 0|d set $lr0 1 l5",
    ),
    ("immediate", "imm|imm|immu"),
    ("literal", "i\"5\"|f\"1.5\"|s\"-2\""),
    ("unary", "lpassa|linc|iinc|snot|msl|hbfn/9|dbfn|linc/0110"),
    ("binary", "ladd|isub|sxor|ilsl"),
    ("mau", "dvpassa|fvpassa|hvpassa|dvpassar"),
    ("in", "<region>|<region>|<region>|<region>|<region>|$aluf|$mauf|$lbf|$t|$lmt|$llr0v|$lls0"),
    (
        "out",
        "<region>|<region>|<region>|<region>|<region><mask>|<region><mask>|$t<mask>|$llr0v|$lls0|$llr0v/1010p|$nowrite|$nb",
    ),
    ("region", "$lr0v|$lr0v|$lr0|$lr0|$r0v2|$r1|$ls0v|$ls0|$s0v|$ls[6,4,2,0]|$lm0v|$lm8v|$ln0v|$ln0|$n0v2"),
    ("mask", "|/1000|/0001|/0110|/$imr1"),
    ("l1", "0|16|48|64"),
    ("l1i", "0|16|i"),
    ("l2", "0|64"),
    ("set", "|@0|@1"),
    ("entry", "0|8"),
];
