//! The definition of a breakpoint or watchpoint: its trigger, condition and counters.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::expression::condition::Condition;
use crate::debug::expression::debug_expression::DebugExpression;
use crate::debug::program::line_spec::GeneratorLine;
use crate::debug::replay::view::RunView;
use crate::isa::{Direction, Scope};
use crate::syntax::Location;

#[derive(Clone, Debug, PartialEq)]
pub struct Breakpoint {
    /// The breakpoint's identifier. A number is not reused after its breakpoint is deleted.
    pub number: u32,
    pub trigger: Trigger,
    pub condition: Option<Condition>,
    pub is_enabled: bool,
    /// If true, the breakpoint is deleted after its first stop.
    pub is_temporary: bool,
    /// The number of upcoming hits that do not stop, in either direction.
    pub ignore_count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    Line(u32),
    /// Triggers at the first statement that each execution of a generator script's line emitted.
    GeneratorLine(GeneratorLine),
    Hazard,
    /// An operation that produces an infinity from finite inputs. With `None`, the PEs that have input data
    /// are examined first.
    Infinity(Option<Scope>),
    Watch(Watch),
}

/// A watchpoint: triggers on accesses to `locations` in `direction`, in any unit within their scopes.
#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    pub direction: Direction,
    pub expression: DebugExpression,
    /// The locations to which `expression` resolves.
    pub locations: Vec<Location>,
}

impl Breakpoint {
    /// The lines of the program at which the breakpoint is set, in ascending order.
    pub fn get_lines(&self) -> &[u32] {
        self.trigger.get_lines()
    }
}

impl Trigger {
    fn get_lines(&self) -> &[u32] {
        match self {
            Trigger::Line(line) => std::slice::from_ref(line),
            Trigger::GeneratorLine(generator_line) => &generator_line.generated_lines,
            Trigger::Hazard | Trigger::Infinity(_) | Trigger::Watch(_) => &[],
        }
    }

    /// Returns an error if `condition` cannot be evaluated for this trigger in `view`.
    pub fn validate_condition(&self, condition: &Condition, view: &RunView) -> CommandResult<()> {
        match (self, self.get_lines()) {
            (Trigger::Watch(watch), _) => Ok(condition.validate_for_watch(view, &watch.locations)?),
            (_, &[line, ..]) => {
                Ok(condition.validate_for_line(view, view.debuggee().find_statement_at_line(line))?)
            }
            (_, []) => Err(CommandError::UnsupportedCondition),
        }
    }
}

impl Watch {
    pub fn new(direction: Direction, expression: DebugExpression, view: &RunView) -> CommandResult<Watch> {
        Ok(Watch { direction, locations: expression.resolve_locations(view)?, expression })
    }

    /// Resolves a name or a tensor element again in `view`, and keeps `locations` if that fails. An operand
    /// keeps the addresses from when the watchpoint was set.
    pub(super) fn update_locations(&mut self, view: &RunView) {
        if self.expression.is_name()
            && let Ok(locations) = self.expression.resolve_locations(view)
        {
            self.locations = locations;
        }
    }
}
