//! Joins forests that were grown apart.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::{LevelOrder, Model, NodeStats, Profile, Recorded, Tree};
use crate::data::{Feature, Kind, MissingShares, Notations, Output, Schema};
use crate::error::within_limit;
use crate::limits::MAX_TREES;
use crate::memory::ensure_room;
use crate::settings::Algorithm;
use crate::{Error, Result, Run};

const BYTES_PER_COPIED_NODE: usize = 48;

impl Model {
    /// One forest of the trees of all `models`, in order. Each tree keeps its answers, and has one vote.
    ///
    /// Columns are matched by name, and their levels are united. Models of other columns, targets, classes, votes, thresholds or
    /// kinds of tree are refused, and so are boosted ones, and a tree that two of them have. The result has no
    /// out-of-bag results.
    ///
    /// ```
    /// # use silvan::{Dataset, Model, Run, Settings, Table, Target};
    /// # let data = Dataset::new(Table::from_rows(vec![0.0, 1.0], 1)?, Target::text(["no", "yes"])?)?;
    /// let grow = |seed| Settings::default().trees(10).seed(seed).fit(&data, Run::new());
    /// assert_eq!(Model::merge(&[grow(1)?, grow(2)?], Run::new())?.trees().len(), 20);
    /// assert!(Model::merge(&[grow(1)?, grow(1)?], Run::new()).is_err());
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn merge(models: &[Self], run: Run) -> Result<Self> {
        let first = models.first().ok_or_else(|| refusal("there are none"))?;
        within_limit(models.iter().map(|model| model.trees.len()).sum(), MAX_TREES, "trees")?;
        let places = models.iter().zip(1..).map(|(model, number)| {
            let places = check_compatible(first, model).and_then(|()| place_features(first.schema(), model.schema()));
            places.map_err(|reason| refusal(&format!("model {number} {reason}")))
        });
        let places: Vec<Vec<u32>> = places.collect::<Result<_>>()?;

        let is_uniform = models.iter().all(|model| model.algorithm() == first.algorithm());
        let kept_algorithm = Some(first.algorithm()).filter(|&algorithm| is_uniform && algorithm != Algorithm::Tree);
        let mut profile = Profile {
            schema: united_schema(models, &places),
            algorithm: kept_algorithm.unwrap_or(Algorithm::Forest),
            ..Profile::clone(&first.profile)
        };
        // Constraints go by position, which differs where columns were matched by name.
        let is_reordered = places.iter().any(|places| !places.is_sorted());
        profile.settings.retain(|name, value| match name {
            "trees" => true,
            "monotonic" if is_reordered => false,
            _ => models.iter().all(|model| model.settings().get(name) == Some(value)),
        });
        profile.recount(models.iter().map(|model| model.trees.len()).sum());
        let nodes = models.iter().flat_map(|model| model.trees()).map(|tree| tree.nodes()).sum();
        ensure_room(nodes, BYTES_PER_COPIED_NODE)?;
        run.execute(0, |_| {
            let parts =
                models.iter().zip(&places).map(|(model, places)| Rewriter::new(model, places, &profile).trees());
            let parts: Vec<_> = parts.collect::<Result<_>>()?;
            check_distinct(&parts)?;
            Self::new(Arc::new(profile), parts.concat(), None)
        })
    }
}

fn refusal(reason: &str) -> Error {
    Error::Incompatible(format!("the models cannot be merged, because {reason}"))
}

/// Why a model does not go with the first, worded to follow its name.
type Objection<T = ()> = std::result::Result<T, String>;

