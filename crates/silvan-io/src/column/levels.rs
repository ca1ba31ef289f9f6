//! Turns spellings into levels: finds the missing values among them, and joins the spellings of one value.

use std::borrow::Cow;
use std::collections::HashMap;

use silvan::Column;
use silvan::data::NO_LEVEL;

use super::Finished;
use super::parsed::Cells;
use crate::builder::Spellings;
use crate::options::Mark;
use crate::quote::quoted;
use crate::value::{folded, is_code, is_missing, is_missing_among_words, normalized, plain_number, trimmed};

const ANSWERS: [&str; 4] = ["true", "false", "yes", "no"];
/// Free text is full of near repeats, so a column of more levels gets no remark on them.
const MOST_LEVELS_COMPARED: usize = 1000;

pub(super) fn verbatim(spellings: Spellings) -> Column<'static> {
    Column::Categorical { levels: spellings.distinct().map(str::to_owned).collect(), codes: spellings.codes.into() }
}

pub(super) fn categorical(mut cells: Cells, known: &[String], are_labels: bool) -> Finished {
    let style = if known.is_empty() {
        Style::of(cells.present().map(|code| cells.spellings.get(code)))
    } else {
        let is_padded = |level: &String| level.len() == known[0].len() && level.bytes().all(|b| b.is_ascii_digit());
        let style = Style::of(known.iter().map(String::as_str).filter(|level| !is_missing(level)));
        let are_padded = known.iter().any(|level| is_code(level)) && known.iter().all(is_padded);
        Style { are_codes: false, are_padded, are_numbers: style.are_numbers || are_padded, ..style }
    };
    let mut levels = known.to_vec();
    let mut by_key: HashMap<Cow<str>, u32> =
        known.iter().zip(0..).map(|(level, code)| (style.key(level), code)).collect();
    let exactly_known: HashMap<&str, u32> = known.iter().map(String::as_str).zip(0..).collect();
    let mut level_of = |cell| {
        let key = style.key(cell);
        match exactly_known.get(cell).or_else(|| by_key.get(&key)) {
            _ if cells.conventions.is_declared_missing(cell) => NO_LEVEL,
            Some(&level) => level,
            None if style.is_missing(cell) => NO_LEVEL,
            None => {
                levels.push(if style.are_answers || style.are_padded || are_labels {
                    normalized(cell).into_owned()
                } else {
                    key.to_string()
                });
                *by_key.entry(key).or_insert(levels.len() as u32 - 1)
            }
        }
    };
    let renumbered: Vec<u32> = cells.spellings.distinct().map(&mut level_of).collect();

    if let Some((first, second)) = near_repeat(&levels, style.are_numbers && are_labels).filter(|_| known.is_empty())
        && let Some(code) = renumbered.iter().position(|&level| level as usize == second)
    {
        let remark =
            |cell: String| format!("{} and {} are read as different values", quoted(&cell), quoted(&levels[first]));
        cells.remarks.push(cells.about(code, remark));
    }
    let mut codes = cells.spellings.codes;
    codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
    codes.shrink_to_fit();
    Finished::new(Column::Categorical { codes: codes.into(), levels: levels.into() }, cells.remarks)
}

/// What all the levels of a column have in common.
#[derive(Clone, Copy)]
struct Style {
    /// `Yes` and `YES` are then one level.
    are_answers: bool,
    /// `3` and `3.0` are then one level.
    are_numbers: bool,
    /// `1067` is then `01067`, after a spreadsheet has taken it for a number.
    are_padded: bool,
    /// `NA` is then Namibia or North America.
    are_codes: bool,
    are_capitals: bool,
}

impl Style {
    fn of<'a>(levels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let all = |test: &dyn Fn(&str) -> bool| levels.clone().next().is_some() && levels.clone().all(test);
        let are_answers = all(&|level| ANSWERS.iter().any(|answer| answer.eq_ignore_ascii_case(level)));
        let are_capitals = all(&|level| level.bytes().all(|byte| byte.is_ascii_uppercase()));
        let pairs = levels.clone().filter(|level| level.len() == 2);
        let count = levels.clone().count();
        let letter_pairs = pairs.filter(|pair| {
            pair.bytes().all(|b| b.is_ascii_uppercase()) || pair.bytes().all(|b| b.is_ascii_lowercase())
        });
        let letter_pairs = letter_pairs.count();
        let are_regions = are_capitals && levels.clone().any(|level| matches!(level, "EU" | "EMEA" | "APAC" | "LATAM"));
        Self {
            are_answers,
            are_numbers: all(&|level| plain_number(level, Some(Mark::Point)).is_some()),
            are_padded: false,
            are_codes: are_regions || 2 * letter_pairs > count,
            are_capitals: levels.clone().any(|level| level.bytes().any(|byte| byte.is_ascii_uppercase())),
        }
    }

    /// What the spellings of one level have in common.
    fn key(self, cell: &str) -> Cow<'_, str> {
        let cell = trimmed(cell);
        let padding = cell.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit());
        let cell = if self.are_padded { &cell[padding.count()..] } else { cell };
        match cell.split_once('.') {
            _ if self.are_answers => cell.to_lowercase().into(),
            Some((whole, zeros)) if self.are_numbers && !whole.is_empty() && zeros.bytes().all(|byte| byte == b'0') => {
                whole.into()
            }
            _ => normalized(cell),
        }
    }

    fn is_missing(self, cell: &str) -> bool {
        match cell {
            "NA" if self.are_codes && self.are_capitals => false,
            "na" if self.are_codes && !self.are_capitals => false,
            _ => is_missing_among_words(cell),
        }
    }
}

/// Two levels that differ only in letter case, character width or a final period, or as numbers in their last zeros.
fn near_repeat(levels: &[String], are_numbers: bool) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    let key = |level: &str| match are_numbers && level.contains('.') {
        true => level.trim_end_matches('0').to_owned(),
        false => folded(level.trim_end_matches('.')),
    };
    let repeats = |(index, level): (usize, &String)| Some((seen.insert(key(level), index)?, index));
    (levels.len() <= MOST_LEVELS_COMPARED).then(|| levels.iter().enumerate().find_map(repeats)).flatten()
}
