//! The error type of queries.

use crate::source::format_list;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    #[error("this cycle accesses no location in the PE in focus; name one, such as `$lr0`")]
    NoDefaultLocation,
    #[error("there is no display `{0}`")]
    UnknownDisplay(String),
    #[error("a display has at most {limit} values; `pane` shows any number")]
    DisplayTooLong { limit: usize },
    #[error("the type {0} has no fields; name a type, as in `as float fields`")]
    NoFields(String),
    #[error("a history has at most {limit} lanes; select fewer, or combine them with `sum` or `max`")]
    HistoryTooWide { limit: usize },
    #[error("`{0}` reads no memory, so nothing writes it; sample it with `at LINE`")]
    HistoryWithoutLocation(String),
    #[error("`{0}` is neither a line, such as `12` or `gen.py:12`, nor the name of a `#@clock` region")]
    UnknownRegion(String),
    #[error("there is no tensor `{name}`; {}", format_tensor_names(.known))]
    UnknownTensor { name: String, known: Vec<String> },
    #[error("no tensor was defined by the `tensor` command; see `help tensor`")]
    NoUserTensor,
    #[error("a tensor starts at a long word, so its address is even; got {0}")]
    OddTensorAddress(u32),
    #[error("the file has the shape {file:?}, and the layout {layout:?}")]
    ShapeMismatch { file: Vec<usize>, layout: Vec<usize> },
    /// An error in a layout or a `.npy` file.
    #[error("{0}")]
    InvalidTensor(String),
}

fn format_tensor_names(names: &[String]) -> String {
    match names {
        [] => "there is no testcase, so give a location and a layout; see `help tensor`".to_owned(),
        _ => format!("the tensors are {}", format_list(names)),
    }
}
