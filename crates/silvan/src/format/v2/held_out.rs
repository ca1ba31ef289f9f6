//! The stored form of a model's held-out scores.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::TimeLabel;
use crate::format::check;
use crate::model::{Division, HeldOutIntervals, HeldOutScores, Metric, Period, Profile, Score, Timeline};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredHeldOut {
    train_rows: usize,
    test_rows: usize,
    is_by_time: bool,
    is_by_group: bool,
    scores: StoredScores,
    /// The level, the coverage and the width.
    intervals: Option<[f64; 3]>,
    timeline: Option<StoredTimeline>,
}

#[derive(Serialize, Deserialize)]
struct StoredTimeline {
    name: String,
    is_date: bool,
    class: Option<usize>,
    rows: usize,
    /// The time, the truth and the prediction.
    periods: Vec<[f64; 3]>,
}

/// Each metric's key, the model's score and guessing's. A reader skips the metrics that it does not know.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredScores(Vec<(String, f64, f64)>);

impl StoredScores {
    pub fn new(scores: &[Score]) -> Self {
        Self(scores.iter().map(|score| (score.metric.key().into(), score.model, score.guessing)).collect())
    }

    pub fn restore(self) -> Vec<Score> {
        let score =
            |(key, model, guessing): (String, _, _)| Some(Score { metric: Metric::of_key(&key)?, model, guessing });
        self.0.into_iter().filter_map(score).collect()
    }
}

impl StoredHeldOut {
    pub fn new(HeldOutScores { division, scores, intervals, timeline }: &HeldOutScores) -> Self {
        let Division { train_rows, test_rows, is_by_time, is_by_group } = *division;
        Self {
            train_rows,
            test_rows,
            is_by_time,
            is_by_group,
            scores: StoredScores::new(scores),
            intervals: intervals.map(|of| [of.level, of.coverage, of.width]),
            timeline: timeline.as_ref().map(StoredTimeline::new),
        }
    }

    pub fn checked(self, profile: &Profile) -> Result<HeldOutScores> {
        let Self { train_rows, test_rows, is_by_time, is_by_group, scores, intervals, timeline } = self;
        Ok(HeldOutScores {
            division: Division { train_rows, test_rows, is_by_time, is_by_group },
            scores: scores.restore(),
            intervals: intervals.map(|[level, coverage, width]| HeldOutIntervals { level, coverage, width }),
            timeline: timeline.map(|timeline| timeline.checked(profile)).transpose()?,
        })
    }
}

impl StoredTimeline {
    fn new(Timeline { label, class, rows, periods }: &Timeline) -> Self {
        let periods = periods.iter().map(|period| [period.time, period.truth, period.prediction]).collect();
        Self { name: label.name.clone(), is_date: label.is_date, class: *class, rows: *rows, periods }
    }

    fn checked(self, profile: &Profile) -> Result<Timeline> {
        let Self { name, is_date, class, rows, periods } = self;
        let has_class = class.is_none_or(|class| class < profile.outputs[0].width());
        let are_finite = periods.as_flattened().iter().all(|value| value.is_finite());
        check(has_class && are_finite, "its held-out scores are malformed")?;
        let periods = periods.into_iter().map(|[time, truth, prediction]| Period { time, truth, prediction }).collect();
        Ok(Timeline { label: TimeLabel { name, is_date }, class, rows, periods })
    }
}
