//! Divides rows into those to learn from and those to be scored on, with groups kept together.

use crate::data::Dataset;
use crate::error::ensure_data;
use crate::error::require;
use crate::model::Division;
use crate::sample::Random;
use crate::{Error, Result};

/// A division of a dataset's rows, to be passed to [`Dataset::select`]. Rows of weight zero are on neither side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HoldOut {
    /// The rows to learn from, rising.
    pub train: Vec<usize>,
    /// The rows to be scored on, rising.
    pub test: Vec<usize>,
}

impl HoldOut {
    /// The share of the rows that is held out unless the user names another.
    pub const USUAL_SHARE: f64 = 0.25;

    /// The training rows and the test rows, unless the latter can give no score.
    pub fn divide<'d>(&self, data: &'d Dataset) -> Result<(Dataset<'d>, Dataset<'d>)> {
        let has_score = data.is_classification() || data.targets().is_empty() || self.test.len() >= 2;
        let score = if data.is_survival() { "Harrell's C" } else { "R²" };
        ensure_data!(has_score, "{score} needs at least two held-out rows; hold out more, or use fewer folds");
        Ok((data.select(&self.train)?, data.select(&self.test)?))
    }

    /// What kind of division of `data` this is.
    pub fn division(&self, data: &Dataset) -> Division {
        Division {
            train_rows: self.train.len(),
            test_rows: self.test.len(),
            is_by_time: data.times().is_some(),
            is_by_group: data.groups().is_some(),
        }
    }
}

impl Dataset<'_> {
    /// Holds out a random share of the rows, and as near that share of each class of the first target as can be.
    /// Every class keeps a row to learn from. With groups, it holds out that share of the groups, each of which counts
    /// as its first row. With times, it holds out the latest rows, or the groups that begin last.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let split = data.hold_out(0.25, 0)?;
    /// let model = Settings::default().fit(&data.select(&split.train)?, Run::new())?;
    /// println!("accuracy: {}", model.evaluate(&data.select(&split.test)?, Run::new())?[0].score());
    /// assert_eq!((split.train.len(), split.test.len()), (150, 50));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn hold_out(&self, test_size: f64, seed: u64) -> Result<HoldOut> {
        require(test_size > 0.0 && test_size < 1.0, "test_size", "must be above 0 and below 1")?;
        let rows = self.shuffled_by_class(seed);
        let wanted = ((test_size * rows.len() as f64).round() as usize).max(1) as u128;
        if let Some(times) = self.times() {
            return Ok(self.with_whole_groups(&latest(rows, times, wanted as usize)?));
        }
        let (mut seen, mut test) = (0, Vec::new());
        for class in rows.chunk_by(|&a, &b| self.class_of(a) == self.class_of(b)) {
            // Rounding the running total, and not each class, keeps many small classes from all rounding down.
            seen += class.len() as u128;
            let all = rows.len() as u128;
            let due = ((seen * wanted + all / 2) / all) as usize - test.len();
            let most = ((test_size * class.len() as f64).ceil() as usize).min(class.len() - 1);
            test.extend(&class[..due.min(most)]);
        }
        ensure_data!(!test.is_empty(), "there are too few {} to hold any out", self.units());
        Ok(self.with_whole_groups(&test))
    }

    /// The divisions of a cross-validation: each row is held out once, and each class is spread evenly over the folds.
    /// Groups stay together.
    ///
    /// With times it is a rolling backtest. The rows are cut into `folds + 1` periods of about one size, and each fold
    /// is scored on one period after learning from all earlier ones. Rows of one time share a period, and a group
    /// belongs to the period in which it begins.
    pub fn folds(&self, folds: usize, seed: u64) -> Result<impl ExactSizeIterator<Item = HoldOut> + Clone> {
        let mut rows = self.shuffled_by_class(seed);
        require(folds >= 2, "folds", "must be at least 2")?;
        require(
            folds <= rows.len(),
            "folds",
            &format!("must be at most the number of {}, {}", self.units(), rows.len()),
        )?;
        let starts = self.times().map(|times| period_starts(&mut rows, times, folds)).transpose()?;
        Ok((0..folds).map(move |fold| match &starts {
            Some(starts) => HoldOut {
                train: self.with_whole_groups(&rows[..starts[fold]]).test,
                test: self.with_whole_groups(&rows[starts[fold]..starts[fold + 1]]).test,
            },
            None => self.with_whole_groups(&rows[fold..].iter().step_by(folds).copied().collect::<Vec<_>>()),
        }))
    }

    fn units(&self) -> &'static str {
        if self.groups().is_some() { "groups" } else { "rows" }
    }

    /// For survival, the events and the censored rows are two classes.
    pub(crate) fn class_of(&self, row: usize) -> Option<u32> {
        let target = self.targets().first()?;
        target.as_classes().map(|classes| classes[row]).or_else(|| Some(target.as_survival()?[row].is_event.into()))
    }

    fn group_of(&self, row: usize) -> usize {
        self.groups().map_or(row, |groups| groups[row] as usize)
    }

    /// A flag for each number that a group may have.
    fn group_flags(&self) -> Vec<bool> {
        vec![false; (0..self.rows()).map(|row| self.group_of(row) + 1).max().unwrap_or(0)]
    }

    /// Holds out these rows, and all others of their groups.
    fn with_whole_groups(&self, held: &[usize]) -> HoldOut {
        let mut is_held = self.group_flags();
        held.iter().for_each(|&row| is_held[self.group_of(row)] = true);
        let (test, train) = self.rows_with_weight().partition(|&row| is_held[self.group_of(row)]);
        HoldOut { train, test }
    }

    /// The first or earliest row with weight of each group, class after class, in a random order within each.
    fn shuffled_by_class(&self, seed: u64) -> Vec<usize> {
        let (mut rows, mut is_seen) = (self.rows_with_weight().collect::<Vec<_>>(), self.group_flags());
        if let Some(times) = self.times() {
            rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        }
        rows.retain(|&row| !std::mem::replace(&mut is_seen[self.group_of(row)], true));
        let mut random = Random::new(seed);
        (1..rows.len()).for_each(|last| rows.swap(last, random.below(last + 1)));
        rows.sort_by_key(|&row| self.class_of(row));
        rows
    }
}

