//! The debugger's latency from key press to rendered frame, relative to a plain run of the same program.

use crate::common::{measure_min_time, programs};
use crossterm::event::{Event, KeyCode};
use std::fs;
use std::time::{Duration, Instant};
use vsmdb::internal::console::{Command, Screen};
use vsmdb::internal::debug::{Session, SessionConfig, SourceFiles};
use vsmdb::internal::sim::Board;
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;
use vsmdb::internal::tui::App;

const STEP_COUNT: usize = 100_000;
const TERMINAL_SIZE: (u16, u16) = (250, 70);

pub fn print_report() {
    let source = SourceText::new("long.vsm", programs::generate_whole_board_program(STEP_COUNT));
    let program = parse_source_text(&source).program;
    let plain =
        measure_min_time(2, || Board::default().run(&program, 0..program.statements().len()).unwrap());
    let report =
        |name: &str, time: Duration| println!("{name:52}{time:>12.2?}{:>12.4}", time.div_duration_f64(plain));
    println!(
        "{:52}{:>12}{:>12}",
        format!("{STEP_COUNT} steps, all PEs different, {}×{}", TERMINAL_SIZE.0, TERMINAL_SIZE.1),
        "time",
        "plain runs"
    );
    report("plain run", plain);
    report(
        "first frame",
        measure_min_time(3, || _ = create_app(Session::new(source.clone(), None).unwrap())),
    );

    let start_time = Instant::now();
    let mut app = create_app(Session::new(source, None).unwrap());
    report(
        "key during the background run, 99th percentile",
        measure_key_percentile(&mut app, KeyCode::Char('s'), 200),
    );
    app.wait_until_idle();
    report("background run", start_time.elapsed());
    time_command(&mut app, "tensor $ls0 ((8_L2B:1, 8_L1B:1, 4:1), (16_MAB:1, 4_PE:1, 2_W:1)) as float");
    for screen in Screen::ALL {
        for (name, key) in [
            ("→", KeyCode::Right),
            ("←", KeyCode::Left),
            ("s", KeyCode::Char('s')),
            ("S", KeyCode::Char('S')),
        ] {
            time_command(
                &mut app,
                &format!("goto t={}", 40_000 * (screen as usize + 1) + 9_000 * name.len()),
            );
            time_command(&mut app, &format!("screen {}", screen.get_name()));
            // On the Why screen, the arrow keys fold the tree and a step key switches to another screen.
            if screen != Screen::Why {
                report(
                    &format!("{name} on {}, 99th percentile", screen.get_name()),
                    measure_key_percentile(&mut app, key, 1000),
                );
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    let (jumps, whys): (Vec<_>, Vec<_>) = (0..40)
        .map(|_| {
            (
                time_command(&mut app, &format!("goto t={}", random.usize(..4 * STEP_COUNT))),
                time_command(&mut app, "why"),
            )
        })
        .unzip();
    report("slowest of 40 jumps", jumps.into_iter().max().unwrap());
    report("slowest of 40 whys", whys.into_iter().max().unwrap());
    for watch in ["watch $lm600", "watch $ls0 if new == 0.123"] {
        ["delete all", "goto t=400", watch].into_iter().for_each(|line| _ = time_command(&mut app, line));
        report(&format!("continue with `{watch}`"), time_command(&mut app, "continue"));
        assert_eq!(app.session().position().statement, program.statements().len());
    }
    println!("checkpoints take {} MiB\n", app.session().count_checkpoint_bytes() >> 20);

    let (testcase, solution) = programs::generate_plus_2();
    report_contest_program("Plus 2", &testcase, &solution);
    report_contest_program(
        "training step",
        &programs::generate_large_testcase(13.0),
        &programs::generate_training_step(),
    );
}

fn report_contest_program(name: &str, testcase: &str, program: &str) {
    let directory = tempfile::tempdir().unwrap();
    let [program_path, testcase_path] =
        ["answer.vsm", "testcase.vsm"].map(|name| directory.path().join(name));
    fs::write(&program_path, program).and_then(|()| fs::write(&testcase_path, testcase)).unwrap();
    let files =
        SourceFiles { programs: vec![program_path], testcase: Some(testcase_path), ..SourceFiles::default() };
    let open = || {
        create_app(Session::open(SessionConfig { files: files.clone(), ..SessionConfig::default() }).unwrap())
    };
    let (first_frame, mut app) = (measure_min_time(5, || _ = open()), open());
    let save = measure_min_time(5, || {
        time_command(&mut app, "reload");
        app.wait_until_idle();
    });
    println!("{name}: first frame {first_frame:.2?}, from noticing a save to the verdict {save:.2?}");
}

fn create_app(session: Session) -> App {
    let mut app = App::new(session);
    app.render(TERMINAL_SIZE);
    app
}

fn wait_for_frame(app: &mut App, start_time: Instant) -> Duration {
    while let Some(reply) = app.poll_command(Duration::MAX) {
        reply.unwrap();
    }
    app.render(TERMINAL_SIZE);
    start_time.elapsed()
}

fn time_command(app: &mut App, line: &str) -> Duration {
    app.enqueue_command(line.parse::<Command>().unwrap());
    wait_for_frame(app, Instant::now())
}

fn measure_key_percentile(app: &mut App, key: KeyCode, presses: usize) -> Duration {
    let press = |_| {
        let start_time = Instant::now();
        app.handle_event(&Event::Key(key.into()));
        wait_for_frame(app, start_time)
    };
    let mut times: Vec<Duration> = (0..presses).map(press).collect();
    times.sort();
    times[presses * 99 / 100 - 1]
}
