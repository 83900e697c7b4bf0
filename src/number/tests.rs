use super::*;
use ValueType::{
    Bits, BlockHalf, Double, Float, Half, Hex, Int, Long, Posit64, Short, Text, UInt, ULong, UShort,
};
use fastrand::Rng;
use std::cmp::Ordering;

fn format_g(value: f64) -> String {
    let mut text = String::new();
    write_printf_g(value, &mut text);
    text
}

#[test]
fn floats_have_no_subnormals_and_no_nan() {
    let half = Format::HALF;
    assert_eq!(
        [0x3e00, 0x0200, 0x7dff].map(|bits| half.to_f64(bits)),
        [1.0, compute_power_of_two(-30), 4290772992.0]
    );
    assert_eq!([0x7e37, 0xffff].map(|bits| half.to_f64(bits)), [f64::INFINITY, f64::NEG_INFINITY]);
    assert_eq!(half.to_f64(0x81ff).to_bits(), (-0f64).to_bits());
    assert_eq!(Format::DOUBLE.to_f64(1), 0.0);
    assert_eq!(
        [1e10, -1e-10, 1025.0, 1027.0].map(|value| half.from_f64(value)),
        [0x7e00, 0x8000, 0x5200, 0x5202]
    );
    assert_eq!(half.from_f64(compute_power_of_two(-30) * 0.9999), 0x0200);
}

#[test]
fn singles_round_like_ieee_754() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..10_000 {
        let value = f64::from_bits(rng.u64(900 << 52..1200 << 52) & u64::MAX << rng.u32(..32));
        assert_eq!(Format::SINGLE.from_f64(value), u64::from((value as f32).to_bits()), "{value}");
    }
}

#[test]
fn printf_g_rounds_ties_to_even_and_switches_notation() {
    let values =
        [100000.0, 999999.5, 123456789.0, 1e300, 0.0001, 0.00001, 1.015625, 1.046875, -585728.0, 0.5];
    assert_eq!(
        values.map(format_g).join(" "),
        "100000 1e+06 1.23457e+08 1e+300 0.0001 1e-05 1.01562 1.04688 -585728 0.5"
    );
    let values = [0.0, -0.0, f64::NEG_INFINITY, f64::MAX, f64::MIN_POSITIVE, 1000005.0, 0.000099999999];
    assert_eq!(values.map(format_g).join(" "), "0 -0 -inf 1.79769e+308 2.22507e-308 1e+06 0.0001");
}

#[test]
fn printf_g_matches_exact_rounding() {
    let mut rng = Rng::with_seed(2);
    let doubles = (0..20_000).map(|_| f64::from_bits(rng.u64(1 << 52..2047 << 52)));
    let halves = (0x0200..0x7e00).map(|bits| Format::HALF.to_f64(bits));
    for value in doubles.chain(halves).chain((-1022..1024).map(compute_power_of_two)) {
        assert_eq!(format_g(value).parse::<f64>(), format!("{value:.5e}").parse(), "{value:e}");
    }
}

#[test]
fn python_repr_matches_python() {
    let values = [2.0, 1e-5, 0.0001, 1e16, 1e15, -0.1, 1.5e300, 5e-324, -0.0, f64::INFINITY, f64::NAN];
    let expected = "2.0 1e-05 0.0001 1e+16 1000000000000000.0 -0.1 1.5e+300 5e-324 -0.0 inf nan";
    assert_eq!(values.map(format_python_repr).join(" "), expected);
    // 2^-25 is a decimal tie. For 2^-24, the nearest 16-digit decimal parses to an adjacent double.
    assert_eq!(format_python_repr(compute_power_of_two(-25)), "2.9802322387695312e-08");
    assert_eq!(format_python_repr(compute_power_of_two(-24)), "5.960464477539063e-08");
}

#[test]
fn block_elements_have_no_hidden_bit() {
    assert_eq!(decode_block_element(Precision::Double, 0x3ff8 << 48, None), 1.0);
    assert_eq!(decode_block_element(Precision::Single, 0xc020_0000, None), -1.0);
    assert_eq!(decode_block_element(Precision::PseudoSingle, 0x3fc0_001f, None), 1.0);
    assert_eq!(decode_block_element(Precision::Half, 0x3e00, None), 0.0);
    assert_eq!(decode_block_element(Precision::Half, 0x0100, None), 0.0);
    assert_eq!(decode_block_element(Precision::Half, 0x0100, Some(31)), 1.0 / 64.0);
    assert_eq!(decode_block_element(Precision::Half, 0xfe00, None), f64::NEG_INFINITY);
}

