//! Signals and job control.

#[cfg(not(unix))]
pub use portable::{SignalListener, suspend_process, wait_for_foreground_child};
#[cfg(unix)]
pub use unix::{SignalListener, suspend_process, wait_for_foreground_child};

#[cfg(unix)]
mod unix {
    use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    use std::io;
    use std::process::Child;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    /// Records SIGINT and SIGTSTP for the event loop.
    #[derive(Default)]
    pub struct SignalListener {
        is_interrupted: Arc<AtomicBool>,
        is_suspended: Arc<AtomicBool>,
    }

    impl SignalListener {
        /// `exit` is called on another thread, with the exit code, when a fatal signal arrives.
        pub fn new(exit: fn(i32) -> !) -> io::Result<SignalListener> {
            let listener = SignalListener::default();
            signal_hook::flag::register(SIGINT, Arc::clone(&listener.is_interrupted))?;
            signal_hook::flag::register(SIGTSTP, Arc::clone(&listener.is_suspended))?;
            // Fatal signals are handled on a separate thread, because crossterm blocks forever on a closed
            // terminal.
            let mut fatal_signals = signal_hook::iterator::Signals::new([SIGHUP, SIGQUIT, SIGTERM])?;
            std::thread::spawn(move || {
                if let Some(signal) = fatal_signals.forever().next() {
                    exit(128 + signal);
                }
            });
            Ok(listener)
        }

        pub fn take_interrupt(&self) -> bool {
            self.is_interrupted.swap(false, Ordering::Relaxed)
        }

        pub fn take_suspend(&self) -> bool {
            self.is_suspended.swap(false, Ordering::Relaxed)
        }
    }

    /// Suspends this process, and returns after the process receives SIGCONT.
    pub fn suspend_process() -> io::Result<()> {
        signal_hook::low_level::emulate_default_handler(SIGTSTP)
    }

    /// Waits for `child` to exit. If `child` is suspended, suspends this process so the shell gets the
    /// terminal.
    pub fn wait_for_foreground_child(child: Child) -> io::Result<()> {
        let pid = Pid::from_child(&child);
        while rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::UNTRACED))?
            .is_some_and(|(_, status)| status.stopped())
        {
            suspend_process()?;
            kill_process(pid, Signal::CONT)?;
        }
        Ok(())
    }
}

#[cfg(not(unix))]
mod portable {
    use std::io;
    use std::process::Child;

    pub struct SignalListener;

    impl SignalListener {
        pub fn new(_exit: fn(i32) -> !) -> io::Result<SignalListener> {
            Ok(SignalListener)
        }

        pub fn take_interrupt(&self) -> bool {
            false
        }

        pub fn take_suspend(&self) -> bool {
            false
        }
    }

    pub fn suspend_process() -> io::Result<()> {
        Err(io::Error::other("this system cannot suspend a process"))
    }

    pub fn wait_for_foreground_child(mut child: Child) -> io::Result<()> {
        child.wait().map(drop)
    }
}
