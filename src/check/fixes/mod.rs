//! Edits that remove hazards and needless `nop`s.

mod hazard_fixes;
mod nop_edits;

pub use hazard_fixes::suggest_hazard_fixes;
pub use nop_edits::{NopEdits, compute_nop_edits, create_nop_resize};