#[test]
fn posits_match_reference_values() {
    let cases = [
        (0, 0.0),
        (0x4000 << 48, 1.0),
        (0xc000 << 48, -1.0),
        (0x4200 << 48, 1.5),
        (0x4400 << 48, 2.0),
        (0x3c00 << 48, 0.5),
        (0x6000 << 48, 256.0),
        (0x2000 << 48, 1.0 / 256.0),
        (0xba00 << 48, -3.0),
        (posit::NAR - 1, compute_power_of_two(496)),
        (posit::NAR - 2, compute_power_of_two(488)),
        (posit::NAR - 3, compute_power_of_two(484)),
        (1, compute_power_of_two(-496)),
        (2, compute_power_of_two(-488)),
        (3, compute_power_of_two(-484)),
        (u64::MAX, -compute_power_of_two(-496)),
    ];
    for (bits, value) in cases {
        assert_eq!((posit::to_f64(bits), posit::from_f64(value)), (value, bits));
        let exact = format!("{value:.500}");
        assert_eq!(
            (posit::from_decimal(&exact), posit::compute_decimal_error(bits, &exact)),
            (Some(bits), 0.0),
            "{value}"
        );
    }
    let fields = Posit64.describe_fields(0xba00 << 48);
    assert_eq!(fields.unwrap(), "sign -, regime 0, exponent 1, fraction 0x200000000000000 / 2^58");
}

#[test]
fn posits_round_to_even_and_never_to_zero_or_nar() {
    let one = 0x4000 << 48;
    // 1 + 2^-59 lies halfway between 1 and the next posit.
    let tie = "1.00000000000000000173472347597680709441192448139190673828125";
    assert_eq!(posit::from_decimal(tie), Some(one));
    assert_eq!(posit::from_decimal(&format!("{tie}00000000001")), Some(one + 1));
    assert_eq!(posit::from_decimal("0.1"), Some(0x3266_6666_6666_6666));
    assert_eq!(posit::from_decimal("1e99999999999999999999999"), Some(posit::NAR - 1));
    assert_eq!(posit::from_decimal("-.1E-99999999999999999999999"), Some(u64::MAX));
    assert_eq!(posit::from_decimal("-0e999999"), Some(0));
    assert_eq!(
        [492, 493].map(|scale| posit::from_f64(compute_power_of_two(scale))),
        [posit::NAR - 2, posit::NAR - 1]
    );
    assert_eq!([5e-324, f64::NAN].map(posit::from_f64), [1, posit::NAR]);
    for text in
        ["", ".", "-", "1e", "inf", "nan", "1_0", "0x1", "1.-2", &"1".repeat(posit::MAX_TEXT_LENGTH + 1)]
    {
        assert_eq!(posit::from_decimal(text), None, "{text}");
    }
}

#[test]
fn posit_error_exceeds_double_precision() {
    let one = 0x4000 << 48;
    assert_eq!(posit::compute_decimal_error(one + 1, "1"), compute_power_of_two(-58));
    assert_eq!(posit::compute_decimal_error(one, "1.000000000000000000000000000001"), -1e-30);
    assert_eq!(posit::compute_decimal_error(one.wrapping_neg(), "+2.5"), -3.5);
    assert_eq!(posit::compute_decimal_error(one, "1e400"), f64::NEG_INFINITY);
    assert_eq!(posit::compute_decimal_error(0, "1e-99999"), 0.0);
    assert_eq!(["NaR", "1"].map(|text| posit::compute_decimal_error(posit::NAR, text)), [0.0, f64::INFINITY]);
    assert_eq!(posit::compute_decimal_error(one, "NaR"), f64::INFINITY);
}

