//! Known results, mostly outputs of the official emulator. Both the kernel and the model are tested against
//! each result.

use super::alu::run_checked_alu;
use super::mau::{run_checked_matrix_form, run_checked_vector_form};
use super::reduce::{run_checked_stage, run_checked_tree};
use super::source::{TestOperand, extract_element, get_bus, pack_bus};
use crate::isa::{
    ALU_FAMILIES, AluFunction, AluOp, Conversion, MauForm, MauOp, PePair, Port, REDUCTIONS, Reduction,
};
use crate::number::Precision;
use crate::sim::kernel::Buses;

#[test]
fn alu_lanes_match_the_emulator() {
    for row in ALU_CASES {
        let (name, [x, y, result]) = split_fields(row);
        let op = parse_alu_op(name);
        let bits = op.precision.get_bit_width();
        assert_eq!(
            get_first_element(
                &run_checked_alu(op, &create_uniform_operand(bits, &x), &create_uniform_operand(bits, &y)),
                bits
            ),
            result[0],
            "{row}"
        );
    }
}

#[test]
fn input_rounding_matches_the_emulator() {
    for row in NARROWING_CASES {
        let (single, [half]) = split_fields(row);
        let x = TestOperand {
            conversion: Some(Conversion::Round),
            ..create_uniform_operand(32, &parse_numbers(single))
        };
        assert_eq!(get_first_element(&run_checked_alu(parse_alu_op("hpassa"), &x, &x), 16), half[0], "{row}");
    }
}

#[test]
fn block_conversions_match_the_emulator() {
    for row in BLOCK_CASES {
        let (name, [before, after]) = split_fields(row);
        let x = TestOperand::new(|_, pe| pack_bus(64, [before[pe % 4]]));
        assert_eq!(run_checked_alu(parse_alu_op(name), &x, &x).high[0].0[..4], after, "{row}");
    }
}

#[test]
fn vector_elements_match_the_emulator() {
    for row in VECTOR_CASES {
        let (name, [a, b, c, result]) = split_fields(row);
        let op = parse_mau_op(name, MauForm::Vfma);
        let (bits, c) = (
            op.precision.get_bit_width(),
            create_uniform_operand(op.get_port_precision(Port::C).get_bit_width(), &c),
        );
        let out = run_checked_vector_form(
            &op,
            &create_uniform_operand(bits, &a),
            Some(&create_uniform_operand(bits, &b)),
            Some(&c),
        );
        assert_eq!(get_first_element(&out, op.get_result_precision().get_bit_width()), result[0], "{row}");
    }
}

#[test]
fn vector_operands_match_the_emulator() {
    let long = |bits| create_uniform_operand(64, &[bits]);
    let run = |name, form, a: &TestOperand, b| {
        get_first_element(&run_checked_vector_form(&parse_mau_op(name, form), a, b, None), 64)
    };
    assert_eq!(run("fvpassa", MauForm::Vpassa, &long(0x0000_0042_8000_0000), None), 0);
    let (a, b) = (long(0x3e00_4280_4440_4540), long(0x3e00_4440_4620_4720));
    assert_eq!(run("hvmulr", MauForm::Vmul, &a, Some(&b)), 0x3e00_48d0_4c64_4e8a);
    assert_eq!(run("hvmul", MauForm::Vmul, &a, Some(&b)), 0x3f80_0000_4234_0000);
    let a = TestOperand {
        negate: true,
        conversion: Some(Conversion::Extend),
        ..create_uniform_operand(32, &[0xbf80_0001])
    };
    assert_eq!(run("dvmulu", MauForm::Vmul, &a, Some(&long(0xbff0_0000_0000_0001))), 0xbff0_0000_2000_0001);
}

#[test]
fn matrix_elements_match_the_emulator() {
    for row in MATRIX_CASES.iter().chain(EXTENDED_MATRIX_CASES) {
        let (actual, expected) = evaluate_matrix_case(row);
        assert_eq!(actual, expected, "{row}");
    }
}

