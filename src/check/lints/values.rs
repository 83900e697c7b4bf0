//! Reports probable type and stride errors. Contest programs use these patterns deliberately, so a note is
//! reported only if the producer of a word is known statically.

use crate::analysis::{Producer, ProducerMap, has_fixed_address, is_used_on_any_type};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{
    AluFunction, AluOp, Cycle, Destination, Expression, Immediate, Op, Output, Program, Source, SourceUsage,
    Statement,
};
use crate::number::{Format, ValueType};
use crate::source::Severity::Note;
use crate::source::{Fix, RuleId};

/// The largest magnitude of an immediate that is treated as a number. Larger values are assumed to be bit
/// patterns.
const MAX_NUMERIC_IMMEDIATE: u32 = 0xffff;

enum TypeMismatch {
    /// A 32-bit immediate, which fills both words of a long word, is read as a 64-bit integer.
    RepeatedImmediate(Immediate),
    /// A small integer is read as a float, in which its exponent is zero.
    IntegerAsFloat,
    /// A float is read with a bit width other than its producer's.
    FloatWidth,
}

pub fn check_values(program: &Program, sink: &mut DiagnosticSink) {
    let mut producers = ProducerMap::default();
    for statement in program.statements() {
        for expression in statement.iter_expressions() {
            check_source_types(expression, &producers, sink);
            check_stride(statement, expression, &producers, sink);
        }
        producers.apply_statement(statement);
    }
}

/// Reports the first source whose type differs from its producer's.
fn check_source_types(expression: &Expression, producers: &ProducerMap, sink: &mut DiagnosticSink) {
    if is_used_on_any_type(&expression.op) {
        return;
    }
    for (index, operand) in expression.sources.iter().enumerate() {
        let Some(expected_type) = get_checked_type(expression, index) else { continue };
        for cycle in Cycle::ALL {
            if let [Some(first), second, ..] = producers.read_source(operand, cycle)
                && let Some(mismatch) = detect_mismatch(first, second, expected_type)
            {
                report_mismatch(mismatch, first, expression, operand, expected_type, sink);
                return;
            }
        }
    }
}

/// The type of source `source_index` if it is a float or a 64-bit integer. Other types are not checked, since
/// any bit pattern is plausible for them.
fn get_checked_type(expression: &Expression, source_index: usize) -> Option<ValueType> {
    let signature = expression.get_source_signature(source_index);
    let value_type = signature.value_type.filter(|_| signature.usage != SourceUsage::ShiftCount)?;
    (value_type.is_float() || value_type.get_lane_bits() == 64).then_some(value_type)
}

/// Detects a source type mismatch. `first` and `second` are the producers of the source's first two words.
fn detect_mismatch(
    first: Producer,
    second: Option<Producer>,
    expected_type: ValueType,
) -> Option<TypeMismatch> {
    let produced_bits = first.value_type.get_lane_bits();
    if first.value_type.is_float() {
        let differs_in_width = expected_type.is_float() && produced_bits != expected_type.get_lane_bits();
        return differs_in_width.then_some(TypeMismatch::FloatWidth);
    }
    let Op::Alu(AluOp { function: AluFunction::Imm(immediate), .. }) = first.expression.op else {
        return None;
    };
    if produced_bits != 32 || immediate.word.cast_signed().unsigned_abs() > MAX_NUMERIC_IMMEDIATE {
        return None;
    }
    if expected_type.is_float() {
        let is_zero =
            expected_type.get_lane_bits() > 16 && Format::SINGLE.extract_exponent(immediate.word.into()) == 0;
        return is_zero.then_some(TypeMismatch::IntegerAsFloat);
    }
    let fills_long_word = second.is_some_and(|second| std::ptr::eq(second.expression, first.expression));
    // A repeated 32-bit -1 is also -1 as a 64-bit integer.
    (fills_long_word && immediate.word != u32::MAX).then_some(TypeMismatch::RepeatedImmediate(immediate))
}

fn report_mismatch(
    mismatch: TypeMismatch,
    producer: Producer,
    reader: &Expression,
    operand: &Source,
    expected_type: ValueType,
    sink: &mut DiagnosticSink,
) {
    let opcode = sink.source.slice(reader.opcode_span);
    let expected = describe_floats(expected_type);
    let rule = match mismatch {
        TypeMismatch::RepeatedImmediate(_) => RuleId::RepeatedImmediate,
        TypeMismatch::IntegerAsFloat | TypeMismatch::FloatWidth => RuleId::TypeMismatch,
    };
    sink.add_diagnostic(Note, rule, operand.span, |diagnostic| match mismatch {
        TypeMismatch::RepeatedImmediate(immediate) => {
            let bits = immediate.to_long_word();
            let hex = ValueType::Hex.format_long_word(bits);
            diagnostic
                .with_message(format!("`{opcode}` reads {hex}: an immediate is 32 bits, repeated"))
                .with_primary_label(format!("{} as a 64-bit integer", bits.cast_signed()))
                .with_label(producer.expression.span, "fills both words of each long word")
                .with_advice("store it in the second word of a zeroed long word, such as `$r1` of `$lr0`")
        }
        TypeMismatch::IntegerAsFloat => diagnostic
            .with_message(format!("`{opcode}` reads a small integer as {expected}, where its bits mean zero"))
            .with_primary_label(format!("used as {expected}"))
            .with_label(producer.expression.span, "an integer")
            .with_advice("write a float constant, such as `f\"2.0\"`"),
        TypeMismatch::FloatWidth => {
            let actual = describe_floats(producer.value_type);
            diagnostic
                .with_message(format!("`{opcode}` reads {actual} as {expected}"))
                .with_primary_label(format!("used as {expected}"))
                .with_label(producer.expression.opcode_span, format!("produces {actual}"))
                .with_note(
                    "there is no implicit conversion; `e` on a source widens floats, and `r` narrows them",
                )
        }
    });
}

fn describe_floats(value_type: ValueType) -> &'static str {
    match value_type.get_lane_bits() {
        64 => "doubles",
        32 => "singles",
        _ => "halves",
    }
}

/// Reports an expression whose result varies by cycle, is not forwarded, and is stored to one fixed address.
fn check_stride(
    statement: &Statement,
    expression: &Expression,
    producers: &ProducerMap,
    sink: &mut DiagnosticSink,
) {
    let [Destination { output: Output::Region(region), mask: None, span, .. }] = expression.destinations[..]
    else {
        return;
    };
    let register = expression.op.get_forwarding_register();
    let is_forwarded = register.is_some_and(|register| statement.forwarded[register.get_forwarding_index()]);
    if !has_fixed_address(&region) || is_forwarded {
        return;
    }
    let Some(varying_source) = producers.find_varying_source(expression) else { return };
    let operand = sink.source.slice(span);
    sink.add_diagnostic(Note, RuleId::MissingStride, span, |diagnostic| {
        let strided = region.memory.format_operand(region.length, region.addresses[0]) + "v";
        let fix = Fix::from_replacement(format!("did you mean `{strided}`?"), span, &strided);
        diagnostic
            .with_message(format!("four values are written to `{operand}`, and only that of cycle 3 remains"))
            .with_primary_label("the same address in every cycle")
            .with_label(varying_source.span, "differs from cycle to cycle")
            .with_fixes(region.madpe.is_none().then_some(fix))
    });
}
