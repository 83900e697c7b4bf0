//! The debugger in a real pseudo-terminal, whose settings it must restore.
#![cfg(unix)]

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use std::{fs, thread};

/// The timeout for each wait, which only a hung process reaches.
const TIMEOUT: Duration = Duration::from_secs(60);
/// The environment variable that enables `run_panicking_debugger`.
const PANIC_VARIABLE: &str = "VSMDB_TEST_PANIC";

struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    input: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    screen: vt100::Parser,
    /// The line settings before the debugger started.
    initial_termios: String,
}

impl Terminal {
    fn spawn(command: CommandBuilder) -> Terminal {
        let pair =
            native_pty_system().openpty(PtySize { rows: 30, cols: 100, ..PtySize::default() }).unwrap();
        let initial_termios = format!("{:?}", pair.master.get_termios());
        let (child, (sender, output)) = (pair.slave.spawn_command(command).unwrap(), channel());
        let (mut reader, mut bytes) = (pair.master.try_clone_reader().unwrap(), [0; 4096]);
        thread::spawn(move || {
            while let Ok(count @ 1..) = reader.read(&mut bytes)
                && sender.send(bytes[..count].to_vec()).is_ok()
            {}
        });
        let keys = pair.master.take_writer().unwrap();
        Terminal {
            master: pair.master,
            child,
            input: keys,
            output,
            screen: vt100::Parser::new(30.try_into().unwrap(), 100.try_into().unwrap(), 0),
            initial_termios,
        }
    }

    fn spawn_debugger(arguments: &[&str], directory: &Path, editor: &str) -> Terminal {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_vsmdb"));
        command.args(arguments);
        command.cwd(directory);
        command.env("VISUAL", editor);
        let mut terminal = Terminal::spawn(command);
        terminal.wait_for_text("q quit");
        assert!(!terminal.is_restored());
        terminal
    }

    fn press_keys(&mut self, keys: &str) -> &mut Terminal {
        self.input.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn send_signal(&mut self, name: &str) -> &mut Terminal {
        let kill = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Terminal) -> bool) -> &mut Terminal {
        let start_time = std::time::Instant::now();
        while !is_done(self) {
            assert!(
                start_time.elapsed() < TIMEOUT,
                "still waiting, with:\n{}",
                self.screen.screen().contents()
            );
            self.screen.process(&self.output.recv_timeout(Duration::from_millis(10)).unwrap_or_default());
        }
        self
    }

    #[track_caller]
    fn wait_for_text(&mut self, text: &str) -> &mut Terminal {
        self.wait_until(|terminal| terminal.screen.screen().contents().contains(text))
    }

    fn is_restored(&self) -> bool {
        let screen = self.screen.screen();
        let has_modes = screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste();
        !has_modes
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
            && format!("{:?}", self.master.get_termios()) == self.initial_termios
    }

    #[track_caller]
    fn assert_exit_code(&mut self, code: u32) {
        self.wait_until(Terminal::is_restored);
        assert_eq!(self.child.wait().unwrap().exit_code(), code);
    }
}

#[test]
fn shows_a_spinner_during_slow_work_and_removes_it() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("gen.sh"), "until [ -e done ]; do sleep 0.05; done; echo nop").unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_vsmdb"));
    command.args(["check", "gen.sh", "--with", "sh"]);
    command.cwd(directory.path());
    command.env("TERM", "xterm");
    let mut terminal = Terminal::spawn(command);
    terminal.wait_for_text("running the generator");
    fs::write(directory.path().join("done"), "").unwrap();
    terminal.wait_for_text("score 1").assert_exit_code(0);
    assert!(!terminal.screen.screen().contents().contains("running"));
}

#[test]
fn restores_terminal_on_every_exit() {
    let open = || Terminal::spawn_debugger(&[], &std::env::temp_dir(), "");
    open()
        .wait_for_text("Press →")
        .press_keys("\x1b[Cs")
        .wait_for_text("line 4 · cycle 0 · t=4")
        .press_keys("q")
        .assert_exit_code(0);
    open().press_keys("\x03").assert_exit_code(0);
    open().send_signal("TERM").assert_exit_code(143);
    open().send_signal("HUP").assert_exit_code(129);
}

