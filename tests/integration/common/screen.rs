//! Drives the debugger by its keys, and compares its frames with `snapshots/`.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};
use std::fs;
use std::path::Path;
use vsmdb::internal::debug::{Session, SessionConfig, SourceFiles};
use vsmdb::internal::example::Example;
use vsmdb::internal::judge::Testcase;
use vsmdb::internal::source::{Generator, SourceText};
use vsmdb::internal::tui::App;

/// The reference sizes of the terminal, in columns and rows.
pub const TERMINAL_SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 55)];

pub struct Driver {
    pub app: App,
    size: (u16, u16),
}

impl Driver {
    /// Opens `session` in a terminal of 100×30.
    pub fn from_session(session: Session) -> Driver {
        Driver::from_app(App::new(session))
    }

    pub fn from_app(app: App) -> Driver {
        let mut driver = Driver { app, size: (100, 30) };
        driver.send_event(Event::FocusGained);
        driver
    }

    pub fn new(program: &str, testcase: Option<&str>) -> Driver {
        let testcase = testcase.map(|text| Testcase::parse(&SourceText::new("testcase.vsm", text)).unwrap());
        Driver::from_session(Session::new(SourceText::new("test.vsm", program), testcase).unwrap())
    }

    pub fn from_example(name: &str) -> Driver {
        let (program, testcase) = Example::from_name(name).unwrap().generate_sources();
        Driver::from_session(Session::new(program, Some(Testcase::parse(&testcase).unwrap())).unwrap())
    }

    /// Restarts the debugger with `program` as its baseline.
    pub fn pin_baseline(&mut self, program: &str) -> &mut Driver {
        let mut session = self.app.session().clone();
        session.pin_baseline(SourceText::new("old.vsm", program).into()).unwrap();
        *self = Driver::from_session(session);
        self
    }

    /// Sends an event, and draws as the terminal would.
    pub fn send_event(&mut self, event: Event) -> &mut Driver {
        self.app.handle_event(&event);
        self.app.handle_tick();
        self.app.wait_until_idle();
        self.app.render(self.size);
        self
    }

    pub fn resize_terminal(&mut self, columns: u16, rows: u16) -> &mut Driver {
        self.size = (columns, rows);
        self.send_event(Event::Resize(columns, rows))
    }

    /// Sends each character of `keys`. `← → ↑ ↓` are the arrow keys, and `⏎ ⌫ ⇥ ⎋ ⇱ ⇲` are Enter, Backspace,
    /// Tab, Esc, Home and End.
    pub fn press_keys(&mut self, keys: &str) -> &mut Driver {
        for key in keys.chars() {
            let code = match key {
                '←' => KeyCode::Left,
                '→' => KeyCode::Right,
                '↑' => KeyCode::Up,
                '↓' => KeyCode::Down,
                '⏎' => KeyCode::Enter,
                '⌫' => KeyCode::Backspace,
                '⇥' => KeyCode::Tab,
                '⎋' => KeyCode::Esc,
                '⇱' => KeyCode::Home,
                '⇲' => KeyCode::End,
                other => KeyCode::Char(other),
            };
            self.send_event(Event::Key(code.into()));
        }
        self
    }

    pub fn press_control(&mut self, key: char) -> &mut Driver {
        self.send_event(Event::Key(KeyEvent::new(KeyCode::Char(key), KeyModifiers::CONTROL)))
    }

    /// Triggers the check for modified files, without a key press.
    pub fn wait_for_reload(&mut self) -> &mut Driver {
        self.send_event(Event::FocusGained)
    }

    /// Types a command at the prompt. No frame is drawn until it is submitted.
    pub fn type_command(&mut self, line: &str) -> &mut Driver {
        for character in format!(":{line}").chars() {
            self.app.handle_event(&Event::Key(KeyCode::Char(character).into()));
        }
        self.press_keys("⏎")
    }

