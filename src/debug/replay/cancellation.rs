//! Cooperative cancellation of long commands.

use crate::debug::error::{CommandError, CommandResult};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that long operations check every few milliseconds. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Fails with [`CommandError::Cancelled`] after [`cancel`](Self::cancel).
    pub fn check_cancelled(&self) -> CommandResult<()> {
        if self.is_cancelled() { Err(CommandError::Cancelled) } else { Ok(()) }
    }
}
