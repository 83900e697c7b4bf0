//! `gather-adds`: `output[i] = input[index[i]] + 1` for 100,000 floats and 8,192 indices.

use super::listing::ProgramTextBuilder;
use crate::judge::{Array, ArrayValue, Tensor, Tolerance, format_testcase};
use crate::number::ValueType;
use crate::syntax::parse_location;

pub const FLOAT_COUNT: usize = 100_000;
pub const INDEX_COUNT: usize = 8192;

const TABLE_LAYOUT: &str = "((50000:1, 2_W:1))";
const BOARD_LAYOUT: &str = "((8_L2B:1, 8_L1B:1, 16_MAB:1, 4_PE:1, 2_W:1))";

/// The block size in long words: a multiple of the 256 that one `l1bmd` moves, and less than the capacity of
/// L1BM.
pub const BLOCK_LONG_WORDS: usize = 28 * 256;
/// The number of steps that process the 128 requests of an L1B, 16 per step.
const BATCH_COUNT: usize = 8;

/// Generates the program, which is independent of the testcase's seed.
pub fn generate_program() -> String {
    let mut listing = ProgramTextBuilder::default();
    listing.add_lines(
        "# output[i] = input[index[i]] + 1, for 100,000 floats and 8,192 indices.
         #
         # `input` is a plain array in the DRAM of group 0. Each PE has two indices in $ln0, and leaves its
         # two results in $ln2.
         #
         # A PE can look things up only in its own LM0, which is too small for the table. The 64 PEs of an L1B
         # together have room, so each L1B gets a copy, and its PEs answer one another's requests.
         #@name $ln0 index int
         #@name $ln2 output float
         ",
    );
    emit_table_load(&mut listing);
    listing.add_lines("\n#@clock gather");
    emit_requests(&mut listing);
    emit_lookup(&mut listing);
    emit_responses(&mut listing);
    listing.add_lines(
        "#@clock end

         #@clock add
         imm f\"1.0\" $nowrite
         fvadd $lr72 $aluf $ln2/1000
         #@clock end",
    );
    listing.into_text()
}

fn emit_table_load(listing: &mut ProgramTextBuilder) {
    listing.add_lines(
        "#@clock load
         # Long word w of the table goes to the PE whose $peid is w % 64, at $lm(2 * (w / 64)).
         # It travels DRAM -> PDM -> every L2BM -> every L1BM -> LM0, in blocks that fit an L1BM.",
    );
    for start in (0..FLOAT_COUNT / 2).step_by(BLOCK_LONG_WORDS) {
        listing.add_lines(format!(
            "
             # Long words {start} to {}.
             mvp/n{BLOCK_LONG_WORDS}i01 $d{start}@0 $p0@0
             nop; wait i01
             mvb/n{BLOCK_LONG_WORDS}i02 $p0@0 $lc0
             nop; wait i02",
            start + BLOCK_LONG_WORDS - 1
        ));
        for offset in (0..BLOCK_LONG_WORDS).step_by(64) {
            listing.add_lines(format!("l2bmb $lc{offset} $lb{offset}"));
        }
        for offset in (0..BLOCK_LONG_WORDS).step_by(256) {
            listing.add_lines(format!("l1bmd $lb{offset} $lm{}v", 2 * (start + offset) / 64));
        }
    }
    listing.add_lines("#@clock end");
}

