//! Hints to the memory system. They change how long things take, and nothing else.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

pub(crate) const CACHE_LINE: usize = 64;

/// Zeros, on huge pages where the system has them. Large arrays that are read at random then miss the TLB far less.
pub(crate) fn zeros<T: Copy + Default>(len: usize) -> Vec<T> {
    #[allow(unused_mut)]
    let mut zeros = vec![T::default(); len];
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = zeros.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let whole_pages = size_of_val(&zeros[..]).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if whole_pages > 0 {
            // SAFETY: the range lies within the vector, and this advice leaves its contents as they are.
            unsafe { libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
    }
    zeros
}

/// A buffer that begins on a cache line, so that no whole vector in it straddles two.
#[derive(Default)]
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    /// At most the length of `values`.
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub fn zeros(len: usize) -> Self {
        let values = zeros::<T>(len + CACHE_LINE / size_of::<T>());
        Self { start: values.as_ptr().align_offset(CACHE_LINE).min(values.len() - len), values }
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
        // SAFETY: `start` lies within the values.
        unsafe { self.values.get_unchecked(self.start..) }
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.values.get_unchecked_mut(self.start..) }
    }
}

/// Starts loading these values into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    prefetch_bytes(values.as_ptr().cast(), size_of_val(values));
}

#[inline(always)]
pub(crate) fn prefetch_bytes(first: *const u8, len: usize) {
    (0..len.div_ceil(CACHE_LINE)).for_each(|line| prefetch_line(first.wrapping_add(line * CACHE_LINE)));
    prefetch_line(first.wrapping_add(len.saturating_sub(1)));
}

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
    // SAFETY: it holds no instruction.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) index, options(pure, nomem, nostack, preserves_flags));
    }
    index
}
