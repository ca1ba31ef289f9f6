//! Draws features without replacement, at a cost that grows with the draws and not with the features.

use super::Random;

pub(crate) struct FeatureDraws {
    features: Vec<u32>,
    /// `features`, disturbed by the draws so far.
    pool: Vec<u32>,
    /// Where the first `drawn` draws disturbed it.
    disturbed: Vec<u32>,
    drawn: usize,
    random: Random,
}

impl FeatureDraws {
    pub fn new(features: Vec<u32>) -> Self {
        Self { pool: features.clone(), disturbed: vec![0; features.len()], features, drawn: 0, random: Random::new(0) }
    }

    /// Puts every feature back, so that the draws that follow depend on `key` alone.
    #[inline(always)]
    pub fn restart(&mut self, key: u64) {
        for &place in &self.disturbed[..self.drawn] {
            self.pool[place as usize] = self.features[place as usize];
        }
        (self.drawn, self.random) = (0, Random::new(key));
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
        self.disturbed[self.drawn] = place as u32;
        self.drawn += 1;
        feature as usize
    }
}
