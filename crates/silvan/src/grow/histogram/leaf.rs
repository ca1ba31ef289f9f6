//! A leaf of a growing tree, and the cut that would split it.

use super::Rules;
use super::features::OpenGroups;
use crate::kernels::boosting::cuts::{Constraint, Limits};
use crate::kernels::boosting::words::{Scale, Sums};
use crate::sample::mix;

/// Rounding alone gives the best of many cuts up to about this gain, in the unit of [`Leaf::rounding_gain`].
const GAIN_BY_CHANCE: f64 = 8.0;
/// Below this gain, in that unit, rounding may have hidden a better cut.
const GAIN_IN_DOUBT: f64 = 1000.0;

#[derive(Clone)]
pub(super) struct Leaf {
    /// A left child keeps its parent's number, and a right one gets the next.
    pub number: u16,
    pub depth: usize,
    /// Of the drawn rows.
    pub rows: usize,
    /// It seeds the leaf's draws, and follows from the path to it.
    pub key: u64,
    /// What its rows' words are rounded to.
    pub scale: Scale,
    /// The least and the greatest value that monotonic constraints leave it.
    pub bounds: [f64; 2],
    pub groups: OpenGroups,
    /// Where the panels keep its sums, if they do.
    pub slot: Option<usize>,
}

/// A leaf's best cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub block: usize,
    pub column: usize,
    /// The last bin on the left, or its position in the tree's order of levels.
    pub bin: usize,
    pub missing_left: bool,
    pub left: Sums,
    pub right: Sums,
    /// It compares the cuts of one leaf.
    pub score: f32,
}

/// How much a cut's gain can be trusted.
#[derive(PartialEq)]
pub(super) enum Trust {
    Sure,
    InDoubt,
    Chance,
}

impl Leaf {
    pub fn root(rows: usize, key: u64, scale: Scale) -> Self {
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        Self { number: 0, depth: 0, rows, key, scale, bounds, groups: OpenGroups::default(), slot: None }
    }

    pub fn can_split(&self, rules: &Rules) -> bool {
        self.depth < rules.max_depth && self.rows / 2 >= rules.min_leaf
    }

    pub fn limits(&self, total: Sums, rules: &Rules) -> Limits {
        let in_units = |hessian: f64| hessian * f64::from(self.scale.hessian);
        Limits {
            total,
            least_rows: rules.min_leaf as i32,
            least_hessian: (in_units(rules.min_hessian).ceil() as i32).max(1),
            // Squares of more would not fit a float32.
            penalty: in_units(rules.penalty).min(1e18) as f32,
        }
    }

    pub fn constraint(&self, sign: f32) -> Constraint {
        let unit = f64::from(self.scale.gradient) / f64::from(self.scale.hessian);
        Constraint { bounds: self.bounds.map(|bound| (bound * unit) as f32), sign }
    }

    /// The gradient and the hessian, with the penalty, of some of its rows.
    fn unscaled(&self, sums: Sums, rules: &Rules) -> (f64, f64) {
        let gradient = f64::from(sums.gradient) / f64::from(self.scale.gradient);
        (gradient, f64::from(sums.hessian) / f64::from(self.scale.hessian) + rules.penalty)
    }

    fn value(&self, sums: Sums, rules: &Rules) -> f64 {
        let (gradient, hessian) = self.unscaled(sums, rules);
        (-gradient / hessian).clamp(self.bounds[0], self.bounds[1])
    }

    /// Twice the fall in the loss.
    pub fn gain(&self, cut: &Cut, rules: &Rules) -> f64 {
        let own = self.value(cut.left + cut.right, rules);
        let of_side = |sums| {
            let (gradient, hessian) = self.unscaled(sums, rules);
            let value = self.value(sums, rules);
            (own - value) * (2.0 * gradient + hessian * (own + value))
        };
        of_side(cut.left) + of_side(cut.right) - rules.penalty * own * own
    }

    /// What a cut would gain if each row's word were off by one unit, at random.
    fn rounding_gain(&self, total: Sums, rules: &Rules) -> f64 {
        let (_, hessian) = self.unscaled(total, rules);
        let errors = [1.0 / f64::from(self.scale.gradient), self.value(total, rules) / f64::from(self.scale.hessian)];
        errors.iter().map(|error| error * error).sum::<f64>() * f64::from(total.rows) / hessian
    }

    pub fn trust(&self, cut: &Cut, rules: &Rules) -> Trust {
        match self.gain(cut, rules) / self.rounding_gain(cut.left + cut.right, rules) {
            GAIN_IN_DOUBT.. => Trust::Sure,
            GAIN_BY_CHANCE.. => Trust::InDoubt,
            _ => Trust::Chance,
        }
    }

    /// The left and the right child of a cut of `feature`. Neither has a slot yet.
    pub fn children(&self, cut: &Cut, feature: usize, new_number: u16, rules: &Rules) -> [Self; 2] {
        let values = [cut.left, cut.right].map(|sums| self.value(sums, rules));
        let bounds = divide_bounds(self.bounds, values, rules.sign(feature));
        let groups = rules.features.below(&self.groups, feature);
        [(0, self.number, cut.left), (1, new_number, cut.right)].map(|(side, number, sums)| Self {
            number,
            depth: self.depth + 1,
            rows: sums.rows as usize,
            key: mix(self.key, side as u64),
            scale: self.scale,
            bounds: bounds[side],
            groups: groups.clone(),
            slot: None,
        })
    }
}

/// The bounds of two children with these values. At a constrained split they meet halfway, so that no later split
/// can undo the order.
pub(super) fn divide_bounds([least, greatest]: [f64; 2], [left, right]: [f64; 2], sign: f32) -> [[f64; 2]; 2] {
    let middle = left.midpoint(right).clamp(least, greatest);
    match sign {
        0.0 => [[least, greatest]; 2],
        1.0 => [[least, middle], [middle, greatest]],
        _ => [[middle, greatest], [least, middle]],
    }
}
