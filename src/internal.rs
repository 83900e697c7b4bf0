//! Internal API for the binary, the tests and the benchmarks. It has no stability guarantee.

#[cfg(feature = "cli")]
pub use crate::cli::main;

pub mod analysis {
    pub use crate::analysis::{
        Bottleneck, ConflictKind, Cost, LowerBound, NopReport, NopUsage, Profile, can_share_line,
        compute_lower_bound, find_completing_waits, find_dependencies, find_hazards, find_merge_obstacles,
        find_min_distance, find_min_distance_to_mv,
    };
    pub mod dataflow {
        pub use crate::analysis::dataflow::{
            DataflowGraph, DeadReason, DependenceKind, LiveOut, Liveness, NodeId, ValueNumbers, WordRange,
            are_equivalent, find_dead_code, find_dependences,
        };
    }
}

pub mod check {
    pub use crate::check::{
        CheckOptions, CheckedProgram, MAX_PER_RULE, NopEdits, allows_execution, assemble, check_program,
        compute_nop_edits, diagnose_hazard, find_diagnostics, find_errors, is_hazard,
    };
}

pub mod console {
    pub use crate::console::{
        BatchError, Command, CommandOutput, CommandQueue, Console, DiffOutput, NoFrontend, ProvenanceCommand,
        ProvenanceOutput, Screen, complete_line, execute_command, iter_commands, run_batch,
    };
}

pub mod debug {
    pub use crate::debug::{
        BaselineDiff, BaselineMatch, BaselineOrigin, CancellationToken, CauseKind, Certainty, CommandError,
        CursorState, DEFAULT_CHECKPOINT_BUDGET, DebugExpression, DependencyKind, DiffError, ErrorCause,
        ErrorReport, Evaluation, EvaluationOptions, EvidenceSubject, GroupKind, LoadError, Observables,
        OutputDifference, Position, ProgramEdit, ProgramVersion, ProvenanceTree, RowStatus, RunComparison,
        RunInputs, Session, SessionConfig, SourceFiles, StopEvent, Stride, SuspectReason, TextChange,
        TreeItem, UnitNote, ValueSite, ValueSource, Version, build_datapath, evaluate_expression,
        list_accesses, record_writes, trace_cycles,
    };
}

pub mod example {
    pub use crate::example::{Example, axpy, gather_adds, posit_gemm};
}

pub mod format {
    pub use crate::format::{
        describe_opcode, explain_statement, format_diff_report, format_merge_obstacle,
        format_mismatch_pattern, format_nop_label, format_nop_usage, format_why_tree, render,
    };
}

pub mod isa {
    pub use crate::isa::{
        ALU_FAMILIES, Access, Address, AluFamily, AluFunction, AluOp, BusLanes, CHUNK_LONG_WORDS, Cell,
        ChunkRoute, Cycle, DebugTarget, Direction, Expression, FixedInput, Gather, IssueSlot, L1B_COUNT,
        L1bmLayout, L1bmPort, L2BM_FORMS, Lanes, Length, Level, MAU_FORMS, MV_MODES, Mask, Memory, Op,
        Output, PES_PER_L1B, Pe, Port, Program, REDUCTIONS, ResultWord, Scope, Score, Set, SourceRead,
        Statement, StatementKind, Tag, Time, UnitSelector, get_ready_time,
    };
}

pub mod judge {
    pub use crate::judge::{
        Array, ArrayValue, Dtype, Element, Layout, MismatchPattern, OUTPUT_MARKER, PROGRAM_MARKER, Spec,
        Tensor, Testcase, Tolerance, analyze_mismatches, format_testcase, judge_program,
    };
}

pub mod number {
    pub use crate::number::{Format, Precision, ValueType, posit};
}

pub mod optimize {
    pub use crate::optimize::{
        Effort, MoveError, MovePlanner, Obstacle, Optimization, OptimizeError, OptimizeOptions, OrderReason,
        optimize,
    };
}

pub mod sim {
    pub use crate::sim::{
        Board, DRAM_LIMIT, HaltReason, HostConfig, InstructionSet, Observer, PoisonSource, StepPreview,
        emulate,
    };
}

pub mod source {
    pub use crate::source::{
        Diagnostic, Edit, EditError, Generator, GeneratorError, RuleId, Severity, SourceText, Span,
        apply_edits, edit_file, group_by_origin, overwrite_file, rewrite_file, splice_edits,
    };
}

pub mod syntax {
    pub use crate::syntax::{
        DirectiveKind, Location, ParseOutput, format_program, list_mnemonics, parse_directives,
        parse_immediate, parse_location, parse_scope, parse_source_text,
    };
    pub mod printer {
        pub use crate::syntax::printer::{format_immediate, format_statement};
    }
}

#[cfg(feature = "cli")]
pub mod tui {
    pub use crate::tui::{App, BINDINGS, run_terminal_ui};
}
