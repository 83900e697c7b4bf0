//! Evaluates a `d get` statement on the board at the cursor.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::replay::view::RunView;
use crate::isa::Get;

/// Maximum number of lines that one `d get` prints in the debugger.
const MAX_DUMP_LINES: usize = 1 << 17;

/// The lines that the emulator would write to its dump for `get`.
pub fn format_dump_lines(view: &RunView, get: &Get) -> CommandResult<Vec<String>> {
    let unit_count = get.target.scope.count_units(get.target.memory.owner());
    if get.count as usize * unit_count > MAX_DUMP_LINES {
        return Err(CommandError::DumpTooLong { limit: MAX_DUMP_LINES, focus: view.focus() });
    }
    if let Some(error) = get.find_error() {
        return Err(CommandError::InvalidGet(error));
    }
    let mut dump = Vec::new();
    view.cursor().before_cycle.write_dump(get, &mut dump).expect("writing to a vector cannot fail");
    Ok(String::from_utf8_lossy(&dump).lines().map(str::to_owned).collect())
}
