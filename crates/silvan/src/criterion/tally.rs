//! A *tally* takes the rows of a node one at a time, and can tell at any point their cost and what they predict.

/// The output that a tally measures. Rows are given to it by their ids, which index these slices.
#[derive(Clone, Copy)]
pub(crate) struct TallyTarget<'t> {
    /// Empty for an output of values.
    pub classes: &'t [u32],
    pub class_count: usize,
    /// Empty for an output of classes.
    pub values: &'t [f64],
    /// Multiplies the values within costs, so that those stay finite.
    pub scale: f64,
}

/// Throughout, `total` is the weight of the rows so far.
pub(crate) trait Tally: Send {
    /// Announces the node whose parts are to be compared. Costs may then be adapted to keep their differences precise.
    fn focus(&mut self, _ids: &[i32]) {}
    fn clear(&mut self);
    /// `total` already includes this row.
    fn add(&mut self, id: usize, weight: f64, total: f64);
    /// Weight times impurity.
    fn cost(&self, total: f64) -> f64;
    /// The predicted value, or the second class's share.
    fn value(&self, total: f64) -> f64;
    /// Appends the prediction's slots, rising from `first_slot`, and what they hold. Absent classes are left out.
    fn answer(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        out.push((first_slot, self.value(total)));
    }
}

/// The weight of each class, from which the tallies of classes start.
pub(super) struct ClassTotals<'t> {
    classes: &'t [u32],
    weights: Vec<f64>,
    /// The classes with any weight, so that a node pays only for those.
    present: Vec<u32>,
}

impl<'t> ClassTotals<'t> {
    pub fn new(target: TallyTarget<'t>) -> Self {
        Self { classes: target.classes, weights: vec![0.0; target.class_count], present: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.present.drain(..).for_each(|class| self.weights[class as usize] = 0.0);
    }

    /// Returns the weight of the row's class, before and after.
    #[inline(always)]
    pub fn add(&mut self, id: usize, weight: f64) -> [f64; 2] {
        let class = self.classes[id];
        let before = self.weights[class as usize];
        let after = before + weight;
        self.present.extend((before == 0.0).then_some(class));
        self.weights[class as usize] = after;
        [before, after]
    }

    pub fn is_pure(&self) -> bool {
        self.present.len() <= 1
    }

    pub fn second_share(&self, total: f64) -> f64 {
        self.weights.get(1).map_or(0.0, |weight| weight / total)
    }

    /// As in [`Tally::answer`].
    pub fn append_shares(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        let start = out.len();
        out.extend(self.present.iter().map(|&class| (first_slot + class, self.weights[class as usize] / total)));
        out[start..].sort_unstable_by_key(|share| share.0);
    }
}
