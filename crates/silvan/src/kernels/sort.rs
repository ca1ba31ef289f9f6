//! A radix sort, from the lowest digit up, of 64-bit words that hold a key above an index.

/// Below this length a comparison sort wins.
const SHORT: usize = 128;
/// A digit has about as many values as there are words, within these limits.
const FEWEST_DIGIT_BITS: u32 = 8;
const MOST_DIGIT_BITS: u32 = 11;

/// Sorts words whose high half is a key of at most `bits` bits, and whose low halves rise to begin with.
pub(crate) fn sort_by_high_half(words: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    if words.len() < SHORT {
        return words.sort_unstable();
    }
    spare.resize(words.len(), 0);
    match bits.div_ceil(words.len().ilog2().clamp(FEWEST_DIGIT_BITS, MOST_DIGIT_BITS)) {
        0 => {}
        1 => sort_in_passes::<1>(words, spare, bits),
        2 => sort_in_passes::<2>(words, spare, bits),
        3 => sort_in_passes::<3>(words, spare, bits),
        _ => sort_in_passes::<4>(words, spare, bits),
    }
}

fn sort_in_passes<const PASSES: usize>(words: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    let digit_bits = bits.div_ceil(PASSES as u32) as usize;
    // The remainder changes nothing, but shows the compiler that a digit needs no bounds check.
    let mask = ((1 << digit_bits) - 1) % (1 << MOST_DIGIT_BITS);
    let mut counts = [[0u32; 1 << MOST_DIGIT_BITS]; PASSES];
    let digit = |word: u64, pass: usize| (word >> (32 + pass * digit_bits)) as usize & mask;
    // The highest digit often has few values, whose increments wait for each other. Counting all passes at once gives
    // the CPU other work meanwhile.
    for &word in words.iter() {
        (0..PASSES).for_each(|pass| counts[pass][digit(word, pass)] += 1);
    }
    // Each count becomes the sum of those before it, which is where the words with that digit start.
    let mut sums = [0; PASSES];
    for digit in 0..=mask {
        counts.iter_mut().zip(&mut sums).for_each(|(counts, sum)| *sum += std::mem::replace(&mut counts[digit], *sum));
    }
    for (pass, starts) in counts.iter_mut().enumerate() {
        let sorted = &mut spare[..];
        for &word in words.iter() {
            let start = starts[digit(word, pass)];
            sorted[start as usize] = word;
            starts[digit(word, pass)] = start + 1;
        }
        std::mem::swap(words, spare);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Random;

    #[test]
    fn equals_a_comparison_sort() {
        let mut random = Random::new(0);
        for (len, bits) in [(0, 5), (100, 32), (200, 0), (300, 9), (1000, 32), (5000, 23), (5000, 32)] {
            let mut words: Vec<u64> = (0..len).map(|index| (random.below(1 << bits) as u64) << 32 | index).collect();
            let mut expected = words.clone();
            expected.sort_unstable();
            sort_by_high_half(&mut words, &mut Vec::new(), bits);
            assert_eq!(words, expected);
        }
    }
}
