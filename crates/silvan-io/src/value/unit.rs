//! What may stand beside a number: a percent sign, a currency, a unit, or a multiplier such as `K` or `万`.

use std::borrow::Cow;

use super::folded;
use super::time::is_month;

/// Besides `$`, the only one in ASCII.
const CURRENCY_SIGNS: &str = "¢£¤¥฿₡₦₩₪₫€₱₴₸₹₺₽₿￡￥￦元円원";
const CURRENCY_PREFIXES: [&str; 16] =
    ["R$", "US$", "A$", "C$", "HK$", "NZ$", "USD", "EUR", "GBP", "CHF", "INR", "Rs.", "Rs", "Rp", "RM ", "kr "];
const LONGEST_UNIT: usize = 12;

/// Each with the exponent that it stands for. Those of three letters or more match in any case, and in the plural.
const MULTIPLIERS: [(&str, &str); 22] = [
    ("k", "e3"),
    ("K", "e3"),
    ("M", "e6"),
    ("B", "e9"),
    ("mn", "e6"),
    ("bn", "e9"),
    ("Cr", "e7"),
    ("thousand", "e3"),
    ("million", "e6"),
    ("billion", "e9"),
    ("trillion", "e12"),
    ("lakh", "e5"),
    ("lac", "e5"),
    ("crore", "e7"),
    ("Mio", "e6"),
    ("Mrd", "e9"),
    ("万", "e4"),
    ("萬", "e4"),
    ("만", "e4"),
    ("亿", "e8"),
    ("億", "e8"),
    ("억", "e8"),
];

/// The text around a number's digits.
#[derive(Clone, Copy, Default)]
pub(super) struct Affixes<'a> {
    pub unit: &'a str,
    /// The multiplier as an exponent, such as `e3`, or nothing.
    pub exponent: &'static str,
    /// Whether the multiplier is a lone letter, which could also be part of a code such as `12B`.
    pub is_letter: bool,
}

/// Parts the affixes from the digits, which may still have a sign. Text that is no unit gives nothing.
#[inline]
pub(super) fn split_affixes(text: &str) -> Option<(Affixes<'_>, &str)> {
    let may_have_prefix = text.starts_with(|c: char| c.is_ascii_uppercase() || c == 'k');
    let prefixed = || may_have_prefix.then(|| CURRENCY_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix)))?;
    let rest = text.strip_prefix(|c| c == '%' || is_currency_sign(c)).or_else(prefixed).unwrap_or(text);
    let prefix = text[..text.len() - rest.len()].trim_end();
    let (digits, suffix) = rest.split_at(digits_length(rest.as_bytes()));
    let digits = digits.trim_ascii();
    match (prefix, suffix) {
        (unit, "") | ("", unit @ "%") => Some((Affixes { unit, ..Affixes::default() }, digits)),
        _ if digits.is_empty() => None,
        // No unit starts with punctuation, so dates and times are spared the search for one.
        _ if suffix.starts_with(|c: char| c.is_ascii_punctuation() && !is_currency_sign(c)) => None,
        _ => Some((with_suffix(prefix, digits, suffix)?, digits)),
    }
}

