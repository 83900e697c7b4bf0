//! The state of one line of a schedule: its operations, and the register values that are live across it.

use crate::optimize::model::OperationId;
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub struct LineState {
    pub operations: SmallVec<OperationId, 4>,
    /// If `hold_count` is positive, the step must be a `nop` or have `noforward`.
    forwarding: RegisterClaims,
    turnaround: RegisterClaims,
}

#[derive(Clone, Copy)]
pub enum ClaimedRegister {
    Forwarding,
    Turnaround,
}

#[derive(Clone, Copy, Default)]
struct RegisterClaims {
    /// The number of values that must remain in the register during the step.
    hold_count: i32,
    /// The number of claims that require the step to overwrite the register.
    update_count: i32,
}

impl RegisterClaims {
    fn has_conflict(self) -> bool {
        self.hold_count > 0 && self.update_count > 0
    }
}

impl LineState {
    pub fn holds_forwarding(&self) -> bool {
        self.forwarding.hold_count > 0
    }

    pub fn has_forwarding_conflict(&self) -> bool {
        self.forwarding.has_conflict()
    }

    pub(super) fn has_register_conflict(&self) -> bool {
        self.forwarding.has_conflict() || self.turnaround.has_conflict()
    }

    /// Adds claims, or removes them if the counts are negative. Returns the change in the number of conflicts.
    pub(super) fn add_claims(
        &mut self,
        register: ClaimedRegister,
        hold_count: i32,
        update_count: i32,
    ) -> i32 {
        let claims = match register {
            ClaimedRegister::Forwarding => &mut self.forwarding,
            ClaimedRegister::Turnaround => &mut self.turnaround,
        };
        let had_conflict = claims.has_conflict();
        claims.hold_count += hold_count;
        claims.update_count += update_count;
        i32::from(claims.has_conflict()) - i32::from(had_conflict)
    }
}
