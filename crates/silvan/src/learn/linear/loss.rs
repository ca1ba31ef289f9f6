//! What one row costs each baseline.

use super::design::Scaling;

/// A loss, with the right answer of each row.
#[derive(Clone, Copy)]
pub(super) enum Loss<'a> {
    Logistic(&'a [u32]),
    SquaredHinge(&'a [u32]),
    Squared(&'a [f64], Scaling),
}

impl Loss<'_> {
    /// Returns a row's loss, and replaces each of its margins with the loss's slope in it.
    pub fn differentiate(&self, row: usize, margins: &mut [f64]) -> f64 {
        match (*self, margins) {
            (Self::Logistic(classes), [margin]) => {
                let mut both = [0.0, *margin];
                let loss = cross_entropy(&mut both, classes[row] as usize);
                *margin = both[1];
                loss
            }
            (Self::Logistic(classes), margins) => cross_entropy(margins, classes[row] as usize),
            (Self::SquaredHinge(classes), [margin]) => squared_hinge(margin, classes[row] == 1),
            (Self::SquaredHinge(classes), margins) => {
                margins.iter_mut().zip(0..).map(|(margin, class)| squared_hinge(margin, classes[row] == class)).sum()
            }
            (Self::Squared(values, scaling), margins) => {
                margins[0] -= scaling.standardise(values[row]);
                margins[0] * margins[0] / 2.0
            }
        }
    }

    /// Roughly the second derivative of a row's loss near the solution.
    pub fn curvature(&self) -> f64 {
        if matches!(self, Self::Logistic(_)) { 0.1 } else { 1.0 }
    }

    /// The SVM does, as in LIBLINEAR.
    pub fn penalises_intercept(&self) -> bool {
        matches!(self, Self::SquaredHinge(_))
    }
}

fn cross_entropy(margins: &mut [f64], class: usize) -> f64 {
    let greatest = margins.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shortfall = greatest - margins[class];
    margins.iter_mut().for_each(|margin| *margin = libm::exp(*margin - greatest));
    let total: f64 = margins.iter().sum();
    margins.iter_mut().for_each(|odds| *odds /= total);
    margins[class] -= 1.0;
    libm::log(total) + shortfall
}

fn squared_hinge(margin: &mut f64, is_member: bool) -> f64 {
    let sign = if is_member { 1.0 } else { -1.0 };
    let shortfall = (1.0 - sign * *margin).max(0.0);
    *margin = -2.0 * sign * shortfall;
    shortfall * shortfall
}
