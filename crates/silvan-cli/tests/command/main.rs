//! The command, run as its users run it. Each verb has a file.

mod compare;
mod curve;
mod evaluate;
mod failures;
mod family;
mod gains;
mod generate;
mod model_files;
mod predict;
mod several_targets;
mod show;
mod support;
mod train;
mod tutorial;
