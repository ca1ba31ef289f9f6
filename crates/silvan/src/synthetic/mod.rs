//! Made-up data whose useful features are known, for teaching and for tests.

mod recipe;

use self::recipe::Recipe;
use crate::data::{Dataset, Table, Target};
use crate::error::require;
use crate::error::within_limit;
use crate::limits::{MAX_ROWS, MAX_SYNTHETIC_CELLS, MAX_SYNTHETIC_FEATURES};
use crate::{Error, Result};

/// Keeps every value far within the range that a table may hold.
const GREATEST_SCALE: f64 = 1e6;

/// A builder of synthetic data. Its columns are the informative features, then the redundant ones, which are linear
/// mixtures of those, then pure noise, and last the target `y`. One seed gives the same data on every platform.
///
/// ```
/// let data = silvan::Synthetic::classification().rows(500).features(10).informative(3).dataset()?;
/// assert_eq!((data.rows(), data.table().width()), (500, 10));
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Synthetic {
    has_classes: bool,
    rows: usize,
    seed: u64,
    features: usize,
    informative: Option<usize>,
    redundant: Option<usize>,
    noise: Option<f64>,
    classes: Option<usize>,
    clusters: Option<usize>,
    separation: Option<f64>,
}

/// The settings that shape a row, checked and with every default worked out.
#[derive(Clone, Copy)]
struct Shape {
    features: usize,
    informative: usize,
    redundant: usize,
    noise: f64,
    /// `None` for regression.
    clusters: Option<Clusters>,
}

#[derive(Clone, Copy)]
struct Clusters {
    classes: usize,
    /// Of all classes together.
    count: usize,
    separation: f64,
}

impl Synthetic {
    /// Classes of equal size, each made of Gaussian clusters on corners of a hypercube of the informative features.
    pub fn classification() -> Self {
        Self { has_classes: true, ..Self::regression() }
    }

    /// A target that is a linear function of Gaussian informative features, with variance one, plus noise.
    pub fn regression() -> Self {
        let (informative, redundant, noise, classes, clusters, separation) = Default::default();
        let (has_classes, rows, seed, features) = (false, 1000, 0, 20);
        Self { has_classes, rows, seed, features, informative, redundant, noise, classes, clusters, separation }
    }

    crate::settings::setters! {
        /// The number of rows; 1,000 by default.
        rows: usize;
        /// Decides every random draw; 0 by default.
        seed: u64;
        /// The number of features of all three kinds; 20 by default.
        features: usize;
        /// The features that decide the target; by default 2, or as many as the clusters need.
        informative: usize;
        /// The features that mix the informative ones; by default 2, if there is room.
        redundant: usize;
        /// The share of rows whose class is drawn at random, 0.01 by default; or the standard deviation of the noise
        /// in a regression target, 0.1 by default.
        noise: f64;
        /// The number of classes; 2 by default.
        classes: usize;
        /// The clusters in each class; by default 2, if the hypercube has corners enough.
        clusters: usize;
        /// Half the side of the hypercube; 1 by default.
        separation: f64;
    }

    /// The columns' names, which tell each feature's kind, and the rows, which are made a batch at a time.
    pub fn stream(&self) -> Result<(Vec<String>, impl Iterator<Item = Vec<f64>> + use<>)> {
        let shape = self.shape()?;
        let noise = shape.features - shape.informative - shape.redundant;
        let kinds = [("informative", shape.informative), ("redundant", shape.redundant), ("noise", noise)];
        let names = kinds.into_iter().flat_map(|(kind, count)| (1..=count).map(move |n| format!("{kind}_{n}")));
        Ok((names.chain(["y".into()]).collect(), Recipe::new(shape, self.seed).rows(self.rows)))
    }

    /// All rows at once.
    pub fn dataset(&self) -> Result<Dataset<'static>> {
        let (mut names, rows) = self.stream()?;
        within_limit(self.rows.saturating_mul(self.features), MAX_SYNTHETIC_CELLS, "cells to generate at once")?;
        let (mut cells, mut answers) = (Vec::with_capacity(self.rows * self.features), Vec::new());
        for mut row in rows {
            answers.extend(row.pop());
            cells.extend(row);
        }
        names.pop();
        let target = match self.has_classes {
            true => Target::integers(answers.into_iter().map(|class| class as i64)),
            false => Target::values(answers),
        };
        Dataset::new(Table::from_rows(cells, self.features)?.named(names)?, target?)
    }

    fn shape(&self) -> Result<Shape> {
        let features = self.features;
        require_count(self.rows, 1, MAX_ROWS, "rows")?;
        require_count(features, 1, MAX_SYNTHETIC_FEATURES, "features")?;
        let corners = self.classes.unwrap_or(2).saturating_mul(self.clusters.unwrap_or(2));
        let informative = self.informative.unwrap_or(dimensions_for(corners).max(2).min(features));
        require_count(informative, 1, features, "informative")?;
        let redundant = self.redundant.unwrap_or((features - informative).min(2));
        let room = format!("must be at most {}, the features that are not informative", features - informative);
        require(redundant <= features - informative, "redundant", &room)?;

        let (usual_noise, most_noise) = if self.has_classes { (0.01, 1.0) } else { (0.1, GREATEST_SCALE) };
        let noise = self.noise.unwrap_or(usual_noise);
        require((0.0..=most_noise).contains(&noise), "noise", &format!("must be from 0 to {most_noise}"))?;
        let clusters = self.checked_clusters(informative)?;
        let mixtures = clusters.map_or(0, |clusters| clusters.count.saturating_mul(informative + 1));
        let factors = mixtures.saturating_add(redundant).saturating_mul(informative);
        within_limit(factors, MAX_SYNTHETIC_CELLS, "factors in the clusters and the redundant features")?;
        Ok(Shape { features, informative, redundant, noise, clusters })
    }

    fn checked_clusters(&self, informative: usize) -> Result<Option<Clusters>> {
        if !self.has_classes {
            require(self.classes.is_none(), "classes", "is for classification")?;
            require(self.clusters.is_none(), "clusters", "is for classification")?;
            return require(self.separation.is_none(), "separation", "is for classification").map(|()| None);
        }
        let (classes, separation) = (self.classes.unwrap_or(2), self.separation.unwrap_or(1.0));
        require_count(classes, 2, 1000, "classes")?;
        let each = self.clusters.unwrap_or(if dimensions_for(2 * classes) <= informative { 2 } else { 1 });
        require_count(each, 1, 100, "clusters")?;
        let range = format!("must be from 0 to {GREATEST_SCALE}");
        require((0.0..=GREATEST_SCALE).contains(&separation), "separation", &range)?;
        let (count, needed) = (classes * each, dimensions_for(classes * each));
        if informative < needed {
            let problem =
                format!("must be at least {needed}, to give each of {count} clusters its own corner of the hypercube");
            return Err(Error::setting(if self.features < needed { "features" } else { "informative" }, problem));
        }
        Ok(Some(Clusters { classes, count, separation }))
    }
}

/// The fewest dimensions in which a hypercube has this many corners.
fn dimensions_for(corners: usize) -> usize {
    corners.max(2).saturating_sub(1).ilog2() as usize + 1
}

fn require_count(count: usize, least: usize, most: usize, setting: &'static str) -> Result<()> {
    require((least..=most).contains(&count), setting, &format!("must be from {least} to {most}"))
}

#[cfg(test)]
mod tests;
