//! The state that commands read and change.

use crate::console::proposal::Proposal;
use crate::debug::{BaselineDiff, DisplayEntry, ProvenanceTree, Session, Suspect, TensorCatalog};
use crate::judge::Tensor;
use std::sync::Arc;

/// A session, with the results that later commands and screens refer to. Cheap to clone.
#[derive(Clone)]
pub struct Console {
    pub session: Session,
    /// The provenance tree that the last `why` command computed.
    pub why: Option<Arc<ProvenanceTree>>,
    pub displays: Vec<DisplayEntry>,
    /// The tensor that the `tensor` command defined.
    pub tensor: Option<Arc<Tensor>>,
    /// The last baseline comparison of this run. Stale if the baseline has since been replaced.
    diff: Option<Arc<BaselineDiff>>,
    /// The result of `suspects` for this run.
    pub suspects: Option<Arc<[Suspect]>>,
    /// Index of the cause that the `cause` command last selected; without a baseline, index of the suspect.
    pub cause_index: Option<usize>,
    /// The last previewed program edit, which the `apply` command writes to the source file.
    pub proposal: Option<Arc<Proposal>>,
}

impl Console {
    pub fn new(session: Session) -> Console {
        Console {
            session,
            why: None,
            displays: Vec::new(),
            tensor: None,
            diff: None,
            suspects: None,
            cause_index: None,
            proposal: None,
        }
    }

    /// The comparison of the run with its baseline, if `diff` or `cause` has computed it.
    pub fn get_diff(&self) -> Option<&Arc<BaselineDiff>> {
        let baseline = self.session.get_baseline()?;
        self.diff.as_ref().filter(|diff| diff.baseline.is_same_run(&baseline.view))
    }

    pub fn set_diff(&mut self, diff: Arc<BaselineDiff>) {
        self.diff = Some(diff);
        self.cause_index = None;
    }

    pub fn create_tensor_catalog(&self) -> TensorCatalog<'_> {
        TensorCatalog::new(&self.session, self.tensor.as_ref())
    }

    /// Rebuilds the session's location labels from `displays`. A display can use the name of an earlier
    /// display.
    pub(in crate::console) fn update_display_labels(&mut self) {
        self.session.displays_mut().clear();
        for display in &self.displays {
            let labels = display.list_labels(&self.session);
            self.session.displays_mut().extend(labels);
        }
    }

    /// Drops the results that refer to the statements of a replaced run.
    pub(in crate::console) fn invalidate_results(&mut self) {
        self.why = None;
        self.diff = None;
        self.suspects = None;
        self.proposal = None;
        self.cause_index = None;
        self.update_display_labels();
    }
}
