//! Measures every feature at the root of an ID3 tree, without growing it.

use super::Settings;
use super::weights::row_weights;
use crate::data::Dataset;
use crate::error::ensure_data;
use crate::grow::{Gains, Training, measure_root};
use crate::prepare::{RankedRows, TrainingRows, rows_with_weight};
use crate::settings::{Algorithm, Base};
use crate::{Result, Run};

/// Measures every feature of a dataset with one target of classes. For values, there is
/// [`variance_gains`](super::variance_gains).
///
/// ```
/// use silvan::{Dataset, Run, Table, Target};
///
/// let data = Dataset::new(Table::from_rows(vec![1.0, 2.0, 3.0, 4.0], 1)?, Target::integers([0, 0, 1, 1])?)?;
/// let first = &silvan::gains(&data, Run::new())?.features[0];
/// assert_eq!((first.gain, first.threshold), (1.0, Some(2.5)));
/// # Ok::<(), silvan::Error>(())
/// ```
pub fn gains(data: &Dataset, run: Run) -> Result<Gains> {
    ensure_data!(data.is_classification() && data.targets().len() == 1, "gains need a single classification target");
    let settings = Settings::new(Algorithm::Tree).base(Base::Id3);
    let weights = row_weights(&settings, data)?;
    run.execute(data.table().width(), |job| {
        let rows = TrainingRows::new(data, rows_with_weight(weights.as_deref()), None)?;
        let (plan, profile) = settings.plan(&rows)?;
        let ranked = RankedRows::new(&rows, plan.tries, true, job)?;
        let weights = rows.keep(weights.as_deref());
        measure_root(&Training::new(&plan, &profile, &rows, &ranked, job), weights.as_deref())
    })
}
