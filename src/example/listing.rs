//! Builds the text of a generated example.

/// Accumulates the lines of a program, and strips the indentation that they have in the Rust source.
#[derive(Default)]
pub struct ProgramTextBuilder(String);

impl ProgramTextBuilder {
    pub fn add_lines(&mut self, lines: impl AsRef<str>) {
        self.0.extend(lines.as_ref().split('\n').flat_map(|line| [line.trim(), "\n"]));
    }

    /// Appends one iteration of an unrolled loop. The comments in `lines` are emitted only if `is_first`.
    pub fn add_loop_body<const N: usize>(&mut self, is_first: bool, lines: [(String, &str); N]) {
        for (code, comment) in lines {
            self.add_lines(if is_first { format!("{code:<35} # {comment}") } else { code });
        }
    }

    pub fn into_text(self) -> String {
        self.0
    }
}
