//! How the time of a whole run changes with a second thread, and with ten times the work.

use crate::common::{Process, measure_min_time, programs};

pub fn print_report() {
    print_thread_scaling();
    println!("\n{:44}{:>12}{:>12}{:>8}", "Ten times the work", "once", "ten times", "ratio");
    print_size_scaling("50,000 lines in one PE", |factor| {
        Process::new("run", &[&programs::generate_one_pe_program(50_000 * factor)])
    });
    print_size_scaling("2,000 steps on the whole board", |factor| {
        Process::new("run", &[&programs::generate_whole_board_program(2000 * factor)])
    });
    print_size_scaling("6 MB of testcase", |factor| {
        Process::new("judge", &[&programs::generate_large_testcase(6.0 * factor as f64), ""])
    });
    print_size_scaling("--load and --save of 100,000 doubles", |factor| {
        create_copy_process(100_000 * factor)
    });
}

fn print_thread_scaling() {
    let (testcase, solution) = programs::generate_plus_2();
    let large_testcase = programs::generate_large_testcase(13.0);
    let cases = [
        ("Plus 2", 200, Process::new("judge", &[&testcase, &solution])),
        (
            "100 steps on the whole board",
            50,
            Process::new("run", &[&programs::generate_whole_board_program(100)]),
        ),
        ("training step", 15, Process::new("judge", &[&large_testcase, &programs::generate_training_step()])),
        (
            "20,000 steps on the whole board",
            5,
            Process::new("run", &[&programs::generate_whole_board_program(20_000)]),
        ),
    ];
    println!("{:44}{:>12}{:>12}{:>8}", "Threads", "one", "two", "speedup");
    for (name, run_count, mut process) in cases {
        let [one_thread, two_threads] = ["1", "2"].map(|thread_count| {
            process.command.env("RAYON_NUM_THREADS", thread_count);
            measure_min_time(run_count, || process.run())
        });
        println!(
            "{name:44}{one_thread:>12.2?}{two_threads:>12.2?}{:>8.2}",
            one_thread.div_duration_f64(two_threads)
        );
    }
}

/// `create_process` takes the factor by which to multiply the work.
fn print_size_scaling(name: &str, create_process: impl Fn(usize) -> Process) {
    let [once, ten_times] =
        [1, 10].map(create_process).map(|mut process| measure_min_time(5, || process.run()));
    println!("{name:44}{once:>12.2?}{ten_times:>12.2?}{:>8.2}", ten_times.div_duration_f64(once));
}

/// Loads raw data into DRAM, and saves it as an array.
fn create_copy_process(long_word_count: usize) -> Process {
    let mut process = Process::new("run", &["nop\n"]);
    let mut data = vec![0; 8 * long_word_count];
    fastrand::Rng::with_seed(1).fill(&mut data);
    std::fs::write(process.directory.path().join("in.bin"), data).unwrap();
    let save = format!("$d0..{long_word_count}n0:double=out.npy");
    process.command.current_dir(&process.directory).args(["--load", "$d0n0=in.bin", "--save", &save]);
    process
}
