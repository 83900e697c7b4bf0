//! Moves the cursor forward at a constant speed.

use std::time::Instant;

const DEFAULT_SPEED: u32 = 4;
const MAX_SPEED: u32 = 1 << 16;

pub struct Playback {
    /// Playback speed in cycles per second.
    speed: u32,
    /// The time at which the cursor last advanced. `None` while playback is paused.
    last_advance: Option<Instant>,
}

impl Default for Playback {
    fn default() -> Self {
        Playback { speed: DEFAULT_SPEED, last_advance: None }
    }
}

impl Playback {
    pub fn speed(&self) -> u32 {
        self.speed
    }

    pub fn set_speed(&mut self, speed: u32) {
        self.speed = speed.clamp(1, MAX_SPEED);
    }

    pub fn is_playing(&self) -> bool {
        self.last_advance.is_some()
    }

    pub fn toggle(&mut self) {
        self.last_advance = if self.is_playing() { None } else { Some(Instant::now()) };
    }

    pub fn pause(&mut self) {
        self.last_advance = None;
    }

    /// The number of cycles due since `last_advance`, limited to one second of playback; `None` if zero.
    pub fn take_due_cycles(&mut self) -> Option<u64> {
        let elapsed_seconds = self.last_advance?.elapsed().as_secs_f64().min(1.0);
        let cycle_count = (elapsed_seconds * f64::from(self.speed)) as u64;
        if cycle_count == 0 {
            return None;
        }
        self.last_advance = Some(Instant::now());
        Some(cycle_count)
    }
}
