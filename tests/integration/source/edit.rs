//! Edits of files in any encoding.

use crate::common::process::create_directory_with;
use std::fs;
use vsmdb::internal::source::{
    Edit, EditError, SourceText, edit_file, overwrite_file, rewrite_file, splice_edits,
};

fn encode_with_bom(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{feff}{text}");
    let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    [text.into_bytes(), little_endian, big_endian]
}

fn encode_shift_jis(text: &str) -> Vec<u8> {
    encoding_rs::SHIFT_JIS.encode(text).0.into_owned()
}

#[test]
fn splicing_preserves_the_encoding() {
    let old_text = "nop # 表示  \r\nzero $lr0v # ソ 𠮷\r\nlinc $lr0v $t\r\n";
    let new_text = "# 表示\r\nzero $lr0v # ソ 𠮷\r\nnop\r\nlinc $lr0v $t\r\n";
    let encode = |text| encode_with_bom(text).into_iter().chain([encode_shift_jis(text)]);
    for (old_bytes, expected) in encode(old_text).zip(encode(new_text)) {
        let source = SourceText::decode("test.vsm", &old_bytes).unwrap();
        let (first_end, third_start) = (source.line_span(1).end as usize, source.line_span(3).start as usize);
        let edits = [(third_start..third_start, "nop\r\n"), (0..4, ""), (first_end - 2..first_end, "")]
            .map(|(range, replacement)| Edit { span: range.into(), replacement: replacement.to_owned() });
        assert_eq!(splice_edits(&source, &old_bytes, &edits).unwrap(), expected);
    }
}

#[test]
fn rewriting_preserves_encoding_and_line_endings_and_can_be_undone() {
    for (old_bytes, expected) in
        encode_with_bom("nop # 表示\r\nnop\r\n").into_iter().zip(encode_with_bom("# 表示\r\n"))
    {
        let directory = create_directory_with(&[("a.vsm", &old_bytes)]);
        let path = directory.path().join("a.vsm");
        let previous_bytes = rewrite_file(&path, &SourceText::read(&path).unwrap(), "# 表示\n").unwrap();
        assert_eq!(fs::read(&path).unwrap(), expected);
        overwrite_file(&path, &previous_bytes).unwrap();
        assert_eq!(fs::read(&path).unwrap(), old_bytes);
    }
}

#[test]
fn rejects_edit_of_undecodable_comment_or_modified_file() {
    let bytes = encode_shift_jis("nop\nnop # 表示\n");
    let directory = create_directory_with(&[("a.vsm", &bytes)]);
    let path = directory.path().join("a.vsm");
    let source = SourceText::read(&path).unwrap();
    assert!(matches!(
        rewrite_file(&path, &source, source.text()),
        Err(EditError::UnknownEncoding { line: 2, .. })
    ));
    assert_eq!(fs::read(&path).unwrap(), bytes);
    fs::write(&path, "zero $lr0\n").unwrap();
    assert!(matches!(edit_file(&path, &source, &[]), Err(EditError::Modified { .. })));
}
