//! `vsmdb testcase`: writes a testcase from a JSON spec.

use super::generator::GeneratorArgs;
use super::spinner::Spinner;
use crate::judge::{Spec, find_writer_warnings, format_testcase_chunks};
use crate::sim::OutputFile;
use anyhow::{anyhow, ensure};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = r#"Example of SPEC:
  {"inputs": [{"place": "$lm0", "layout": "((2:1, 2_W:1); B@[PE])", "dtype": "Int", "values": [1, 2, 3, 4]}],
   "output": {"place": "$ln0", "layout": "((4_PE:1))", "dtype": "Double", "npy": "expected.npy"},
   "atol": 1e-9}"#)]
pub struct TestcaseArgs {
    /// A JSON file that gives each tensor's place, layout, dtype and values; `-` is standard input
    spec: PathBuf,
    /// Write to this new file instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(short, long, requires = "output")]
    force: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
}

pub fn run_testcase(args: TestcaseArgs) -> anyhow::Result<ExitCode> {
    let source = args.generator.read_program(&args.spec)?;
    let name_error = |message: String| anyhow!("{}: {message}", source.name());
    let directory = args.spec.parent().unwrap_or(Path::new(""));
    let spinner = Spinner::start("writing the testcase");
    let (inputs, output) =
        Spec::parse(source.text()).and_then(|spec| spec.build_tensors(directory)).map_err(name_error)?;
    let chunks = format_testcase_chunks(&inputs, &output).map_err(name_error)?;
    drop(spinner);
    match &args.output {
        Some(path) => write_file(path, &chunks, args.force)?,
        None => write_chunks(&chunks, &mut io::stdout())?,
    }
    for warning in find_writer_warnings(&inputs, &output) {
        writeln!(io::stderr(), "warning: {warning}")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes `chunks` to `path` atomically, since a truncated testcase would check fewer outputs.
fn write_file(path: &Path, chunks: &[String], may_replace: bool) -> anyhow::Result<()> {
    ensure!(may_replace || !path.exists(), "{} exists; --force replaces it", path.display());
    Ok(OutputFile::write(path, |out| write_chunks(chunks, out))?.commit()?)
}

fn write_chunks(chunks: &[String], out: &mut dyn Write) -> io::Result<()> {
    chunks.iter().try_for_each(|chunk| out.write_all(chunk.as_bytes()))
}
