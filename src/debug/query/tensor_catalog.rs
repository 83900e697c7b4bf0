//! The tensors of a session: the testcase's tensors, the `#@tensor` declarations, and the tensor defined by
//! the `tensor` command.

use super::error::QueryError;
use super::tensor_snapshot::TensorSnapshot;
use crate::debug::replay::checkpoint_store::CheckpointStore;
use crate::debug::replay::cursor::CursorState;
use crate::debug::replay::view::RunView;
use crate::isa::{Level, Pe};
use crate::judge::{
    Array, Dtype, Layout, Tensor, Tolerance, Verdict, analyze_mismatches, find_mismatch_patterns,
};
use crate::syntax::Location;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Weak};

/// The name of the tensor that the `tensor` command defines.
const USER_TENSOR_NAME: &str = "tensor";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TensorId {
    /// An input tensor, by index in `Testcase::inputs`. Read from the initial board.
    Input(usize),
    /// The testcase's output tensor, read from the final board as the judge does.
    Output,
    OutputAtCursor,
    /// A `#@tensor` tensor, by index in `Debuggee::declared_tensors`. Read from the board at the cursor.
    Declared(usize),
    /// The tensor defined by the `tensor` command. Read from the board at the cursor.
    UserDefined,
}

impl TensorId {
    pub fn is_at_cursor(self) -> bool {
        !matches!(self, TensorId::Input(_) | TensorId::Output)
    }
}

#[derive(Clone, Copy)]
pub struct TensorCatalog<'a> {
    view: &'a RunView,
    user_tensor: Option<&'a Arc<Tensor>>,
}

impl<'a> TensorCatalog<'a> {
    pub fn new(view: &'a RunView, user_tensor: Option<&'a Arc<Tensor>>) -> TensorCatalog<'a> {
        TensorCatalog { view, user_tensor }
    }

    /// Each tensor with the name that the `tensor` command takes.
    pub fn list_tensors(&self) -> Vec<(TensorId, &'a str)> {
        let debuggee = self.view.debuggee();
        let mut tensors = Vec::new();
        if let Some(testcase) = &debuggee.testcase {
            tensors.extend(
                testcase
                    .inputs()
                    .iter()
                    .enumerate()
                    .map(|(index, input)| (TensorId::Input(index), input.name())),
            );
            tensors.extend([(TensorId::Output, testcase.output().name()), (TensorId::OutputAtCursor, "now")]);
        }
        let declared = debuggee.declared_tensors().iter().enumerate();
        tensors.extend(declared.map(|(index, tensor)| (TensorId::Declared(index), tensor.name())));
        tensors.extend(self.user_tensor.map(|tensor| (TensorId::UserDefined, tensor.name())));
        tensors
    }

    pub fn find_by_name(&self, name: &str) -> Result<TensorId, QueryError> {
        let tensors = self.list_tensors();
        let tensor_id = tensors.iter().find(|&&(_, tensor_name)| tensor_name == name).map(|&(id, _)| id);
        tensor_id.ok_or_else(|| QueryError::UnknownTensor {
            name: name.to_owned(),
            known: tensors.iter().map(|&(_, name)| name.to_owned()).collect(),
        })
    }

    pub fn get_tensor(&self, id: TensorId) -> Option<&'a Tensor> {
        let debuggee = self.view.debuggee();
        match id {
            TensorId::Input(index) => debuggee.testcase.as_ref()?.inputs().get(index),
            TensorId::Output | TensorId::OutputAtCursor => Some(debuggee.testcase.as_ref()?.output()),
            TensorId::Declared(index) => debuggee.declared_tensors().get(index),
            TensorId::UserDefined => self.user_tensor.map(Arc::as_ref),
        }
    }

    /// Reads all elements of the tensor `id`. `None` if the tensor does not exist, or if `id` is
    /// `TensorId::Output` and the run has not ended.
    pub fn take_snapshot(&self, id: TensorId) -> Option<TensorSnapshot> {
        let tensor = self.get_tensor(id)?;
        let verdict = match id {
            TensorId::Input(_) => Verdict::of(tensor, &self.view.debuggee().initial_board),
            TensorId::Output => self.view.outcome()?.verdict.clone()?,
            _ => Verdict::of(tensor, &self.view.cursor().before_cycle),
        };
        let has_values = tensor.iter_elements().next().is_some_and(|element| element.get_value().is_some());
        let patterns = match id {
            TensorId::Input(_) => None,
            TensorId::Output => {
                let debuggee = self.view.debuggee();
                Some(analyze_mismatches(&verdict, debuggee.testcase.as_ref()?, Some(&debuggee.program)))
            }
            _ => has_values.then(|| find_mismatch_patterns(&verdict, tensor)),
        };
        Some(TensorSnapshot::new(tensor, verdict, patterns))
    }
}

