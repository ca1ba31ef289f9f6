//! Adds the words of rows into the bins that they lie in, and turns bins into the sums left of each cut.

use fearless_simd::prelude::*;

use super::words::{BATCH, COUNT_BITS, HESSIAN_BITS, Sums, Word};
use crate::kernels::memory::prefetch_line;
use crate::kernels::vector::{MOST_LANES, lanes, splat, steps, store};

/// The bins of one byte.
pub(crate) const BYTE_BINS: usize = 256;
/// The most bytes of a row that are added in one pass. Their bins then fit the first cache.
pub(crate) const MOST_BYTES: usize = 16;
/// How many rows ahead the next bytes are asked for.
const PREFETCH_DISTANCE: usize = 24;
/// Up to this many bins, a scalar loop is quicker than vectors.
const FEW_BINS: usize = 8;

/// For each listed row, adds its word to one bin for each of its `width` bytes.
pub(crate) fn add_rows(bins: &mut [Word], bytes: &[u8], width: usize, words: &[Word], ids: &[u32]) {
    macro_rules! for_widths {
        ($($width:literal)+) => {
            match width {
                $($width => add_rows_of::<$width>(bins, bytes.as_chunks().0, words, ids),)+
                _ => unreachable!("a row has at most {MOST_BYTES} bytes"),
            }
        };
    }
    for_widths!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
}

/// Scattered additions gain nothing from vectors, so this is compiled once, for every SIMD level.
#[inline(never)]
fn add_rows_of<const WIDTH: usize>(bins: &mut [Word], rows: &[[u8; WIDTH]], words: &[Word], ids: &[u32]) {
    let histograms = &mut bins.as_chunks_mut::<BYTE_BINS>().0[..WIDTH];
    let len = rows.len().min(words.len());
    let (rows, words) = (&rows[..len], &words[..len]);
    let mut add = |id: u32| {
        let word = words[id as usize];
        for (histogram, &byte) in histograms.iter_mut().zip(&rows[id as usize]) {
            histogram[usize::from(byte)] += word;
        }
    };
    let ahead = &ids[PREFETCH_DISTANCE.min(ids.len())..];
    for (&id, &next) in ids.iter().zip(ahead) {
        prefetch_line(rows.as_ptr().wrapping_add(next as usize));
        prefetch_line(words.as_ptr().wrapping_add(next as usize));
        add(id);
    }
    ids[ahead.len()..].iter().for_each(|&id| add(id));
}

/// For each listed row, adds its word to the bins in `entries[starts[id]..starts[id + 1]]`. Returns the sum of the words.
#[inline(never)]
pub(crate) fn add_sparse_rows(
    bins: &mut [Word],
    starts: &[usize],
    entries: &[u32],
    words: &[Word],
    ids: &[u32],
) -> Word {
    let add = |&id: &u32| {
        let (id, word) = (id as usize, words[id as usize]);
        entries[starts[id]..starts[id + 1]].iter().for_each(|&bin| bins[bin as usize] += word);
        word
    };
    ids.iter().map(add).sum()
}

/// `joint` has a bin for each combination of some columns' bins, with the first column as the highest digit. This
/// writes that column's own bins, and leaves the joint bins of the others at the front.
#[inline(always)]
pub(crate) fn take_margin(joint: &mut [Word], margin: &mut [Word]) {
    let (others, rest) = joint.split_at_mut(joint.len() / margin.len());
    margin[0] = others.iter().sum();
    for (bin, part) in margin[1..].iter_mut().zip(rest.chunks_exact(others.len())) {
        *bin = part.iter().sum();
        others.iter_mut().zip(part).for_each(|(other, word)| *other += word);
    }
}

/// The [`Sums`] left of each of some cuts, with a *plane* for each field. Each plane ends in a vector of padding.
pub(crate) struct CutSums<'a> {
    pub gradients: &'a mut [i32],
    pub hessians: &'a mut [i32],
    pub rows: &'a mut [i32],
}

impl<'a> CutSums<'a> {
    /// The integers that the sums of so many cuts take.
    pub fn room(cuts: usize) -> usize {
        3 * (cuts.next_multiple_of(MOST_LANES) + MOST_LANES)
    }

    #[inline(always)]
    pub fn new(room: &'a mut [i32]) -> Self {
        let (gradients, rest) = room.split_at_mut(room.len() / 3);
        let (hessians, rows) = rest.split_at_mut(gradients.len());
        Self { gradients, hessians, rows }
    }

    #[inline(always)]
    pub fn get(&self, cut: usize) -> Sums {
        Sums { gradient: self.gradients[cut], hessian: self.hessians[cut], rows: self.rows[cut] }
    }

    #[inline(always)]
    pub fn set(&mut self, cut: usize, sums: Sums) {
        self.gradients[cut] = sums.gradient;
        self.hessians[cut] = sums.hessian;
        self.rows[cut] = sums.rows;
    }

