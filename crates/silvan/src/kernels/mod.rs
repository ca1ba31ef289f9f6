//! The inner loops of growing, predicting and explaining. This is the only module that may use `unsafe`.
//!
//! Each loop is written once for every instruction set, and tested against a *plain twin*: scalar code that computes
//! the same thing in the obvious way. Kernels work on integers, or on floats with plain IEEE operations in a fixed
//! order, so that every SIMD level gives the same bits.
//!
//! # Words
//!
//! - A *vector* is a SIMD register, a *lane* is one of its elements, and a *mask* holds a truth value for each lane.
//! - A value's *rank* is the number of distinct values below it in its column. A missing value has the highest.
//! - A *cut* is a rank at which a node may be split. Rows whose rank is at most the cut go left.
//! - A *key* is an integer that sorts like the value that it stands for.
//! - A *word* is an integer that packs several small ones.
//! - A row's *id* is its index in the training table. Its *place* is where it now lies among a tree's rows.
//!
//! # Modules
//!
//! | to | see |
//! |---|---|
//! | store ranks, and read those of a node | [`packed`], [`gather`], [`carried`] |
//! | sum the rows left of each cut | [`bins`], [`sums`], [`sort`] |
//! | score cuts | [`gain`], [`log_rank`] |
//! | search many small nodes at once | [`cohort`] |
//! | divide a node's rows | [`rows`], [`sides`] |
//! | predict and explain | [`keys`], [`walk`], [`bytes`], [`exp`], [`shap`], [`shuffle`] |
//! | grow boosted trees | [`boosting`] |
//! | share a very short step among threads | [`team`] |
//! | write a kernel | [`vector`], [`memory`] |

pub(crate) mod absolute;
pub(crate) mod bins;
pub(crate) mod boosting;
pub(crate) mod bytes;
pub(crate) mod carried;
pub(crate) mod cohort;
pub(crate) mod exp;
pub(crate) mod gain;
pub(crate) mod gather;
pub(crate) mod keys;
pub(crate) mod log_rank;
pub(crate) mod memory;
pub(crate) mod packed;
pub(crate) mod rows;
pub(crate) mod shap;
pub(crate) mod shuffle;
pub(crate) mod sides;
pub(crate) mod sort;
pub(crate) mod sums;
pub(crate) mod team;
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