/// Caches one snapshot per `TensorId`, because computing a snapshot reads the whole tensor.
#[derive(Default)]
pub struct TensorSnapshotCache(RefCell<FxHashMap<TensorId, (CacheKey, Rc<TensorSnapshot>)>>);

/// Identifies the inputs of a snapshot by address. A weak pointer prevents its address from being reused.
struct CacheKey {
    run: Weak<CheckpointStore>,
    cursor: Weak<CursorState>,
    user_tensor: Weak<Tensor>,
}

impl CacheKey {
    fn new(catalog: &TensorCatalog, id: TensorId) -> CacheKey {
        CacheKey {
            run: Arc::downgrade(&catalog.view.checkpoint_store),
            cursor: if id.is_at_cursor() { Arc::downgrade(&catalog.view.cursor) } else { Weak::new() },
            user_tensor: catalog
                .user_tensor
                .filter(|_| id == TensorId::UserDefined)
                .map_or_else(Weak::new, Arc::downgrade),
        }
    }

    fn is_same(&self, other: &CacheKey) -> bool {
        self.run.ptr_eq(&other.run)
            && self.cursor.ptr_eq(&other.cursor)
            && self.user_tensor.ptr_eq(&other.user_tensor)
    }
}

impl TensorSnapshotCache {
    /// See [`TensorCatalog::take_snapshot`].
    pub fn get_or_compute(&self, catalog: &TensorCatalog, id: TensorId) -> Option<Rc<TensorSnapshot>> {
        let key = CacheKey::new(catalog, id);
        let mut entries = self.0.borrow_mut();
        let snapshot = match entries.remove(&id) {
            Some((cached_key, snapshot)) if cached_key.is_same(&key) => snapshot,
            _ => Rc::new(catalog.take_snapshot(id)?),
        };
        entries.insert(id, (key, Rc::clone(&snapshot)));
        Some(snapshot)
    }
}

/// The arguments of the `tensor` command, apart from the location.
#[derive(Clone, Debug)]
pub struct TensorRequest {
    pub layout: Layout,
    pub dtype: Dtype,
    /// A `.npy` file with the expected values.
    pub expected_path: Option<PathBuf>,
    pub atol: f64,
}

/// Defines a tensor that starts at `location`. Levels that the layout spans start at coordinate 0 unless
/// `location` specifies them. The other levels take the coordinates of the focused PE.
pub fn define_tensor(
    view: &RunView,
    location: &Location,
    request: &TensorRequest,
) -> Result<Tensor, QueryError> {
    let TensorRequest { layout, dtype, expected_path, atol } = request;
    if location.memory.is_word_addressed() && !location.addresses.start.is_multiple_of(2) {
        return Err(QueryError::OddTensorAddress(location.addresses.start));
    }
    let get_first_cell = |pe| {
        let mut cells = location.iter_cells(location.scope.resolve_pe(pe), view.position().cycle);
        cells.next().expect("a location has at least one cell").0
    };
    let origin = get_first_cell(Pe::default());
    let at_origin =
        Tensor::from_layout(USER_TENSOR_NAME, origin, layout, *dtype).map_err(QueryError::InvalidTensor)?;
    let is_spread_over = |level: Level| {
        // A layout has one axis for the eight L2Bs of all groups.
        let get_coordinate = |pe: Pe| {
            if level <= Level::L2b { pe.get_unit_index(Level::L2b) } else { pe.get_coordinate(level) }
        };
        at_origin
            .iter_elements()
            .any(|element| get_coordinate(element.cell().pe) != get_coordinate(origin.pe))
    };
    let spread_levels = Level::ALL.into_iter().filter(|&level| is_spread_over(level));
    let start = get_first_cell(spread_levels.fold(view.focus(), |pe, level| pe.with_coordinate(level, 0)));
    let expected =
        expected_path.as_deref().map(Array::read_npy).transpose().map_err(QueryError::InvalidTensor)?;
    let tensor = match expected {
        // A testcase may give fewer values than its layout has elements. Reject that here, because elements
        // without an expected value would count as matches.
        Some(array) if array.values().len() != at_origin.iter_elements().len() => {
            return Err(QueryError::ShapeMismatch {
                file: array.shape().to_vec(),
                layout: layout.shape().to_vec(),
            });
        }
        Some(array) => {
            let tolerance = Tolerance { atol: *atol, rtol: 0.0 };
            Tensor::from_expected_values(USER_TENSOR_NAME, start, layout, *dtype, &array, tolerance)
        }
        None => Tensor::from_layout(USER_TENSOR_NAME, start, layout, *dtype),
    };
    Ok(tensor.map_err(QueryError::InvalidTensor)?.restrict_to_pe(start.pe))
}
