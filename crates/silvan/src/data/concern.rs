//! What is amiss with a column, though a model can take it. Every interface passes these on to its user.

use std::fmt;

use super::identity::Carrier;
use super::missing::{has_complete_rows, missing_counts};
use super::summary::spread_sample;
use super::{Column, NO_LEVEL, Schema, Storage, Table};
use crate::Result;
use crate::sample::mix;

/// One odd row says nothing of its column.
const FEWEST_ODD_ROWS: usize = 2;
/// A larger table is searched in full only if a sample of this many rows raises a concern.
const SAMPLED_ROWS: usize = 256;
/// A column that is mostly missing is all but sure to be so in one of this many rows.
const PROBED_ROWS: usize = 32;
/// Missing values are named only if rows like the training rows would have so many less often than this.
const FALSE_ALARM_CHANCE: f64 = 1e-6;
/// Among fewer rows, distinct values are usual.
const FEWEST_ROWS_OF_IDS: usize = 20;
/// Names mostly have fewer words than this, and titles and sentences more.
const FEWEST_WORDS_OF_TEXT: usize = 4;
/// Sentences that each stand in more rows than this, such as the answers to a survey, serve as categories.
const MOST_ROWS_PER_TEXT: usize = 5;
/// The levels whose words are counted.
const SAMPLED_LEVELS: usize = 200;

/// A reason to doubt a column. It displays as the rest of a sentence that starts with the column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Concern {
    /// Most of its values are levels that training never saw.
    MostlyUnseen {
        /// The rows that hold such a level.
        unseen: usize,
        /// The rows that hold any value.
        present: usize,
        /// The first such level.
        example: String,
    },
    /// Most of its values are missing, and far fewer were in training.
    MostlyMissing {
        /// The rows without a value.
        missing: usize,
        /// All rows.
        rows: usize,
        /// The share that was missing in training.
        trained_share: f64,
    },
    /// It came in a type that cannot tell two levels apart, as the number 1 may have been `01` or `001`.
    Ambiguous {
        /// The first such value.
        value: String,
        /// Two levels that it could be.
        levels: [String; 2],
    },
    /// It is a column of categories to train on, and nearly every row has its own.
    NearlyUnique {
        /// The number of distinct values.
        levels: usize,
        /// The rows that hold any value.
        present: usize,
    },
    /// It is a column of categories to train on, and holds sentences that seldom repeat.
    FreeText {
        /// The number of distinct texts.
        levels: usize,
        /// The rows that hold any.
        present: usize,
    },
}

impl Concern {
    /// The concern about training on these distinct levels, among the rows that have one.
    pub fn of_levels(levels: &[impl AsRef<str>], present: usize) -> Option<Self> {
        let sample = levels.iter().step_by(levels.len().div_ceil(SAMPLED_LEVELS).max(1));
        let are_sentences = sample.clone().map(|level| count_words(level.as_ref())).sum::<usize>()
            >= FEWEST_WORDS_OF_TEXT * sample.len();
        let levels = levels.len();
        if are_sentences && levels >= FEWEST_ROWS_OF_IDS && MOST_ROWS_PER_TEXT * levels >= present {
            return Some(Self::FreeText { levels, present });
        }
        (present >= FEWEST_ROWS_OF_IDS && 10 * levels >= 9 * present).then_some(Self::NearlyUnique { levels, present })
    }

    /// The concerns about training on a table, each with its column's position.
    pub fn of_training(table: &Table) -> Vec<(usize, Self)> {
        let Storage::Columns(columns) = &table.storage else { return Vec::new() };
        let judge = |(position, column): (usize, &Column)| {
            let Column::Categorical { codes, levels } = column else { return None };
            let mut is_used = vec![false; levels.len()];
            codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| is_used[code as usize] = true);
            let used: Vec<_> =
                levels.iter().zip(is_used).filter_map(|(level, is_used)| is_used.then_some(level)).collect();
            Some((position, Self::of_levels(&used, column.len() - column.missing_count())?))
        };
        columns.iter().enumerate().filter_map(judge).collect()
    }

    fn of_missing(missing: usize, rows: usize, trained_share: f64) -> Option<Self> {
        let share = missing as f64 / rows as f64;
        // Chernoff's bound on the chance of so many: exp(-rows · KL(share ‖ trained_share)).
        let term = |found: f64, usual: f64| if found > 0.0 { found * libm::log(found / usual) } else { 0.0 };
        let divergence = term(share, trained_share) + term(1.0 - share, 1.0 - trained_share);
        let is_chance = libm::exp(-(rows as f64) * divergence) > FALSE_ALARM_CHANCE;
        let lost_most_values = 1.0 - share < (1.0 - trained_share) / 2.0;
        (missing >= FEWEST_ODD_ROWS && lost_most_values && !is_chance).then_some(Self::MostlyMissing {
            missing,
            rows,
            trained_share,
        })
    }
}

/// Chinese, Japanese and Thai have no spaces, so about every second of their characters counts as a word.
fn count_words(text: &str) -> usize {
    let is_unspaced = |letter: &char| matches!(letter, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{9fff}');
    let spaced = text.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic)).count();
    spaced.max(text.chars().filter(is_unspaced).count() / 2)
}

