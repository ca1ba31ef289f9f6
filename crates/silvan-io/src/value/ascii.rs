//! Reads a cell byte by byte. On text so short, that is quicker than the methods of `str`, which decode characters or
//! prepare for a long search.

/// The value of a text that is nothing but digits, from one to `most_digits` of them.
#[inline]
pub(super) fn whole_number(text: &str, most_digits: usize) -> Option<i64> {
    let append = |value, byte: u8| byte.is_ascii_digit().then(|| append_digit(value, byte));
    (1..=most_digits).contains(&text.len()).then(|| text.bytes().try_fold(0, append))?
}

#[inline]
pub(super) fn append_digit(value: i64, digit: u8) -> i64 {
    10 * value + i64::from(digit - b'0')
}

/// The text before the first byte that `is_cut`, and the rest, which is empty if there is no such byte.
#[inline]
pub(super) fn split_before(text: &str, is_cut: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(is_cut).unwrap_or(text.len()))
}

/// The text on either side of the first byte that `is_cut`.
#[inline]
pub(super) fn split_around(text: &str, is_cut: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    text.bytes().position(is_cut).map(|at| (&text[..at], &text[at + 1..]))
}
