//! `vsmdb lsp` as a process.

mod client;
mod features;
mod neovim;
mod protocol;