    pub fn click_at(&mut self, column: u16, row: u16) -> &mut Driver {
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.send_event(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    pub fn render_text(&mut self) -> String {
        self.app.render_text(self.size).join("\n")
    }

    /// The rows inside the pane whose title starts with `title`.
    #[track_caller]
    pub fn read_pane(&mut self, title: &str) -> String {
        let text = self.render_text();
        let find_corner = |(row, line): (usize, &str)| {
            let starts = "╭┏├┬┼".chars().filter_map(|corner| line.find(&format!("{corner} {title}")));
            Some((row, line[..starts.min()?].chars().count()))
        };
        let corner = text.lines().enumerate().find_map(find_corner);
        let (top, left) = corner.unwrap_or_else(|| panic!("there is no pane `{title}` in:\n{text}"));
        let rows: Vec<Vec<char>> =
            text.lines().skip(top).map(|line| line.chars().skip(left).collect()).collect();
        let right = 1 + rows[0][1..].iter().position(|&symbol| "╮┓┤┬┼".contains(symbol)).unwrap();
        let inner_rows = rows[1..].iter().take_while(|row| "│┃┤".contains(row[0]));
        inner_rows.map(|row| String::from_iter(&row[1..right.min(row.len())]) + "\n").collect()
    }

    /// Asserts that the frame contains `expected`. Runs of whitespace are collapsed in both.
    #[track_caller]
    pub fn assert_shows(&mut self, expected: &str) -> &mut Driver {
        let text = self.render_text();
        assert!(
            collapse_blanks(&text).contains(&collapse_blanks(expected)),
            "`{expected}` is not in:\n{text}"
        );
        self
    }

    #[track_caller]
    pub fn assert_hides(&mut self, unexpected: &str) -> &mut Driver {
        let text = self.render_text();
        assert!(
            !collapse_blanks(&text).contains(&collapse_blanks(unexpected)),
            "`{unexpected}` is in:\n{text}"
        );
        self
    }

    /// Compares a snapshot named `NAME_COLUMNSxROWS` at each of [`TERMINAL_SIZES`].
    #[track_caller]
    pub fn assert_snapshots(&mut self, name: &str) -> &mut Driver {
        for (columns, rows) in TERMINAL_SIZES {
            self.resize_terminal(columns, rows).assert_snapshot(&format!("{name}_{columns}x{rows}"));
        }
        self
    }

    #[track_caller]
    pub fn assert_snapshot(&mut self, name: &str) -> &mut Driver {
        assert_snapshot(name, &self.render_text());
        self
    }

    /// Each styled run is written as in `‹29b:text›`: its color, then bold, dim, underlined and reversed.
    #[track_caller]
    pub fn assert_color_snapshot(&mut self, name: &str) -> &mut Driver {
        let buffer = self.app.render(self.size);
        let mut text = String::new();
        for row in buffer.content.chunks(self.size.0.into()) {
            let runs = row.chunk_by(|left, right| left.style() == right.style());
            text += runs.map(format_styled_run).collect::<String>().trim_end();
            text.push('\n');
        }
        assert_snapshot(name, &text);
        self
    }
}

fn collapse_blanks(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn format_styled_run(run: &[Cell]) -> String {
    let mut style = String::new();
    for (prefix, color) in [("", run[0].fg), ("/", run[0].bg)] {
        if let Color::Indexed(index) = color {
            style += &format!("{prefix}{index}");
        }
    }
    let modifiers =
        [(Modifier::BOLD, 'b'), (Modifier::DIM, 'd'), (Modifier::UNDERLINED, 'u'), (Modifier::REVERSED, 'r')];
    style.extend(
        modifiers
            .into_iter()
            .filter(|(modifier, _)| run[0].modifier.contains(*modifier))
            .map(|(_, letter)| letter),
    );
    let symbols: String = run.iter().map(Cell::symbol).collect();
    if style.is_empty() { symbols } else { format!("‹{style}:{symbols}›") }
}

#[track_caller]
pub fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../../../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Returns a testcase with the longs `inputs` from `$lm0`, and the longs `outputs` expected from `$ln0`.
pub fn make_testcase(inputs: &[i64], outputs: &[i64]) -> String {
    let set = |(index, value)| {
        format!("d set $lm{} 1 {value:016X} # values=[{value}] / Long @[{index}]\n", 2 * index)
    };
    let get = |(index, value)| {
        format!("d getd $ln{}n0c0b0m0p0 1 # expect=[{value}] / Long @[{index}]\n", 2 * index)
    };
    let (inputs, outputs): (String, String) =
        (inputs.iter().enumerate().map(set).collect(), outputs.iter().enumerate().map(get).collect());
    format!("{inputs}# ======= YOUR VSM WILL BE INSERTED HERE =======\n{outputs}")
}

/// Debugs `answer.vsm` and `testcase.vsm`, which it writes into `directory`.
pub fn open_files(directory: &Path, program: &str, testcase: &str, generator: Option<&str>) -> Driver {
    let paths = ["answer.vsm", "testcase.vsm"].map(|name| directory.join(name));
    paths.iter().zip([program, testcase]).for_each(|(path, text)| fs::write(path, text).unwrap());
    let [program, testcase] = paths;
    let files = SourceFiles {
        programs: vec![program],
        testcase: Some(testcase),
        generator: generator.map(|command| Generator::new(command, None)),
        ..SourceFiles::default()
    };
    Driver::from_session(Session::open(SessionConfig { files, ..SessionConfig::default() }).unwrap())
}
