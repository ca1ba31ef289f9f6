//! Prediction intervals, calibrated on rows that the trees did not learn from.

mod depths;
mod residuals;

use crate::data::Table;
use crate::error::require;
use crate::model::{Calibration, Model};
use crate::{Error, Result, Run};

/// A calibration keeps at most this many quantiles.
const MOST_QUANTILES: usize = 1999;

impl Model {
    /// For each row, the lower and upper end of an interval that holds its prediction, and that holds the target of a
    /// share `coverage` of new rows. A forest needs [`Settings::quantiles`](crate::Settings::quantiles) and a
    /// bootstrap. A boosted regression needs to have held rows out, as a tuned one does.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(200).dataset()?;
    /// let model = Settings::default().quantiles(true).fit(&data, Run::new())?;
    /// let [lower, upper] = model.predict_interval(data.table(), 0.9, Run::new())?[0];
    /// assert!(lower < upper);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn predict_interval(&self, table: &Table, coverage: f64, run: Run) -> Result<Vec<[f64; 2]>> {
        let table = self.schema().align(table)?;
        match self.calibration_for(coverage)? {
            Calibration::Depths(depths) => depths.intervals(self, &table, None, coverage, run),
            Calibration::Residuals(residuals) => {
                residuals.intervals(self.predict_aligned(&table, run)?.values(), coverage)
            }
        }
    }

    /// Whether the model has quantiles: its trees keep the targets of their leaves, or it is a boosted regression that
    /// was calibrated on held-out rows.
    pub fn has_quantiles(&self) -> bool {
        self.why_no_quantiles().is_none()
    }

    /// Why the model has neither quantiles nor intervals, as a sentence.
    pub fn why_no_quantiles(&self) -> Option<&'static str> {
        match self.combiner().as_sum() {
            None if self.survival().is_some() => {
                Some("a survival model has curves in place of quantiles and intervals")
            }
            None if self.require_target().is_err() => Some("an isolation forest has no target, and so no quantiles"),
            None => (!self.keeps_targets()).then_some("the model was fitted without quantiles"),
            Some(_) if self.classes().is_some() => Some("quantiles and intervals need a regression"),
            Some(_) => self.calibration.is_none().then_some(
                "a booster's quantiles and intervals need held-out rows: fit it with tuning on enough rows, or with \
                 early stopping on validation rows, and do not remove trees afterwards",
            ),
        }
    }

    pub(super) fn calibration_for(&self, coverage: f64) -> Result<&Calibration> {
        require(coverage > 0.0 && coverage < 1.0, "coverage", "must be above 0 and below 1")?;
        let no_bags =
            "intervals need out-of-bag rows: fit with a bootstrap, and do not merge or remove trees afterwards";
        let refusal = || Error::Incompatible(self.why_no_quantiles().unwrap_or(no_bags).into());
        self.calibration.as_deref().ok_or_else(refusal)
    }
}

/// Evenly spaced quantiles of values with positive weights. The k-th of n has a share k / (n + 1) below it.
fn even_quantiles(mut rows: Vec<(f64, f64)>) -> Vec<f64> {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let count = rows.len().min(MOST_QUANTILES);
    let step = rows.iter().map(|row| row.1).sum::<f64>() / (count + 1) as f64;
    let mut quantiles = Vec::new();
    let mut reached = 0.0;
    for (value, weight) in rows {
        reached += weight;
        quantiles.resize(((reached / step) as usize).min(count), value);
    }
    quantiles
}

/// `count` quantiles divide the values into `count + 1` equal parts. This is how many of those an interval may leave
/// out, which must be at least `fewest`.
fn parts_missed(coverage: f64, count: usize, fewest: usize) -> Result<usize> {
    // The addend keeps 0.9 of 10 at 9, whatever the rounding.
    let missed = ((1.0 - coverage) * (count + 1) as f64 + 1e-9) as usize;
    let most = format!("must be at most {}/{} for this model's {count} calibrated rows", count + 1 - fewest, count + 1);
    require(missed >= fewest, "coverage", &most).map(|()| missed.min(count))
}
