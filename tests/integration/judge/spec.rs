use super::{judge_text, make_tensor_spec, parse_cell, parse_testcase, write_testcase};
use crate::common::screen::assert_snapshot;
use serde_json::{Value as Json, json};
use vsmdb::internal::judge::{Array, ArrayValue, Dtype, Element, Layout, Tensor, Tolerance, format_testcase};
use vsmdb::internal::number::ValueType;

fn write_output_only(layout: &str, dtype: &str, values: &str) -> Result<String, String> {
    write_testcase(format!(
        r#"{{"output": {{"place": "$d0", "layout": "{layout}", "dtype": "{dtype}", "values": {values}}}}}"#
    ))
}

#[test]
fn maps_index_digits_through_layout() {
    let layout = "(32, 16)/((8_L2B:1, 4:2), (2:1,4_PE:1, 2_W:1); B@[L1B])".parse().unwrap();
    let tensor = Tensor::from_layout("a", parse_cell("$lm8m5"), &layout, ValueType::Float.into()).unwrap();
    let element = tensor.find_element_at(13 * 16 + 11).unwrap();
    assert_eq!(
        (element.format_label(), element.format_location()),
        ("a[13,11]".into(), "$m15n1c1m5p1".into())
    );
    assert_eq!(
        tensor.find_elements_in(parse_cell("$lm14n1c1b6m5p1")).map(Element::lane).collect::<Vec<_>>(),
        [0, 1]
    );
}

#[test]
fn converts_spec_to_official_statements() {
    let inputs = [
        make_tensor_spec(
            "$lm[4:8]",
            "((2:1, 2_W:1); B@[L2B,L1B,MAB,PE])",
            "Float",
            json!([0.1, "0x7f800000", "-2"]),
        ),
        make_tensor_spec("$ln0", "((2_L1B:4), (4:1); B@[L2B,PE])", "ULong", json!([[u64::MAX]])),
        make_tensor_spec("$d[26:27]@2", "(8_W:1)", "String", json!("a / \"\n")),
        make_tensor_spec("$lc64", "(3,)/((8_L2B:1))", "Posit64", json!([1, "-0.1", "NaR"])),
    ];
    let output = make_tensor_spec("$d0", "((2_L2B:2), (4_W:1))", "Half", json!([[0.1, 2], [3, 1e-5]]));
    assert_snapshot(
        "testcase_from_spec",
        &write_testcase(json!({ "inputs": inputs, "output": output, "rtol": 0.01 })).unwrap(),
    );
}

#[test]
fn reports_cause_of_invalid_specs() {
    let valid = || make_tensor_spec("$lm0", "((4_PE:1); B@[MAB])", "Long", json!([1, 2]));
    let invalid_inputs = [
        make_tensor_spec("$aluf", "(2:1)", "Long", json!([1])),
        make_tensor_spec("$lm[0:2]", "(2:1)", "Long", json!([1, 2])),
        make_tensor_spec("$lm0m3p1", "(1:1)", "Long", json!([1])),
        make_tensor_spec("$lr0", "(2:1", "Long", json!([1])),
        make_tensor_spec("$lr0", "(3)/(2:1)", "Long", json!([1])),
        make_tensor_spec("$lr0", "(0:1)", "Long", json!([1])),
        make_tensor_spec("$lr0", "(4000000000:1, 4000000000:1, 4000000000:1)", "Long", json!([1])),
        make_tensor_spec("$lr0", "((2_PE:1); B@[PE])", "Long", json!([1])),
        make_tensor_spec("$lr0", "(2:256)", "Long", json!([1, 2])),
        make_tensor_spec("$lr0", "(2_W:1)", "Long", json!([1, 2])),
        make_tensor_spec("$d0", "(2_L2B:1)", "Long", json!([1, 2])),
        make_tensor_spec("$lr0", "(2:0)", "Long", json!([1, 2])),
        make_tensor_spec("$lr0", "(2_W:2)", "Short", json!([1, 2])),
        make_tensor_spec("$lr0", "(2:1)", "Long", json!([1, 2, 3])),
        make_tensor_spec("$lr0", "((2:1), (2:2))", "Long", json!([[1, 2], [3]])),
        make_tensor_spec("$lr0", "(2:1)", "Float", json!(["nan"])),
        make_tensor_spec("$lr0", "(2:1)", "UByte", json!(["0x100"])),
        make_tensor_spec("$lr0", "(2:1)", "Long", json!([])),
        make_tensor_spec("$lr0", "(2:1)", "Long", Json::Null),
    ];
    let format_error =
        |input| write_testcase(json!({ "inputs": [valid(), input], "output": valid() })).unwrap_err() + "\n";
    assert_snapshot("spec_errors", &invalid_inputs.map(format_error).concat());
}

