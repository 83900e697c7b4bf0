//! Programs that the assembler accepts, and testcases for them.

use fastrand::Rng;
use std::fmt::Write;

const PROGRAM_MARKER: &str = "# ======= YOUR VSM WILL BE INSERTED HERE =======\n";

/// Returns a testcase that adds 2 to each of 20 integers in LM0, and a solution.
pub fn generate_plus_2() -> (String, String) {
    let input = |i| format!("d set $lm{} 1 {:016X} # values=[{}] / Long @[{i}]\n", 2 * i, 7 * i, 7 * i);
    let output = |i| format!("d getd $ln{}n0c0b0m0p0 1 # expect=[{}] / Long @[{i}]\n", 2 * i, 7 * i + 2);
    let testcase = (0..20).map(input).chain([PROGRAM_MARKER.to_owned()]).chain((0..20).map(output)).collect();
    let program = (0..5).map(|i| format!("linc $lm{0}v $nowrite\nlinc $aluf $ln{0}v\n", 8 * i)).collect();
    (testcase, program)
}

/// A program of `lines` floating-point instructions on data that is set in one PE.
pub fn generate_one_pe_program(lines: usize) -> String {
    let mut text = String::new();
    for memory in ["m", "n"] {
        let data: String =
            (0..256).map(|i| format!("{:016x}", 0x3f80_0000_3f00_0000u64 + i * 0x1234_0000_4321)).collect();
        writeln!(text, "d set $l{memory}0n0c0b0m0p0 256 {data}").unwrap();
    }
    for line in 0..lines {
        let address = 8 * (line % 64);
        match line % 4 {
            0 => writeln!(text, "fvmul $lm{address}v $ln{address}v $lr{address}v"),
            1 => writeln!(text, "fvfma $lm{address}v $ln{address}v $mauf $ls{address}v"),
            2 => writeln!(text, "fvadd $mauf -$lm{address}v $lr{address}v"),
            _ => writeln!(text, "fvfma $mauf $ln{address}v $lm{address}v $ls{address}v"),
        }
        .unwrap();
    }
    text + "d getf $ls0n0c0b0m0p0 32\n"
}

/// A program of `steps` alternating `ladd` and `fvfma` over 256 long words, with different data in every PE.
pub fn generate_whole_board_program(steps: usize) -> String {
    let mut text = String::from(
        "imm i\"6\" $s0\nnop\nipassa $l2bid $nowrite\niadd $aluf $aluf $nowrite\nibsl $aluf $s0 $lr0\nnop/2\n",
    );
    text += "ipassa $l1bid $nowrite\nibsr $aluf $s0 $t\nnop\nixor $peid $t $nowrite\nixor $aluf $lr0 $lr0\n";
    text += "imm f\"1.1\" $nowrite\n";
    for address in (0..512).step_by(8) {
        writeln!(text, "nop/2\niadd $aluf $lr0 $lm{address}v $ln{address}v").unwrap();
    }
    text += "nop/2\n";
    for step in 0..steps {
        let address = 8 * (step / 2 % 64);
        match step % 2 {
            0 => writeln!(text, "ladd $lm{address}v $ln{address}v $lr{address}v"),
            _ => writeln!(text, "fvfma $lm{address}v $ln{address}v $aluf $ls{address}v"),
        }
        .unwrap();
    }
    text
}

/// A testcase of about `megabytes` of text, with a matrix of singles in DRAM. Any finite output passes.
pub fn generate_large_testcase(megabytes: f64) -> String {
    let (mut text, mut rng) = (String::new(), Rng::with_seed(1));
    let mut word = 0;
    while (text.len() as f64) < megabytes * 1e6 {
        let [a, b] = [(); 2].map(|()| (rng.f32() - 0.5) / 16.0);
        let (row, column, bits) = (word / 512, word % 512 * 2, [a, b].map(f32::to_bits));
        write!(text, "r {} {:09X} 001 {:08X}{:08X}", word % 4, word / 4, bits[0], bits[1]).unwrap();
        writeln!(text, " # values=[{a}, {b}] / Float @[{row},{column}],[{row},{}]", column + 1).unwrap();
        word += 1;
    }
    text += PROGRAM_MARKER;
    for word in 0..1024 {
        write!(text, "d getd $d{}n{} 1 # expect=[0.0, 0.0] / Float", GRADIENT_ADDRESS + word / 4, word % 4)
            .unwrap();
        writeln!(text, " @[{}],[{}] atol=1e30", 2 * word, 2 * word + 1).unwrap();
    }
    text
}

