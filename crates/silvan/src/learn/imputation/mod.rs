//! missForest: every missing value starts as a guess, and each column in turn gets a forest that predicts it from the
//! others and improves its guesses.

mod errors;
mod guess;

use std::sync::Arc;

use guess::first_guess;

use super::Settings;
use crate::data::{Concern, Dataset, LabelKind, Table, Target};
use crate::error::require;
use crate::limits::MAX_IMPUTATION_ROUNDS;
use crate::memory::ensure_room;
use crate::model::{Imputer, Model};
use crate::predict::Cells;
use crate::run::Job;
use crate::sample::mix;
use crate::settings::setters;
use crate::{Algorithm, Amount, MaxFeatures, Result, Run};

/// The forests of earlier rounds only supply better guesses to the last, so they can be small.
const EARLY_TREES: usize = 16;
const EARLY_MIN_LEAF: usize = 2;
/// All forests are held at once, so the size of their trees must not follow that of a large table.
const MOST_DRAWS: usize = 100_000;
/// The share of the other columns that a node tries.
const TRIED_SHARE: f64 = 0.7;

/// The settings of an [`Imputer`].
///
/// ```
/// use silvan::{Column, Imputation, Run, Table};
///
/// let table = Table::from_columns(vec![
///     Column::numbers(vec![4.0, 5.0, 4.5, 21.0, 30.0, 24.0, f64::NAN, 28.0]),
///     Column::text([Some("cat"), Some("cat"), Some("cat"), Some("dog"), Some("dog"), Some("dog"), Some("cat"), None]),
/// ])?;
/// let imputer = Imputation::default().fit(&table, Run::new())?;
/// assert_eq!(imputer.transform(&table, Run::new())?.missing_count(), 0);
/// assert!(imputer.fill(&table, Run::new())?[0][0].value < 10.0);
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Imputation {
    trees: usize,
    rounds: usize,
    skip_complete: bool,
    seed: u64,
}

impl Default for Imputation {
    fn default() -> Self {
        Self { trees: 100, rounds: 3, skip_complete: false, seed: 0 }
    }
}

impl Imputation {
    setters! {
        /// The trees of each column's forest; 100 by default.
        trees: usize;
        /// How often each column is predicted in turn; 3 by default.
        rounds: usize;
        /// Whether a column that is complete in training goes without a forest, which saves time. Its missing values
        /// in later tables then get its mean or its commonest value. By default every column has a forest.
        skip_complete: bool;
        /// Decides every random draw; 0 by default.
        seed: u64;
    }

