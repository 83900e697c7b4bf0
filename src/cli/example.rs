//! `vsmdb example`: lists, prints and saves the built-in examples.

use crate::example::{EXAMPLES, Example, ExampleFile};
use crate::source::escape_controls;
use anyhow::{Context, bail};
use clap::builder::PossibleValuesParser;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ExampleArgs {
    /// The example to print or save. Without one, all are listed
    #[arg(value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|example| example.name)))]
    name: Option<String>,
    /// Save the files of the example in this directory; no file is replaced
    directory: Option<PathBuf>,
}

pub fn run_example(args: ExampleArgs) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    let Some(example) = args.name.as_deref().and_then(Example::from_name) else {
        for example in EXAMPLES {
            writeln!(out, "{:<14}{}", example.name, example.summary)?;
        }
        return Ok(ExitCode::SUCCESS);
    };
    let files = example.generate_files();
    let Some(directory) = args.directory else {
        out.write_all(&files[0].contents)?;
        return Ok(ExitCode::SUCCESS);
    };
    save_files(&files, &directory)?;
    for line in example.format_usage(&directory) {
        writeln!(out, "{}", escape_controls(&line))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes `files` to `directory`. Fails without writing if a target path exists with different contents. An
/// identical file is not a conflict, since the Plus 2 examples share one testcase.
fn save_files(files: &[ExampleFile], directory: &Path) -> anyhow::Result<()> {
    let is_saved =
        |file: &&ExampleFile| fs::read(directory.join(&file.name)).is_ok_and(|bytes| bytes == file.contents);
    let unsaved: Vec<(PathBuf, &[u8])> = files
        .iter()
        .filter(|file| !is_saved(file))
        .map(|file| (directory.join(&file.name), &file.contents[..]))
        .collect();
    if let Some((path, _)) = unsaved.iter().find(|(path, _)| path.exists()) {
        bail!("{} exists; choose another directory", path.display());
    }
    for (path, contents) in unsaved {
        let result =
            fs::create_dir_all(directory).and_then(|()| File::create_new(&path)?.write_all(contents));
        result.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