#[test]
fn reductions_match_the_emulator() {
    for row in REDUCTION_CASES {
        let (name, [inputs, result]) = split_fields(row);
        let letters = name[5..].trim_start_matches('4');
        let operation = REDUCTIONS.iter().find(|reduction| reduction.1 == &letters[1..]).unwrap().0;
        let reduction = Reduction { operation, precision: parse_precision(letters) };
        let bits = reduction.precision.get_bit_width();
        let actual = if name.starts_with("l1") {
            let source = TestOperand::new(|_, pe| pack_bus(bits, [inputs[pe / 4 % inputs.len()]]));
            get_first_element(&run_checked_tree(reduction, false, inputs.len(), &source), bits)
        } else {
            let inputs: Vec<_> = inputs.iter().map(|&lane| [lane; 16]).collect();
            run_checked_stage(reduction, &inputs.iter().map(|input| &input[..]).collect::<Vec<_>>())[0]
        };
        assert_eq!(actual, result[0], "{row}");
    }
}

/// Returns the actual and the expected result of the case `text`.
fn evaluate_matrix_case(text: &str) -> (u64, u64) {
    let (name, [row, x, c, result]) = split_fields(text);
    let op = parse_mau_op(name, MauForm::Mfma);
    let distribute = |block: Vec<u64>| {
        TestOperand::new(|_, pe| {
            pack_bus(
                op.precision.get_bit_width(),
                block.chunks(block.len() / 4).nth(pe % 4).unwrap().to_vec(),
            )
        })
    };
    let bits = op.get_result_precision().get_bit_width();
    let (out, _) = run_checked_matrix_form(
        &op,
        &[distribute(row).buses.high[0]; 16],
        &distribute(x),
        Some(&create_uniform_operand(bits, &c)),
    );
    (get_first_element(&out, bits), result[0])
}

/// Splits the test case `row` at commas, and returns the first field and the parsed numbers of the other
/// fields.
fn split_fields<const COUNT: usize>(row: &str) -> (&str, [Vec<u64>; COUNT]) {
    let (name, rest) = row.split_once(", ").unwrap();
    (name, rest.split(", ").map(parse_numbers).collect::<Vec<_>>().try_into().unwrap())
}

fn parse_numbers(field: &str) -> Vec<u64> {
    let runs = field.split(' ').map(|run| run.split_once('*').unwrap_or((run, "1")));
    runs.flat_map(|(digits, count)| vec![u64::from_str_radix(digits, 16).unwrap(); count.parse().unwrap()])
        .collect()
}

fn create_uniform_operand(bits: u32, elements: &[u64]) -> TestOperand {
    TestOperand::new(|_, _| pack_bus(bits, elements.iter().copied()))
}

fn get_first_element(out: &Buses, bits: u32) -> u64 {
    extract_element(get_bus(out, 0, 0), bits, 0)
}

fn parse_precision(name: &str) -> Precision {
    name.chars().next().and_then(Precision::from_letter).unwrap()
}

fn parse_alu_op(text: &str) -> AluOp {
    let (name, length) =
        text.trim_start_matches('u').split_once('/').unwrap_or((text.trim_start_matches('u'), "9"));
    let function = match ALU_FAMILIES.iter().find(|family| family.name == &name[1..]).unwrap().function {
        AluFunction::Bfe(_) => AluFunction::Bfe(length.parse().unwrap()),
        AluFunction::Bfn(_) => AluFunction::Bfn(length.parse().unwrap()),
        function => function,
    };
    AluOp { function, precision: parse_precision(name), unsigned: text.starts_with('u') }
}

fn parse_mau_op(name: &str, form: MauForm) -> MauOp {
    let pair = name.starts_with('d').then_some(PePair::Upper);
    MauOp { form, precision: parse_precision(name), pair, round: name.ends_with('r'), matrix: None }
}

