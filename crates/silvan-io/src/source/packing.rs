//! Refuses a compressed file that unpacks to far more than a real table would.

use crate::error::Problem;
use crate::limits::{FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO};

pub(super) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_PACKING_RATIO).max(FREELY_UNPACKED_BYTES)
}

pub(super) fn check_unpacked(packed: u64, unpacked: u64) -> Result<(), Problem> {
    if unpacked > most_unpacked(packed) { Err(Problem::UnpacksTooLarge) } else { Ok(()) }
}
