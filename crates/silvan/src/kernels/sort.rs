//! A radix sort of keys that carry an index.

/// Below this length a comparison sort wins.
const SHORT: usize = 128;

/// Sorts words whose high half is a key of at most `bits` bits, and whose low halves rise to begin with.
pub(crate) fn sort_by_high_half(words: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    if words.len() < SHORT {
        return words.sort_unstable();
    }
    let passes = bits.max(1).div_ceil(if words.len() < 4096 { 8 } else { 11 });
    let digit_bits = bits.div_ceil(passes);
    spare.resize(words.len(), 0);
    let (mask, mut counts) = ((1 << digit_bits) - 1, [0u32; 3 << 11]);
    let digit = |word: u64, pass: u32| (word >> 32 >> (pass * digit_bits)) as usize & mask;
    // Counting all passes at once hides the waits on the few digits that the highest bits have.
    for &word in words.iter() {
        (0..passes).for_each(|pass| counts[(pass << digit_bits) as usize + digit(word, pass)] += 1);
    }
    for (pass, starts) in (0..passes).zip(counts.chunks_exact_mut(mask + 1)) {
        if starts[digit(words[0], pass)] as usize == words.len() {
            continue;
        }
        starts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
        for &word in words.iter() {
            let start = &mut starts[digit(word, pass)];
            spare[*start as usize] = word;
            *start += 1;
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