fn check_compatible(first: &Model, model: &Model) -> Objection {
    let task = |model: &Model| match (model.classes(), model.survival()) {
        (Some(_), _) => "classes",
        (None, Some(_)) => "survival",
        (None, None) => "numbers",
    };
    let threshold = |model: &Model| model.decision().filter(|decision| decision.threshold.is_some());
    let (found, expected) = (model.outputs(), first.outputs());
    if let Some(reason) = model.combiner().why_not_mean() {
        return Err(format!("does not average its trees: {reason}"));
    }
    let objection = match () {
        () if task(model) != task(first) => format!("predicts {}, and the first {}", task(model), task(first)),
        () if found.len() != expected.len() => format!("has {} targets, and the first {}", found.len(), expected.len()),
        () if !model.profile.has_times_of(&first.profile) => {
            "has other training times than the first, and a risk is a sum over those times".into()
        }
        () if model.base() != first.base() => "has a different kind of tree from the first".into(),
        () if model.vote() != first.vote() => "uses a different kind of vote from the first".into(),
        () if threshold(model) != threshold(first) => {
            "has a different threshold from the first; fit all with the same numeric threshold".into()
        }
        () => return expected.iter().zip(found).try_for_each(|(expected, found)| check_output(expected, found)),
    };
    Err(objection)
}

fn check_output(expected: &Output, found: &Output) -> Objection {
    // A target without a name is called `y`.
    if expected.name != found.name && expected.name != "y" && found.name != "y" {
        return Err(format!("predicts `{}`, and the first `{}`", found.name, expected.name));
    }
    let (Some(expected), Some(found)) = (&expected.classes, &found.classes) else { return Ok(()) };
    if let Some(label) = found.labels().iter().find(|label| expected.find(label).is_none()) {
        return Err(format!("has different classes: the first lacks `{label}`"));
    }
    if let Some(label) = expected.labels().iter().find(|label| found.find(label).is_none()) {
        return Err(format!("has different classes: it lacks `{label}`"));
    }
    let are_in_order = found.labels().iter().enumerate().all(|(class, label)| expected.find(label) == Some(class));
    if are_in_order { Ok(()) } else { Err("has class labels of a different type from the first".into()) }
}

/// For each feature of `schema`, its index in `first`.
fn place_features(first: &Schema, schema: &Schema) -> Objection<Vec<u32>> {
    let (expected, found) = (first.features(), schema.features());
    if found.len() != expected.len() {
        return Err(format!("has {} columns, and the first {}", found.len(), expected.len()));
    }
    let places: HashMap<_, u32> = expected.iter().map(|feature| &feature.name).zip(0..).collect();
    let place = |Feature { name, kind }: &Feature| {
        let place = *places.get(name).ok_or_else(|| format!("has a column `{name}`, which the first lacks"))?;
        match (kind.name(), expected[place as usize].kind.name()) {
            (found, expected) if found == expected => Ok(place),
            (found, expected) => Err(format!("has {found} in column `{name}`, and the first has {expected}")),
        }
    };
    found.iter().map(place).collect()
}

fn united_schema(models: &[Model], places: &[Vec<u32>]) -> Schema {
    let mut features = models[0].schema().features().to_vec();
    for (model, places) in models.iter().zip(places).skip(1) {
        for (feature, &place) in model.schema().features().iter().zip(places) {
            if let (Some(levels), Kind::Categorical(united)) = (feature.levels(), &mut features[place as usize].kind) {
                united.extend_from_slice(levels);
                // The stable sort merges two sorted runs in one pass.
                united.sort();
                united.dedup();
            }
        }
    }
    let missing =
        models.iter().zip(places).map(|(model, places)| Some((model.schema().missing_shares()?, &places[..])));
    let missing_shares = missing.collect::<Option<Vec<_>>>().map(|parts| MissingShares::mean(&parts));
    let notations = models.iter().zip(places).map(|(model, places)| (model.schema().notations(), &places[..]));
    Schema::new(features, models[0].schema().is_named())
        .with_missing_shares(missing_shares)
        .with_notations(Notations::united(&notations.collect::<Vec<_>>()))
}

