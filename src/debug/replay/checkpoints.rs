//! The saved boards of one run, and the policy that keeps them within a memory budget.

use crate::sim::Board;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Maximum number of local checkpoints.
const MAX_LOCAL_CHECKPOINTS: usize = 24;

/// Checkpoints by the index of the statement that each precedes. There is always one for statement 0.
#[derive(Clone)]
pub struct Checkpoints {
    entries: BTreeMap<usize, Checkpoint>,
    /// The sequence number of the last local checkpoint.
    local_sequence: u64,
}

#[derive(Clone)]
struct Checkpoint {
    board: Arc<Board>,
    /// The bytes that `board` does not share with the previous checkpoint.
    byte_count: usize,
    kind: CheckpointKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CheckpointKind {
    /// Saved by the background run, at even intervals.
    Periodic,
    /// Saved shortly before a restored position, with its sequence number.
    Local(u64),
}

impl Checkpoints {
    pub fn new(initial_board: Board) -> Checkpoints {
        let mut checkpoints = Checkpoints { entries: BTreeMap::new(), local_sequence: 0 };
        checkpoints.insert(0, Arc::new(initial_board), CheckpointKind::Periodic);
        checkpoints
    }

    /// Clones the checkpoints whose statement index is at most `statement`.
    pub fn clone_prefix(&self, statement: usize) -> Checkpoints {
        let mut prefix = self.clone();
        prefix.entries.retain(|&index, _| index <= statement);
        prefix
    }

    /// The latest checkpoint that is not after `statement`, with its statement index.
    pub fn find_latest(&self, statement: usize) -> (usize, Arc<Board>) {
        let (&index, checkpoint) =
            self.entries.range(..=statement).next_back().expect("statement 0 always has a checkpoint");
        (index, Arc::clone(&checkpoint.board))
    }

    pub fn count_bytes(&self) -> usize {
        self.entries.values().map(|checkpoint| checkpoint.byte_count).sum()
    }

    /// Inserts `board` as a periodic checkpoint. Returns how often the checkpoints were halved to fit
    /// `budget`.
    pub fn insert_periodic(&mut self, statement: usize, board: Arc<Board>, budget: usize) -> u32 {
        self.insert(statement, board, CheckpointKind::Periodic);
        let mut halving_count = 0;
        while self.count_periodic_bytes() > budget && self.drop_alternate_checkpoints() {
            halving_count += 1;
        }
        halving_count
    }

    /// Inserts `board` as a local checkpoint, evicting others to satisfy `budget` and
    /// `MAX_LOCAL_CHECKPOINTS`.
    pub fn insert_local(&mut self, statement: usize, board: Arc<Board>, budget: usize) {
        self.local_sequence += 1;
        if !self.entries.contains_key(&statement) {
            self.insert(statement, board, CheckpointKind::Local(self.local_sequence));
        }
        let mut evictable: Vec<(usize, CheckpointKind)> = (self.entries.iter())
            .map(|(&index, checkpoint)| (index, checkpoint.kind))
            .filter(|&(index, kind)| kind != CheckpointKind::Periodic && index != statement)
            .collect();
        // Checkpoints after `statement` are evicted first: replaying forward to them is cheap.
        evictable.sort_by_key(|&(index, kind)| (index < statement, kind));
        for (evicted_count, &(index, _)) in evictable.iter().enumerate() {
            let local_bytes = self.count_bytes() - self.count_periodic_bytes();
            if evictable.len() - evicted_count < MAX_LOCAL_CHECKPOINTS && local_bytes <= budget {
                break;
            }
            self.remove(index);
        }
    }

    fn insert(&mut self, statement: usize, board: Arc<Board>, kind: CheckpointKind) {
        self.entries.insert(statement, Checkpoint { board, byte_count: 0, kind });
        self.update_next_size(statement);
        self.update_next_size(statement + 1);
    }

    fn remove(&mut self, statement: usize) {
        self.entries.remove(&statement);
        self.update_next_size(statement);
    }

    /// Recomputes `byte_count` of the first checkpoint at or after `statement`.
    fn update_next_size(&mut self, statement: usize) {
        let Some((_, previous)) = self.entries.range(..statement).next_back() else { return };
        let previous_board = Arc::clone(&previous.board);
        if let Some((_, next)) = self.entries.range_mut(statement..).next() {
            next.byte_count = next.board.unshared_bytes(&previous_board);
        }
    }

    fn iter_periodic(&self) -> impl Iterator<Item = (&usize, &Checkpoint)> {
        self.entries.iter().filter(|(_, checkpoint)| checkpoint.kind == CheckpointKind::Periodic)
    }

    fn count_periodic_bytes(&self) -> usize {
        self.iter_periodic().map(|(_, checkpoint)| checkpoint.byte_count).sum()
    }

    /// Drops every other periodic checkpoint, except the first and the last. Returns whether it dropped any.
    fn drop_alternate_checkpoints(&mut self) -> bool {
        let mut statements: Vec<usize> = self.iter_periodic().map(|(&statement, _)| statement).collect();
        statements.pop();
        for &statement in statements.iter().skip(1).step_by(2) {
            self.remove(statement);
        }
        statements.len() > 1
    }
}