/// Sorts the rows, and returns the places at which a new time begins.
fn sort_by_time(rows: &mut [usize], times: &[f64]) -> Vec<usize> {
    rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    (1..rows.len()).filter(|&place| times[rows[place - 1]] < times[rows[place]]).collect()
}

/// Sorts the rows, and returns the place at which each fold's period starts, followed by the end of the last.
fn period_starts(rows: &mut [usize], times: &[f64], folds: usize) -> Result<Vec<usize>> {
    let borders = sort_by_time(rows, times);
    require(
        folds <= borders.len(),
        "folds",
        &format!("must be below the number of distinct times, {}", borders.len() + 1),
    )?;
    let mut starts = Vec::new();
    let mut first_free = 0;
    for fold in 1..=folds {
        // Each later fold needs a border of its own.
        let free = &borders[first_free..borders.len() - (folds - fold)];
        let wanted = fold * rows.len() / (folds + 1);
        let above = free.partition_point(|&border| border < wanted).min(free.len() - 1);
        let below = above.saturating_sub(1);
        let nearest = if free[below].abs_diff(wanted) < free[above].abs_diff(wanted) { below } else { above };
        starts.push(free[nearest]);
        first_free += nearest + 1;
    }
    starts.push(rows.len());
    Ok(starts)
}

/// About `wanted` of the rows. Those of one time stay on one side.
fn latest(mut rows: Vec<usize>, times: &[f64], wanted: usize) -> Result<Vec<usize>> {
    let borders = sort_by_time(&mut rows, times);
    let border = borders.into_iter().min_by_key(|border| (rows.len() - border).abs_diff(wanted));
    Ok(rows.split_off(border.ok_or_else(|| {
        Error::Data("all rows or groups start at the same time, so there are no later ones to hold out".into())
    })?))
}

#[cfg(test)]
mod tests {
    use crate::{Dataset, Table, Target};

    fn of_class_sizes(sizes: &[usize]) -> Dataset<'static> {
        let labels: Vec<i64> = sizes.iter().zip(0..).flat_map(|(&size, class)| vec![class; size]).collect();
        Dataset::new(Table::from_rows(vec![0.0; labels.len()], 1).unwrap(), Target::integers(labels).unwrap()).unwrap()
    }

    fn class_sizes(data: &Dataset, rows: &[usize]) -> Vec<usize> {
        let mut sizes = vec![0; data.targets()[0].output().width()];
        rows.iter().for_each(|&row| sizes[data.targets()[0].as_classes().unwrap()[row] as usize] += 1);
        sizes
    }

    #[test]
    fn a_hold_out_takes_its_share_of_each_class_and_every_row_once() {
        let data = of_class_sizes(&[80, 16, 4]);
        let split = data.hold_out(0.25, 0).unwrap();
        assert_eq!(class_sizes(&data, &split.test), [20, 4, 1]);
        let mut rows = [split.train.clone(), split.test.clone()].concat();
        rows.sort_unstable();
        assert!(rows.into_iter().eq(0..100));
        assert_eq!(split, data.hold_out(0.25, 0).unwrap());
        assert_ne!(split, data.hold_out(0.25, 1).unwrap());
    }

    #[test]
    fn small_classes_add_up_to_the_share_and_keep_a_row_to_learn_from() {
        assert_eq!(of_class_sizes(&[2; 50]).hold_out(0.2, 0).unwrap().test.len(), 20);
        let data = of_class_sizes(&[1, 2, 3]);
        assert_eq!(class_sizes(&data, &data.hold_out(0.99, 0).unwrap().train), [1, 1, 1]);
        assert!(of_class_sizes(&[1, 1]).hold_out(0.5, 0).is_err());
    }

    #[test]
    fn rows_without_weight_are_on_neither_side() {
        let split = of_class_sizes(&[4]).weighted(vec![0.0, 1.0, 0.0, 1.0]).unwrap().hold_out(0.5, 0).unwrap();
        assert!(matches!((&split.train[..], &split.test[..]), ([1], [3]) | ([3], [1])));
    }

    #[test]
    fn folds_hold_out_each_row_once_and_spread_each_class() {
        let (data, mut held) = (of_class_sizes(&[40, 10]), Vec::new());
        for fold in data.folds(5, 0).unwrap() {
            assert_eq!([class_sizes(&data, &fold.train), class_sizes(&data, &fold.test)], [[32, 8], [8, 2]]);
            assert!(fold.test.iter().all(|row| !fold.train.contains(row)));
            held.extend(fold.test);
        }
        held.sort_unstable();
        assert!(held.into_iter().eq(0..50));
    }

    #[test]
    fn sizes_out_of_range_are_refused() {
        let data = of_class_sizes(&[5, 5]);
        assert!([0.0, 1.0, -1.0, f64::NAN].iter().all(|&share| data.hold_out(share, 0).is_err()));
        assert!([0, 1, 11].iter().all(|&folds| data.folds(folds, 0).is_err()));
    }
}