/// ALU test cases. The fields are: opcode, one lane of `x`, one lane of `y`, expected result.
const ALU_CASES: &[&str] = &[
    "ilsl, 80000003, 1, 6",
    "ilsr, 80000003, 1, c0000001",
    "uilsr, 80000003, 1, 40000001",
    "ibsl, 80000003, 1, 7",
    "ibsr, 80000003, 1, c0000001",
    "ilsl, 80000003, 21, 0",
    "ilsr, 80000003, 21, ffffffff",
    "uilsr, 80000003, 21, 0",
    "ibsl, 80000003, 21, 7",
    "ibsr, 80000003, 21, c0000001",
    "ilsl, 80000003, 40, 80000003",
    "ilsr, 80000003, 40, 80000003",
    "uilsr, 80000003, 40, 80000003",
    "ibsl, 80000003, 40, 80000003",
    "ibsr, 80000003, 40, 80000003",
    "ilsl, 80000003, ffffffff, 0",
    "ilsr, 80000003, ffffffff, ffffffff",
    "uilsr, 80000003, ffffffff, 0",
    "ibsl, 80000003, ffffffff, c0000001",
    "ibsr, 80000003, ffffffff, 7",
    "ssub, 7fff, ffff, 8000",
    "fmax, 80000000, 0, 80000000",
    "ffloor, bfc00000, 0, c0000000",
    "fftoi, c0300000, 0, fffffffe",
    "ufftoi, c0300000, 0, 2",
    "frsqrt, 3f800000, 0, 3f7c0000",
    "frsqrt, 40000000, 0, 3f340000",
    "frsqrt, c1100000, 0, 3ea80000",
    "frsqrt, 0, 0, 5f340000",
    "frsqrt, 7f800000, 0, 1f7c0000",
    "hrsqrt, 4200, 0, 3bf0",
    "drsqrt, 3ff0000000000000, 0, 3fef800000000000",
    "filrelud, 80000000, 3fc00000, 40400000",
];

/// Test cases of the suffix `r`. The fields are: input single, expected half.
const NARROWING_CASES: &[&str] = &[
    "3f802001, 3e01",
    "4f7fc000, 7dff",
    "307fe000, 0200",
    "80000000, 8000",
    "3f806000, 3e02",
    "cf7fe000, fe00",
    "ae8b137b, 802c",
    "ffc00001, ff00",
    "7f800000, 7e00",
    "4fb37fff, 7ece",
    "303f0872, 00fc",
    "307fdfff, 01ff",
    "3f802000, 3e00",
    "3fffe000, 4000",
    "30400000, 0100",
    "50400000, 7f00",
];

/// Block-float test cases. The fields are: opcode, input long words of four PEs, expected long words.
const BLOCK_CASES: &[&str] = &[
    "dbfn, 18efffffffffffff 98c0a411817accb8 18c1014203a0af43 98c4c87b15772cf5, 18f8000000000000 \
     98f10a411817accc 18f11014203a0af4 98f14c87b15772cf",
    "dbfn, c402ab73a9f8f1d1 205406d217193729 12986f12b6ace84b 9dce3f3d4bc47bf8, c40955b9d4fc78e8 \
     4400000000000000 4400000000000000 c400000000000000",
    "fbfn, 2f398ed7806638c2 aede4a920025df88 2db72ca880000000 2dd520d880000000, 2f5cc76c80000000 \
     af3792a400000000 2f0b72ca80000000 2f0d520e80000000",
    "fbfn, 7ed7aafff96f7bf1 ff64c8aa79633a1c 7f7fffff7939cb10 ff5fa0f7f97c63be, 7f800000f977bdf8 \
     ff80000079719d0e 7f800000795ce588 ff800000f97e31df",
    "gbfn, bbfbe550bcd0dab1 3d224bb53e7fffe2 3cb5fb64bc209e9d 3d9e6924bd76cff3, be81f7c0be8686e0 \
     3e8a24c03ec00000 3e85afe0be828280 3e93cd20be8f6d00",
    "gbfn, 0000000080000000 455fc4ccc4726bd3 c4462967000d6d56 44c63004c3b75b98, 45000000c5000000 \
     456fe260c51e4d80 c518c52045000000 45318c00c50b75c0",
    "hbfn/9, 585d800058d50000 81b60017d5b5597f 5642d21a81cf814e 000080d05989d54c, 592ed800596a5800 \
     d8005800d87759c0 5890d822d800d800 5800d80059c4d86a",
    "hbfe/7, 6dde61fde3fe5ffe 60d95fcce0d0dffd 5ff363fd637a5e17 5ffc606161c3e3fe, 707c7002f0040040 \
     005b003d805a8040 003f700470030021 0040004c0078f004",
    "hbfe/7, 3c1581caba2cc112 0000806a81d40000 00beb8db3c088173 41f2382881bd81c8, 44118000c409c462 \
     0000800080000000 0000c40644108000 447e440480008000",
    "hbfe/7, 7310ef236b42e6f8 e37bdef1db7c5798 d3fb4e7b4ad14729 c27a3e18ba55b788, 7662f6197607805f \
     801c800680020000 8000000000000000 8000000080008000",
];

