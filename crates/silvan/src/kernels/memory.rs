//! Hints to the memory system. They change how long things take, and nothing else.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

pub(crate) const CACHE_LINE: usize = 64;

/// Zeros, on huge pages where the system has them. Large arrays that are read at random then miss the TLB far less.
pub(crate) fn zeros<T: Copy + Default>(len: usize) -> Vec<T> {
    on_huge_pages(vec![T::default(); len])
}

/// Asks for huge pages for the part of a vector's capacity that is yet to be touched.
pub(crate) fn on_huge_pages<T>(#[allow(unused_mut)] mut values: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = values.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let whole_pages = (values.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if whole_pages > 0 {
            // SAFETY: `skipped + whole_pages` is at most the vector's capacity, and this advice changes no contents.
            unsafe { libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
    }
    values
}

/// A buffer that begins on a cache line, so that no whole vector in it straddles two.
#[derive(Default)]
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    /// Invariant: at most the length of `values`, which never changes.
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// At least `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let spare = CACHE_LINE / size_of::<T>();
        let values = zeros::<T>(len.checked_add(spare).expect("the buffer is too long"));
        Self { start: values.as_ptr().align_offset(CACHE_LINE).min(spare), values }
    }

    /// Appends zeros until there are at least `len` values.
    #[inline(always)]
    pub fn grown(&mut self, len: usize) -> &mut [T] {
        if self.len() < len {
            self.grow(len);
        }
        self
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let old = std::mem::replace(self, Self::zeros(len.max(2 * self.len())));
        self[..old.len()].copy_from_slice(&old);
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the invariant of `start`.
        unsafe { self.values.get_unchecked(self.start..) }
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the invariant of `start`.
        unsafe { self.values.get_unchecked_mut(self.start..) }
    }
}

/// Starts loading these values into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    prefetch_bytes(values.as_ptr().cast(), size_of_val(values));
}

/// Starts loading every cache line that these bytes touch. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch_bytes(first: *const u8, len: usize) {
    (0..len.div_ceil(CACHE_LINE)).for_each(|line| prefetch_line(first.wrapping_add(line * CACHE_LINE)));
    prefetch_line(first.wrapping_add(len.saturating_sub(1)));
}

/// Starts loading one cache line. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch_line<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has this instruction. It takes any address, and reads nothing that a program could see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Keeps the compiler from turning loads that depend on this index into gathers, which are slower on many CPUs.
#[inline(always)]
pub(crate) fn scalar(index: usize) -> usize {
    #[allow(unused_mut)]
    let mut index = index;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the assembly is only a comment, so it does nothing.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) index, options(pure, nomem, nostack, preserves_flags));
    }
    index
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_keeps_its_values_and_its_alignment_as_it_grows() {
        let mut buffer = Aligned::<i32>::default();
        buffer.grown(3)[..3].copy_from_slice(&[1, 2, 3]);
        let grown = buffer.grown(1000);
        assert!(grown.len() >= 1000 && grown.as_ptr().addr().is_multiple_of(CACHE_LINE));
        assert!(grown[..3] == [1, 2, 3] && grown[3..].iter().all(|&value| value == 0));
    }

    #[test]
    #[should_panic(expected = "the buffer is too long")]
    fn a_length_that_would_wrap_is_refused() {
        Aligned::<u8>::zeros(usize::MAX - CACHE_LINE + 1);
    }
}
