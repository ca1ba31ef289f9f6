//! Hints to the memory system. They change how long things take, and nothing else.

#![allow(unsafe_code)]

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

/// Starts loading these values into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    values.iter().step_by(CACHE_LINE / size_of::<T>()).chain(values.last()).for_each(prefetch_one);
}

#[inline(always)]
pub(crate) fn prefetch_one<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has this instruction, and it reads nothing that a program could see.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
