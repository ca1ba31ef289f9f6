//! Users' text inside messages.

const LONGEST_QUOTE: usize = 60;
const LONGEST_LIST: usize = 12;

/// Spells out the characters that a terminal would obey instead of showing.
///
/// ```
/// assert_eq!(silvan_io::printable("\u{1b}[31mred\n"), r"\u{1b}[31mred\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A name or value, printable, and cut short if it is long.
pub fn abridged(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((cut, _)) => format!("{}…", printable(&text[..cut])),
        None => printable(text),
    }
}

/// An [`abridged`] name or value in quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", abridged(text))
}

/// The first few of some names in quotes, and a count of the rest.
pub fn quoted_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(LONGEST_LIST).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
