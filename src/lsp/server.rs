//! The main loop: the protocol's life cycle, the open documents, and a thread for each request or analysis.

use super::capabilities::{create_initialize_result, negotiate_encoding};
use super::client::Client;
use super::document::apply_changes;
use super::features::{clear_diagnostics, find_handler, publish_diagnostics};
use super::position::PositionEncoding;
use super::request::{RequestContext, RequestError, RequestResult};
use super::snapshot::{DocumentContext, ServerConfig, Snapshot, to_file_path};
use super::transport::read_message;
use crate::debug::CancellationToken;
use crate::source::SourceText;
use lsp_server::{Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit,
    Notification as _,
};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams,
};
use rustc_hash::FxHashMap;
use serde_json::{Value, from_value};
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};

/// Serves until `exit` or the end of `input`. Returns whether the client sent `shutdown` before that.
pub fn run_server(
    config: &ServerConfig,
    input: impl BufRead,
    output: impl Write + Send + 'static,
) -> io::Result<bool> {
    let client = Client::new(output);
    thread::scope(|scope| {
        let mut server = Server {
            config,
            client: &client,
            scope,
            state: LifeCycle::Uninitialized,
            encoding: PositionEncoding::default(),
            documents: FxHashMap::default(),
            pending_requests: Vec::new(),
        };
        let result = server.handle_messages(input);
        // Cancels the analyses, because the scope joins every thread.
        server.documents.values().for_each(|snapshot| snapshot.mark_stale());
        result.map(|()| server.state == LifeCycle::ShutDown)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LifeCycle {
    Uninitialized,
    Running,
    ShutDown,
}

struct PendingRequest<'scope> {
    id: RequestId,
    cancellation: CancellationToken,
    thread: ScopedJoinHandle<'scope, ()>,
}

struct Server<'scope, 'env> {
    config: &'env ServerConfig<'env>,
    client: &'env Client,
    scope: &'scope Scope<'scope, 'env>,
    state: LifeCycle,
    encoding: PositionEncoding,
    /// The current version of each open document, by URI.
    documents: FxHashMap<String, Arc<Snapshot<'env>>>,
    pending_requests: Vec<PendingRequest<'scope>>,
}

impl<'env> Server<'_, 'env> {
    fn handle_messages(&mut self, mut input: impl BufRead) -> io::Result<()> {
        while let Some(message) = read_message(&mut input)? {
            match message {
                Ok(Message::Request(request)) => {
                    let id = request.id.clone();
                    if let Some(result) = self.handle_request(request).transpose() {
                        send_response(self.client, id, result);
                    }
                }
                Ok(Message::Notification(notification)) if notification.method == Exit::METHOD => break,
                Ok(Message::Notification(Notification { method, params })) => {
                    if let Err(error) = self.handle_notification(&method, params) {
                        self.client.log_error(format!("{method}: {error}"));
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(reason) => self.client.log_error(reason),
            }
        }
        Ok(())
    }

    /// Returns the result of `request`, or `None` if a worker thread will send the response.
    fn handle_request(&mut self, request: Request) -> RequestResult<Option<Value>> {
        match (self.state, request.method.as_str()) {
            (LifeCycle::Uninitialized, Initialize::METHOD) => {
                self.state = LifeCycle::Running;
                self.encoding = negotiate_encoding(&request.params);
                Ok(Some(serde_json::to_value(create_initialize_result(self.encoding))?))
            }
            (LifeCycle::Uninitialized, _) => Err(RequestError::NotInitialized),
            (LifeCycle::Running, Initialize::METHOD) => {
                Err(RequestError::InvalidRequest("the server is already initialized"))
            }
            (LifeCycle::Running, Shutdown::METHOD) => {
                self.state = LifeCycle::ShutDown;
                Ok(Some(Value::Null))
            }
            (LifeCycle::Running, _) => self.start_document_request(request).map(|()| None),
            (LifeCycle::ShutDown, _) => Err(RequestError::InvalidRequest("the server has shut down")),
        }
    }

    fn start_document_request(&mut self, Request { id, method, params }: Request) -> RequestResult<()> {
        let handle = find_handler(&method).ok_or(RequestError::UnknownMethod(method))?;
        // For `workspace/executeCommand`, the document URI is in the first command argument.
        let uri =
            params.pointer("/textDocument/uri").or_else(|| params.pointer("/arguments/0/textDocument/uri"));
        let snapshot = Arc::clone(self.get_snapshot(uri.and_then(Value::as_str).unwrap_or_default())?);
        let (client, cancellation) = (self.client, CancellationToken::default());
        let (response_id, thread_cancellation) = (id.clone(), cancellation.clone());
        let thread = self.scope.spawn(move || {
            let context = RequestContext { snapshot: &snapshot, client, cancellation: &thread_cancellation };
            let result = match catch_unwind(AssertUnwindSafe(|| handle(&context, params))) {
                _ if thread_cancellation.is_cancelled() => Err(RequestError::Cancelled),
                Ok(result) => result,
                Err(_) => Err(RequestError::Panicked),
            };
            send_response(client, response_id, result);
        });
        self.pending_requests.retain(|request| !request.thread.is_finished());
        self.pending_requests.push(PendingRequest { id, cancellation, thread });
        Ok(())
    }

    fn handle_notification(&mut self, method: &str, params: Value) -> RequestResult<()> {
        match method {
            _ if self.state != LifeCycle::Running => {}
            DidOpenTextDocument::METHOD => {
                let document = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                let source = SourceText::new(document.uri.as_str(), document.text);
                let context = DocumentContext::new(self.config, document.uri, self.encoding);
                self.replace_snapshot(Snapshot::new(Arc::new(context), document.version, source));
            }
            DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, content_changes } = from_value(params)?;
                let previous = self.get_snapshot(text_document.uri.as_str())?;
                previous.mark_stale();
                let source = apply_changes(&previous.source, self.encoding, content_changes);
                self.replace_snapshot(Snapshot::new(
                    Arc::clone(&previous.context),
                    text_document.version,
                    source,
                ));
            }
            DidSaveTextDocument::METHOD => self.refresh_testcase_dependents(&from_value(params)?),
            DidCloseTextDocument::METHOD => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                if let Some(snapshot) = self.documents.remove(uri.as_str()) {
                    snapshot.mark_stale();
                    clear_diagnostics(self.client, uri);
                }
            }
            Cancel::METHOD => {
                let id: RequestId = from_value(params.get("id").cloned().unwrap_or_default())?;
                if let Some(request) = self.pending_requests.iter().find(|request| request.id == id) {
                    request.cancellation.cancel();
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Judges again each document whose testcase is the saved file.
    fn refresh_testcase_dependents(&mut self, params: &DidSaveTextDocumentParams) {
        let Some(saved_path) = to_file_path(&params.text_document.uri) else { return };
        let uses_saved_file = |snapshot: &&Arc<Snapshot>| {
            let testcase_path = snapshot.context.find_testcase_path();
            testcase_path.is_some_and(|path| same_file::is_same_file(path, &saved_path).unwrap_or(false))
        };
        let users: Vec<Arc<Snapshot>> = self.documents.values().filter(uses_saved_file).cloned().collect();
        for user in users {
            self.replace_snapshot(Snapshot::new(
                Arc::clone(&user.context),
                user.version,
                user.source.clone(),
            ));
        }
    }

    fn get_snapshot(&self, uri: &str) -> RequestResult<&Arc<Snapshot<'env>>> {
        self.documents
            .get(uri)
            .ok_or_else(|| RequestError::InvalidParams(format!("document `{uri}` is not open")))
    }

    fn replace_snapshot(&mut self, snapshot: Snapshot<'env>) {
        let snapshot = Arc::new(snapshot);
        let previous = self.documents.insert(snapshot.context.uri.as_str().to_owned(), Arc::clone(&snapshot));
        if let Some(previous) = &previous {
            previous.mark_stale();
        }
        let client = self.client;
        self.scope.spawn(move || {
            if catch_unwind(AssertUnwindSafe(|| publish_diagnostics(client, &snapshot))).is_err() {
                client.log_error(RequestError::Panicked.to_string());
            }
        });
    }
}

fn send_response(client: &Client, id: RequestId, result: RequestResult<Value>) {
    client.send_message(Response { id, response_result: result.map_err(Into::into) });
}