impl fmt::Display for Concern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |text: &str| format!("{:?}", text.chars().take(60).collect::<String>());
        match self {
            Self::MostlyUnseen { unseen, present, example } => write!(
                formatter,
                "has a category not seen in training in {unseen} of the {present} rows with a value, such as {}",
                quoted(example)
            ),
            Self::MostlyMissing { missing, rows, trained_share } => {
                let trained = match 100.0 * trained_share {
                    0.0 => "none".to_owned(),
                    ..1.0 => "under 1%".to_owned(),
                    percent => format!("{percent:.0}%"),
                };
                write!(
                    formatter,
                    "is missing in {missing} of {rows} rows, but was missing in {trained} of the training rows"
                )
            }
            Self::Ambiguous { value, levels: [first, second] } => write!(
                formatter,
                "holds {value}, which could be the category {} or {}; read the column as text",
                quoted(first),
                quoted(second)
            ),
            Self::FreeText { levels, present } => write!(
                formatter,
                "is free text, with {levels} different texts in {present} rows; trees do not read words, and whole sentences are useless as categories"
            ),
            Self::NearlyUnique { levels, present } => write!(
                formatter,
                "has a new value in nearly every row, {levels} in {present}, as ids and names do; trees can only memorise such categories"
            ),
        }
    }
}

impl Schema {
    /// The concerns about asking a model of this schema about a table, each with its feature's index.
    ///
    /// ```
    /// use silvan::data::{Concern, Schema};
    /// use silvan::{Column, Table};
    ///
    /// let colours = |cells: [&str; 2]| Table::from_columns(vec![Column::text(cells.map(Some))]);
    /// let schema = Schema::of(&colours(["red", "blue"])?);
    /// assert_eq!(schema.concerns(&colours(["red", "green"])?)?, []);
    /// assert!(matches!(schema.concerns(&colours(["RED", "BLUE"])?)?[..], [(0, Concern::MostlyUnseen { .. })]));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn concerns(&self, table: &Table) -> Result<Vec<(usize, Concern)>> {
        let positions = self.positions(table)?;
        let column = |feature: usize| table.column(positions.as_ref().map_or(feature, |positions| positions[feature]));
        let mut concerns = Vec::new();
        if table.rows >= FEWEST_ODD_ROWS && self.is_worth_searching(table)? {
            concerns = self.search(table)?;
        }
        for (feature, known) in self.categorical() {
            let is_typed = match &table.storage {
                Storage::Columns(_) => matches!(column(feature), Some(Column::Numeric { .. })),
                _ => true,
            };
            if is_typed && self.level_values(feature).has_twins {
                concerns.extend(column(feature).and_then(|cells| self.ambiguity(feature, known, cells)));
            }
        }
        concerns.sort_by_key(|concern| concern.0);
        Ok(concerns)
    }

    fn is_worth_searching(&self, table: &Table) -> Result<bool> {
        if self.categorical().next().is_none() && has_complete_rows(table, &spread_sample(table.rows, PROBED_ROWS)) {
            return Ok(false);
        }
        if table.rows <= 2 * SAMPLED_ROWS {
            return Ok(true);
        }
        let rows: Vec<usize> =
            (0..SAMPLED_ROWS as u64).map(|draw| (mix(0, draw) % table.rows as u64) as usize).collect();
        Ok(!self.search(&table.select(&rows)?)?.is_empty())
    }

    /// The features that are mostly unseen or mostly missing.
    fn search(&self, table: &Table) -> Result<Vec<(usize, Concern)>> {
        let positions = self.positions(table)?;
        let aligned = self.align_keeping_unseen(table)?;
        let unseen = self.categorical().filter_map(|(feature, known)| {
            let column = aligned.column(feature)?;
            let Column::Categorical { codes, .. } = &column else { return None };
            let is_unseen = |code: &u32| *code as usize == known.len();
            let unseen = codes.iter().filter(|code| is_unseen(code)).count();
            let present = column.len() - column.missing_count();
            if unseen < FEWEST_ODD_ROWS || 2 * unseen <= present {
                return None;
            }
            let given = table.column(positions.as_ref().map_or(feature, |positions| positions[feature]))?;
            let example = given.spelling(codes.iter().position(is_unseen)?)?;
            Some((feature, Concern::MostlyUnseen { unseen, present, example }))
        });
        let missing = self.missing_shares().into_iter().flat_map(|trained| {
            let judge =
                |(feature, count)| Some((feature, Concern::of_missing(count, table.rows, trained.get(feature))?));
            missing_counts(&aligned).into_iter().filter_map(judge)
        });
        Ok(unseen.chain(missing).collect())
    }

    fn ambiguity(&self, feature: usize, known: &[String], cells: Column) -> Option<(usize, Concern)> {
        let carrier = Carrier::of(&cells);
        let Column::Categorical { levels, .. } = cells.into_categorical() else { return None };
        levels.iter().find_map(|value| {
            let [first, second, ..] = self.level_values(feature).candidates(value, carrier) else { return None };
            let levels = [first, second].map(|level| known[level.code].clone());
            Some((feature, Concern::Ambiguous { value: value.clone(), levels }))
        })
    }
}
