//! Tells what a fitted model relies on.

mod importances;
