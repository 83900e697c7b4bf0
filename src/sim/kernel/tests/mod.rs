//! Checks every kernel against a slow model in exact integers, and both against the emulator's outputs.

mod alu;
mod alu_model;
mod emulator_outputs;
mod mau;
mod model;
mod reduce;
mod source;
