//! A small summary of each feature's training values, which later tables are held against.
//!
//! It counts a sample of the rows, so that neither its size nor its cost grows with the table. Numbers are compared as
//! float32, so that a table's float width cannot look like drift.

mod choice;

use super::{Dataset, Float, Kind, Schema, Table, Unit, with_floats};
use crate::Result;
use crate::sample::mix;

/// One in this many training rows is counted, within the next two bounds.
const ROWS_PER_SAMPLED: usize = 16;
const FEWEST_SAMPLED: usize = 512;
const MOST_SAMPLED: usize = 2048;
/// Only this many values are sorted to place the cuts. The counts are of the whole sample, wherever the cuts fall.
const SORTED_VALUES: usize = 32;
const CUT_QUANTILES: [f64; 7] = [0.06, 0.2, 0.35, 0.5, 0.65, 0.8, 0.94];
const MOST_LEVELS: usize = 16;
/// A rarer level may be among the commonest by chance, so it is counted with the rest.
const FEWEST_ROWS_OF_LEVEL: u32 = 10;
/// Fewer whole numbers may all differ by chance.
const FEWEST_IDS: usize = 30;
/// Ids span at most this many numbers for each row, unless they rise evenly with the rows.
const WIDEST_ID_SPAN: f64 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summaries {
    /// The training rows that were counted.
    pub rows: u32,
    /// Rising by feature. A wide table has only some.
    pub features: Vec<Summary>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summary {
    pub feature: u32,
    pub bins: Bins,
    /// The rows in each bin. The other rows were missing.
    pub counts: Vec<u32>,
}

/// A division of a feature's values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bins {
    /// One bin, for values that are expected to move, as dates and ids are.
    Whole,
    /// Rising cuts. The bins are: below the first cut, at it, up to each further cut, and above the last.
    Cuts(Vec<f32>),
    /// A bin for each of these rising codes, and one for all other levels.
    Levels(Vec<u32>),
}

impl Summaries {
    /// `data` is aligned to the schema.
    pub fn of(schema: &Schema, data: &Dataset) -> Result<Self> {
        let table = data.table();
        let rows = spread_sample(table.rows(), (table.rows() / ROWS_PER_SAMPLED).clamp(FEWEST_SAMPLED, MOST_SAMPLED));
        let mut values = Vec::new();
        let summarise = |feature: usize| {
            gather(table, feature, &rows, &mut values);
            let bins = match schema.levels(feature) {
                Some(levels) => Bins::of_levels(&values, levels.len()),
                None if is_date(schema, feature, &values) || is_id(table, feature, &rows) => Bins::Whole,
                None => Bins::of_numbers(&values),
            };
            Summary { feature: feature as u32, counts: bins.count(&values), bins }
        };
        Ok(Self { features: choice::features(data)?.into_iter().map(summarise).collect(), rows: rows.len() as u32 })
    }

    /// Whether these can be the summaries of such features.
    pub fn fit(&self, schema: &Schema) -> bool {
        let fits = |Summary { feature, bins, counts }: &Summary| {
            let suits_feature = match (bins, schema.levels(*feature as usize)) {
                (Bins::Whole, _) => true,
                (Bins::Cuts(cuts), None) => {
                    !cuts.is_empty() && cuts.iter().all(|cut| cut.is_finite()) && cuts.is_sorted_by(|a, b| a < b)
                }
                (Bins::Levels(codes), Some(levels)) => {
                    codes.is_sorted_by(|a, b| a < b) && codes.iter().all(|&code| (code as usize) < levels.len())
                }
                _ => false,
            };
            let counted: u64 = counts.iter().copied().map(u64::from).sum();
            let adds_up = counts.len() == bins.len() && counted <= self.rows.into();
            (*feature as usize) < schema.width() && suits_feature && adds_up
        };
        self.rows > 0 && self.features.is_sorted_by(|a, b| a.feature < b.feature) && self.features.iter().all(fits)
    }
}

impl Summary {
    /// The counts of an aligned table in the same bins.
    pub fn count_in(&self, table: &Table) -> Vec<u32> {
        let mut values = Vec::new();
        gather(table, self.feature as usize, &Vec::from_iter(0..table.rows()), &mut values);
        self.bins.count(&values)
    }
}

impl Bins {
    fn of_numbers(values: &[f32]) -> Self {
        let mut sorted: Vec<f32> = spread(values.len(), SORTED_VALUES).map(|index| values[index] + 0.0).collect();
        sorted.retain(|value| value.is_finite());
        if sorted.is_empty() {
            return Self::Whole;
        }
        sorted.sort_unstable_by(f32::total_cmp);
        let mut cuts = CUT_QUANTILES.map(|share| sorted[(share * sorted.len() as f64) as usize]).to_vec();
        cuts.dedup();
        Self::Cuts(cuts)
    }