#[test]
fn exits_when_terminal_closes() {
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut child = pair.slave.spawn_command(CommandBuilder::new(env!("CARGO_BIN_EXE_vsmdb"))).unwrap();
    let (mut reader, mut screen, mut bytes) =
        (pair.master.try_clone_reader().unwrap(), Vec::new(), [0; 4096]);
    while !String::from_utf8_lossy(&screen).contains("quit") {
        let count = reader.read(&mut bytes).unwrap();
        assert_ne!(count, 0, "the debugger exited before its first frame");
        screen.extend(&bytes[..count]);
    }
    // Wait until the debugger is blocked on input.
    thread::sleep(Duration::from_millis(200));
    drop((reader, pair));
    let start_time = std::time::Instant::now();
    while child.try_wait().unwrap().is_none() {
        assert!(
            start_time.elapsed() < TIMEOUT,
            "the debugger is still running; killing it: {:?}",
            child.kill()
        );
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn restores_terminal_while_suspended() {
    let mut terminal = Terminal::spawn_debugger(&[], &std::env::temp_dir(), "");
    terminal.press_keys("\x1a").wait_until(Terminal::is_restored);
    // The process stops a moment after it has restored the terminal, and a signal before that is lost.
    while terminal
        .send_signal("CONT")
        .output
        .recv_timeout(Duration::from_millis(50))
        .map(|bytes| terminal.screen.process(&bytes))
        .is_err()
    {}
    terminal.wait_for_text("q quit").press_keys("s").wait_for_text("t=4").press_keys("q").assert_exit_code(0);
}

#[test]
fn runs_editor_and_reloads_its_save() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.vsm"), "nop\n").unwrap();
    let mut terminal = Terminal::spawn_debugger(
        &["a.vsm"],
        directory.path(),
        r#"sh -c 'echo editing; read line; echo "$line" >> "$0"'"#,
    );
    terminal.press_keys("e").wait_for_text("editing").wait_until(Terminal::is_restored);
    terminal.press_keys("zero $lr0\n").wait_for_text("saved: score 1 → 2");
    fs::write(directory.path().join("a.vsm"), "nop/5\n").unwrap();
    terminal.wait_for_text("saved: score 2 → 5").press_keys("q").assert_exit_code(0);
}

#[test]
fn stops_with_the_editor_and_resumes_it() {
    // The first editor is stopped by the Ctrl-Z key, and the second stops only itself.
    for (stop_command, keys) in [("true", "\x1a"), ("kill -STOP $$", "")] {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("a.vsm"), "nop\n").unwrap();
        // `set -m` gives the shell job control, as an interactive one has.
        let script = r#"set -m; "$0" a.vsm; echo "shell has the terminal"; read line; fg"#;
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_vsmdb")]);
        command.cwd(directory.path());
        command.env(
            "VISUAL",
            format!(r#"sh -c 'echo editing; {stop_command}; read line; echo "$line" >> "$0"'"#),
        );
        let mut terminal = Terminal::spawn(command);
        terminal.wait_for_text("q quit").press_keys("e").wait_for_text("editing").press_keys(keys);
        terminal.wait_for_text("shell has the terminal").press_keys("\nzero $lr0\n");
        terminal.wait_for_text("saved: score 1 → 2").press_keys("q").assert_exit_code(0);
    }
}

#[test]
fn interrupts_hanging_generator_with_escape() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("gen.sh"), "echo nop").unwrap();
    let mut terminal = Terminal::spawn_debugger(&["gen.sh", "--with", "sh"], directory.path(), "");
    fs::write(directory.path().join("gen.sh"), "exec sleep 600").unwrap();
    terminal
        .wait_for_text("Esc interrupts")
        .press_keys("?")
        .wait_for_text("Keys on the Debug screen")
        .press_keys("?\x1b");
    terminal.wait_for_text("was interrupted").press_keys("q").assert_exit_code(0);
}

#[test]
fn restores_terminal_after_panic_on_any_thread() {
    let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "run_panicking_debugger"]);
    command.env(PANIC_VARIABLE, "1");
    command.env("RUST_BACKTRACE", "0");
    // The panic races with the first frame.
    for _ in 0..5 {
        Terminal::spawn(command.clone()).wait_for_text("planted").assert_exit_code(101);
    }
}

#[test]
#[ignore = "the test above runs it in a pseudo-terminal"]
fn run_panicking_debugger() {
    if std::env::var_os(PANIC_VARIABLE).is_some() {
        thread::spawn(|| {
            while !crossterm::terminal::is_raw_mode_enabled().unwrap() {
                thread::yield_now();
            }
            panic!("planted");
        });
        let session = vsmdb::internal::debug::Session::new(
            vsmdb::internal::source::SourceText::new("a.vsm", "nop"),
            None,
        )
        .unwrap();
        _ = vsmdb::internal::tui::run_terminal_ui(&mut vsmdb::internal::tui::App::new(session)).unwrap();
    }
}