/// The DRAM address of the results of [`generate_training_step`].
const GRADIENT_ADDRESS: usize = 1 << 20;

/// A program with the structure of a compiled MNIST training step, for [`generate_large_testcase`]. Each of
/// 20 layers loads tiles from DRAM, multiplies them, applies an activation, and reduces the gradients to
/// DRAM.
pub fn generate_training_step() -> String {
    let mut text = String::new();
    for layer in 0..20 {
        let mut lines = |count: usize, line: &dyn Fn(usize) -> String| {
            (0..count).for_each(|index| writeln!(text, "{}", line(index)).unwrap());
        };
        let (dram, lm) = (1536 * layer, 192 * layer);
        lines(4, &|i| format!("mvp/n1024 $d{} $lc{}@.{}", dram + 512 * i, 1024 * (i / 2), i % 2));
        lines(2, &|i| format!("mvb/n1024 $d{} $lc{}", dram + 256 * i, 2048 + 1024 * i));
        lines(8, &|i| format!("l2bmd $lc{} $lb{}", 256 * i, 32 * i));
        lines(11, &|i| format!("l2bmb $lc{} $lb{}", 2048 + 64 * i, 256 + 64 * i));
        lines(1, &|_| "nop/3".to_owned());
        lines(3, &|i| format!("l1bmd $lb{} $lm{}v", 256 * i, lm + 8 * i));
        lines(8, &|i| format!("l1bmm4 $lb{} $ln{}v", 64 * i, lm + 8 * i));
        lines(1, &|_| "nop/2".to_owned());
        lines(2, &|i| format!("gbfn $lm{}v $nowrite\ngmwrite $aluf $lx{}", lm + 8 * i, 4 * i));
        lines(8, &|i| format!("gbfn $ln{}v $lr{}v", lm + 8 * i, 8 * i));
        lines(8, &|i| format!("gmmul $lx $lr{}v $ls{}v", 8 * i, 8 * i));
        lines(8, &|i| format!("gmfma $lx $lr{}v $ls{}v $ln{}v", 56 - 8 * i, 8 * i, lm + 64 + 8 * i));
        lines(1, &|_| "nop/2".to_owned());
        lines(8, &|i| format!("frelu $ln{0}v $ln{0}v $lr{1}v", lm + 64 + 8 * i, 64 + 8 * i));
        lines(9, &|i| format!("fmax $lr{}v $ls{}v $lm{}v", 64 + 8 * i, 8 * i, lm + 64 + 8 * i));
        lines(1, &|_| "nop/2".to_owned());
        lines(9, &|i| {
            format!("fvfma $lm{}v $lr{}v -$ls{}v $ls{}v", lm + 64 + 8 * i, 64 + 8 * i, 8 * i, 128 + 8 * i)
        });
        lines(6, &|i| format!("l1bmr4ffadd $ls{}v $lb{}", 128 + 8 * i, 1024 + 64 * i));
        lines(1, &|_| "nop/3".to_owned());
        lines(8, &|i| format!("l2bmrffadd $lb{} $lc{}", 1024 + 64 * i, 8192 + 64 * i));
        lines(24, &|_| "nop".to_owned());
        lines(1, &|_| format!("mvrffadd/n512 $lc8192 $d{}", GRADIENT_ADDRESS + 1024 * layer));
        lines(1, &|_| format!("mvr2ffadd/n512 $lc8192 $d{}", GRADIENT_ADDRESS + 1024 * layer + 512));
    }
    text
}
