//! Draws the cut of one node.

use super::columns::View;
use crate::data::DatePart;
use crate::prepare::threshold::partway;
use crate::sample::Random;

/// After so many draws of constant features, it is quicker to search for one that varies.
const BLIND_DRAWS: usize = 6;
/// That fewer rows than this lack some value says little about it.
const FEWEST_ROWS_FOR_FENCE: usize = 16;

/// Values up to the threshold go left.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub feature: usize,
    pub part: Option<DatePart>,
    pub threshold: f64,
    pub missing_left: bool,
}

/// What a node does with its rows. If it has neither, it is a leaf.
#[derive(Default)]
pub(super) struct Choice {
    /// A *fence* has all of the node's rows on its left. A sample seldom holds a rare level or a rarely missing value,
    /// so no cut among its rows would set those apart. The fence does, and lengthens no other row's path.
    pub fence: Option<Cut>,
    pub cut: Option<Cut>,
}

/// What a node's rows hold in one feature.
#[derive(Clone, Copy)]
struct Spread {
    least: f64,
    greatest: f64,
    missing: usize,
}

impl Spread {
    fn of(values: &[f64]) -> Self {
        let mut spread = Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, missing: 0 };
        for &value in values {
            spread.least = if value < spread.least { value } else { spread.least };
            spread.greatest = if value > spread.greatest { value } else { spread.greatest };
            spread.missing += usize::from(value.is_nan());
        }
        spread
    }

    fn varies(self, rows: usize) -> bool {
        self.least < self.greatest || (1..rows).contains(&self.missing)
    }
}

/// Draws a feature that varies among at least two rows, and cuts it. It leaves what the cut compares in `values`.
pub(super) fn choose(view: &View, rows: &[u32], values: &mut [f64], random: &mut Random) -> Choice {
    let mut choice = Choice::default();
    for draw in 0..=BLIND_DRAWS {
        let feature = match draw {
            BLIND_DRAWS => view.any_varying(rows, random.bits()),
            _ => Some(view.feature(random.below(view.width()))),
        };
        let Some(feature) = feature else { break };
        view.read(feature, rows, values);
        let spread = Spread::of(values);
        if draw == 0 && rows.len() >= FEWEST_ROWS_FOR_FENCE {
            choice.fence = fence(view, feature, spread);
        }
        if spread.varies(rows.len()) {
            choice.cut = Some(cut(view, feature, values, spread, random));
            break;
        }
    }
    choice
}

/// It sets apart the levels that are rarer than any in the node, and missing values if only other nodes have any.
fn fence(view: &View, feature: usize, Spread { greatest, missing, .. }: Spread) -> Option<Cut> {
    let has_rarer_levels = |unseen: u32| (0.0..unseen.into()).contains(&greatest);
    let threshold = match view.order(feature) {
        Some(order) if has_rarer_levels(order.position(u32::MAX)) => greatest,
        _ if missing == 0 && view.columns.has_missing(feature) => f64::INFINITY,
        _ => return None,
    };
    Some(Cut { feature, part: None, threshold, missing_left: missing > 0 })
}

fn cut(view: &View, feature: usize, values: &mut [f64], spread: Spread, random: &mut Random) -> Cut {
    // The more rows lack a value, the less often that is what sets them apart.
    if spread.missing > 0 && (spread.least == spread.greatest || random.below(spread.missing) == 0) {
        return Cut { feature, part: None, threshold: f64::INFINITY, missing_left: false };
    }
    let part = date_part(view, feature, values, random);
    let Spread { least, greatest, missing } = if part.is_some() { Spread::of(values) } else { spread };
    let threshold = match view.order(feature) {
        Some(_) => least + random.below((greatest - least) as usize) as f64,
        None => partway(least, greatest, random.fraction()),
    };
    let left = values.iter().filter(|&&value| value <= threshold).count();
    let missing_left = match missing {
        // Here a missing value would be strange, so it goes with the fewer rows.
        0 => 2 * left < values.len(),
        // These follow a random other row, which makes them neither strange nor ordinary.
        _ => random.below(values.len() - missing) < left,
    };
    Cut { feature, part, threshold, missing_left }
}

/// Half the cuts of a date are by one of its parts, which then replaces the seconds in `values`.
fn date_part(view: &View, feature: usize, values: &mut [f64], random: &mut Random) -> Option<DatePart> {
    let parts = Some(view.columns.parts(feature)).filter(|parts| !parts.is_empty())?;
    let &(_, part) = parts.get(random.below(2 * parts.len()))?;
    let of_part = Vec::from_iter(values.iter().map(|&seconds| part.of(seconds)));
    let Spread { least, greatest, .. } = Spread::of(&of_part);
    (least < greatest).then(|| {
        values.copy_from_slice(&of_part);
        part
    })
}
