//! The sizes past which a file is refused. All lie far above real use.

use crate::error::Problem;

/// Columns in a table.
pub const MAX_COLUMNS: usize = 1_000_000;
/// Bytes in a cell.
pub const MAX_CELL_BYTES: usize = 4 << 20;
/// Bytes in a row of text.
pub const MAX_ROW_BYTES: usize = 64 << 20;
/// Classes in a target.
pub const MAX_CLASSES: usize = 10_000;
/// Bytes from a pipe, which are held in a temporary file.
pub const MAX_PIPED_BYTES: u64 = 64 << 30;
/// How many times its size a file may unpack to, once it is past [`FREELY_UNPACKED_BYTES`].
pub const MAX_PACKING_RATIO: u64 = 250;
/// Bytes that any file may unpack to.
pub const FREELY_UNPACKED_BYTES: u64 = 32 << 20;

pub(crate) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_PACKING_RATIO).max(FREELY_UNPACKED_BYTES)
}

pub(crate) fn check_unpacked(packed: u64, unpacked: u64) -> Result<(), Problem> {
    if unpacked > most_unpacked(packed) { Err(Problem::UnpacksTooLarge) } else { Ok(()) }
}

/// Refuses too many classes, unless a model has that many already.
pub(crate) fn check_classes(classes: usize, rows: usize, known: usize) -> Result<(), Problem> {
    /// Below this many rows, a table may well have a class for each.
    const LEAST_ROWS_JUDGED: usize = 20;
    if classes <= known {
        Ok(())
    } else if rows >= LEAST_ROWS_JUDGED && 10 * classes >= 9 * rows {
        Err(Problem::NotClasses { classes, rows })
    } else if classes > MAX_CLASSES {
        Err(Problem::TooManyClasses(classes))
    } else {
        Ok(())
    }
}
