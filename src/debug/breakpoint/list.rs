//! The breakpoints of a session.

use crate::debug::breakpoint::definition::{Breakpoint, Trigger};
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::expression::condition::Condition;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::program::line_map::LineMap;
use crate::debug::replay::view::RunView;
use std::ops::Deref;

/// Dereferences to the breakpoints, in ascending order of their numbers.
#[derive(Clone, Debug, Default)]
pub struct BreakpointList {
    entries: Vec<Breakpoint>,
    last_number: u32,
}

impl Deref for BreakpointList {
    type Target = [Breakpoint];

    fn deref(&self) -> &[Breakpoint] {
        &self.entries
    }
}

impl BreakpointList {
    /// Adds an enabled, permanent breakpoint.
    pub fn add(&mut self, trigger: Trigger, condition: Option<Condition>) -> &mut Breakpoint {
        self.last_number += 1;
        let number = self.last_number;
        self.entries.push_mut(Breakpoint {
            number,
            trigger,
            condition,
            is_enabled: true,
            is_temporary: false,
            ignore_count: 0,
        })
    }

    /// The number of the most recently added breakpoint.
    pub fn last_number(&self) -> u32 {
        self.last_number
    }

    pub fn get_mut(&mut self, number: u32) -> CommandResult<&mut Breakpoint> {
        let index = self.find_index(number)?;
        Ok(&mut self.entries[index])
    }

    pub fn remove(&mut self, number: u32) -> CommandResult<Breakpoint> {
        let index = self.find_index(number)?;
        Ok(self.entries.remove(index))
    }

    pub fn find_index(&self, number: u32) -> CommandResult<usize> {
        let index = self.entries.binary_search_by_key(&number, |breakpoint| breakpoint.number);
        index.map_err(|_| CommandError::UnknownBreakpoint(number))
    }

    /// Counts a hit of the breakpoint `number`, and returns whether it stops the cursor.
    pub(in crate::debug) fn record_hit(&mut self, number: u32) -> bool {
        let Ok(index) = self.find_index(number) else { return false };
        let breakpoint = &mut self.entries[index];
        if breakpoint.ignore_count > 0 {
            breakpoint.ignore_count -= 1;
            return false;
        }
        if breakpoint.is_temporary {
            self.entries.remove(index);
        }
        true
    }

    /// Moves each breakpoint to the corresponding lines or locations of the run `view`, which replaces `old`.
    pub(in crate::debug) fn move_to_run(&mut self, old: &Debuggee, view: &RunView, line_map: &LineMap) {
        let new = view.debuggee();
        for breakpoint in &mut self.entries {
            match &mut breakpoint.trigger {
                Trigger::Line(line) => {
                    let mapped_line = line_map.map_line(*line);
                    let statement = new.get_statement(new.find_statement_at_line(mapped_line));
                    *line = statement.map_or(mapped_line, |statement| statement.line);
                }
                Trigger::GeneratorLine(generator_line) => {
                    *generator_line = generator_line.map_to_version(old, new)
                }
                Trigger::Watch(watch) => watch.update_locations(view),
                Trigger::Hazard | Trigger::Infinity(_) => {}
            }
        }
    }
}
