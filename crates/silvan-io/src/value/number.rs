//! Numbers as programs write them, and as people and spreadsheets do.

use std::borrow::Cow;

use super::ascii::{append_digit, split_around, split_before, whole_number};
use super::decimal::short_decimal;
use super::unit::{Affixes, is_currency, is_word, split_affixes};
use crate::options::Mark;

/// A float holds any whole number of so many digits exactly.
const EXACT_DIGITS: usize = f64::DIGITS as usize;

/// A finite number with no formatting: sign, digits, the given decimal mark and an exponent.
///
/// Codes such as `007` are left out. Where this gives a value, [`Numeral`] gives the same one.
#[inline(always)]
pub fn plain_number(cell: &str, mark: Option<Mark>) -> Option<f64> {
    let symbol = mark.map(|mark| if mark == Mark::Point { b'.' } else { b',' });
    if let Some(value) = symbol.and_then(|symbol| short_decimal(cell.as_bytes(), symbol)) {
        return Some(value);
    }
    if is_code(cell) {
        return None;
    }
    if let Some(whole) = whole_number(cell, EXACT_DIGITS) {
        return Some(whole as f64);
    }
    match mark {
        Some(Mark::Point) => finite(cell.as_bytes()),
        _ if cell.contains('.') => None,
        None => finite(cell.as_bytes()),
        Some(Mark::Comma) => {
            let mut buffer = [0; 40];
            let copy = buffer.get_mut(..cell.len())?;
            for (copied, byte) in copy.iter_mut().zip(cell.bytes()) {
                *copied = if byte == b',' { b'.' } else { byte };
            }
            finite(copy)
        }
    }
}

/// Whether a cell is all digits with a leading zero, as postcodes and account numbers are.
#[inline]
pub fn is_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
}

/// Whether a cell is a whole number that a float may not tell from its neighbours.
#[inline]
pub(crate) fn may_be_rounded(value: f64, cell: &str) -> bool {
    value.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64 && all_digits(cell.trim_start_matches(['-', '+']))
}

/// What [`Numeral`] gives for a cell of a column whose mark and unit are known. Codes, long ids and multipliers
/// are left out.
#[inline]
pub(crate) fn amount(cell: &str, mark: Mark, column_unit: &str) -> Option<f64> {
    let text = with_ascii_symbols(cell);
    let (sign, affixes, digits) = split(&text).filter(|(_, affixes, _)| affixes.exponent.is_empty())?;
    let value = sign * magnitude(digits, mark, affixes)?;
    (is_in_unit(value, affixes.unit, column_unit) && !is_code(cell) && !may_be_rounded(value, cell)).then_some(value)
}

/// A column has one unit. A bare 5 is in dollars beside $7, but beside 7% it could be 5% or 500%.
#[inline]
pub(crate) fn is_in_unit(value: f64, unit: &str, column_unit: &str) -> bool {
    unit == column_unit || unit.is_empty() && (column_unit != "%" || value == 0.0)
}

#[inline]
fn finite(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// A cell that is a number under at least one decimal mark.
#[derive(Clone, Debug, PartialEq)]
pub struct Numeral {
    by_point: Option<f64>,
    by_comma: Option<f64>,
    unit: Box<str>,
    has_multiplier: bool,
    has_letter_multiplier: bool,
}

impl Numeral {
    /// Reads digits with thousands separators, a minus in any usual place, a percent sign, currency or unit, and a
    /// multiplier such as the `K` of `$1.5K`.
    ///
    /// ```
    /// use silvan_io::{Mark, value::Numeral};
    ///
    /// let price = Numeral::parse("−1.234,50 €").unwrap();
    /// assert_eq!((price.value(Mark::Comma), price.value(Mark::Point)), (Some(-1234.5), None));
    /// ```
    pub fn parse(cell: &str) -> Option<Self> {
        let cell = with_ascii_symbols(cell);
        let (sign, affixes, digits) = split(&cell)?;
        let read = |mark| Some(sign * magnitude(digits, mark, affixes)?);
        let by_point = read(Mark::Point);
        let by_comma = read(Mark::Comma);
        by_point.or(by_comma).map(|_| Self {
            by_point,
            by_comma,
            unit: affixes.unit.into(),
            has_multiplier: !affixes.exponent.is_empty(),
            has_letter_multiplier: affixes.is_letter,
        })
    }

    /// The value if `mark` is the decimal mark. A percentage counts in hundredths.
    pub fn value(&self, mark: Mark) -> Option<f64> {
        match mark {
            Mark::Point => self.by_point,
            Mark::Comma => self.by_comma,
        }
    }

    /// The value under `mark`, or else under the other.
    pub(crate) fn value_preferring(&self, mark: Mark) -> f64 {
        self.value(mark).or(self.value(mark.other())).unwrap_or(f64::NAN)
    }

    /// The decimal mark, if only one makes this a number.
    pub fn proven_mark(&self) -> Option<Mark> {
        match (self.by_point, self.by_comma) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// Whether the value depends on the decimal mark, as that of `1,234` does.
    pub fn is_ambiguous(&self) -> bool {
        self.proven_mark().is_none() && self.by_point != self.by_comma
    }

    /// Whether, under this decimal mark, the cell has a thousands separator that could be the decimal mark instead.
    pub(crate) fn is_grouped(&self, mark: Mark) -> bool {
        self.is_ambiguous() && self.value(mark).map(f64::abs) > self.value(mark.other()).map(f64::abs)
    }

    /// The percent sign, currency or unit, or else nothing.
    pub fn unit(&self) -> &str {
        &self.unit
    }

    pub(crate) fn has_word_unit(&self) -> bool {
        is_word(&self.unit)
    }

    pub(crate) fn has_multiplier(&self) -> bool {
        self.has_multiplier
    }

    /// Whether the multiplier is a lone letter with no currency, which could also be part of a code such as `12B`.
    pub(crate) fn has_letter_multiplier(&self) -> bool {
        self.has_letter_multiplier
    }

    /// Whether nothing but a sign stands beside the digits.
    pub fn is_bare(&self) -> bool {
        self.unit.is_empty() && !self.has_multiplier
    }
}

/// Replaces full-width characters and typographic dashes, apostrophes and spaces. NFKC would do this too,
/// but would also turn `10²` into `102`.
fn with_ascii_symbols(cell: &str) -> Cow<'_, str> {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    if cell.is_ascii() {
        return Cow::Borrowed(cell);
    }
    let ascii = |character: char| match character {
        '−' | '–' | '‐' | '‑' => '-',
        '’' => '\'',
        '！'..='～' => char::from((character as u32 - FULL_WIDTH_OFFSET) as u8),
        _ if character.is_whitespace() => ' ',
        _ => character,
    };
    cell.chars().map(ascii).collect()
}

