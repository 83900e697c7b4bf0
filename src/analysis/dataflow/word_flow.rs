//! The lane semantics of an opcode, tabulated by 32-bit word.

use super::word_range::{BusWords, ResultParts};
use crate::isa::{BusLanes, Expression, Input, Lanes, Memory, ResultWord};
use std::array;

#[derive(Clone, Debug)]
pub(super) struct WordFlow {
    pub source_count: usize,
    pub result_words: [ResultWord; 4],
    /// `word_inputs[word][source]` is the set of words of `source` that result word `word` depends on.
    word_inputs: [[BusWords; 3]; 4],
    /// `flag_inputs[source]` is the set of words of `source` that the flags depend on.
    flag_inputs: [BusWords; 3],
}

impl WordFlow {
    /// Computes the word dependences of `expression`, ignoring the memories and lengths of its sources.
    pub fn from_expression(expression: &Expression) -> WordFlow {
        let mut expression = expression.clone();
        for source in &mut expression.sources {
            source.input = Input::Register(Memory::T);
        }
        let get_inputs = |lanes, flags| {
            let to_words =
                |lanes: BusLanes| BusWords::from_lanes(lanes.get_long_word(0), lanes.get_long_word(1));
            expression.get_demanded_lanes(lanes, flags).map(to_words)
        };
        WordFlow {
            source_count: expression.sources.len(),
            result_words: array::from_fn(|word| expression.classify_result_word(word)),
            word_inputs: array::from_fn(|word| get_inputs(BusLanes::from_word(word), Lanes::NONE)),
            flag_inputs: get_inputs(BusLanes::NONE, Lanes::ALL),
        }
    }

    /// The flow of an operation that has no bus. Word 0 represents the entire result.
    pub fn from_single_result() -> WordFlow {
        WordFlow {
            source_count: 0,
            result_words: array::from_fn(|word| {
                if word == 0 { ResultWord::Computed } else { ResultWord::Constant(0) }
            }),
            word_inputs: Default::default(),
            flag_inputs: Default::default(),
        }
    }

    /// The bus words of a source operand on which the result parts `parts` depend.
    #[inline]
    pub fn get_inputs(&self, source: usize, parts: ResultParts) -> BusWords {
        let flag_inputs = if parts.flags { self.flag_inputs[source] } else { BusWords::NONE };
        parts.words.iter().fold(flag_inputs, |inputs, word| inputs | self.word_inputs[word][source])
    }
}
