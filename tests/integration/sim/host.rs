//! `--load`, `--raise`, `--save` and several programs in a row, through `vsmdb run`.

use crate::common::process::{build_command, capture_output, create_directory_with};
use npyz::{AutoSerialize, Deserialize, NpyFile, Order, WriteOptions, WriterBuilder};
use std::fs;
use tempfile::TempDir;
use vsmdb::internal::isa::{Cell, Lanes, Memory, Pe};
use vsmdb::internal::number::ValueType;
use vsmdb::internal::sim::HostConfig;

/// Waits for the host, and doubles the 64 doubles at `$p0` into `$p64`.
const DOUBLING_KERNEL: &str = "\
nop; wait i10
mvp/n64i01 $p0@0 $lc0@0.0
nop; wait i01
l2bmb@0 $lc0 $lb0
nop/3
l1bmd $lb0 $nowrite
dvadd $lbf $lbf $nowrite
l1bmd $mauf $lb256
nop/3
l2bm@0 $lb256 $lc64
nop/3
mvp/n64 $lc64@0.0 $p64@0
";

fn encode_npy<T: AutoSerialize + Copy>(shape: &[u64], order: Order, elements: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer =
        WriteOptions::new().default_dtype().shape(shape).order(order).writer(&mut bytes).begin_nd().unwrap();
    writer.extend(elements.iter().copied()).unwrap();
    writer.finish().unwrap();
    bytes
}

fn encode_vector<T: AutoSerialize + Copy>(elements: &[T]) -> Vec<u8> {
    encode_npy(&[elements.len() as u64], Order::C, elements)
}

