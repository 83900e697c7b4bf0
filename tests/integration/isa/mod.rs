//! The tables of `isa/`.

mod routes;
mod semantics;
