//! The loss of some rows as a function of their scores: where to start, its gradients, and its mean.
//!
//! Scores are float64, and gradients float32. Gradients and losses are in a unit that suits the targets, whatever their scale.

mod gradients;
mod losses;
mod scores;

use fearless_simd::Level;

pub(super) use scores::Scores;

use super::quantile::quantile;
use crate::Result;
use crate::data::{Truth, power_of_two_scale};
use crate::error::ensure_data;
use crate::kernels::boosting::chunks::{CHUNK, RowSet};
use crate::model::{Link, Sum};
use crate::settings::Loss;

/// The rows that one thread takes at a time. Their float sums are added in order.
const PIECE: usize = 32 * CHUNK;
/// So many scores are worth waking another thread for.
const SHARED_SCORES: usize = 1 << 15;
/// The share that a class without rows starts from.
const LEAST_SHARE: f64 = 1e-15;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Squared,
    /// The pinball loss of a share, times a factor. Absolute error is twice that of a half.
    Quantile {
        share: f64,
        factor: f32,
    },
    Poisson,
    Gamma,
    Logistic,
    Softmax,
}

pub(super) struct Objective<'a> {
    kind: Kind,
    pub truth: Truth<'a>,
    /// They average one, and are padded to whole chunks.
    pub weights: Option<Vec<f32>>,
    /// Whether the rows that are learnt from differ in weight.
    pub is_weighted: bool,
    /// The scores that are best without any tree.
    pub base: Vec<f64>,
    /// What residuals are multiplied by, or under a log link, the targets.
    unit: f64,
    level: Level,
}

impl<'a> Objective<'a> {
    /// `width` is the number of classes, and the base comes from the rows that are `learnt` from.
    pub fn new(
        (loss, share): (Loss, Option<f64>),
        truth: Truth<'a>,
        width: usize,
        weights: Option<Vec<f32>>,
        learnt: &RowSet,
        level: Level,
    ) -> Result<Self> {
        let kind = match loss {
            Loss::LogLoss if width == 2 => Kind::Logistic,
            Loss::LogLoss => Kind::Softmax,
            Loss::AbsoluteError => Kind::Quantile { share: 0.5, factor: 2.0 },
            Loss::Quantile => Kind::Quantile { share: share.unwrap_or(0.5), factor: 1.0 },
            Loss::Poisson => Kind::Poisson,
            Loss::Gamma => Kind::Gamma,
            Loss::SquaredError | Loss::Linear | Loss::Square | Loss::Exponential => Kind::Squared,
        };
        let is_weighted = weights.as_ref().is_some_and(|weights| learnt.rows().any(|row| weights[row] != 1.0));
        let mut objective = Self { kind, truth, weights, is_weighted, base: Vec::new(), unit: 1.0, level };
        objective.base = objective.best_constant(width, learnt)?;
        objective.unit = match objective.link() {
            Link::Identity => {
                let distance = |row: usize| (objective.values()[row] - objective.base[0]).abs();
                power_of_two_scale(learnt.rows().map(distance).fold(0.0, f64::max))
            }
            Link::Log => libm::exp(-objective.base[0]),
            Link::Logit | Link::Softmax => 1.0,
        };
        Ok(objective)
    }

    fn best_constant(&self, width: usize, rows: &RowSet) -> Result<Vec<f64>> {
        let values = self.values();
        let total: f64 = rows.rows().map(|row| self.weight(row)).sum();
        // Summing the differences from one of the values gives a constant target exactly.
        let mean = || {
            let first = rows.rows().next().map_or(0.0, |row| values[row]);
            first + rows.rows().map(|row| self.weight(row) / total * (values[row] - first)).sum::<f64>()
        };
        let log_shares = || {
            let mut shares = vec![0.0; width];
            rows.rows().for_each(|row| shares[self.classes()[row] as usize] += self.weight(row));
            Vec::from_iter(shares.into_iter().map(|weight| libm::log((weight / total).max(LEAST_SHARE))))
        };
        Ok(match self.kind {
            Kind::Squared => vec![mean()],
            Kind::Quantile { share, .. } => {
                let mut targets: Vec<_> = rows.rows().map(|row| (values[row], self.weight(row) as f32)).collect();
                vec![quantile(&mut targets, share, self.is_weighted)]
            }
            Kind::Poisson => {
                // Where only held-out rows have counts, the start must still be above zero.
                let of_all = || values.iter().map(|value| value / values.len() as f64).sum();
                let mean = Some(mean()).filter(|&mean| mean > 0.0).unwrap_or_else(of_all);
                let fits = values.iter().all(|&value| value >= 0.0) && mean > 0.0 && mean.is_normal();
                ensure_data!(fits, "the Poisson loss needs targets that are not negative, and not all zero");
                vec![libm::log(mean)]
            }
            Kind::Gamma => {
                let fits = values.iter().all(|&value| value > 0.0 && value.is_normal());
                ensure_data!(fits, "the gamma loss needs targets that are all above zero");
                vec![libm::log(mean())]
            }
            Kind::Logistic => log_shares().chunks(2).map(|logs| logs[1] - logs[0]).collect(),
            Kind::Softmax => {
                let logs = log_shares();
                let centre = logs.iter().sum::<f64>() / width as f64;
                logs.into_iter().map(|log| log - centre).collect()
            }
        })
    }

    pub fn link(&self) -> Link {
        match self.kind {
            Kind::Squared | Kind::Quantile { .. } => Link::Identity,
            Kind::Poisson | Kind::Gamma => Link::Log,
            Kind::Logistic => Link::Logit,
            Kind::Softmax => Link::Softmax,
        }
    }

    pub fn sum(&self) -> Sum {
        Sum { link: self.link(), base: self.base.clone() }
    }

    pub fn values(&self) -> &[f64] {
        self.truth.values().unwrap_or_default()
    }

    fn classes(&self) -> &[u32] {
        self.truth.classes().unwrap_or_default()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    /// The share whose quantile of the residuals is a leaf's best value, where a Newton step is not.
    pub fn leaf_quantile(&self) -> Option<f64> {
        if let Kind::Quantile { share, .. } = self.kind { Some(share) } else { None }
    }

    /// What a Newton step from these gradients is multiplied by, to be in the unit of the scores.
    pub fn step_unit(&self) -> f64 {
        if self.kind == Kind::Squared { 1.0 / self.unit } else { 1.0 }
    }

    /// What these hessians are multiplied by, compared with those of the loss itself.
    pub fn hessian_unit(&self) -> f64 {
        if self.kind == Kind::Poisson { self.unit } else { 1.0 }
    }

    /// A row's target in a form whose mean tells which way one of the scores should go.
    pub fn signal(&self, row: usize, score: usize) -> f32 {
        match self.link() {
            Link::Identity => ((self.values()[row] - self.base[0]) * self.unit) as f32,
            Link::Log => (self.values()[row] * self.unit) as f32,
            Link::Logit => self.classes()[row] as f32,
            Link::Softmax => f32::from(self.classes()[row] as usize == score),
        }
    }
}
