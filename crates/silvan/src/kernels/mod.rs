//! The inner loops. Each is written once for every instruction set, and tested against a plain twin: beside it,
//! or for the walk in `predict`.
//!
//! They work on integers, or on floats with plain IEEE operations in a fixed order, so that every SIMD level gives the
//! same bits. This is the only module that may use `unsafe`.

pub(crate) mod bins;
pub(crate) mod carried;
pub(crate) mod cohort;
pub(crate) mod gain;
pub(crate) mod gather;
pub(crate) mod keys;
pub(crate) mod memory;
pub(crate) mod packed;
pub(crate) mod rows;
pub(crate) mod shap;
pub(crate) mod sides;
pub(crate) mod sort;
pub(crate) mod sums;
pub(crate) mod vector;
pub(crate) mod walk;

/// Every SIMD level that this CPU can run.
#[cfg(test)]
pub(crate) fn supported_levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    #[allow(unused_mut)]
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [Level::new().as_sse4_2().map(Level::Sse4_2), Level::new().as_avx2().map(Level::Avx2)].iter().flatten(),
    );
    levels
}

/// Random integers below `bound`, followed by the padding that kernels may read.
#[cfg(test)]
pub(crate) fn random_padded(random: &mut crate::sample::Random, len: usize, bound: usize) -> Vec<i32> {
    (0..len + vector::PADDING).map(|_| random.below(bound) as i32).collect()
}
