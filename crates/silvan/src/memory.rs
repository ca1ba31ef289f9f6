//! Turns memory that cannot be had into an error.
//!
//! A failed allocation aborts a Rust program, and with it a Python interpreter. So each step whose memory grows with the
//! table or the result first asks the system for about that much, and gives it back untouched.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

/// Small requests are added up to this many bytes before the system is asked, so that small calls pay nothing.
const UNCHECKED_BYTES: usize = 32 << 20;
/// What must be left over for those requests, and for the allocator's own reserves.
const HEADROOM: usize = 128 << 20;
/// Linux refuses one block that exceeds all its memory, but not many smaller ones. An estimate is on the high side, so
/// it is asked for in pieces, and fails only at a limit that is really enforced.
const PIECE: usize = 1 << 30;

/// Fails with [`Error::OutOfMemory`] unless there is room to work on `count` things that take up to `bytes_each`.
pub fn ensure_room(count: usize, bytes_each: usize) -> Result<()> {
    probe(count.saturating_mul(bytes_each), PIECE)
}

/// Like [`ensure_room`], for one array of `rows × width` values that will all be written.
pub fn ensure_array<T>(rows: usize, width: usize) -> Result<()> {
    probe(rows.saturating_mul(width).saturating_mul(size_of::<T>()), usize::MAX)
}

fn probe(bytes: usize, piece: usize) -> Result<()> {
    static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
    if bytes < UNCHECKED_BYTES && UNCHECKED.fetch_add(bytes, Relaxed) + bytes < UNCHECKED_BYTES {
        return Ok(());
    }
    let mut held = Vec::new();
    let mut wanted = bytes.saturating_add(HEADROOM);
    while wanted > 0 {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(wanted.min(piece)).map_err(|_| Error::OutOfMemory { bytes })?;
        wanted -= wanted.min(piece);
        // The compiler would drop an allocation that is never used.
        held.push(black_box(block));
    }
    UNCHECKED.store(0, Relaxed);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_overflows_or_exceeds_every_machine_is_an_error() {
        assert!(ensure_array::<f64>(1000, 1000).is_ok());
        for rows in [1 << 40, usize::MAX] {
            assert!(matches!(ensure_array::<f64>(rows, 1 << 10), Err(Error::OutOfMemory { .. })));
        }
    }
}
