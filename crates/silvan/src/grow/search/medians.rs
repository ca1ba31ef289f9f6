//! The absolute error of each side of each cut, in constant time for each row.
//!
//! A node's rows are linked in the order of their targets. As they are taken out one by one, the median moves along
//! the links, and by about as many rows as were drawn.

use std::ops::Range;

use crate::criterion::Fences;
use crate::grow::bag::Bag;

/// With more weight than this for each row, the median could move so far that heaps do better.
const MOST_WEIGHT_PER_ROW: f64 = 16.0;

#[derive(Clone, Copy, Default)]
struct Link {
    /// The scaled distance within the node's [`Fences`], so that neither an offset nor an outlier costs precision.
    value: f64,
    weight: f64,
    /// The places of the lower and the higher neighbour.
    neighbours: [u32; 2],
}

#[derive(Default)]
pub(super) struct Medians {
    /// All of the node's rows by rising target, between two links without weight.
    whole: Vec<Link>,
    /// A copy of those, from which rows are taken out.
    links: Vec<Link>,
    /// The index of each row's link.
    places: Vec<u32>,
    by_target: Vec<(f64, u32)>,
    /// The median of the whole node.
    start: Median,
}

#[derive(Clone, Copy, Default)]
struct Median {
    place: usize,
    /// The weight above it less that below.
    excess: f64,
    /// The same for the weighted values.
    sum: f64,
}

impl Medians {
    /// Links the rows of a node of this weight. Returns false if their weights do not suit.
    pub fn prepare(&mut self, bag: &Bag, node: Range<usize>, weight: f64) -> bool {
        if bag.real_weights().is_some() || weight > MOST_WEIGHT_PER_ROW * node.len() as f64 {
            return false;
        }
        let targets = bag.training.truths[0].values().unwrap_or_default();
        let scale = bag.training.target_scale;
        self.by_target.clear();
        self.by_target.extend(bag.rows.ids()[node.clone()].iter().map(|&id| targets[id as usize]).zip(0..));
        self.by_target.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let fences = Fences::of(self.by_target.iter().map(|row| row.0));
        self.places.resize(node.len(), 0);
        self.whole.clear();
        self.whole.push(Link { neighbours: [0, 1], ..Link::default() });
        for (&(target, row), place) in self.by_target.iter().zip(1..) {
            let value = fences.distance(target) * scale;
            let weight = bag.weight_at(node.start + row as usize);
            self.whole.push(Link { value, weight, neighbours: [place - 1, place + 1] });
            self.places[row as usize] = place;
        }
        self.start =
            Median { place: 0, excess: weight, sum: self.whole.iter().map(|link| link.weight * link.value).sum() };
        self.whole.push(Link { neighbours: [node.len() as u32, 0], ..Link::default() });
        self.start.balance(&self.whole);
        true
    }

    /// The cost of the whole node.
    pub fn cost(&self) -> f64 {
        self.start.cost(&self.whole)
    }

    /// By rising target, each row's index within the node, its scaled target and its weight.
    pub fn sorted(&self) -> impl Iterator<Item = (u32, f64, f64)> + Clone {
        self.by_target.iter().zip(&self.whole[1..]).map(|(&(_, row), link)| (row, link.value, link.weight))
    }

    /// Takes these rows out of the node, and after each yields the cost of those that remain. Some must.
    pub fn without(&mut self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = f64> {
        self.links.clone_from(&self.whole);
        let links = &mut self.links[..];
        let places = &self.places[..];
        let mut median = self.start;
        rows.map(move |row| {
            let place = places[row] as usize;
            if place == median.place {
                median.step(links, 1);
            }
            let Link { value, weight, neighbours: [lower, higher] } = links[place];
            let signed = if place > median.place { weight } else { -weight };
            median.excess -= signed;
            median.sum -= signed * value;
            links[lower as usize].neighbours[1] = higher;
            links[higher as usize].neighbours[0] = lower;
            median.balance(links);
            median.cost(links)
        })
    }
}

impl Median {
    /// `Σ w·|y − m|` is `Σ w·(y − m)` above the median `m`, less the same below it.
    #[inline(always)]
    fn cost(&self, links: &[Link]) -> f64 {
        (self.sum - self.excess * links[self.place].value).max(0.0)
    }

    /// Moves until neither side has more than half the weight.
    #[inline(always)]
    fn balance(&mut self, links: &[Link]) {
        while self.excess.abs() > links[self.place].weight {
            self.step(links, usize::from(self.excess > 0.0));
        }
    }

    /// Moves to the lower neighbour for side 0, or to the higher for side 1.
    #[inline(always)]
    fn step(&mut self, links: &[Link], side: usize) {
        let old = links[self.place];
        let sign = [1.0, -1.0][side];
        self.place = old.neighbours[side] as usize;
        let new = links[self.place];
        self.excess += sign * (old.weight + new.weight);
        self.sum += sign * (old.weight * old.value + new.weight * new.value);
    }
}
