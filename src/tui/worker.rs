//! Runs a command on a clone of the console in another thread. The screen draws the original console, so a
//! cancelled command needs no rollback.

use crate::console::{self, Command, CommandOutput, Console};
use crate::debug::{CancellationToken, CommandResult};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

pub struct FinishedCommand {
    pub command: Command,
    /// The console state after the command has finished.
    pub console: Console,
    pub result: CommandResult<CommandOutput>,
}

pub struct RunningCommand {
    cancellation: CancellationToken,
    receiver: Receiver<FinishedCommand>,
    start_time: Instant,
}

impl RunningCommand {
    pub fn spawn(command: Command, mut console: Console) -> RunningCommand {
        let cancellation = console.session.renew_cancellation_token();
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            let result = console::execute_command(&command, &mut console);
            // A late cancellation must not affect the queries that draw the new state.
            console.session.renew_cancellation_token();
            _ = sender.send(FinishedCommand { command, console, result });
        });
        RunningCommand { cancellation, receiver, start_time: Instant::now() }
    }

    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    pub fn get_elapsed_time(&self) -> Duration {
        self.start_time.elapsed()
    }

    /// Waits for the command's result. Returns `None` if the command is still running after `timeout`.
    pub fn wait_for_result(&self, timeout: Duration) -> Option<FinishedCommand> {
        match self.receiver.recv_timeout(timeout) {
            Ok(finished) => Some(finished),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => panic!("the worker thread panicked"),
        }
    }
}