/// A cell's sign, affixes and digits.
#[inline]
fn split(text: &str) -> Option<(f64, Affixes<'_>, &str)> {
    let (outer_sign, rest) = split_sign(text);
    let (affixes, rest) = split_affixes(rest)?;
    let (inner_sign, digits) = split_sign(rest);
    // A spreadsheet's accounting format shows zero as `$ -` or `- €`.
    if digits.is_empty() && text.matches('-').count() == 1 && is_currency(affixes.unit) {
        return Some((1.0, affixes, "0"));
    }
    let is_number = (outer_sign.is_none() || inner_sign.is_none()) && digits.bytes().any(|byte| byte.is_ascii_digit());
    is_number.then(|| (outer_sign.or(inner_sign).unwrap_or(1.0), affixes, digits))
}

/// Takes off a sign in front, a minus behind, or an accountant's brackets.
#[inline]
fn split_sign(text: &str) -> (Option<f64>, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix('-').or_else(|| text.strip_suffix('-')).or_else(bracketed) {
        Some(rest) => (Some(-1.0), rest.trim()),
        None => text.strip_prefix('+').map_or((None, text), |rest| (Some(1.0), rest.trim())),
    }
}

fn magnitude(digits: &str, mark: Mark, affixes: Affixes) -> Option<f64> {
    let is_percent = affixes.unit == "%";
    // Moving the point gives 12.3% exactly the float of 0.123. Dividing by 100 would round twice.
    let shift = if is_percent { 2 } else { 0 };
    let is_scaled = is_percent || !affixes.exponent.is_empty();
    if mark == Mark::Point && !is_scaled && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return finite(digits.as_bytes());
    }
    let (decimal, other) = match mark {
        Mark::Point => (b'.', b','),
        Mark::Comma => (b',', b'.'),
    };
    let (mantissa, exponent) = split_before(digits, |byte| matches!(byte, b'e' | b'E'));
    let (whole, fraction) = split_around(mantissa, |byte| byte == decimal).unwrap_or((mantissa, ""));
    let separator = whole.bytes().find(|byte| !byte.is_ascii_digit());
    let is_well_grouped = |separator| [other, b' ', b'\''].contains(&separator) && is_grouped(whole, separator);
    // No program groups the digits before an exponent, so "1.234e5" has a decimal point.
    let may_group = exponent.is_empty();
    if whole.is_empty() && fraction.is_empty()
        || !all_digits(fraction)
        || !exponent.is_empty() && !affixes.exponent.is_empty()
        || separator.is_some_and(|separator| !may_group || !is_well_grouped(separator))
    {
        return None;
    }
    if exponent.is_empty() && affixes.exponent.is_empty() && mantissa.len() <= EXACT_DIGITS {
        // Both sides of the division are exact, so it rounds once, as parsing does.
        let numerator = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, append_digit);
        return Some(numerator as f64 / 10_i64.pow((fraction.len() + shift) as u32) as f64);
    }
    let mut text = Vec::with_capacity(digits.len() + 6);
    text.extend("00".bytes().chain(whole.bytes().filter(u8::is_ascii_digit)));
    text.insert(text.len() - shift, b'.');
    text.extend(fraction.bytes().chain(exponent.bytes()).chain(affixes.exponent.bytes()));
    finite(&text)
}

/// Whether digits stand in groups of three, or in India's groups of two before the last three.
fn is_grouped(whole: &str, separator: u8) -> bool {
    let mut groups = whole.as_bytes().split(|&byte| byte == separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let middle_has = |length| groups.clone().all(|group| group.len() == length);
    whole.bytes().all(|byte| byte.is_ascii_digit() || byte == separator)
        && (1..=3).contains(&first.len())
        && first[0] != b'0'
        && last.len() == 3
        && (middle_has(3) || separator == b',' && middle_has(2))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
