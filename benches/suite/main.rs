//! The benchmarks. `cargo bench` runs all reports, and `cargo bench -- NAME [FILTER]` runs one.

mod breakpoints;
mod common;
mod debugger;
mod diff;
mod forms;
mod lsp;
mod optimize;
mod process;
mod provenance;
mod queries;
mod scaling;
mod steps;
mod testcases;

type Report = (&'static str, fn());

const REPORTS: &[Report] = &[
    ("breakpoints", breakpoints::print_report),
    ("debugger", debugger::print_report),
    ("diff", diff::print_report),
    ("forms", forms::print_report),
    ("lsp", lsp::print_report),
    ("optimize", optimize::print_report),
    ("process", process::print_report),
    ("provenance", provenance::print_report),
    ("queries", queries::print_report),
    ("scaling", scaling::print_report),
    ("steps", steps::print_report),
    ("testcases", testcases::print_report),
];

fn main() {
    let selected_name = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, print_report) in REPORTS {
        if selected_name.as_ref().is_none_or(|selected_name| selected_name == name) {
            println!("\n# {name}\n");
            print_report();
        }
    }
}