    /// Checks all that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        require(
            (1..=MAX_IMPUTATION_ROUNDS).contains(&self.rounds),
            "rounds",
            &format!("must be from 1 to {MAX_IMPUTATION_ROUNDS}"),
        )?;
        Settings::default().trees(self.trees).check()
    }

    /// Learns to fill each column of a table. One seed and the same values give the same imputer, whatever `run` says.
    pub fn fit(&self, table: &Table, run: Run) -> Result<Imputer> {
        self.check()?;
        ensure_room(table.rows(), table.width() * size_of::<f64>())?;
        run.execute(0, |job| {
            let mut imputer = self.of_guesses(table, job)?;
            let schema = &imputer.schema().clone();
            let aligned = schema.align(table)?;
            let mut cells =
                Cells::new(schema, &imputer.columns, &aligned, &Vec::from_iter(0..table.rows()), |_, _| false)?;
            imputer.order = (0..table.width()).filter(|&column| imputer.fills(column)).collect();
            imputer.order.sort_by_key(|&column| cells.missing[column].len());

            let turns = self.turns(&imputer, &cells);
            job.expect(turns.len());
            for (round, column) in turns {
                let forest = self.grow(&imputer, &cells, round, column, job)?;
                if !cells.missing[column].is_empty() {
                    let predictions = forest.predict(&cells.without(column, &cells.missing[column])?, job.run())?;
                    cells.fill(column, &forest, &predictions)?;
                }
                // The last forests trust the other cells, so a table of first guesses needs the first ones too.
                if round == 0 || round + 1 == self.rounds {
                    imputer.columns[column].forests.push(forest);
                }
                job.advance(1);
            }
            errors::measure(&mut imputer, &aligned, &cells.missing, self.seed, job)?;
            Ok(imputer)
        })
    }

    /// An imputer without forests.
    fn of_guesses(&self, table: &Table, job: &Job) -> Result<Imputer> {
        let nothing = Dataset::new(table.borrowed(), Target::values(vec![0.0; table.rows()])?)?;
        let mut model = Settings::new(Algorithm::Tree).seed(self.seed).fit(&nothing, job.run())?;
        Arc::make_mut(&mut model.profile).settings.set("trees", self.trees);
        let aligned = model.schema().align(table)?;
        let mut columns: Vec<_> =
            (0..table.width()).map(|column| first_guess(model.schema(), &aligned, column)).collect();
        // An invented id or sentence would be worse than none.
        Concern::of_training(table).into_iter().for_each(|(column, _)| columns[column].guess = None);
        drop(aligned);
        Ok(Imputer {
            table: model,
            columns,
            order: Vec::new(),
            rounds: self.rounds,
            skips_complete: self.skip_complete,
        })
    }

    /// The round and the column of each forest to grow.
    fn turns(&self, imputer: &Imputer, cells: &Cells) -> Vec<(usize, usize)> {
        let is_incomplete = |column: usize| !cells.missing[column].is_empty();
        let varies =
            |column: usize| imputer.schema().class_count(column).unwrap_or(imputer.columns[column].values.len()) > 1;
        let learnt: Vec<usize> =
            imputer.order.iter().copied().filter(|&column| imputer.order.len() > 1 && varies(column)).collect();
        let incomplete: Vec<usize> = learnt.iter().copied().filter(|&column| is_incomplete(column)).collect();
        // Earlier rounds improve the other columns' guesses, so a lone incomplete column needs none.
        let first = if incomplete.len() > 1 { 0 } else { self.rounds - 1 };
        let turns = (first..self.rounds).flat_map(|round| incomplete.iter().map(move |&column| (round, column)));
        let complete = learnt.iter().filter(|&&column| !is_incomplete(column) && !self.skip_complete);
        turns.chain(complete.map(|&column| (self.rounds - 1, column))).collect()
    }

    /// Random cuts make smoother predictions than the best cuts do, and the bootstrap lets the forest tune itself.
    fn grow(&self, imputer: &Imputer, cells: &Cells, round: usize, column: usize, job: &Job) -> Result<Model> {
        job.check()?;
        let known = known_rows(cells.values[column].len(), &cells.missing[column]);
        let values = known.iter().map(|&row| cells.values[column][row]);
        let target = match imputer.schema().class_count(column) {
            Some(count) => {
                let labels: Vec<String> = (0..count).map(|class| class.to_string()).collect();
                Target::classes(&values.map(|code| code as u32).collect::<Vec<_>>(), &labels, LabelKind::Integer)?
            }
            None => Target::values(values.collect::<Vec<_>>())?,
        };
        let features = cells.without(column, &known)?;
        let sized = if round + 1 == self.rounds {
            Settings::default().trees(self.trees)
        } else {
            Settings::default().trees(self.trees.min(EARLY_TREES)).min_leaf(EARLY_MIN_LEAF)
        };
        let settings = sized
            .random_cuts(true)
            .max_features(MaxFeatures::Count((TRIED_SHARE * features.width() as f64).ceil() as usize))
            .max_samples(Amount::Count(known.len().min(MOST_DRAWS)))
            .seed(mix(mix(self.seed, round as u64), column as u64));
        settings.fit(&Dataset::new(features, target)?, job.run())
    }
}

/// The rows that are not among the rising `missing` ones.
fn known_rows(rows: usize, missing: &[usize]) -> Vec<usize> {
    let mut missing = missing.iter().peekable();
    (0..rows).filter(|row| missing.next_if_eq(&row).is_none()).collect()
}