/// Vector-form test cases. The fields are: opcode, `a`, `b`, `c`, expected result. The last four results
/// were calculated manually.
const VECTOR_CASES: &[&str] = &[
    "fvfma, 49800008, 49800008, d3800000, 4a000010",
    "fvfma, 3e3c24d8, c2d8a3f3, 419f3798, 36ecdff0",
    "fvfma, b82e4141, 4452bd98, 3d0f72a2, 3350a438",
    "fvfma, 39652301, b9c54267, 40000000, 40000000",
    "fvfma, b996cc06, 398b2c58, 40000000, 3fffffff",
    "fvfma, c2400000, bf400002, ac000000, 42100002",
    "fvfma, bfc00000, c0c00002, ab800001, 41100001",
    "fvfma, 77ab131e, f3a17f08, 4d02dfba, ff800000",
    "fvfmar, 30800001, c2400000, c0432000, c10c",
    "fvfmar, 391284cd, b9987f08, 3f936000, 3e4d",
    "fvfmar, bc1d2b55, 3f881336, 3c2715a1, 0000",
    "dvfmau, a6459c860b63a7b1, 561fffffffffffff, 3fd0000000000000, 3fd0000000000000",
    "dvfmaur, 40852afa97890131, 3fe4d7f6945acffe, c07b9370fdd20f3d, 2a04306d",
    "dvfmaur, 3e518bc4d1b56665, be73c66e7bf5684e, 4043492f30000000, 421a497a",
    "dvfmaur, 3ff8000000000000, bfc8000040000000, 3a28000000000000, be900002",
    "dvfmaur, 3fd8000000000000, 3fa8000040000000, b9f8000000000000, 3c900001",
    "dvfmaur, fff0000000000000, 0000000000000000, 0000000000000000, 00000000",
    "hvfma, 4400, 4400, 36800000, 42800000",
    "hvfma, 4400, 4400, 36800001, 42800001",
    "hvfma, 4400, 3e00, 3ebfc3b9, 4105fe1e",
    "hvfmar, 3d02, c700, 32400000, c642",
    "hvfmar, 3d02, c700, 32800000, c641",
    "hvfmar, a800, 9500, 3cb92000, 32e4",
    "hvfmar, 3a00, 9200, 401c6000, 4071",
    "hvfmar, fe00, 3e00, 7f800000, 7e00",
    "fvfma, 3fa6057e, 3f877086, 00000000, 3fafabbe",
    "fvfma, 00800001, 3f7ffffe, 00000000, 00800000",
    "fvfmar, 3f802000, 3f800000, 32000000, 3e01",
    "fvfmar, 32000000, 3f800000, 3f802000, 3e00",
];

/// Opcode, matrix row, `x`, `c` and result. `v*n` is `n` copies of `v`. The `f` and `d` rows were calculated
/// manually.
const MATRIX_CASES: &[&str] = &[
    "gmfma, 51400000 51000000*7, 3f800000 3fc00000*7, 3f800000, 40000000",
    "gmfma, 51400000 51000000*7, 3f800000 3fc00000*7, 40a00000, 40c00000",
    "gmfma, 51400000 51000000*7, 3f800000 3fc00000*7, 3f400000, 00000000",
    "fmfma, 3fc00001 3f800000*3, 3fc00001 3f800000*3, bf800004, 2d800000",
    "dmfmau, 3ff8000000000001 3ff0000000000000*3, 3ff8000000000001 3ff0000000000000*3, bff0000000000004, \
     3b70000000000000",
    "hmfma, 2755 a679 0000 803c a76d 01f0 260f 2746 a65a a600 80b4 81cf 01b5 27bc 009b 8000, ccf7 0080 \
     cc6b 80b5 8000 4de0 0000 8000 800a cd10 0196 4c00 4de9 00ee 0096 801d, 00000000, bd13f500",
    "hmfma, 48ee 00b1 0000 c9b3 0064 81d5 c974 493e 8139 c98a 0000 004e 8034 8071 c858 4935, bea6 0000 \
     3fc7 801d 805e 00d5 3e29 0000 010e be1b be28 8027 3ead 3e57 bf99 3e00, bfd5cb61, c0b6c2d9",
];

