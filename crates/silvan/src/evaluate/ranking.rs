//! How well one class's probability ranks its rows above the others, and how far it can be taken at its word.

use super::{PredictedRow, Scored, scored};
use crate::memory::ensure_room;
use crate::{Dataset, Predictions, Result};

/// Points of a ROC curve lie at least this far apart, in both rates together.
const ROC_STEP: f64 = 0.01;
const CALIBRATION_BINS: usize = 10;
const LIFT_SHARES: [f64; 9] = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0];

/// The quality of one class's probabilities, at every threshold.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Ranking {
    /// The chance that a row of the class gets a higher probability than another row does; ties count half.
    pub auc: f64,
    /// The mean precision at the probabilities of the class's rows.
    pub average_precision: f64,
    /// The rates of false and of true positives as the threshold falls, thinned to about 200 points.
    pub roc: Vec<[f64; 2]>,
    /// The tenths of the probability that hold any rows.
    pub calibration: Vec<CalibrationBin>,
    /// For the most probable 1%, 5%, 10%, 20%, 30%, 40%, 50%, 75% and 100% of the rows.
    pub lifts: Vec<Lift>,
}

/// The rows of the highest probabilities, up to a share of all weight. Rows that tie at the end count in equal parts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Lift {
    /// Their share of all rows.
    pub share: f64,
    /// The least probability among them.
    pub threshold: f64,
    /// The share of them that have the class.
    pub precision: f64,
    /// Their share of the rows that have the class.
    pub recall: f64,
}

impl Lift {
    /// How many times as many rows of the class they hold as a random pick would.
    pub fn factor(&self) -> f64 {
        self.recall / self.share
    }

    fn of_each_share(tiers: &[Tier], positives: f64, total: f64) -> Vec<Self> {
        let mut lifts = Vec::new();
        let mut weight_before = 0.0;
        let mut hits_before = 0.0;
        for (index, tier) in tiers.iter().enumerate() {
            let weight = tier.positives + tier.negatives;
            // The slack keeps a sum's rounding from reaching into the next tier.
            let ends_here =
                |share: &&f64| **share * total * (1.0 - 1e-9) <= weight_before + weight || index + 1 == tiers.len();
            for &share in LIFT_SHARES[lifts.len()..].iter().take_while(ends_here) {
                let hits = hits_before + tier.positives * ((share * total - weight_before) / weight).min(1.0);
                lifts.push(Self {
                    share,
                    threshold: tier.probability,
                    precision: hits / (share * total),
                    recall: hits / positives,
                });
            }
            weight_before += weight;
            hits_before += tier.positives;
        }
        lifts
    }
}

/// Rows of a like probability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct CalibrationBin {
    /// The number of rows.
    pub rows: usize,
    /// Their mean probability of the class.
    pub predicted: f64,
    /// The share of them that have it.
    pub observed: f64,
}

/// The rows that share a probability.
#[derive(Clone, Copy)]
struct Tier {
    probability: f64,
    rows: usize,
    positives: f64,
    negatives: f64,
}

impl Tier {
    const EMPTY: Self = Self { probability: 0.0, rows: 0, positives: 0.0, negatives: 0.0 };

    fn of(row: &Scored<u32, impl PredictedRow>, class: usize) -> Self {
        let positives = if row.truth as usize == class { row.weight } else { 0.0 };
        Self { probability: row.prediction.get(class), rows: 1, positives, negatives: row.weight - positives }
    }

    fn absorb(&mut self, other: &Self) {
        self.rows += other.rows;
        self.positives += other.positives;
        self.negatives += other.negatives;
    }
}

/// Merges ties, and sorts by falling probability. Also returns the weight of the positive rows and of the others.
fn sorted_tiers(unsorted: impl Iterator<Item = Tier>) -> (Vec<Tier>, f64, f64) {
    // With many classes, nearly all rows have a probability of zero, and need no sort.
    let mut zero = Tier::EMPTY;
    let mut tiers = Vec::new();
    unsorted.for_each(|tier| if tier.probability == 0.0 { zero.absorb(&tier) } else { tiers.push(tier) });
    tiers.extend((zero.rows > 0).then_some(zero));
    tiers.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    tiers.dedup_by(|next, tier| {
        let is_tied = next.probability == tier.probability;
        if is_tied {
            tier.absorb(next);
        }
        is_tied
    });
    let (positives, negatives) =
        tiers.iter().fold((0.0, 0.0), |sum, tier| (sum.0 + tier.positives, sum.1 + tier.negatives));
    (tiers, positives, negatives)
}

