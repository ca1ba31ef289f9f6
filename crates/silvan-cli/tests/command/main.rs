//! The command, run as its users run it. Each verb has a file.

mod compare;
mod completions;
mod curve;
mod evaluate;
mod explain;
mod export;
mod failures;
mod family;
mod gains;
mod generate;
mod guessing;
mod merge;
mod model_files;
mod outputs;
mod predict;
mod refusals;
mod report;
mod several_targets;
mod show;
mod support;
mod time;
mod train;
mod trust;
mod tuning;
mod tutorial;
