//! Formats the typed results of the other modules as text and JSON.

mod breakpoint;
mod check_report;
mod command_error;
mod datapath;
mod diagnostic;
mod diagnostic_json;
mod diff;
mod diff_json;
mod error_report;
mod history;
mod judgement;
mod judgement_json;
mod mismatch_pattern;
mod opcode_help;
mod operand_help;
mod operand_values;
mod optimization;
mod pe_map;
mod pe_set;
mod profile;
mod run_verdict;
mod schedule;
mod session_info;
mod statement;
mod stop;
mod tensor;
mod trace;
mod value;
mod vocabulary;
mod why;

pub use crate::check::format_nop_usage;
pub use breakpoint::{format_breakpoint, format_breakpoint_command};
pub use check_report::{CheckJson, CheckOutput, MAX_RENDERED_DIAGNOSTICS};
pub use command_error::{format_command_error, format_marked_token};
pub use datapath::{format_bus_note, format_bus_value, format_cycle_summary, format_unit_notes};
pub use diagnostic::render;
pub use diff::{
    format_cause, format_cause_details, format_cause_message, format_diff_report, format_diff_summary,
    format_suspect, format_suspects,
};
pub use diff_json::DiffJson;
pub use error_report::format_error_report;
pub use history::{
    encode_history_npy, format_history_csv, format_history_list, format_history_plot, format_uses,
};
pub use judgement::{write_section_heading, write_tensor_sections, write_verdict_lines};
pub use judgement_json::write_judgement_json;
pub use mismatch_pattern::format_mismatch_pattern;
pub use opcode_help::describe_opcode;
pub use operand_help::explain_statement;
pub use operand_values::format_operand_values;
pub use optimization::{
    format_lower_bound, format_move_error, format_move_targets, format_obstacle, format_optimization_report,
    format_text_diff, serialize_optimization,
};
pub use pe_map::{
    format_legend, format_pe_map_note, format_pe_map_title, format_probe_name, format_transfer,
    format_transfer_word,
};
pub use pe_set::format_pe_set;
pub use profile::{write_profile, write_profile_json};
pub use run_verdict::{
    format_halt, format_reload_summary, format_skipped_sets, format_testcase_origin, format_verdict_line,
    format_verdict_report,
};
pub use schedule::{format_merge_obstacle, format_nop_label};
pub use session_info::{format_baseline, format_file_info, format_line_info, format_listing, format_patches};
pub use statement::{format_statement_line, format_unit_opcode};
pub use stop::{format_interval, format_position, format_stop_event, format_stop_reason};
pub use tensor::{format_largest_error, format_run_end, format_static_origin, format_tensor};
pub use trace::TraceFormatter;
pub use value::{format_cell_value, format_display_value, format_evaluation, require_fields};
pub use vocabulary::{HelpEntry, list_directive_help, list_mask_help, list_opcode_help, list_operand_help};
pub use why::{WhyRowKind, format_why_row, format_why_summary, format_why_tree, get_row_marker};