/// For each class, the rows that have it or give it any probability, if the predictions list those.
fn rows_by_class(rows: &[Scored<u32, impl PredictedRow>], classes: usize) -> Result<Option<Vec<Vec<u32>>>> {
    let listed: Option<usize> = rows.iter().map(|row| Some(row.prediction.possible_classes()?.len() + 1)).sum();
    let Some(listed) = listed.filter(|_| u32::try_from(rows.len()).is_ok()) else { return Ok(None) };
    ensure_room(listed, 2 * size_of::<u32>())?;
    let mut by_class = vec![Vec::new(); classes];
    for (row, index) in rows.iter().zip(0..) {
        let possible = row.prediction.possible_classes().unwrap_or_default();
        let missed = Some(&row.truth).filter(|truth| possible.binary_search(truth).is_err());
        possible.iter().chain(missed).for_each(|&class| by_class[class as usize].push(index));
    }
    Ok(Some(by_class))
}

impl Ranking {
    /// `sizes` are the numbers of rows of the classes. One has no ranking unless there are rows of it and of others.
    pub(super) fn of_each_class(rows: &[Scored<u32, impl PredictedRow>], sizes: &[usize]) -> Result<Vec<Option<Self>>> {
        let by_class = rows_by_class(rows, sizes.len())?;
        let total: f64 = rows.iter().map(|row| row.weight).sum();
        let of_class = |class: usize| {
            let Some(by_class) = &by_class else { return Self::of(rows.iter().map(|row| Tier::of(row, class))) };
            let listed = || by_class[class].iter().map(|&index| &rows[index as usize]);
            let others = Tier {
                rows: rows.len() - by_class[class].len(),
                negatives: (total - listed().map(|row| row.weight).sum::<f64>()).max(0.0),
                probability: rows[0].prediction.unlisted(class),
                positives: 0.0,
            };
            Self::of(listed().map(|row| Tier::of(row, class)).chain((others.rows > 0).then_some(others)))
        };
        Ok((0..sizes.len()).map(|class| (sizes[class] > 0).then(|| of_class(class)).flatten()).collect())
    }

    fn of(unsorted: impl Iterator<Item = Tier>) -> Option<Self> {
        let (tiers, positives, negatives) = Some(sorted_tiers(unsorted)).filter(|all| all.1 > 0.0 && all.2 > 0.0)?;
        let (mut hits, mut alarms, mut area, mut precision, mut roc) = (0.0, 0.0, 0.0, 0.0, vec![[0.0; 2]]);
        for tier in &tiers {
            area += tier.negatives * (hits + tier.positives / 2.0);
            (hits, alarms) = (hits + tier.positives, alarms + tier.negatives);
            precision += tier.positives * hits / (hits + alarms);
            let (point, last) = ([alarms / negatives, hits / positives], roc[roc.len() - 1]);
            if point[0] + point[1] - last[0] - last[1] >= ROC_STEP || point == [1.0; 2] {
                roc.push(point);
            }
        }
        let bin_of = |tier: &Tier| ((tier.probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        let calibration = tiers.chunk_by(|a, b| bin_of(a) == bin_of(b)).rev().map(CalibrationBin::of).collect();
        let lifts = Lift::of_each_share(&tiers, positives, positives + negatives);
        Some(Self {
            auc: area / positives / negatives,
            average_precision: precision / positives,
            roc,
            calibration,
            lifts,
        })
    }
}

impl CalibrationBin {
    fn of(tiers: &[Tier]) -> Self {
        let sum = |term: fn(&Tier) -> f64| tiers.iter().map(term).sum::<f64>();
        let weight = sum(|tier| tier.positives + tier.negatives);
        Self {
            rows: tiers.iter().map(|tier| tier.rows).sum(),
            predicted: sum(|tier| tier.probability * (tier.positives + tier.negatives)) / weight,
            observed: sum(|tier| tier.positives) / weight,
        }
    }
}

/// The threshold, midway between two of the probabilities, that gives two classes the best balanced accuracy.
pub(crate) fn best_threshold(data: &Dataset, predictions: &Predictions, positive: usize) -> f64 {
    let rows = scored(data.targets()[0].as_classes().unwrap_or_default(), data, predictions.rows_of(0));
    let (tiers, positives, negatives) = sorted_tiers(rows.iter().map(|row| Tier::of(row, positive)));
    let (mut lead, mut best) = (0.0, (0.0, 0.5));
    for pair in tiers.windows(2) {
        lead += pair[0].positives / positives - pair[0].negatives / negatives;
        if lead > best.0 {
            best = (lead, pair[0].probability.midpoint(pair[1].probability));
        }
    }
    best.1
}
