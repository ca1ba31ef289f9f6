//! The command, run as its users run it. Each verb has a file.

mod evaluate;
mod failures;
mod predict;
mod support;
mod train;
