//! Conservative local analyses of operands, used to prove that a hazard fix preserves values.

use crate::isa::{BusLanes, Expression, Input, Lanes, Memory, Op, Output, Region, Source, Statement};

/// The maximum number of statements through which an `$aluf` result is traced. Beyond it, all lanes count as
/// live.
const MAX_LOOKAHEAD: usize = 8;

/// The lanes that could affect a stored value if source `source_index` filled the whole bus. `statements[0]`
/// must contain `expression`.
pub fn find_demanded_lanes(
    statements: &[Statement],
    expression: &Expression,
    source_index: usize,
) -> BusLanes {
    let mut widened = expression.clone();
    widened.sources[source_index].input = Input::Register(Memory::T);
    compute_source_demands(&statements[..statements.len().min(MAX_LOOKAHEAD)], &widened)[source_index]
}

fn compute_source_demands(statements: &[Statement], expression: &Expression) -> [BusLanes; 3] {
    if !matches!(expression.op, Op::Alu(_)) {
        return expression.get_demanded_lanes(BusLanes::ALL, Lanes::ALL);
    }
    let mut result_lanes = find_forwarded_lanes(statements);
    let mut flags = Lanes::NONE;
    for destination in &expression.destinations {
        match destination.output {
            Output::Region(Region { length, .. }) | Output::Base(_, length) => {
                result_lanes |= BusLanes::from_length(length);
            }
            Output::T => result_lanes = BusLanes::ALL,
            Output::Flags(_) => flags = Lanes::ALL,
            Output::Nowrite => {}
        }
    }
    expression.get_demanded_lanes(result_lanes, flags)
}

/// The lanes of the ALU result of `statements[0]` that later statements read through `$aluf`.
fn find_forwarded_lanes(statements: &[Statement]) -> BusLanes {
    let mut lanes = BusLanes::NONE;
    if !statements[0].forwarded[Memory::Aluf.get_forwarding_index()] {
        return lanes;
    }
    let reads_aluf = |source: &Source| source.input == Input::Register(Memory::Aluf);
    for (offset, statement) in statements.iter().enumerate().skip(1) {
        let Some(instruction) = statement.as_instruction() else { continue };
        for reader in instruction.expressions.iter().filter(|reader| reader.sources.iter().any(reads_aluf)) {
            let demands = compute_source_demands(&statements[offset..], reader);
            for (_, demand) in reader.sources.iter().zip(demands).filter(|(source, _)| reads_aluf(source)) {
                lanes |= demand;
            }
        }
        if !instruction.noforward {
            return lanes;
        }
    }
    BusLanes::ALL
}

/// Whether the result of `expression` is the same in all four cycles.
pub fn is_cycle_invariant(expression: &Expression) -> bool {
    let is_invariant_source = |source: &Source| match source.input {
        Input::Region(region) => has_fixed_address(&region),
        Input::Register(_) => false,
        Input::Fixed(_) => true,
    };
    matches!(expression.op, Op::Alu(_) | Op::Mau(_))
        && expression.flush.is_none()
        && expression.sources.iter().all(is_invariant_source)
}

/// Whether `region` has the same address in all four cycles.
pub fn has_fixed_address(region: &Region) -> bool {
    !region.t_indirect && region.addresses == [region.addresses[0]; 4]
}
