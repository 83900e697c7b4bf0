use vsmdb::internal::source::group_by_origin;
use vsmdb::{SourceText, assemble, render};

fn list_contexts(source: &SourceText) -> Vec<String> {
    (1..=source.line_count()).map(|line| source.format_context(line).unwrap_or_default()).collect()
}

#[test]
fn maps_lines_by_loc_comments() {
    let text = "nop\n#@loc a b.c:3:14\nnop\nnop #@loc C:\\x.c:7\nnop\n#@loc a b.c:3\n#@loc a b.c:3\n\nnop\n#@loc end\nnop";
    let source = SourceText::new("test.vsm", text);
    let origins = [1, 3, 4, 5, 9, 11].map(|line| source.find_origin(line).map(|origin| origin.to_string()));
    let expected = [None, Some("a b.c:3"), Some("C:\\x.c:7"), Some("a b.c:3"), Some("a b.c:3"), None];
    assert_eq!(origins, expected.map(|origin| origin.map(str::to_owned)));
    assert_eq!(source.find_generated_lines("./a b.c", 3), [3, 9]);
}

#[test]
fn names_nested_regions() {
    let text = "#@clock a\n#@clock b\nnop #@clock end\nnop #@loc g.py:2\n#@clock end\nnop";
    assert_eq!(
        list_contexts(&SourceText::new("test.vsm", text)),
        ["in a", "in a > b", "in a > b", "g.py:2, in a", "in a", ""]
    );
}

#[test]
fn keeps_names_lines_and_directives_of_concatenated_files() {
    let files = [("a.vsm", "#@clock open\n#@loc g.py:1\nnop\r"), ("empty.vsm", ""), ("b.vsm", "\nzero $lr1")];
    let source =
        SourceText::concatenate_sources(files.map(|(name, text)| SourceText::new(name, text)).into())
            .unwrap();
    assert_eq!([3, 4, 5].map(|line| source.format_line(line)), ["a.vsm:3", "b.vsm:1", "b.vsm:2"]);
    assert_eq!(list_contexts(&source)[2..], ["g.py:1, in open", "", ""]);
    assert_eq!(source.find_generated_lines("b.vsm", 2), [5]);
    assert!(render(&assemble(&source).1[0], &source).contains("b.vsm:2:6"));
}

#[test]
fn groups_diagnostics_that_have_the_same_origins() {
    let iteration = "linc $lm0v $lr0v #@loc g.py:2\nlinc $lr0v $ls0v #@loc g.py:3\n";
    let source = SourceText::new(
        "test.vsm",
        iteration.repeat(50) + "zero $lr1\nzero $lr1\n#@loc g.py:9\nzero $lr1\nlinc $lm1 $ln0",
    );
    let errors = assemble(&source).1;
    let groups = group_by_origin(&errors, &source);
    assert_eq!(groups.iter().map(|group| group.count_members()).collect::<Vec<_>>(), [50, 1, 1, 1, 1]);
    let text = render(&groups[0].to_diagnostic(), &source);
    for expected in
        ["(50 times)", "lines 2, 4, 6, 8, 10, …", "line 2 comes from g.py:3", "line 1 comes from g.py:2"]
    {
        assert!(text.contains(expected), "{text}");
    }
}
