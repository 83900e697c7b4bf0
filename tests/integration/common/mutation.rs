//! Small random edits of a program's text.

use fastrand::Rng;
use vsmdb::internal::check;
use vsmdb::internal::isa::Program;
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;

/// Pairs of texts that can replace each other in a line.
const SUBSTITUTIONS: [(&str, &str); 14] = [
    ("$lr", "$ls"),
    ("$lm", "$ln"),
    ("$r", "$lr"),
    ("$ls", "$lls"),
    ("$aluf", "$mauf"),
    ("imr1", "imr2"),
    ("omr1", "omr2"),
    ("add", "sub"),
    ("inc", "dec"),
    ("max", "min"),
    ("x", "y"),
    ("0", "1"),
    ("0", "4"),
    ("0", "64"),
];

/// Deletes, repeats, moves, merges or edits one line. `None` if the result does not assemble, hazards aside.
pub fn mutate_program(rng: &mut Rng, text: &str) -> Option<(String, Program)> {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let index = rng.usize(..lines.len() - 1);
    match rng.u8(..8) {
        0 => drop(lines.remove(index)),
        1 => lines.insert(index, lines[index].clone()),
        2 | 3 => lines.swap(index, index + 1),
        4 => {
            let next = lines.remove(index + 1);
            lines[index] += &format!("; {next}");
        }
        _ => {
            let (first, second) = rng.choice(SUBSTITUTIONS)?;
            let (from, to) = if rng.bool() { (first, second) } else { (second, first) };
            let starts: Vec<usize> = lines[index].match_indices(from).map(|(start, _)| start).collect();
            let start = rng.choice(starts)?;
            lines[index].replace_range(start..start + from.len(), to);
        }
    }
    let source = SourceText::new("mutant.vsm", lines.join("\n"));
    let parsed = parse_source_text(&source);
    let is_runnable = parsed.diagnostics.is_empty()
        && check::find_errors(&source, &parsed.program).iter().all(check::allows_execution);
    is_runnable.then(|| (source.text().to_owned(), parsed.program))
}
