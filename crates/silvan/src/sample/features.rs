//! Draws features without replacement, at a cost that grows with the draws and not with the features.
//!
//! It is a Fisher–Yates shuffle that stops early. Draw `i` takes the feature at a random place from `i` on, and moves
//! the feature at `i` there. A node's *key* seeds its draws, so they do not depend on the nodes before it.

use fearless_simd::prelude::*;

use super::Random;
use crate::kernels::vector::{MOST_LANES, lanes, load, splat};

pub(crate) struct FeatureDraws {
    features: Vec<u32>,
    /// `features`, as the draws so far have left them. Those from `drawn` on remain.
    pool: Vec<u32>,
    /// The place in the pool that each draw so far overwrote.
    overwritten: Vec<u32>,
    drawn: usize,
    random: Random,
}

impl FeatureDraws {
    pub fn new(features: Vec<u32>) -> Self {
        Self {
            pool: features.clone(),
            overwritten: vec![0; features.len()],
            features,
            drawn: 0,
            random: Random::new(0),
        }
    }

    /// Puts every feature back, so that the draws that follow depend on `key` alone.
    #[inline(always)]
    pub fn restart(&mut self, key: u64) {
        for &place in &self.overwritten[..self.drawn] {
            self.pool[place as usize] = self.features[place as usize];
        }
        self.drawn = 0;
        self.random = Random::new(key);
    }

    #[inline(always)]
    pub fn all(&self) -> &[u32] {
        &self.features
    }

    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.features.len() - self.drawn
    }

    /// Draws `count` features, and returns them rising.
    pub fn sorted(mut self, count: usize, replace: bool, key: u64) -> Vec<u32> {
        self.restart(key);
        let draw = |_| if replace { self.features[self.random.below(self.features.len())] } else { self.draw() as u32 };
        let mut drawn: Vec<u32> = (0..count).map(draw).collect();
        drawn.sort_unstable();
        drawn
    }

    /// Some feature must remain.
    #[inline(always)]
    pub fn draw(&mut self) -> usize {
        let remaining = self.remaining();
        let place = self.drawn + self.random.below(remaining);
        let feature = self.pool[place];
        self.pool[place] = self.pool[self.drawn];
        self.overwritten[self.drawn] = place as u32;
        self.drawn += 1;
        feature as usize
    }
}

/// The same draws for a [cohort](crate::kernels::cohort) of nodes, one in each lane. It keeps no pool, and retraces the
/// moves instead.
pub(crate) struct CohortDraws<S: Simd> {
    randoms: [Random; MOST_LANES],
    /// The place that each draw so far took its feature from.
    places: Vec<S::i32s>,
}

impl<S: Simd> Default for CohortDraws<S> {
    fn default() -> Self {
        Self { randoms: [0; MOST_LANES].map(Random::new), places: Vec::new() }
    }
}

impl<S: Simd> CohortDraws<S> {
    #[inline(always)]
    pub fn restart(&mut self, keys: [u64; MOST_LANES]) {
        (0..lanes::<S>()).for_each(|lane| self.randoms[lane] = Random::new(keys[lane]));
        self.places.clear();
    }

    #[inline(always)]
    pub fn drawn(&self) -> usize {
        self.places.len()
    }

    /// Draws one of so many `features` in each lane, and returns its index among them. Some must remain.
    #[inline(always)]
    pub fn draw(&mut self, simd: S, features: usize) -> S::i32s {
        let remaining = (features - self.drawn()) as u32;
        let mut places = [0; MOST_LANES];
        for (lane, place) in places[..lanes::<S>()].iter_mut().enumerate() {
            *place = self.randoms[lane].below_u32(remaining) as i32;
        }
        let place = load(simd, &places, 0) + self.drawn() as i32;
        // If an earlier draw overwrote this place, the feature there came from the place with that draw's number.
        let mut origin = place;
        for (earlier, &overwritten) in self.places.iter().enumerate().rev() {
            origin = origin.simd_eq(overwritten).select(splat(simd, earlier as i32), origin);
        }
        self.places.push(place);
        origin
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::supported_levels;

    fn lane_three<S: Simd>(simd: S, features: &[u32], key: u64) -> Vec<usize> {
        let mut draws = CohortDraws::default();
        draws.restart(std::array::from_fn(|lane| key + lane as u64 - 3));
        features.iter().map(|_| features[draws.draw(simd, features.len())[3] as usize] as usize).collect()
    }

    #[test]
    fn a_lane_draws_what_its_key_draws_alone() {
        for (level, len) in supported_levels().into_iter().cycle().zip(1..60) {
            let features: Vec<u32> = (0..len).map(|index| 3 * index).collect();
            let key = 9 * u64::from(len);
            let mut alone = FeatureDraws::new(features.clone());
            alone.restart(key);
            let plain: Vec<usize> = features.iter().map(|_| alone.draw()).collect();
            assert_eq!(fearless_simd::dispatch!(level, simd => lane_three(simd, &features, key)), plain);
        }
    }
}
