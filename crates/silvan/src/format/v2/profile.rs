//! The stored forms of a model's features, outputs, combiner and settings.

use serde::{Deserialize, Serialize};

use super::isolation::StoredIsolation;
use super::names::Word;
use super::sections::Sections;
use super::sum::StoredSum;
use super::{ISOLATION, SUM};
use crate::Result;
use crate::data::{Feature, Kind, Output, Schema};
use crate::format::assemble::checked_classes;
use crate::model::{Combiner, Member};
use crate::settings::{Value, Vote};

const CATEGORIES: &str = "categories";

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSchema {
    named: bool,
    /// Each one's name, its unit or [`CATEGORIES`], and its levels.
    features: Vec<(String, Word, Vec<String>)>,
}

impl StoredSchema {
    pub fn new(schema: &Schema) -> Self {
        let store = |Feature { name, kind }: &Feature| match kind {
            Kind::Numeric(unit) => (name.clone(), (*unit).into(), Vec::new()),
            Kind::Categorical(levels) => (name.clone(), Word::new(CATEGORIES), levels.clone()),
        };
        Self { named: schema.is_named(), features: schema.features().iter().map(store).collect() }
    }

    pub fn restore(self) -> Result<Schema> {
        let features = self.features.into_iter().map(|(name, kind, levels)| match kind.as_str() {
            CATEGORIES => Ok(Feature { name, kind: Kind::Categorical(levels) }),
            _ => Ok(Feature { name, kind: Kind::Numeric((&kind).try_into()?) }),
        });
        Ok(Schema::new(features.collect::<Result<_>>()?, self.named))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredOutput {
    name: String,
    /// The kind of the labels, and the labels.
    classes: Option<(Word, Vec<String>)>,
}

impl StoredOutput {
    pub fn new(Output { name, classes }: &Output) -> Self {
        let classes = classes.as_ref().map(|classes| (classes.kind().into(), classes.labels().to_vec()));
        Self { name: name.clone(), classes }
    }

    pub fn restore(self) -> Result<Output> {
        let classes = self.classes.map(|(kind, labels)| checked_classes((&kind).try_into()?, labels));
        Ok(Output { name: self.name, classes: classes.transpose()? })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCombiner {
    rule: Word,
    /// The weight and the error of each tree, if the rule has any.
    members: Vec<(f64, f64)>,
}

impl StoredCombiner {
    pub fn new(combiner: &Combiner) -> Self {
        let rule = match combiner {
            Combiner::Mean(Vote::Soft) => "mean",
            Combiner::Mean(Vote::Hard) => "hard-vote",
            Combiner::WeightedVote(_) => "weighted-vote",
            Combiner::WeightedMedian(_) => "weighted-median",
            Combiner::Sum(_) => "sum",
            Combiner::Isolation(_) => "isolation",
        };
        let members = combiner.members().unwrap_or_default().iter().map(|member| (member.weight, member.error));
        Self { rule: Word::new(rule), members: members.collect() }
    }

    /// The rest of a sum or of an isolation forest has a section of its own.
    pub fn restore(self, sections: &Sections) -> Result<Combiner> {
        let members = self.members.into_iter().map(|(weight, error)| Member { weight, error }).collect();
        match self.rule.as_str() {
            "mean" => Ok(Combiner::Mean(Vote::Soft)),
            "hard-vote" => Ok(Combiner::Mean(Vote::Hard)),
            "weighted-vote" => Ok(Combiner::WeightedVote(members)),
            "weighted-median" => Ok(Combiner::WeightedMedian(members)),
            "sum" => sections.required::<StoredSum>(SUM)?.restore().map(Combiner::Sum),
            "isolation" => sections.required::<StoredIsolation>(ISOLATION)?.checked().map(Combiner::Isolation),
            _ => Err(self.rule.unknown()),
        }
    }
}

/// Files store the position of the variant.
#[derive(Serialize, Deserialize)]
pub(super) enum StoredValue {
    None,
    Flag(bool),
    Count(u64),
    Number(f64),
    Choice(String),
    Label(String),
    PerFeature(Vec<f64>),
    PerClass(Vec<Vec<f64>>),
}

/// Converts between two enums whose variants are alike.
macro_rules! convert_value {
    ($from:ident => $to:ident) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value {
                    $from::None => Self::None,
                    $from::Flag(flag) => Self::Flag(flag),
                    $from::Count(count) => Self::Count(count),
                    $from::Number(number) => Self::Number(number),
                    $from::Choice(name) => Self::Choice(name),
                    $from::Label(label) => Self::Label(label),
                    $from::PerFeature(numbers) => Self::PerFeature(numbers),
                    $from::PerClass(numbers) => Self::PerClass(numbers),
                }
            }
        }
    };
}
convert_value!(Value => StoredValue);
convert_value!(StoredValue => Value);
