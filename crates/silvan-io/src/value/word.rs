//! Missing values, booleans, and the spellings of text that count as the same.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Missing values in any column, in exactly this case: `Nan` and `Null` are also names.
const ALWAYS_MISSING: [&str; 19] = [
    "", "NA", "na", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "<NA>", "\\N", "#N/A", "#DIV/0!", "#VALUE!",
    "#REF!", "#NAME?", "#NUM!", "#NULL!",
];

/// Missing values among numbers, dates and booleans, but possible levels among words.
const MISSING_IF_TYPED: [&str; 18] = [
    "none", "nil", "nat", "-nan", "n.a.", "missing", "#NV", ".", "-", "--", "–", "—", "#NA", "#N/A N/A", "1.#IND",
    "-1.#IND", "1.#QNAN", "-1.#QNAN",
];

/// Whether a cell is a missing value in a column of numbers, dates or booleans.
pub fn is_missing(cell: &str) -> bool {
    ALWAYS_MISSING.iter().chain(&MISSING_IF_TYPED).any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

/// Whether a cell is a missing value in a column of text.
pub fn is_missing_among_words(cell: &str) -> bool {
    ALWAYS_MISSING.contains(&cell)
}

/// The value of `true` or `false` in any letter case.
pub fn boolean(cell: &str) -> Option<bool> {
    [("false", false), ("true", true)].into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|pair| pair.1)
}

/// A cell without its padding: spaces, and the invisible characters that exports and web pages leave.
#[inline(always)]
pub fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] | [first @ last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => without_padding(cell),
    }
}

/// Kept apart, so that the quick test of [`trimmed`] stays small within the loop over cells.
#[inline(never)]
fn without_padding(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}'))
}

/// Text with its accents composed, and with one kind of space and of line break.
pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    let plain = |character| match character {
        '\u{a0}' | '\u{202f}' => ' ',
        '\r' => '\n',
        other => other,
    };
    text.replace("\r\n", "\n").nfc().map(plain).collect()
}

/// Text without differences of letter case or character width.
pub fn folded(text: &str) -> String {
    trimmed(text).nfkc().flat_map(char::to_lowercase).collect()
}
