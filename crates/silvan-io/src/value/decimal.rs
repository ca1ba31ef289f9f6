//! Reads the commonest kind of number, such as `-12.3456`, with no branch on its sign or its length.
//!
//! In a column of measurements, those branches cannot be predicted, and take most of a general parser's time.

/// Each byte of a `u128` stands for one character, the last in the lowest.
const WIDTH: usize = size_of::<u128>();
const ONES: u128 = u128::MAX / 0xFF;
/// Shorter cells are mostly whole numbers.
const FEWEST_BYTES: usize = 5;
const POWERS_OF_TEN: [f64; WIDTH] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The value of an optional minus and up to 15 digits with one `mark` among them. Other cells give `None`, and so may
/// very short ones.
#[inline(always)]
pub(super) fn short_decimal(cell: &[u8], mark: u8) -> Option<f64> {
    if !(FEWEST_BYTES..=WIDTH).contains(&cell.len()) {
        return None;
    }
    let is_negative = cell[0] == b'-';
    let unsigned = &cell[usize::from(is_negative)..];
    let digits = as_digits(unsigned);
    // A byte above 9 reaches its highest bit. One that has it already may carry over, but is no mark itself.
    let others = (digits.wrapping_add(ONES * (0x7F - 9)) | digits) & (ONES * 0x80);
    let decimals = (others.trailing_zeros() / u8::BITS) as usize;
    if !others.is_power_of_two() || unsigned[unsigned.len() - 1 - decimals] != mark {
        return None;
    }
    let fraction = (1 << (8 * decimals)) - 1;
    let digits = (digits >> 8 & !fraction) | (digits & fraction);
    let whole = eight_digits((digits >> 64) as u64) * 100_000_000 + eight_digits(digits as u64);
    // Both sides of the division are exact, so it rounds once, as parsing does.
    let value = whole as i64 as f64 / POWERS_OF_TEN[decimals];
    Some(f64::from_bits(value.to_bits() | u64::from(is_negative) << 63))
}

/// From 4 to 16 bytes, in which `0` to `9` have become their values. They are read as four words that overlap.
#[inline(always)]
fn as_digits(bytes: &[u8]) -> u128 {
    let word = |from_end: usize| {
        let from_end = from_end.min(bytes.len());
        let word = bytes[bytes.len() - from_end..].first_chunk().map_or(0, |word| u32::from_be_bytes(*word));
        u128::from(word ^ u32::from_be_bytes(*b"0000")) << (8 * (from_end - 4))
    };
    word(4) | word(8) | word(12) | word(16)
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let join = |parts: u64, bits: u32, mask: u64, factor: u64| (parts >> bits & mask) * factor + (parts & mask);
    let pairs = join(digits, 8, 0x00FF_00FF_00FF_00FF, 10);
    let fours = join(pairs, 16, 0x0000_FFFF_0000_FFFF, 100);
    join(fours, 32, 0xFFFF_FFFF, 10_000)
}
