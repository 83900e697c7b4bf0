//! Runs the commands of the manual, checks its links, and compares its tables and pictures with the product.
//! With `UPDATE_DOCS=1`, the tests rewrite what is out of date.

use crate::common::process::{build_command, capture_output, create_directory_with, run_vsmdb};
use std::fs;
use std::path::{Path, PathBuf};
use vsmdb::internal::console::iter_commands;
use vsmdb::internal::example::Example;
use vsmdb::internal::number::ValueType;
use vsmdb::internal::tui::BINDINGS;

/// Each picture of the manual, its size, and the arguments that draw it.
const SCREENSHOTS: [(&str, &str, &str); 6] = [
    ("debug", "110x26", "--example plus2-hazard -x 'break 8' -x 'cycle 5'"),
    ("timeline", "140x36", "--example posit-gemm -x 'goto 240' -x 'screen timeline'"),
    ("board", "140x40", "--example gather-adds -x 'goto 1100' -x 'screen board'"),
    (
        "tensors",
        "120x36",
        "--example posit-gemm -x 'goto 150' -x 'd set $lm0n1c0b2 1 4000000000000000' -x 'screen tensors'",
    ),
    ("why", "120x30", "--example gather-adds -x 'goto end' -x 'why $n2n1c0b2m3p1'"),
    ("diff", "130x30", "edited.vsm --baseline accepted.vsm -t testcase.vsm -x diff -x cause"),
];
fn get_project_root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

fn list_pages() -> Vec<PathBuf> {
    let root = get_project_root();
    let paths = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect();
    pages.extend([root.join("README.md"), root.join("CHANGELOG.md")]);
    pages
}

/// Returns the difference between the file at `path` and `expected`, unless `UPDATE_DOCS` removes it.
fn compare_or_update(path: &Path, expected: &str) -> Option<String> {
    let actual = fs::read_to_string(path).unwrap_or_default();
    if actual == expected {
        return None;
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, expected).unwrap();
        return None;
    }
    let diff = similar::TextDiff::from_lines(actual.as_str(), expected).unified_diff().to_string();
    Some(format!("{} is out of date; UPDATE_DOCS=1 rewrites it:\n{diff}", path.display()))
}

/// Saves each block that has a file name after its language, and replaces the output in each `console` block.
fn run_console_blocks(page: &str) -> String {
    let directory = create_directory_with::<&str>(&[]);
    let mut parts: Vec<String> = page.split("```").map(str::to_owned).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        let (info, text) = block.split_once('\n').unwrap();
        if let Some((_, file_name)) = info.split_once(' ') {
            fs::write(directory.path().join(file_name), text).unwrap();
        }
        if info == "console" {
            let mut transcript = "console\n".to_owned();
            for command in text.lines().filter_map(|line| line.strip_prefix("$ ")) {
                let arguments = command.strip_prefix("vsmdb ").expect("a console block runs only vsmdb");
                transcript += &format!("$ {command}\n{}", run_vsmdb(&directory, arguments).1);
            }
            *block = transcript;
        }
    }
    parts.join("```")
}

/// Replaces the text between `<!-- NAME -->` and `<!-- end -->`.
fn fill_generated_tables(mut page: String) -> String {
    let escape_cell = |text: &str| text.replace('|', "\\|");
    let mut keys = "| Keys | Effect | Only on |\n|---|---|---|\n".to_owned();
    for binding in BINDINGS {
        let screens: Vec<&str> = binding.screens.iter().map(|screen| screen.get_name()).collect();
        let key_names = binding.format_keys().replace(' ', "` `");
        keys += &format!("| `{key_names}` | {} | {} |\n", escape_cell(binding.help), screens.join(", "));
    }
    let mut commands = "| Command | Alias | Effect |\n|---|---|---|\n".to_owned();
    for info in iter_commands() {
        let aliases: Vec<String> = info.aliases.iter().map(|alias| format!("`{alias}`")).collect();
        commands += &format!(
            "| `{}` | {} | {} |\n",
            escape_cell(&info.format_usage()),
            aliases.join(" "),
            escape_cell(info.help)
        );
    }
    let types = format!("`{}`\n", ValueType::ALL.map(ValueType::get_name).join("`, `"));
    for (name, table) in [("keys", keys), ("commands", commands), ("types", types)] {
        if let Some((before, rest)) = page.split_once(&format!("<!-- {name} -->\n")) {
            page = format!("{before}<!-- {name} -->\n{table}{}", &rest[rest.find("<!-- end -->").unwrap()..]);
        }
    }
    page
}

/// The anchor that GitHub gives a heading.
fn to_anchor(heading: &str) -> String {
    let text = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    text.chars().filter(|&character| character.is_alphanumeric() || "-_".contains(character)).collect()
}

#[test]
fn pages_show_the_current_output_and_tables() {
    let check_page = |path: PathBuf| {
        compare_or_update(
            &path,
            &fill_generated_tables(run_console_blocks(&fs::read_to_string(&path).unwrap())),
        )
    };
    let differences: Vec<String> = list_pages().into_iter().filter_map(check_page).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn screenshots_match_current_screens() {
    let (program, testcase) = Example::from_name("posit-gemm").unwrap().generate_sources();
    let edited_text = program.text().replace("llsl $mabid $ls2", "llsl $mabid $ls4");
    let files =
        [("accepted.vsm", program.text()), ("edited.vsm", &edited_text), ("testcase.vsm", testcase.text())];
    let directory = create_directory_with(&files);
    for (name, size, arguments) in SCREENSHOTS {
        let arguments = format!("{arguments} --batch -x 'screenshot {name}.svg {size}'");
        let (status, _, errors) = capture_output(&mut build_command(&directory, &arguments));
        assert_eq!((status, errors.as_str()), (0, ""));
        let picture = fs::read_to_string(directory.path().join(format!("{name}.svg"))).unwrap();
        assert_eq!(compare_or_update(&get_project_root().join(format!("assets/{name}.svg")), &picture), None);
    }
}

#[test]
fn relative_links_resolve_to_files_and_headings() {
    let mut broken_links = Vec::new();
    for page in list_pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file_name, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file_name.is_empty() { page.clone() } else { page.with_file_name(file_name) };
            let has_anchor =
                |text: String| text.lines().any(|line| line.starts_with('#') && to_anchor(line) == anchor);
            if !path.exists() || !anchor.is_empty() && !fs::read_to_string(&path).is_ok_and(has_anchor) {
                broken_links.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert_eq!(broken_links, [""; 0]);
}