/// A file with this header dictionary, followed by `data`.
fn encode_with_header(dictionary: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{dictionary}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn read_npy<T: Deserialize>(directory: &TempDir, name: &str) -> (Vec<u64>, Vec<T>) {
    let file = NpyFile::new(fs::File::open(directory.path().join(name)).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

fn run_with_arguments(directory: &TempDir, arguments: &str) -> (i32, String, String) {
    capture_output(&mut build_command(directory, &format!("run {arguments}")))
}

#[track_caller]
fn run_successfully(directory: &TempDir, arguments: &str) -> String {
    let (status, stdout, stderr) = run_with_arguments(directory, arguments);
    assert_eq!((status, stderr.as_str()), (0, ""), "{arguments}");
    stdout
}

fn list_files(directory: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn runs_a_kernel_from_an_array_to_an_array() {
    let inputs: Vec<f64> = (0..64).map(|index| f64::from(index) * 0.25 - 3.0).collect();
    let directory =
        create_directory_with(&[("kernel.vsm", DOUBLING_KERNEL.into()), ("a.npy", encode_vector(&inputs))]);
    run_successfully(
        &directory,
        "kernel.vsm --load '$p0n0=a.npy' --raise i10 --save '$p64..128n0:double=out.npy'",
    );
    assert_eq!(read_npy(&directory, "out.npy"), (vec![64], inputs.iter().map(|input| 2.0 * input).collect()));
}

#[test]
fn stall_names_the_option_and_saves_nothing() {
    let directory = create_directory_with(&[("kernel.vsm", DOUBLING_KERNEL)]);
    let (status, _, stderr) =
        run_with_arguments(&directory, "kernel.vsm --save '$p64..128n0:double=out.npy'");
    assert!(status == 1 && stderr.contains("error[stall]") && stderr.contains("`--raise i10`"), "{stderr}");
    assert_eq!(list_files(&directory), ["kernel.vsm"]);
}

#[test]
fn host_raises_tag_only_for_stalling_wait() {
    let mv = "mvp/n64i10 $p0@0 $lc0@0.0\n";
    let wait = "nop; wait i10\n";
    let directory = create_directory_with(&[
        ("once.vsm", [wait, mv, wait, wait].concat()),
        ("twice.vsm", [mv, mv, wait].concat()),
    ]);
    run_successfully(&directory, "once.vsm --raise i10");
    let (status, _, stderr) = run_with_arguments(&directory, "twice.vsm --raise i10");
    assert!(
        status == 1
            && stderr.contains("i10 was raised more than once")
            && stderr.contains("raised again here"),
        "{stderr}"
    );
}

#[test]
fn packs_the_first_element_into_the_most_significant_lane() {
    let half = npyz::half::f16::from_f32;
    let big_endian =
        encode_with_header("{'descr': '>i4', 'fortran_order': False, 'shape': (1,)}", &[0, 0, 1, 2]);
    for (type_suffix, array, expected) in [
        ("", encode_vector(&[1.5f32, -2.0, 1.0]), [0x3fc0_0000_c000_0000, 0x3f80_0000_0000_0000]),
        ("", encode_vector(&[-1i16, 2, 3, 4, 5]), [0xffff_0002_0003_0004, 0x0005_0000_0000_0000]),
        ("", encode_vector(&[1u8, 2]), [0x0102_0000_0000_0000, 0]),
        ("", encode_vector(&[half(1.0), half(-1.5)]), [0x3e00_bf00_0000_0000, 0]),
        (
            "",
            encode_npy(&[2, 3], Order::Fortran, &[1u16, 4, 2, 5, 3, 6]),
            [0x0001_0002_0003_0004, 0x0005_0006_0000_0000],
        ),
        ("", big_endian, [0x0000_0102_0000_0000, 0]),
        (":half", encode_vector(&[1.0f64, 65536.0]), [0x3e00_5e00_0000_0000, 0]),
        (":int", encode_vector(&[-2i64, 7]), [0xffff_fffe_0000_0007, 0]),
        (":float", encode_vector(&[3i64]), [0x4040_0000_0000_0000, 0u64]),
    ] {
        let directory = create_directory_with(&[("empty.vsm", b"nop\n".to_vec()), ("a.npy", array)]);
        run_successfully(
            &directory,
            &format!("empty.vsm --load '$d511n2{type_suffix}=a.npy' --save '$d511..513n2=out.bin'"),
        );
        assert_eq!(
            fs::read(directory.path().join("out.bin")).unwrap(),
            expected.map(u64::to_be_bytes).concat(),
            "{expected:x?}"
        );
    }
}

#[test]
fn loads_into_every_selected_unit_and_saves_a_dimension_for_each_omitted_level() {
    let directory = create_directory_with(&[
        ("add.vsm", b"sadd $subpeid $lm4 $ln2\n".to_vec()),
        ("a.bin", 0x000a_0014_001e_0028u64.to_be_bytes().to_vec()),
        ("h.bin", 0x3e00_7c00_0001_7e01u64.to_be_bytes().to_vec()),
    ]);
    let loads = "--load '$lm4=a.bin' --load '$lb3n1c0b7=h.bin'";
    run_successfully(
        &directory,
        &format!("add.vsm {loads} --save '$ln2..4n1c1b2m3:short=s.npy' --save '$lb3n1c0b7:half=h.npy'"),
    );
    let expected: Vec<i16> = (0..4).flat_map(|pe| [10, 20, 30, 40].map(|input| input + pe)).collect();
    assert_eq!(read_npy(&directory, "s.npy"), (vec![4, 4], expected));
    assert_eq!(read_npy(&directory, "h.npy"), (vec![4], vec![1.0, 2f32.powi(31), 0.0, f32::INFINITY]));
}

#[test]
fn runs_concatenated_programs_and_names_file_in_diagnostic() {
    let directory = create_directory_with(&[
        ("first.vsm", "imm i\"7\" $lr0\nquit\nimm i\"9\" $lr0"),
        ("second.vsm", "iinc $lr0 $ls0\nd geth $s0n0c0b0m0p0 1\n"),
        ("stall.vsm", "nop\nnop; wait i22\n"),
    ]);
    let dump = run_successfully(&directory, "first.vsm second.vsm");
    assert!(dump.contains("(0x0000, 0x0008)"), "{dump}");
    let (status, _, stderr) = run_with_arguments(&directory, "first.vsm stall.vsm");
    assert!(status == 1 && stderr.contains("stall.vsm:2:1"), "{stderr}");
}

#[test]
fn rejects_invalid_input_without_writing_output() {
    let vector = encode_vector(&[1.0f64, 2.0, 1e300]);
    let directory = create_directory_with(&[
        ("a.npy", vector.clone()),
        ("archive.npz", b"PK\x03\x04....".to_vec()),
        ("big.npy", encode_vector(&[70000i32])),
        (
            "complex.npy",
            encode_with_header("{'descr': '<c16', 'fortran_order': False, 'shape': (1,)}", &[0; 16]),
        ),
        ("empty.bin", Vec::new()),
        (
            "huge.npy",
            encode_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999,)}", &[]),
        ),
        ("odd.bin", vec![0; 12]),
        ("p.vsm", b"nop\n".to_vec()),
        ("short.npy", vector[..vector.len() - 1].to_vec()),
        ("table.csv", b"1.0,2.0\n".to_vec()),
        ("text.npy", b"1.0,2.0\n".to_vec()),
    ]);
    let files = list_files(&directory);
    for (arguments, expected_status, message) in [
        ("--load '$p0=missing.npy'", 1, "cannot read missing.npy"),
        ("--load '$p0=archive.npz'", 1, ".npz archive"),
        ("--load '$p0=complex.npy'", 1, "its dtype is '<c16'"),
        ("--load '$p0=empty.bin'", 1, "no elements"),
        ("--load '$p0=huge.npy'", 1, "does not match its 0 bytes"),
        ("--load '$p0=odd.bin'", 1, "has 12 bytes"),
        ("--load '$p0=short.npy'", 1, "does not match its 23 bytes"),
        ("--load '$p0=table.csv'", 1, "it is text"),
        ("--load '$p0=text.npy'", 1, "not a .npy file"),
        ("--load '$p0:int=a.npy'", 1, "cannot be stored as int"),
        ("--load '$p0:float=a.npy'", 1, "element 2 is 1e+300, which is out of range for float"),
        ("--load '$p0:short=big.npy'", 1, "element 0 is 70000"),
        ("--load '$p0..2=a.npy'", 1, "the range has only 2"),
        ("--load '$p524286=a.npy'", 1, "PDM ends 2 long words after"),
        ("--load '$m1=a.npy'", 2, "must be even"),
        ("--load '$aluf=a.npy'", 2, "expected a GRF"),
        ("--load =a.npy", 2, "single quotes"),
        ("--load '$p0'", 2, "expected a location, `=` and a file"),
        ("--raise i00", 2, "from `i01` to `iff`"),
        ("--save '$p0..2n0=b.npy'", 2, "needs an element type"),
        ("--save '$p0..2n0:bhalf=b.npy'", 2, "not an element type"),
        ("--save '$p0..524289n0:int=b.npy'", 2, "PDM end at 524287"),
        ("--save '$d0..100000000:int=b.npy'", 2, "limit of 256 MiB"),
        ("--save '$p0..2n0=p.vsm'", 1, "p.vsm exists and is not raw data"),
        ("--save '$p0..2n0:int=text.npy'", 1, "is not a .npy array"),
        ("--save '$p0..2n0=out.bin'", 1, "more than one `--save`"),
        ("--save '$p0..2n0=missing/b.bin'", 1, "cannot write missing/b.bin"),
    ] {
        let (status, _, stderr) =
            run_with_arguments(&directory, &format!("p.vsm --save '$p0..2n0=out.bin' {arguments}"));
        assert!(status == expected_status && stderr.contains(message), "{arguments}: {stderr}");
        assert_eq!(list_files(&directory), files, "{arguments}");
    }
}

#[test]
fn finds_the_element_that_a_cell_was_loaded_from() {
    let directory = create_directory_with(&[("a.npy", encode_vector(&[0f32; 19])), ("b.bin", vec![0; 8])]);
    let path = |name| directory.path().join(name).display().to_string();
    let loads = [format!("$p64n0={}", path("a.npy")), format!("$p65={}", path("b.bin"))];
    let config =
        HostConfig { loads: loads.map(|load| load.parse().unwrap()).into(), ..HostConfig::default() };
    let host = config.read_files().unwrap();
    let cell = |pe, index| Cell::new(Memory::Pdm, Pe::new(pe), index);
    let describe = |cell, lanes| host.find_element(cell, lanes).map(|element| element.to_string());
    assert_eq!(describe(cell(0, 72), Lanes::LOW_WORD), Some(format!("element 17 of {}", path("a.npy"))));
    assert_eq!(describe(cell(0, 65), Lanes::LOW_WORD), Some(format!("element 0 of {}", path("b.bin"))));
    for (cell, lanes) in
        [(cell(0, 73), Lanes::LOW_WORD), (cell(0, 63), Lanes::ALL), (cell(1024, 64), Lanes::ALL)]
    {
        assert_eq!(describe(cell, lanes), None, "{cell}");
    }
    assert_eq!([64, 65].map(|index| host.find_type(cell(0, index))), [Some(ValueType::Float), None]);
}
