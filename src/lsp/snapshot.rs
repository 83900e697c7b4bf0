//! One version of a document, with its analyses. Each is computed once, by the first thread that needs it.

use super::position::{PositionEncoding, PositionMap};
use super::testcase_cache::{LoadedTestcase, TestcaseCache};
use crate::analysis::NopReport;
use crate::analysis::dataflow::DataflowGraph;
use crate::check::{Report, check_dead_code, check_program};
use crate::debug::{CancellationToken, CommandResult, RunInputs, Session, SessionConfig};
use crate::isa::Program;
use crate::judge::Testcase;
use crate::source::{RuleId, Severity, SourceText};
use crate::syntax::{ParseOutput, parse_source_text};
use lsp_types::Uri;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The memory for the checkpoints of one document's run, in bytes.
const CHECKPOINT_BUDGET: usize = 128 << 20;

pub struct ServerConfig<'a> {
    /// Maps a program's path (`None` if the document is not a file) to the path of its testcase.
    pub find_testcase: &'a (dyn Fn(Option<&Path>) -> Option<PathBuf> + Sync),
    /// The rules whose warnings and notes are neither reported nor fixed.
    pub allowed_rules: &'a [RuleId],
}

/// The state that all versions of a document share.
pub struct DocumentContext<'a> {
    pub config: &'a ServerConfig<'a>,
    pub uri: Uri,
    pub encoding: PositionEncoding,
    path: Option<PathBuf>,
    testcase_cache: TestcaseCache,
    /// Only one version is checked at a time. Versions that become stale while they wait are skipped.
    check_lock: Mutex<()>,
}

pub struct Snapshot<'a> {
    pub context: Arc<DocumentContext<'a>>,
    pub version: i32,
    pub source: SourceText,
    cancellation: CancellationToken,
    checked: OnceLock<(Program, Report)>,
    nop_report: OnceLock<NopReport>,
    graph: OnceLock<DataflowGraph>,
    dead_code: OnceLock<Report>,
    testcase: OnceLock<Option<LoadedTestcase>>,
    session: OnceLock<Option<Session>>,
}

impl<'a> DocumentContext<'a> {
    pub fn new(config: &'a ServerConfig<'a>, uri: Uri, encoding: PositionEncoding) -> DocumentContext<'a> {
        let path = to_file_path(&uri);
        DocumentContext {
            config,
            uri,
            encoding,
            path,
            testcase_cache: TestcaseCache::default(),
            check_lock: Mutex::new(()),
        }
    }

    pub fn find_testcase_path(&self) -> Option<PathBuf> {
        (self.config.find_testcase)(self.path.as_deref())
    }
}

/// The methods that return a [`CommandResult`] fail if the snapshot is stale.
impl<'a> Snapshot<'a> {
    pub fn new(context: Arc<DocumentContext<'a>>, version: i32, source: SourceText) -> Snapshot<'a> {
        Snapshot {
            context,
            version,
            source,
            cancellation: CancellationToken::default(),
            checked: OnceLock::new(),
            nop_report: OnceLock::new(),
            graph: OnceLock::new(),
            dead_code: OnceLock::new(),
            testcase: OnceLock::new(),
            session: OnceLock::new(),
        }
    }

    pub fn mark_stale(&self) {
        self.cancellation.cancel();
        if let Some(Some(session)) = self.session.get() {
            session.cancellation().cancel();
        }
    }

    pub fn is_stale(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    pub fn get_position_map(&self) -> PositionMap<'_> {
        PositionMap { source: &self.source, encoding: self.context.encoding }
    }

    pub fn get_program(&self) -> CommandResult<&Program> {
        Ok(&self.get_check_result()?.0)
    }

    /// Returns the check report with all diagnostics except dead-code notes.
    pub fn get_report(&self) -> CommandResult<&Report> {
        Ok(&self.get_check_result()?.1)
    }

    pub fn get_nop_report(&self) -> CommandResult<&NopReport> {
        let program = self.get_program()?;
        Ok(self.nop_report.get_or_init(|| NopReport::new(program)))
    }

    pub fn get_graph(&self) -> CommandResult<&DataflowGraph> {
        let program = self.get_program()?;
        Ok(self.graph.get_or_init(|| DataflowGraph::build(program)))
    }

    pub fn get_dead_code(&self) -> CommandResult<&Report> {
        let (graph, program) = (self.get_graph()?, self.get_program()?);
        Ok(self.dead_code.get_or_init(|| {
            let outputs = self.get_testcase().map(|testcase| testcase.live_out());
            check_dead_code(&self.source, program, graph, outputs.as_ref())
                .without_rules(self.context.config.allowed_rules)
        }))
    }

    pub fn get_loaded_testcase(&self) -> Option<&LoadedTestcase> {
        let load = || self.context.testcase_cache.load_testcase(&self.context.find_testcase_path()?);
        self.testcase.get_or_init(load).as_ref()
    }

    pub fn get_testcase(&self) -> Option<&Arc<Testcase>> {
        self.get_loaded_testcase()?.result.as_ref().ok()
    }

    /// Returns the debug session of the program on its testcase; `None` without a usable testcase.
    pub fn get_session(&self) -> CommandResult<Option<&Session>> {
        self.cancellation.check_cancelled()?;
        let session = self.session.get_or_init(|| {
            let config = SessionConfig {
                source: Some(self.source.clone()),
                inputs: RunInputs {
                    testcase: Some(Arc::clone(self.get_testcase()?)),
                    ..RunInputs::default()
                },
                checkpoint_budget: CHECKPOINT_BUDGET,
                ..SessionConfig::default()
            };
            Session::open(config).ok()
        });
        // `mark_stale` cannot cancel a session that is still being opened.
        self.cancellation.check_cancelled()?;
        Ok(session.as_ref())
    }

    fn get_check_result(&self) -> CommandResult<&(Program, Report)> {
        let _guard = self.context.check_lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.cancellation.check_cancelled()?;
        if let Some(checked) = self.checked.get() {
            return Ok(checked);
        }
        let ParseOutput { program, diagnostics } = parse_source_text(&self.source);
        self.cancellation.check_cancelled()?;
        let report = check_program(&self.source, &program, Severity::Note)
            .with_parse_diagnostics(diagnostics)
            .without_rules(self.context.config.allowed_rules);
        Ok(self.checked.get_or_init(|| (program, report)))
    }
}

/// Converts `uri` to a file path; `None` if its scheme is not `file`, as for an unsaved buffer.
pub fn to_file_path(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme()?.eq_lowercase("file") {
        return None;
    }
    let path = uri.path().as_estr().decode().into_string_lossy();
    // A Windows path is written `/C:/…`.
    Some(if cfg!(windows) { path.trim_start_matches('/') } else { &path }.into())
}
