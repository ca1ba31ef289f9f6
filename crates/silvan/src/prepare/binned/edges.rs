//! Chooses the thresholds between a column's bins, and finds the bins of values.

use super::MOST_BINS;
use crate::kernels::memory::scalar;
use crate::prepare::threshold::midway;
use crate::sample::mix;

/// The most rows that edges are chosen from.
const SAMPLED_ROWS: usize = 1 << 15;
/// The values that are searched for side by side, so that none waits for its own last step.
const SEARCHES: usize = 8;

/// A random row out of each of some equal stretches of the table. They rise.
pub(super) fn sampled_rows(rows: usize) -> Vec<usize> {
    let count = rows.min(SAMPLED_ROWS);
    let start = |stretch: usize| (stretch as u64 * rows as u64 / count as u64) as usize;
    (0..count).map(|at| start(at) + (mix(0, at as u64) % (start(at + 1) - start(at)) as u64) as usize).collect()
}

/// What is known of a column once all its values were seen.
pub(super) struct Survey {
    pub range: [f64; 2],
    pub missing: usize,
    /// The rows that are not zero, missing ones included.
    pub non_zeros: usize,
    /// Of the sampled rows: the keys of the values other than zero, and the number of zeros.
    keys: Vec<i64>,
    zeros: usize,
}

impl Survey {
    pub fn new() -> Self {
        Self { range: [f64::INFINITY, f64::NEG_INFINITY], missing: 0, non_zeros: 0, keys: Vec::new(), zeros: 0 }
    }

    pub fn of(values: &[f64]) -> Self {
        let mut survey = Self::new();
        survey.see(values);
        sampled_rows(values.len()).into_iter().for_each(|row| survey.sample(values[row]));
        survey
    }

    #[inline(always)]
    pub fn see(&mut self, values: &[f64]) {
        // Unlike those of floats, the least and greatest of integers are found with vectors.
        let [mut least, mut greatest] = self.range.map(key);
        for &value in values {
            least = least.min(if value.is_nan() { i64::MAX } else { key(value) });
            greatest = greatest.max(if value.is_nan() { i64::MIN } else { key(value) });
        }
        self.range = [least, greatest].map(value_of);
        self.missing += values.iter().filter(|value| value.is_nan()).count();
        self.non_zeros += values.iter().filter(|&&value| value != 0.0).count();
    }

    #[inline(always)]
    pub fn sample(&mut self, value: f64) {
        if value == 0.0 {
            self.zeros += 1;
        } else if !value.is_nan() {
            self.keys.push(key(value));
        }
    }

    pub fn sample_zeros(&mut self, count: usize) {
        self.zeros += count;
    }

    /// Each distinct value gets a bin if they are few enough. Otherwise bins hold about equally many rows, and a value
    /// with more rows than that has its own.
    pub fn edges(self, max_bins: usize) -> Vec<f64> {
        let values = self.distinct();
        let edge_after = |index: usize| midway(values[index].0, values[index + 1].0);
        if values.len() <= max_bins {
            return (0..values.len().saturating_sub(1)).map(edge_after).collect();
        }
        let rows: usize = values.iter().map(|value| value.1).sum();
        let is_heavy = |count: usize| count * max_bins > rows;
        let heavy = || values.iter().map(|value| value.1).filter(|&count| is_heavy(count));
        // The rows of the other values, and their bins, that are yet to be closed.
        let mut light_rows = rows - heavy().sum::<usize>();
        let mut light_bins = max_bins - heavy().count();
        let (mut edges, mut in_bin) = (Vec::new(), 0);
        for (index, pair) in values.windows(2).enumerate() {
            let (own, next) = (pair[0].1, pair[1].1);
            if !is_heavy(own) {
                in_bin += own;
                let is_full = (2 * in_bin + next) * light_bins > 2 * light_rows;
                let are_values_few = values.len() - index <= max_bins - edges.len();
                // The last bin of light values stays open until the last of them.
                let may_close = light_bins > 1 || in_bin == light_rows;
                if !may_close || !(is_full || is_heavy(next) || are_values_few) {
                    continue;
                }
                light_bins -= 1;
            }
            light_rows -= std::mem::take(&mut in_bin);
            edges.push(edge_after(index));
        }
        edges.truncate(max_bins - 1);
        edges
    }

    /// The sampled values, rising, with their counts. The extremes are among them, so that a rare flag keeps its bin.
    fn distinct(mut self) -> Vec<(f64, usize)> {
        self.keys.sort_unstable();
        let mut values: Vec<_> = self.keys.chunk_by(|a, b| a == b).map(|run| (value_of(run[0]), run.len())).collect();
        let extremes = self.range.into_iter().filter(|value| value.is_finite()).map(|value| (value, 1));
        for (value, count) in (self.zeros > 0).then_some((0.0, self.zeros)).into_iter().chain(extremes) {
            if let Err(place) = values.binary_search_by_key(&key(value), |other| key(other.0)) {
                values.insert(place, (value, count));
            }
        }
        values
    }
}

