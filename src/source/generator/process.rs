//! A child process tree that is killed when it is dropped or when vsmdb exits.

use process_wrap::std::{ChildWrapper, CommandWrap};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// A child process handle that kills the child and all its descendants on drop.
pub struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    /// The leader of the process group. It reads a pipe from vsmdb and kills the group at end of file, which
    /// covers the exits that run no destructor: signals, SIGKILL included, and `process::exit`.
    #[cfg(unix)]
    watchdog: Box<dyn ChildWrapper>,
}

impl ProcessTree {
    /// Spawns the child process. `temporary_directory` is removed even if vsmdb exits without destructors.
    #[cfg(unix)]
    pub fn spawn(mut command: Command, temporary_directory: &Path) -> io::Result<ProcessTree> {
        use process_wrap::std::ProcessGroup;
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", "read line; rm -r -- \"$0\"; kill -s KILL 0"]).arg(temporary_directory);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = CommandWrap::from(watchdog).wrap(ProcessGroup::leader()).spawn()?;
        command.process_group(watchdog.id().cast_signed());
        match CommandWrap::from(command).spawn() {
            Ok(child) => Ok(ProcessTree { child, watchdog }),
            Err(error) => watchdog.kill().and(Err(error)),
        }
    }

    #[cfg(windows)]
    pub fn spawn(command: Command, _temporary_directory: &Path) -> io::Result<ProcessTree> {
        let child = CommandWrap::from(command).wrap(process_wrap::std::JobObject).spawn()?;
        Ok(ProcessTree { child })
    }

    /// The exit status of the direct child, if it has exited.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // Errors mean that the processes have already exited.
        _ = self.child.kill();
        #[cfg(unix)]
        {
            _ = self.watchdog.kill();
        }
    }
}
