//! A spinner on standard error, for work that takes longer than a second.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const INITIAL_DELAY: Duration = Duration::from_secs(1);
const TICK_INTERVAL: Duration = Duration::from_millis(200);

/// A progress spinner that runs until it is dropped. It is shown only if standard error is a terminal.
pub struct Spinner {
    /// The stop channel and the handle of the drawing thread. Dropping the sender stops the thread.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

/// A writer that clears `spinner` before the first write, so that the spinner and the output never share a
/// line.
pub struct SpinnerWriter<W> {
    stream: W,
    spinner: Option<Spinner>,
}

/// Shows a spinner with `message` while `work` runs. `work` must not write to the terminal.
pub fn run_with_spinner<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    let _spinner = Spinner::start(message);
    work()
}

impl Spinner {
    pub fn start(message: &'static str) -> Spinner {
        if !io::stderr().is_terminal() {
            return Spinner { thread: None };
        }
        let (sender, receiver) = mpsc::channel();
        let thread = thread::spawn(move || {
            let style =
                ProgressStyle::with_template("{spinner} {elapsed} {msg}").expect("the template is valid");
            let bar = ProgressBar::new_spinner().with_style(style).with_message(message);
            let mut timeout = INITIAL_DELAY;
            while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                bar.tick();
                timeout = TICK_INTERVAL;
            }
            bar.finish_and_clear();
        });
        Spinner { thread: Some((sender, thread)) }
    }

    pub fn into_stopping_writer<W: Write>(self, stream: W) -> SpinnerWriter<W> {
        SpinnerWriter { stream, spinner: Some(self) }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

impl<W: Write> Write for SpinnerWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spinner = None;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.spinner = None;
        self.stream.flush()
    }
}