fn emit_requests(listing: &mut ProgramTextBuilder) {
    listing.add_lines(
        "# A request is one long word: the $peid of the float's owner in the high word, and its address there
         # in the low word, which is the part of T that an indirect address uses.
         # Cycle 0 works on the first index and cycle 1 on the second; cycles 2 and 3 only repeat them.
         imm i\"63\" $s64v
         imm i\"1\" $s68v
         iand $n[0,1,0,1] $aluf $t           # which half of its long word the float is
         uilsr $n[0,1,0,1] $s68v $nowrite    # w = index / 2
         iand $aluf $s64v $r64v2             # owner = w % 64
         imm i\"7\" $nowrite
         uilsr $n[0,1,0,1] $aluf $nowrite    # w / 64
         iadd $aluf $aluf $nowrite
         ior $aluf $t $r65v2                 # address = 2 * (w / 64) + half
         nop

         # L1BM collects the 64 first requests, then the 64 second ones. Every MAB takes all 128, a quarter
         # in each of its PEs.
         #@name $lr0..64 requests uint
         #@name $ls0..64 answers float
         l1bmd $lr64v $lb0
         nop/2",
    );
    for batch in 0..BATCH_COUNT {
        listing.add_lines(format!("l1bmm $lb{0} $lr{1}v; zero $ls{1}v", 16 * batch, 8 * batch));
    }
}

fn emit_lookup(listing: &mut ProgramTextBuilder) {
    listing.add_lines(
        "
         # The requests go once round their MAB, each with its answer so far. At every stop the PE reads the
         # address, and keeps what it finds only if it is the owner.",
    );
    for stop in 1..=4 {
        listing.add_lines(format!("\n# Stop {stop} of 4."));
        for offset in (0..BATCH_COUNT).map(|batch| 8 * batch) {
            listing.add_loop_body(
                stop == 1 && offset == 0,
                [
                    (format!("msl $lr{offset}v $lr{offset}v $t"), "four requests move on to the next PE"),
                    ("ixor $peid $aluf $omr1".into(), "the high word's flags: is this PE the owner?"),
                    (format!("msl $ls{offset}v $ls{offset}v"), "their answers follow them"),
                    (format!("ipassa $mt0 $s{offset}v2/$imr1"), "the owner fills in the float"),
                ],
            );
        }
    }
}

fn emit_responses(listing: &mut ProgramTextBuilder) {
    listing.add_lines(
        "
         # One MAB has the answer to each request and the other 15 have 0, so an OR over the MABs finds it.
         # The answers land in the order of the requests, and `l1bmd` hands each PE its own two.",
    );
    for batch in 0..BATCH_COUNT {
        listing.add_lines(format!("l1bmrlbor $ls{}v $lb{}", 8 * batch, 16 * batch));
    }
    listing.add_lines("#@name $lr72 gathered float\nnop/2\nl1bmd $lb0 $r72v");
}

pub fn generate_testcase(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let table: Vec<f32> = (0..FLOAT_COUNT).map(|_| (2000.0 * random.f64() - 1000.0) as f32).collect();
    let indices: Vec<usize> = (0..INDEX_COUNT).map(|_| random.u32(..FLOAT_COUNT as u32) as usize).collect();
    build_testcase(&table, &indices).expect("the tensors fit their layouts")
}

pub fn build_testcase(table: &[f32], indices: &[usize]) -> Result<String, String> {
    let (float, board) = (ValueType::Float.into(), BOARD_LAYOUT.parse()?);
    let bits = |value: f32| ArrayValue::Bits(value.to_bits().into());
    let input: Array = table.iter().copied().map(bits).collect();
    let index: Array = indices.iter().map(|&index| ArrayValue::Bits(index as u64)).collect();
    let output: Array = indices.iter().map(|&index| bits(table[index] + 1.0)).collect();
    let inputs = [
        Tensor::from_input_values(
            "input",
            parse_location("$d0")?.get_first_cell(),
            &TABLE_LAYOUT.parse()?,
            float,
            &input,
        )?,
        Tensor::from_input_values(
            "index",
            parse_location("$ln0")?.get_first_cell(),
            &board,
            ValueType::Int.into(),
            &index,
        )?,
    ];
    format_testcase(
        &inputs,
        &Tensor::from_expected_values(
            "output",
            parse_location("$ln2")?.get_first_cell(),
            &board,
            float,
            &output,
            Tolerance::default(),
        )?,
    )
}
