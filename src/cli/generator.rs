//! `--with` and `--generates`, which every subcommand that reads a program shares.

use super::spinner::run_with_spinner;
use crate::source::{Generator, SourceText};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct GeneratorArgs {
    /// Run this command on the file, and read what it prints instead of the file
    #[arg(long, value_name = "COMMAND")]
    with: Option<String>,
    /// Read this file, which that command writes, instead of what it prints
    #[arg(long, value_name = "FILE", requires = "with")]
    generates: Option<PathBuf>,
}

impl GeneratorArgs {
    /// Reads the program at `path`. Returns the decoded text and the raw bytes, for `splice_edits`.
    pub fn read_program_and_bytes(&self, path: &Path) -> anyhow::Result<(SourceText, Vec<u8>)> {
        if self.is_given() {
            let source = self.read_program(path)?;
            let bytes = source.text().as_bytes().to_vec();
            return Ok((source, bytes));
        }
        let bytes = SourceText::read_bytes(path)?;
        Ok((SourceText::decode(&SourceText::get_display_name(path), &bytes)?, bytes))
    }

    pub fn is_given(&self) -> bool {
        self.with.is_some()
    }

    pub fn to_generator(&self) -> Option<Generator> {
        Some(Generator::new(self.with.clone()?, self.generates.clone()))
    }

    /// Reads the file at `path`. With `--with`, runs the generator on `path` and returns its output instead.
    pub fn read_program(&self, path: &Path) -> anyhow::Result<SourceText> {
        Ok(match self.to_generator() {
            Some(generator) => {
                run_with_spinner("running the generator", || generator.run_script(path, &|| false))?
            }
            None => SourceText::read(path)?,
        })
    }

    /// Reads the programs at `paths` and concatenates them.
    pub fn read_programs(&self, paths: &[PathBuf]) -> anyhow::Result<SourceText> {
        let sources = paths.iter().map(|path| self.read_program(path)).collect::<anyhow::Result<_>>()?;
        Ok(SourceText::concatenate_sources(sources)?)
    }

    /// The options as shell-quoted arguments, each preceded by a space.
    pub fn format_options(&self) -> String {
        let generates = self.generates.as_deref().map(Path::to_string_lossy);
        let options = [("--with", self.with.as_deref()), ("--generates", generates.as_deref())];
        let format_option =
            |(name, value): (&str, Option<&str>)| Some(format!(" {name} {}", shlex::try_quote(value?).ok()?));
        options.into_iter().filter_map(format_option).collect()
    }
}
