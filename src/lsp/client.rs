//! Sends messages to the editor, from any thread.

use lsp_server::{Message, Notification, Request, RequestId};
use lsp_types::notification::{self, LogMessage, ShowMessage};
use lsp_types::{LogMessageParams, MessageType, ShowMessageParams, request};
use std::io::Write;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

pub struct Client {
    output: Mutex<Box<dyn Write + Send>>,
    next_request_id: AtomicI32,
}

impl Client {
    pub fn new(output: impl Write + Send + 'static) -> Client {
        Client { output: Mutex::new(Box::new(output)), next_request_id: AtomicI32::new(0) }
    }

    pub fn send_message(&self, message: impl Into<Message>) {
        self.send_message_if(message, || true);
    }

    /// Evaluates `is_current` while no other thread can send, so an outdated message never follows a newer one.
    pub fn send_message_if(&self, message: impl Into<Message>, is_current: impl FnOnce() -> bool) {
        let message = message.into();
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        if is_current() {
            // A write fails only if the editor has exited. The input then ends too, which stops the server.
            _ = message.write(&mut *output);
        }
    }

    /// Sends the request `R` to the editor. The editor's response is ignored.
    pub fn send_request<R: request::Request>(&self, params: R::Params) {
        let id = RequestId::from(self.next_request_id.fetch_add(1, Ordering::Relaxed));
        self.send_message(Request::new(id, R::METHOD.to_owned(), params));
    }

    pub fn show_message(&self, message: String) {
        self.send_message(create_notification::<ShowMessage>(ShowMessageParams {
            typ: MessageType::INFO,
            message,
        }));
    }

    pub fn log_error(&self, message: String) {
        self.send_message(create_notification::<LogMessage>(LogMessageParams {
            typ: MessageType::ERROR,
            message,
        }));
    }
}

pub fn create_notification<N: notification::Notification>(params: N::Params) -> Notification {
    Notification::new(N::METHOD.to_owned(), params)
}