#[test]
fn posit_text_is_shortest_and_round_trips() {
    for text in ["0.1", "-1.5", "100.0", "1e-07", "3.14159265358979", "1e+100", "0.0", "NaR"] {
        assert_eq!(posit::to_decimal(posit::from_decimal(text).unwrap()), text);
    }
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let small = rng.u64(..) >> rng.u32(..64);
        for bits in [small, small.wrapping_neg(), posit::NAR.wrapping_sub(small)] {
            assert_eq!(posit::from_decimal(&posit::to_decimal(bits)), Some(bits), "{bits:x}");
        }
    }
}

#[test]
fn formats_lanes_of_each_type() {
    let cases = [
        (Hex, 1, "00000000_00000001"),
        (Bits, 1 << 63 | 5, "10000000_00000000_00000000_00000000_00000000_00000000_00000000_00000101"),
        (Long, u64::MAX, "-1"),
        (ULong, u64::MAX, "18446744073709551615"),
        (Int, 0xffff_fffe_0000_0007, "-2, 7"),
        (UShort, 0xffff_0001_0002_0003, "65535, 1, 2, 3"),
        (Double, 0x7ff8 << 48, "inf"),
        (Float, 0x33d6_bf95_3dcc_cccd, "1e-07, 0.1"),
        (Half, 0x3f00_5600_8001_3733, "1.5, 4096.0, -0.0, 0.1"),
        (BlockHalf, 0x3f00_3e80_3e00_bf80, "1.0, 0.5, 0.0, -1.5"),
        (Text, u64::from_be_bytes(*b"a\"\x1b\n\x9b\\ \0"), r#""a\"\x1b\n\x9b\\ \x00""#),
    ];
    for (value_type, bits, text) in cases {
        assert_eq!(value_type.format_long_word(bits), text);
    }
    assert_eq!(Float.describe_fields(0xc040_0000).unwrap(), "sign -, exponent 128 (2^1), mantissa 0x400000");
    assert_eq!(Int.describe_fields(1), None);
}

#[test]
fn formatted_lanes_round_trip() {
    let mut rng = Rng::with_seed(4);
    for value_type in ValueType::ALL.into_iter().filter(|&kind| kind.is_float() || kind.format_lane(1) == "1")
    {
        for _ in 0..500 {
            let bits = value_type.extract_lane(rng.u64(..), 0);
            // Skips tiny values: a block element may underflow when it is encoded with its own exponent.
            if value_type.to_f64(bits).abs() >= 1e-9 {
                let parsed = value_type.parse_lane(&value_type.format_lane(bits)).unwrap();
                assert_eq!(value_type.compare_lanes(parsed, bits), Ordering::Equal, "{value_type} {bits:x}");
            }
        }
    }
}

#[test]
fn rejects_out_of_range_values() {
    assert_eq!(Short.parse_lane("-32768"), Ok(0x8000));
    assert_eq!(Float.parse_lane("0x3f80_0000"), Ok(0x3f80_0000));
    assert_eq!(Hex.parse_lane("-1"), Ok(u64::MAX));
    assert_eq!(Text.parse_lane("\"ab\""), Ok(0x6162 << 48));
    for (value_type, text) in [
        (Short, "32768"),
        (UInt, "-1"),
        (Half, "0x10000"),
        (Float, "nan"),
        (Int, "1.5"),
        (Text, "\"123456789\""),
        (Text, "\""),
    ] {
        assert!(value_type.parse_lane(text).is_err(), "{value_type} {text}");
    }
}

#[test]
fn comparison_is_numeric() {
    assert_eq!(Long.compare_lanes(1 << 62, (1 << 62) + 1), Ordering::Less);
    assert_eq!(
        [Short, UShort].map(|kind| kind.compare_lanes(0xffff, 1)),
        [Ordering::Less, Ordering::Greater]
    );
    assert_eq!(Half.compare_lanes(0x8000, 0x0001), Ordering::Equal);
    assert_eq!(Half.compare_lanes(0xc000, 0xbe00), Ordering::Less);
    assert_eq!(Posit64.compare_lanes(0xc000 << 48, 1), Ordering::Less);
}

#[test]
fn parses_type_names() {
    for (index, value_type) in ValueType::ALL.into_iter().enumerate() {
        assert_eq!((value_type.get_name().parse(), value_type as usize), (Ok(value_type), index));
    }
    assert_eq!("U32".parse(), Ok(UInt));
    assert!("quad".parse::<ValueType>().unwrap_err().contains("hex, bits, long"));
}