/// Each testcase is long enough to be parsed in several batches.
#[test]
fn round_trips_testcases_in_every_dtype() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in
        ["ULong", "Int", "Short", "UByte", "Double", "Float", "Half", "E5M2", "E4M3", "String", "Posit64"]
    {
        let dtype: Dtype = name.parse().unwrap();
        let layout: Layout =
            format!("(({}_W:1, 3:1), (8_L2B:1, 4_PE:1), (3:3, 16_MAB:1))", dtype.lane_count())
                .parse()
                .unwrap();
        let lanes = std::iter::repeat_with(|| dtype.extract_lane(random.u64(..), 0))
            .filter(|&bits| dtype.to_f64(bits).is_finite());
        let values: Array = lanes.take(layout.shape().iter().product()).map(ArrayValue::Bits).collect();
        let input = Tensor::from_input_values("in", parse_cell("$ln6b3"), &layout, dtype, &values).unwrap();
        let output = Tensor::from_expected_values(
            "out",
            parse_cell("$ln6b3"),
            &layout,
            dtype,
            &values,
            Tolerance::default(),
        )
        .unwrap();
        let testcase = parse_testcase(&format_testcase(&[input], &output).unwrap()).unwrap();
        let verdict = testcase.verdict(&testcase.board(), None);
        let expected_shape = if dtype == Dtype::String { values.shape() } else { layout.shape() };
        assert_eq!((testcase.output().shape(), verdict.wrong()), (expected_shape, 0), "{dtype}");
        assert_eq!(verdict.actual.into_iter().map(ArrayValue::Bits).collect::<Array>(), values);
    }
}

#[test]
fn reads_column_major_npy_in_row_major_order() {
    let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
    let data = [1i16, 4, 2, 5, 3, -6].map(i16::to_be_bytes).concat();
    let bytes = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &data].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |bytes: &[u8]| std::fs::write(&file, bytes).map(|()| Array::read_npy(file.path())).unwrap();
    assert_eq!(read(&bytes), Array::new(vec![2, 3], [1, 2, 3, 4, 5, -6].map(ArrayValue::Integer).into()));
    assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
}

#[test]
fn rejects_finite_values_that_overflow_their_dtype() {
    let cases = [
        ("Float", "1e39"),
        ("Float", "\"-1e39\""),
        ("Half", "1e10"),
        ("Double", "1e999"),
        ("E5M2", "7e4"),
        ("E4M3", "500"),
    ];
    for (dtype, value) in cases {
        let error = write_output_only("(1:1)", dtype, &format!("[{value}]")).unwrap_err();
        assert!(error.contains("is out of range for type"), "{dtype} {value}: {error}");
    }
    assert!(write_output_only("(1:1)", "Float", "[3.4e38]").is_ok());
}

#[test]
fn names_non_json_constants_and_npz_archives() {
    for (values, expected) in [
        ("[1,\n NaN]", "MN-Core has no NaN"),
        ("[Infinity]", "write \"inf\""),
        ("[-Infinity]", "write \"inf\""),
    ] {
        let error = write_output_only("(2:1)", "Double", values).unwrap_err();
        assert!(error.contains(expected), "{values}: {error}");
    }
    let archive = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&archive, b"PK\x03\x04").unwrap();
    assert!(Array::read_npy(archive.path()).unwrap_err().contains(".npz archive"));
}

#[test]
fn writes_only_literals_and_shapes_that_the_official_judge_can_read() {
    let cases = [
        ("(2:1)", "Double", r#"["-inf"]"#, "expect=[-1e999] / Double @[0]\n"),
        ("((2:2), (2:1))", "Long", "[7, 8, 9]", "expect=[9] / Long @[2]\n"),
        ("((2:2), (2:1))", "Long", "[7, 8]", "expect=[8] / Long @[0,1]\n"),
        ("((2:1), (2_W:1))", "String", r#"["ab", "cd"]"#, "expect=\"cd\" / String @[2],[3]\n"),
        ("(8_W:1)", "String", r#"" / / ""#, "expect=\" \\x2f \\x2f \" / String @[0],[1],[2],[3],[4]\n"),
    ];
    for (layout, dtype, values, expected_end) in cases {
        let text = write_output_only(layout, dtype, values).unwrap();
        assert!(text.ends_with(expected_end) && parse_testcase(&text).is_ok(), "{text}");
    }
}

#[test]
fn judges_tensors_in_pdm() {
    let make_spec = |location| make_tensor_spec(location, "(64:1)", "Long", (1..=64).collect());
    let spec = json!({ "inputs": [make_spec("$p64n1")], "output": make_spec("$p128n2") });
    let testcase = parse_testcase(&write_testcase(spec).unwrap()).unwrap();
    assert!(judge_text(&testcase, "mvp/n64 $p64@1 $p128@2").is_accepted());
    assert_eq!(judge_text(&testcase, "mvp/n64 $p64@1 $d128@2").verdict.unwrap().wrong(), 64);
}