    /// From the cut `first` on, writes `start` plus the first bin, plus the first two, and so on for `count` bins. It
    /// may read and write up to a vector beyond them.
    #[inline(always)]
    pub fn accumulate<S: Simd>(&mut self, simd: S, first: usize, start: Word, bins: &[Word], count: usize) {
        if count <= FEW_BINS {
            let mut sum = start;
            for (cut, bin) in (first..).zip(&bins[..count]) {
                sum += bin;
                self.set(cut, Sums::of(sum));
            }
            return;
        }
        let len = count.next_multiple_of(lanes::<S>());
        let gradients = &mut self.gradients[first..][..len];
        let hessians = &mut self.hessians[first..][..len];
        let rows = &mut self.rows[first..][..len];
        let bins = &bins[..len];
        let mut carry = S::i64s::splat(simd, start);
        for at in steps::<S>(len) {
            let (front, back) = bins[at..at + lanes::<S>()].split_at(lanes::<S>() / 2);
            let front = running_sums(simd, front, &mut carry).bitcast::<S::i32s>();
            let (even, odd) = front.deinterleave(running_sums(simd, back, &mut carry).bitcast::<S::i32s>());
            let (low, high) = if cfg!(target_endian = "little") { (even, odd) } else { (odd, even) };
            let hessian = (low.cast_unsigned() >> COUNT_BITS).cast_signed() | high << (32 - COUNT_BITS);
            store::<S>(high >> (HESSIAN_BITS + COUNT_BITS - 32), gradients, at);
            store::<S>(hessian & splat(simd, (1 << HESSIAN_BITS) - 1), hessians, at);
            store::<S>(low & splat(simd, BATCH as i32), rows, at);
        }
    }
}

/// `carry` plus the first word, plus the first two, and so on. The carry then grows by all of them.
#[inline(always)]
fn running_sums<S: Simd>(simd: S, words: &[Word], carry: &mut S::i64s) -> S::i64s {
    let mut sums = S::i64s::from_slice(simd, words);
    sums += sums.shift_elements_right::<1>(0);
    if S::i64s::LEN > 2 {
        sums += sums.shift_elements_right::<2>(0);
    }
    if S::i64s::LEN > 4 {
        sums += sums.shift_elements_right::<4>(0);
    }
    let before = *carry;
    *carry += sums[S::i64s::LEN - 1];
    sums + before
}

/// Adds the sums of other rows. Padding may hold anything, so this wraps.
#[inline(always)]
pub(crate) fn add_sums(sums: &mut [i32], others: &[i32]) {
    sums.iter_mut().zip(others).for_each(|(sum, other)| *sum = sum.wrapping_add(*other));
}

/// Takes away the sums of some of the rows.
#[inline(always)]
pub(crate) fn subtract_sums(sums: &mut [i32], others: &[i32]) {
    sums.iter_mut().zip(others).for_each(|(sum, other)| *sum = sum.wrapping_sub(*other));
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::boosting::words::Scale;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    fn random_words(random: &mut Random, count: usize) -> Vec<Word> {
        let scale = Scale { gradient: 100_000.0, hessian: 100_000.0 };
        (0..count).map(|_| scale.word(random.fraction() as f32 - 0.6, random.fraction() as f32, 0)).collect()
    }

    #[test]
    fn adding_rows_equals_its_plain_twin() {
        let random = &mut Random::new(0);
        for width in 1..=MOST_BYTES {
            let words = random_words(random, 100);
            let bytes: Vec<u8> = (0..100 * width).map(|_| random.bits() as u8).collect();
            let ids: Vec<u32> = (0..100).filter(|_| random.below(MOST_BYTES) < width).collect();
            let entries: Vec<u32> =
                (0..bytes.len()).map(|at| (at % width * BYTE_BINS) as u32 + u32::from(bytes[at])).collect();
            let mut plain = vec![0; width * BYTE_BINS];
            for (at, &bin) in entries.iter().enumerate().filter(|(at, _)| ids.contains(&((at / width) as u32))) {
                plain[bin as usize] += words[at / width];
            }

            let (mut dense, mut sparse) = (vec![0; plain.len()], vec![0; plain.len()]);
            add_rows(&mut dense, &bytes, width, &words, &ids);
            let starts: Vec<usize> = (0..=100).map(|row| row * width).collect();
            let total = add_sparse_rows(&mut sparse, &starts, &entries, &words, &ids);
            assert!(dense == plain && sparse == plain && total == plain[..BYTE_BINS].iter().sum());
        }
    }

    #[test]
    fn margins_equal_their_plain_twin() {
        let mut joint: Vec<Word> = (0..12).map(|bin| 1 << bin).collect();
        let (mut first, mut second) = ([0; 3], [0; 4]);
        take_margin(&mut joint, &mut first);
        take_margin(&mut joint[..4], &mut second);
        assert_eq!((first, second), ([0x00F, 0x0F0, 0xF00], [0x111, 0x222, 0x444, 0x888]));
    }

    #[test]
    fn running_sums_equal_their_plain_twin() {
        let random = &mut Random::new(1);
        for (level, count) in
            supported_levels().into_iter().flat_map(|level| (1..=256).map(move |count| (level, count)))
        {
            let bins = random_words(random, count + MOST_LANES);
            let start = random_words(random, 1)[0];
            let mut room = vec![0; CutSums::room(3 + count)];
            let mut sums = CutSums::new(&mut room);
            dispatch!(level, simd => sums.accumulate(simd, 3, start, &bins, count));
            let mut plain = Sums::of(start);
            for (cut, &bin) in bins[..count].iter().enumerate() {
                plain = plain + Sums::of(bin);
                assert_eq!(sums.get(3 + cut), plain);
            }
        }
    }
}
