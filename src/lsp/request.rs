//! The context and the error type of request handlers.

use super::client::Client;
use super::snapshot::Snapshot;
use crate::debug::{CancellationToken, CommandError};
use lsp_server::{ErrorCode, ResponseError};

pub struct RequestContext<'a> {
    /// The version of the document when the request arrived.
    pub snapshot: &'a Snapshot<'a>,
    pub client: &'a Client,
    /// The token that a `$/cancelRequest` notification for this request cancels.
    pub cancellation: &'a CancellationToken,
}

pub type RequestResult<T> = Result<T, RequestError>;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("the request was cancelled")]
    Cancelled,
    #[error("the document has changed")]
    ContentModified,
    #[error("expected an `initialize` request first")]
    NotInitialized,
    #[error("{0}")]
    InvalidRequest(&'static str),
    #[error("unknown method `{0}`")]
    UnknownMethod(String),
    #[error("invalid parameters: {0}")]
    InvalidParams(String),
    #[error("{0}")]
    Failed(String),
    #[error("internal error; the server's standard error has the details")]
    Panicked,
}

impl From<CommandError> for RequestError {
    fn from(error: CommandError) -> RequestError {
        match error {
            CommandError::Cancelled => RequestError::ContentModified,
            error => RequestError::Failed(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for RequestError {
    fn from(error: serde_json::Error) -> RequestError {
        RequestError::InvalidParams(error.to_string())
    }
}

impl From<RequestError> for ResponseError {
    fn from(error: RequestError) -> ResponseError {
        let code = match error {
            RequestError::Cancelled => ErrorCode::RequestCanceled,
            RequestError::ContentModified => ErrorCode::ContentModified,
            RequestError::NotInitialized => ErrorCode::ServerNotInitialized,
            RequestError::InvalidRequest(_) => ErrorCode::InvalidRequest,
            RequestError::UnknownMethod(_) => ErrorCode::MethodNotFound,
            RequestError::InvalidParams(_) => ErrorCode::InvalidParams,
            RequestError::Failed(_) => ErrorCode::RequestFailed,
            RequestError::Panicked => ErrorCode::InternalError,
        };
        ResponseError { code: code as i32, message: error.to_string(), data: None }
    }
}