/// Trees that are equal by chance, as those of tiny tables are, differ in their seeds.
fn check_distinct(parts: &[Vec<Arc<Tree>>]) -> Result<()> {
    let mut by_seed: HashMap<u64, Vec<(usize, &Tree)>> = HashMap::new();
    for (trees, number) in parts.iter().zip(1..) {
        for tree in trees {
            let earlier = by_seed.entry(tree.seed).or_default();
            if let Some((other, _)) = earlier.iter().find(|(other, twin)| *other != number && *twin == &**tree) {
                let advice = "give each its own seed";
                return Err(refusal(&format!("model {number} has duplicates of model {other}'s trees; {advice}")));
            }
            earlier.push((number, tree));
        }
    }
    Ok(())
}

/// Rewrites one model's trees for the merged profile.
struct Rewriter<'a> {
    model: &'a Model,
    profile: &'a Profile,
    places: &'a [u32],
    /// By the model's own features; `None` where a feature gains no level.
    recodings: Vec<Option<Recoding>>,
}

struct Recoding {
    /// The united code of each own level.
    codes: Vec<u32>,
    united_levels: usize,
}

impl<'a> Rewriter<'a> {
    fn new(model: &'a Model, places: &'a [u32], profile: &'a Profile) -> Self {
        let recoding = |(feature, &place): (&Feature, &u32)| {
            let (own, united) = (feature.levels()?, profile.schema.features()[place as usize].levels()?);
            let code = |level| united.partition_point(|other| other < level) as u32;
            (own.len() < united.len())
                .then(|| Recoding { codes: own.iter().map(code).collect(), united_levels: united.len() })
        };
        Self { model, profile, places, recodings: model.schema().features().iter().zip(places).map(recoding).collect() }
    }

    fn trees(&self) -> Result<Vec<Arc<Tree>>> {
        if self.model.schema() == &self.profile.schema && self.model.criterion() == self.profile.criterion {
            return Ok(self.model.trees.clone());
        }
        (0..self.model.trees.len()).into_par_iter().map(|index| self.tree(index).map(Arc::new)).collect()
    }

    fn tree(&self, index: usize) -> Result<Tree> {
        let mut tree = self.model.tree(index)?.clone();
        if self.model.criterion() != self.profile.criterion {
            // They would otherwise be worked out again by the merged model's criterion.
            let impurities = NodeStats::of(&tree, &self.model.profile).impurities;
            tree.recorded = Some(Recorded { impurities, values: tree.unscaled_node_values(self.profile.width()) });
        }
        for split in &mut tree.splits {
            let (place, recoding) = (self.places[split.feature()], &self.recodings[split.feature()]);
            *split = split.reading(place, split.part());
            if let (Some(level_split), Some(Recoding { codes, .. })) = (split.level_split(), recoding) {
                // The route of a code that is no level, which only a forged file has, is dropped.
                let recoded =
                    |route: &mut (u32, u32)| codes.get(route.0 as usize).map(|&code| route.0 = code).is_some();
                tree.level_splits[level_split].routes.retain_mut(recoded);
            }
        }
        for (feature, order) in &mut tree.orders {
            if let Some(recoding) = &self.recodings[*feature as usize] {
                *order = recoding.order(order);
            }
            *feature = self.places[*feature as usize];
        }
        tree.orders.sort_by_key(|order| order.0);
        if let Some(features) = &mut tree.features {
            features.iter_mut().for_each(|feature| *feature = self.places[*feature as usize]);
            features.sort_unstable();
        }
        Ok(tree)
    }
}

impl Recoding {
    /// Every level keeps its position, and the gained ones stand where unseen levels did.
    fn order(&self, own: &LevelOrder) -> LevelOrder {
        let mut positions = vec![own.position(self.codes.len() as u32); self.united_levels + 1];
        self.codes.iter().zip(0..).for_each(|(&united, code)| positions[united as usize] = own.position(code));
        LevelOrder::Listed(positions.into())
    }
}