/// An integer that sorts like the value. Both zeros have one key.
#[inline(always)]
fn key(value: f64) -> i64 {
    mirror_negative((value + 0.0).to_bits() as i64)
}

#[inline(always)]
fn value_of(key: i64) -> f64 {
    f64::from_bits(mirror_negative(key) as u64)
}

#[inline(always)]
fn mirror_negative(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

/// Finds bins by a binary search without branches.
pub(super) struct BinFinder {
    /// The edges, followed by infinities.
    edges: [f64; MOST_BINS + 1],
    bins: usize,
}

impl BinFinder {
    pub fn new(edges: &[f64]) -> Self {
        let mut padded = [f64::INFINITY; MOST_BINS + 1];
        padded[..edges.len()].copy_from_slice(edges);
        Self { edges: padded, bins: edges.len() + 1 }
    }

    pub fn bin(&self, value: f64) -> u8 {
        self.search([value])[0]
    }

    #[inline(never)]
    pub fn extend(&self, bins: &mut Vec<u8>, values: &[f64]) {
        let (groups, rest) = values.as_chunks::<SEARCHES>();
        groups.iter().for_each(|&values| bins.extend(self.search(values)));
        bins.extend(rest.iter().map(|&value| self.bin(value)));
    }

    #[inline(always)]
    fn search<const COUNT: usize>(&self, values: [f64; COUNT]) -> [u8; COUNT] {
        let mut bins = [0; COUNT];
        let mut step = self.bins.next_power_of_two() / 2;
        while step > 0 {
            for (bin, value) in bins.iter_mut().zip(values) {
                let is_beyond = self.edges[(*bin + step - 1) % self.edges.len()] < value;
                *bin = scalar(std::hint::select_unpredictable(is_beyond, *bin + step, *bin));
            }
            step /= 2;
        }
        std::array::from_fn(|at| if values[at].is_nan() { self.bins } else { bins[at] } as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Random;

    fn edges_of(values: &[f64], max_bins: usize) -> Vec<f64> {
        Survey::of(values).edges(max_bins)
    }

    fn sizes(values: &[f64], edges: &[f64]) -> Vec<usize> {
        let (mut bins, mut sizes) = (Vec::new(), vec![0; edges.len() + 1]);
        BinFinder::new(edges).extend(&mut bins, values);
        bins.into_iter().for_each(|bin| sizes[usize::from(bin)] += 1);
        sizes
    }

    #[test]
    fn few_values_get_a_bin_each() {
        assert_eq!(edges_of(&[3.0, -1.0, 0.0, -0.0, f64::NAN, 3.0], 3), [-0.5, 1.5]);
        assert!(edges_of(&[f64::NAN; 3], 255).is_empty());
    }

    #[test]
    fn a_flag_that_the_sample_misses_keeps_its_bin() {
        let mut values = vec![0.0; 40 * SAMPLED_ROWS];
        let unsampled = usize::from(sampled_rows(values.len())[0] == 0);
        values[unsampled] = 1.0;
        assert_eq!(edges_of(&values, 255), [0.5]);
    }

    #[test]
    fn bins_are_even_beside_a_value_that_fills_many() {
        let values: Vec<f64> = (0..900).map(f64::from).chain([300.0; 2000]).collect();
        let sizes = sizes(&values, &edges_of(&values, 10));
        assert_eq!((sizes.len(), sizes[3]), (10, 2001));
        assert!(sizes.iter().all(|&size| size == 2001 || (99..=101).contains(&size)), "{sizes:?}");
    }

    #[test]
    fn a_frequent_extreme_has_its_own_bin() {
        for (max_bins, sign) in [2, 16, 255].into_iter().flat_map(|max_bins| [(max_bins, 1.0), (max_bins, -1.0)]) {
            let values: Vec<f64> = (0..4000).map(f64::from).chain([9999.0; 6000]).map(|value| sign * value).collect();
            let sizes = sizes(&values, &edges_of(&values, max_bins));
            assert!(sizes.len() == max_bins && sizes.contains(&6000), "{sizes:?}");
        }
    }

    #[test]
    fn the_search_equals_its_plain_twin() {
        let random = &mut Random::new(0);
        for max_bins in [2, 3, 17, 128, 129, 255] {
            let mut values: Vec<f64> = (0..1003).map(|_| random.below(600) as f64 / 7.0 - 9.0).collect();
            let edges = edges_of(&values, max_bins);
            assert!(edges.len() == max_bins - 1 && edges.is_sorted_by(|a, b| a < b), "{max_bins}");
            values.extend(edges.iter().chain(&[f64::NAN, f64::MAX, f64::MIN]));
            let plain =
                |value: &f64| if value.is_nan() { max_bins } else { edges.partition_point(|edge| edge < value) };
            let mut bins = Vec::new();
            BinFinder::new(&edges).extend(&mut bins, &values);
            assert!(bins.into_iter().map(usize::from).eq(values.iter().map(plain)));
        }
    }
}