/// Like [`MATRIX_CASES`], with extended halves. The author of wogikaze/mncore recorded these from the
/// emulator.
const EXTENDED_MATRIX_CASES: &[&str] = &[
    "hmfma, 4076 c1d3 411b 8000 c000 804c 414f 0191 01ae 4176 0000 81f5 4000 01c6 0000 4153, \
     ccf7 0080 cc6b 80b5 8000 4de0 0000 8000 800a cd10 0196 4c00 4de9 00ee 0096 801d, 3e1c80ec, c41eeef8",
    "hmfma, 42c8 81a1 4335 0049 c3eb 80e5 c2bc 8119 005e 0008 43ad 0000 0188 0139 8098 c377, \
     c557 8104 4538 801b c4e6 019f 4438 44ba c53d 4545 4420 0124 81c2 c55f 8127 0012, 4251bf4e, 42f26b27",
    "hmfma, 9c00 80a7 1c26 9cb7 1ceb 1d41 9ce9 1c65 813a 0000 9c00 01bb 1d1f 9c23 9d1a 9cba, \
     b000 0180 8088 31e3 b14b b161 0000 b010 3084 314c 01ec b000 b000 00a2 0181 b1eb, b3e1c5e7, b49657ba",
    "hmfma, 3eb0 8000 8000 bfae 8185 0000 3fec bfa6 be8e be00 beea 80d6 00c2 813e bee4 be07, \
     26ac a780 a623 802a a76b 0185 0029 814f 8000 275f 0124 01e8 01ae a74d 2600 0000, 00000000, 390c1900",
    "hmfma, ad1f 0172 0000 819f 0000 0063 2d1f 80b3 80e3 0102 80c4 003e 8000 ad92 2d6b ac77, \
     5f88 5fe2 80b2 de00 81e1 de00 5f0c 5f01 5f41 018f 5eec 5e00 df95 de43 81ae 00f1, c04a137a, c1c9fa6f",
    "hmfma, b474 3400 008d 8124 349a 3400 001f 34cd 3411 b542 00bc b4c1 b53f 81ed b400 8000, \
     d000 d0a1 d17f d073 8002 00b7 816e 80b7 0026 d032 011a d107 505b 801f 80c9 5194, 3e46fc7f, 41136cf2",
];

/// Reduction test cases. The fields are: opcode, one lane of each input, expected result.
const REDUCTION_CASES: &[&str] = &[
    "l1bmr4ffadd, bfcf5043 bd00dc74 c0822472 423a773c, 422397f4",
    "l1bmr4ffadd, 3ccbe800 bf41bf92 c1800000 310259ab, c185db02",
    "l1bmr4ffadd, 00e4672e 80e46731 00000000 00000000, 00000000",
    "l1bmr4ffadd, ffa890f5 bf232000 7fbc0000 80a60ad9, 7f800000",
    "l1bmr4ffadd, ff800001 00000000 00000000 81000001, ff800000",
    "l1bmrffadd, 40ffffff 40980000 7f1ab068 7ef75857 3c7fffff 3bcbea63 bfac17f1 c0000000 3d34d479 \
     01a2ae8c 429f745c 4d800000 023144eb c2f1b18f ff000000 3fffffff, 7f800000",
    "l1bmrffadd, f05c2b4f 705c2b4f f05c2b4f 705c2b4f f05c2b4e 705c2b4f 705c2b4e 705c2b4f 705c2b4e \
     f05c2b4e 705c2b4f 705c2b4e f05c2b4e 705c2b4f 705c2b4f 705c2b4f, 71a5207b",
    "l1bmrhfadd, 06f3 c162 0600 3d52 f9ff 7c00 4835 b138 ba00 c070 08a8 c684 f65d cb9e 1ef0 cdff, 78d2",
    "l2bmrhfadd, 425b 3468 b3d0 3af5 3ac7 367c 3ad5 b390, 42ec",
    "l2bmrhfadd, c189 4189 4189 4188 c188 c188 c188 4189, 3000",
    "l1bmr4hmax, 0001 0000 0000 01ff, 01ff",
    "l1bmr4hmax, 7fff 3f2e b3ff 835a, 7fff",
    "l1bmr4hmax, 8000 0000 0000 be00, 0000",
    "l1bmr4sand, 0001 0020 0400 8000, 0001",
    "l1bmr4sand, 0000 fffc 7ffe 8001, 0000",
];
