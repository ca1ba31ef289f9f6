//! Numbers as programs write them, and as people and spreadsheets do.

use std::borrow::Cow;

use crate::options::Mark;

const CURRENCY_SIGNS: &str = "$¢£¤¥฿₡₦₩₪₫€₱₴₸₹₺₽₿￡￥￦元円";
const CURRENCY_PREFIXES: [&str; 12] =
    ["R$", "US$", "A$", "C$", "HK$", "NZ$", "USD ", "EUR ", "GBP ", "CHF ", "Rs. ", "kr "];
const LONGEST_UNIT: usize = 12;

/// A finite number with no formatting: sign, digits, the given decimal mark and an exponent.
///
/// Codes such as `007` are left out. Where this gives a value, [`Numeral`] gives the same one.
#[inline]
pub fn plain_number(cell: &str, mark: Option<Mark>) -> Option<f64> {
    if is_code(cell) {
        return None;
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

/// What [`Numeral`] gives for a cell of a column whose mark and unit are known. Codes and long ids are left out.
#[inline]
pub(crate) fn amount(cell: &str, mark: Mark, column_unit: &str) -> Option<f64> {
    let text = with_ascii_symbols(cell);
    let (sign, unit, digits) = split(&text)?;
    let value = sign * magnitude(digits, mark, unit == "%")?;
    (is_in_unit(value, unit, column_unit) && !is_code(cell) && !may_be_rounded(value, cell)).then_some(value)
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
}

impl Numeral {
    /// Reads digits with thousands separators, a minus in any usual place, and a percent sign, currency or unit.
    ///
    /// ```
    /// use silvan_io::{Mark, value::Numeral};
    ///
    /// let price = Numeral::parse("−1.234,50 €").unwrap();
    /// assert_eq!((price.value(Mark::Comma), price.value(Mark::Point)), (Some(-1234.5), None));
    /// ```
    pub fn parse(cell: &str) -> Option<Self> {
        let cell = with_ascii_symbols(cell);
        let (sign, unit, digits) = split(&cell)?;
        let read = |mark| Some(sign * magnitude(digits, mark, unit == "%")?);
        let by_point = read(Mark::Point);
        let by_comma = read(Mark::Comma);
        by_point.or(by_comma).map(|_| Self { by_point, by_comma, unit: unit.into() })
    }

    /// The value if `mark` is the decimal mark. A percentage counts in hundredths.
    pub fn value(&self, mark: Mark) -> Option<f64> {
        match mark {
            Mark::Point => self.by_point,
            Mark::Comma => self.by_comma,
        }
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
        !self.unit.is_empty() && self.unit.chars().all(|c| c.is_alphabetic() && !CURRENCY_SIGNS.contains(c))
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

/// A cell's sign, unit and digits.
fn split(text: &str) -> Option<(f64, &str, &str)> {
    let (outer_sign, rest) = split_sign(text);
    let (unit, rest) = split_unit(rest);
    let (inner_sign, digits) = split_sign(rest);
    // A spreadsheet's accounting format shows zero as `$ -` or `- €`.
    if digits.is_empty() && text.matches('-').count() == 1 && !unit.is_empty() && CURRENCY_SIGNS.contains(unit) {
        return Some((1.0, unit, "0"));
    }
    let is_number = (outer_sign.is_none() || inner_sign.is_none()) && digits.bytes().any(|byte| byte.is_ascii_digit());
    is_number.then(|| (outer_sign.or(inner_sign).unwrap_or(1.0), unit, digits))
}

/// Takes off a sign in front, a minus behind, or an accountant's brackets.
fn split_sign(text: &str) -> (Option<f64>, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix('-').or_else(|| text.strip_suffix('-')).or_else(bracketed) {
        Some(rest) => (Some(-1.0), rest.trim()),
        None => text.strip_prefix('+').map_or((None, text), |rest| (Some(1.0), rest.trim())),
    }
}

/// Takes off a sign of percent or currency at either end, or a unit that follows a space.
fn split_unit(text: &str) -> (&str, &str) {
    let is_sign = |c: char| c == '%' || !c.is_ascii_alphanumeric() && CURRENCY_SIGNS.contains(c);
    let is_unit =
        |word: &str| word.len() <= LONGEST_UNIT && word.chars().all(|c| c.is_alphabetic() || "°/²³".contains(c));
    let may_have_prefix = text.starts_with(|c: char| c.is_ascii_alphabetic());
    let prefixed = || may_have_prefix.then(|| CURRENCY_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix)))?;
    if let Some(rest) = text.strip_prefix(is_sign).or_else(prefixed) {
        (text[..text.len() - rest.len()].trim(), rest.trim())
    } else if let Some(rest) = text.strip_suffix(is_sign) {
        (&text[rest.len()..], rest.trim())
    } else {
        text.rsplit_once(' ').filter(|(_, word)| is_unit(word)).map_or(("", text), |(rest, word)| (word, rest.trim()))
    }
}

fn magnitude(digits: &str, mark: Mark, is_percent: bool) -> Option<f64> {
    if mark == Mark::Point && !is_percent && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return finite(digits.as_bytes());
    }
    let (decimal, other) = match mark {
        Mark::Point => ('.', ','),
        Mark::Comma => (',', '.'),
    };
    let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    let is_well_grouped = |separator| [other, ' ', '\''].contains(&separator) && is_grouped(whole, separator);
    // No program groups the digits before an exponent, so "1.234e5" has a decimal point.
    let may_group = exponent.is_empty();
    if whole.is_empty() && fraction.is_empty()
        || !all_digits(fraction)
        || separator.is_some_and(|separator| !may_group || !is_well_grouped(separator))
    {
        return None;
    }
    let mut text = Vec::with_capacity(digits.len() + 3);
    text.extend("00".bytes().chain(whole.bytes().filter(u8::is_ascii_digit)));
    // Moving the point gives 12.3% exactly the float of 0.123. Dividing by 100 would round twice.
    text.insert(text.len() - if is_percent { 2 } else { 0 }, b'.');
    text.extend(fraction.bytes().chain(exponent.bytes()));
    finite(&text)
}

/// Whether digits stand in groups of three, or in India's groups of two before the last three.
fn is_grouped(whole: &str, separator: char) -> bool {
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let middle_has = |length| groups.clone().all(|group| group.len() == length);
    whole.split(separator).all(all_digits)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (middle_has(3) || separator == ',' && middle_has(2))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