/// The length of the digits, separators, signs and exponent with which a text starts.
#[inline]
fn digits_length(text: &[u8]) -> usize {
    let continues = |&index: &usize| match text[index] {
        b'0'..=b'9' | b'.' | b',' | b' ' | b'\'' | b'-' | b'+' | b'(' | b')' => true,
        b'e' | b'E' => matches!(text[index + 1..], [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9', ..]),
        _ => false,
    };
    (0..text.len()).take_while(continues).count()
}

fn with_suffix<'a>(prefix: &'a str, digits: &str, suffix: &'a str) -> Option<Affixes<'a>> {
    let (name, exponent, unit) = match suffix {
        // Beside a currency, these are no metres or bits.
        "m" if !prefix.is_empty() => (suffix, "e6", ""),
        "b" if !prefix.is_empty() => (suffix, "e9", ""),
        _ => split_multiplier(suffix).unwrap_or(("", "", suffix)),
    };
    // `1. Married` is an item of a list, and `01A` a code.
    let is_label = !digits.ends_with(|c: char| c.is_ascii_digit() || c == ')') || super::is_code(digits);
    if is_label && (is_word(unit) || !name.is_empty()) || prefix == "%" {
        return None;
    }
    let unit = match (prefix, unit) {
        (unit, "") => unit,
        ("", unit) if is_unit(unit) => unit,
        _ => return None,
    };
    Some(Affixes { unit, exponent, is_letter: name.len() == 1 && !is_currency(unit) })
}

/// The multiplier with which a suffix starts, its exponent, and the unit after it.
fn split_multiplier(suffix: &str) -> Option<(&str, &'static str, &str)> {
    let length = match suffix.find(|c: char| !c.is_ascii_alphabetic()) {
        Some(0) => suffix.chars().next()?.len_utf8(),
        end => end.unwrap_or(suffix.len()),
    };
    let (word, rest) = suffix.split_at(length);
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let is_named = |name: &str| name == word || name.len() >= 3 && name.eq_ignore_ascii_case(singular);
    let &(_, exponent) = MULTIPLIERS.iter().find(|(name, _)| is_named(name))?;
    // The `M` of `M/s` or `M2` belongs to the unit.
    let unit = rest.strip_prefix('.').unwrap_or(rest);
    let stands_alone = !word.is_ascii() || unit.chars().next().is_none_or(|c| c == ' ' || is_currency_sign(c));
    stands_alone.then(|| (word, exponent, unit.trim_start()))
}

fn is_unit(text: &str) -> bool {
    let is_symbol = |c: char| c.is_alphabetic() || is_currency_sign(c) || matches!(c, '°' | '℃' | '℉' | '㎀'..='㏟');
    let name = text.strip_suffix('.').unwrap_or(text);
    let name = ["sq. ", "sq ", "sq.", "fl "].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name);
    let name = name.strip_suffix(['2', '3']).filter(|base| base.ends_with(['m', 't'])).unwrap_or(name);
    let is_time = is_month(name) || name.eq_ignore_ascii_case("am") || name.eq_ignore_ascii_case("pm");
    name.starts_with(is_symbol)
        && name.chars().count() <= LONGEST_UNIT
        && name.chars().all(|c| is_symbol(c) || "/²³".contains(c))
        && !is_time
}

#[inline]
fn is_currency_sign(character: char) -> bool {
    character == '$' || !character.is_ascii() && CURRENCY_SIGNS.contains(character)
}

pub(super) fn is_currency(unit: &str) -> bool {
    unit.contains(is_currency_sign) || CURRENCY_PREFIXES.iter().any(|prefix| prefix.trim_end() == unit)
}

/// Whether a unit is spelled in letters, as the second word of a name could be too.
pub(super) fn is_word(unit: &str) -> bool {
    unit.starts_with(char::is_alphabetic) && !unit.contains(is_currency_sign)
}

/// What the spellings of one unit have in common: `kg`, `Kg` and `kgs`; `m²` and `㎡`; `$` and `USD`; `1st` and `2nd`.
pub(crate) fn unit_key(unit: &str) -> Cow<'_, str> {
    match unit {
        "" | "%" | "$" | "€" | "£" => unit.into(),
        "US$" | "USD" => "$".into(),
        "EUR" => "€".into(),
        "GBP" => "£".into(),
        "Rs" | "Rs." | "INR" => "₹".into(),
        "st" | "nd" | "rd" => "th".into(),
        // A megawatt is no milliwatt.
        _ if unit.len() == 2 && unit.starts_with('M') => format!("M{}", folded(&unit[1..])).into(),
        _ => {
            let mut key = folded(unit);
            key.retain(|c| c != '.' && c != ' ');
            if key.len() > 2 && key.ends_with('s') {
                key.pop();
            }
            key.into()
        }
    }
}