    fn of_levels(codes: &[f32], levels: usize) -> Self {
        let mut counts = vec![0; levels];
        codes.iter().map(|&code| code as usize).filter(|&code| code < levels).for_each(|code| counts[code] += 1);
        let mut common: Vec<u32> =
            (0..levels as u32).filter(|&code| counts[code as usize] >= FEWEST_ROWS_OF_LEVEL).collect();
        common.sort_by_key(|&code| std::cmp::Reverse(counts[code as usize]));
        common.truncate(MOST_LEVELS);
        common.sort_unstable();
        Self::Levels(common)
    }

    fn len(&self) -> usize {
        match self {
            Self::Whole => 1,
            Self::Cuts(cuts) => cuts.len() + 2,
            Self::Levels(codes) => codes.len() + 1,
        }
    }

    /// A pass for each bin vectorises, and so is quicker than a search for each value.
    fn count(&self, values: &[f32]) -> Vec<u32> {
        fn matching(values: &[f32], test: impl Fn(f32) -> bool) -> u32 {
            values.iter().map(|&value| u32::from(test(value))).sum()
        }
        let mut counts = Vec::with_capacity(self.len());
        match self {
            Self::Whole => {}
            Self::Cuts(cuts) => {
                counts.push(matching(values, |value| value < cuts[0]));
                for &cut in cuts {
                    counts.push(matching(values, |value| value <= cut) - counts.iter().sum::<u32>());
                }
            }
            Self::Levels(codes) => {
                counts.extend(codes.iter().map(|&code| matching(values, |value| value == code as f32)))
            }
        }
        counts.push(values.len() as u32 - counts.iter().sum::<u32>());
        counts
    }
}

/// At most `count` rising indices below `len`: a random one from each of as many equal stretches. One that
/// two stretches share may come twice, so that every index is equally likely.
pub(crate) fn spread_sample(len: usize, count: usize) -> Vec<usize> {
    spread(len, count).collect()
}

fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(len);
    // With 16 bits after the point, which spares a division for each index.
    let stretch = ((len as u64) << 16) / count.max(1) as u64;
    (0..count as u64).map(move |place| ((place * stretch + (((mix(0, place) >> 48) * stretch) >> 16)) >> 16) as usize)
}

/// Replaces `values` with those of a feature in these rows, less the missing ones.
fn gather(table: &Table, feature: usize, rows: &[usize], values: &mut Vec<f32>) {
    values.clear();
    match table.numbers(feature) {
        Some(column) => with_floats!(column.values, all => {
            values.extend(rows.iter().map(|&row| all[column.first + row * column.step].nearest_f32()));
        }),
        None => values.extend(rows.iter().map(|&row| table.cell(row, feature) as f32)),
    }
    if values.iter().fold(false, |found, value| found | value.is_nan()) {
        values.retain(|value| !value.is_nan());
    }
}

/// A time of day is none, since it lies on the first day of 1970.
fn is_date(schema: &Schema, feature: usize, values: &[f32]) -> bool {
    let is_time = schema.has_times() && schema.features()[feature].kind == Kind::Numeric(Unit::Time);
    is_time && values.iter().any(|seconds| !(0.0..=86_400.0).contains(seconds))
}

/// Whole numbers that all differ, and that are nearly consecutive or rise evenly with the rows.
fn is_id(table: &Table, feature: usize, rows: &[usize]) -> bool {
    let values =
        |rows: &[usize]| rows.chunk_by(|a, b| a == b).map(|same| table.cell(same[0], feature)).collect::<Vec<f64>>();
    let are_distinct_and_whole = |mut values: Vec<f64>| {
        values.iter().all(|value| value.fract() == 0.0) && {
            values.sort_unstable_by(f64::total_cmp);
            values.is_sorted_by(|a, b| a < b)
        }
    };
    // The first few rows rule out nearly all other columns, at little cost.
    if rows.len() < FEWEST_IDS || !are_distinct_and_whole(values(&rows[..FEWEST_IDS / 2])) {
        return false;
    }
    let values = values(rows);
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
    let is_dense = high - low <= WIDEST_ID_SPAN * table.rows() as f64;
    let is_even = values.is_sorted() && (values[values.len() / 2] - low.midpoint(high)).abs() < 0.05 * (high - low);
    (is_dense || is_even) && are_distinct_and_whole(values)
}
