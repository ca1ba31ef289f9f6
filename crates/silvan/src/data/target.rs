//! What a model learns to predict: values, classes with their labels, or times with their events.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::cmp::Ordering;

use super::column::encode;
use super::identity::{Carrier, LevelValues};
use super::kaplan_meier::check_times;
use super::{EventLabel, Outcome, power_of_two_scale};
use crate::error::ensure_data;
use crate::limits::MAX_TARGET;
use crate::settings::named;
use crate::{Error, Result};

/// The type of a target's labels, which decides how they are sorted and matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelKind {
    /// Any text, compared by code point.
    Text,
    /// Whole numbers, compared by value.
    Integer,
    /// Finite numbers, compared by value.
    Real,
    /// `false` and `true`, in any letter case.
    Boolean,
}

/// A label's value, whatever its spelling.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Key<'a> {
    /// The float orders labels; the integer tells apart those that round to one float.
    Number(f64, i128),
    Text(&'a str),
}

named!(LabelKind { Text => "text", Integer => "integer", Real => "real", Boolean => "boolean", });

impl LabelKind {
    fn key(self, label: &str) -> Option<Key<'_>> {
        match self {
            Self::Text => Some(Key::Text(label)),
            Self::Boolean => {
                let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(label))?;
                Some(Key::Number(truth as f64, truth as i128))
            }
            Self::Integer | Self::Real => {
                let value = label.parse().ok().filter(|value: &f64| value.is_finite())?;
                let whole = self == Self::Real || value.fract() == 0.0;
                whole.then(|| Key::Number(value, label.parse().unwrap_or(value as i128)))
            }
        }
    }

    fn compare(self, a: &str, b: &str) -> Ordering {
        self.key(a).partial_cmp(&self.key(b)).unwrap_or(Ordering::Equal)
    }
}

/// The labels of a target, sorted by value and spelled as they were given. A class is an index into them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes {
    kind: LabelKind,
    labels: Vec<String>,
}

impl Classes {
    /// The type of the labels.
    pub fn kind(&self) -> LabelKind {
        self.kind
    }

    /// The labels, in sorted order.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether they are so many whole numbers that they may well be counts or amounts, and no classes.
    pub fn look_like_counts(&self) -> bool {
        const FEWEST_COUNTS: usize = 5;
        self.kind == LabelKind::Integer && self.labels.len() >= FEWEST_COUNTS
    }

    /// The class whose label has this value: `+1` finds `1` among numbers.
    pub fn find(&self, label: &str) -> Option<usize> {
        self.labels.binary_search_by(|known| self.kind.compare(known, label)).ok()
    }

    /// `None` unless there are labels, all of this kind and strictly rising.
    pub(crate) fn from_sorted(kind: LabelKind, labels: Vec<String>) -> Option<Self> {
        let is_valid = !labels.is_empty()
            && labels.iter().all(|label| kind.key(label).is_some())
            && labels.is_sorted_by(|a, b| kind.compare(a, b).is_lt());
        is_valid.then_some(Self { kind, labels })
    }
}

/// One thing that a model predicts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The target's name.
    pub name: String,
    /// The classes, or `None` for regression and survival.
    pub classes: Option<Classes>,
}

impl Output {
    /// The numbers that a prediction holds for this output: one per class, or one value.
    pub fn width(&self) -> usize {
        self.classes.as_ref().map_or(1, |classes| classes.labels.len())
    }
}

/// The right answer for each row.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    pub(crate) output: Output,
    pub(crate) truth: Truth<'a>,
    /// Only a survival target has one.
    event_label: Option<EventLabel>,
}

#[derive(Clone, Debug)]
pub(crate) enum Truth<'a> {
    Classes(Cow<'a, [u32]>),
    Values(Cow<'a, [f64]>),
    Survival(Cow<'a, [Outcome]>),
}

impl<'a> Target<'a> {
    fn new(classes: Option<Classes>, truth: Truth<'a>) -> Self {
        Self { output: Output { name: "y".into(), classes }, truth, event_label: None }
    }

    /// A regression target: one finite number per row.
    pub fn values(values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let values = values.into();
        if let Some(row) = values.iter().position(|value| value.is_nan() || value.abs() > MAX_TARGET) {
            let value = values[row];
            ensure_data!(!value.is_nan(), "the target is NaN in row {row}, but every row needs a value");
            return Err(Error::Data(format!(
                "the target is {value:e} in row {row}; it must lie within ±{MAX_TARGET:e}"
            )));
        }
        Ok(Self::new(None, Truth::Values(values)))
    }

    /// A classification target: one index into `labels` per row. The labels may come in any order. Those of equal
    /// value are one class with the first one's spelling, and each is a class even if no row has it.
    pub fn classes(codes: &[u32], labels: &[String], kind: LabelKind) -> Result<Self> {
        ensure_data!(!labels.is_empty(), "the target has no labels");
        if let Some(label) = labels.iter().find(|label| kind.key(label).is_none()) {
            return Err(Error::Data(format!("the label `{label}` is not of the kind {kind:?}")));
        }
        let mut classes = Classes { kind, labels: labels.to_vec() };
        classes.labels.sort_by(|a, b| kind.compare(a, b));
        classes.labels.dedup_by(|a, b| kind.compare(a, b).is_eq());
        let renumbered: Vec<_> = labels.iter().filter_map(|label| classes.find(label)).collect();
        let class_of = |(row, &code): (usize, &u32)| match renumbered.get(code as usize) {
            Some(&class) => Ok(class as u32),
            None => Err(Error::Data(format!("the target has no label in row {row}"))),
        };
        let codes = codes.iter().enumerate().map(class_of).collect::<Result<_>>()?;
        Ok(Self::new(Some(classes), Truth::Classes(codes)))
    }

    /// A classification target from one text label per row.
    pub fn text<'t>(labels: impl IntoIterator<Item = &'t str>) -> Result<Self> {
        let (codes, labels) = encode(labels.into_iter().map(Some), str::to_owned);
        Self::classes(&codes, &labels, LabelKind::Text)
    }

    /// A classification target from one whole number per row.
    pub fn integers(labels: impl IntoIterator<Item = i64>) -> Result<Self> {
        let (codes, labels) = encode(labels.into_iter().map(Some), |label| label.to_string());
        Self::classes(&codes, &labels, LabelKind::Integer)
    }

    /// A survival target: for each row a time that is not negative, and whether its event happened then. Otherwise the
    /// row is censored at that time. Forests and single trees learn its [risk](crate::Model::survival) and its
    /// [curves](crate::Model::survival_at) by log-rank splits.
    pub fn survival(times: &[f64], events: &[bool]) -> Result<Self> {
        ensure_data!(times.len() == events.len(), "there are {} events for {} times", events.len(), times.len());
        // Adding zero turns −0 into 0.
        let outcomes = times.iter().zip(events).map(|(time, &is_event)| Outcome { time: time + 0.0, is_event });
        let outcomes: Vec<Outcome> = outcomes.collect();
        check_times(&outcomes)?;
        Ok(Self { event_label: Some(EventLabel::default()), ..Self::new(None, Truth::Survival(outcomes.into())) })
    }

    /// Says where the events of a survival target come from. Any other target stays as it is.
    pub fn with_event_label(self, label: EventLabel) -> Self {
        Self { event_label: self.event_label.map(|_| label), ..self }
    }

    /// Where the events come from, if this is a survival target.
    pub fn event_label(&self) -> Option<&EventLabel> {
        self.event_label.as_ref()
    }

    /// Names the target, which is `y` otherwise. For survival, that is the name of the times.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.output.name = name.into();
        self
    }

    /// The target's name and classes.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Each row's class, if this is a classification target.
    pub fn as_classes(&self) -> Option<&[u32]> {
        self.truth.classes()
    }

    /// Each row's value, if this is a regression target.
    pub fn as_values(&self) -> Option<&[f64]> {
        self.truth.values()
    }

    /// Each row's time and event, if this is a survival target.
    pub fn as_survival(&self) -> Option<&[Outcome]> {
        self.truth.outcomes()
    }

    pub(crate) fn rows(&self) -> usize {
        match &self.truth {
            Truth::Classes(classes) => classes.len(),
            Truth::Values(values) => values.len(),
            Truth::Survival(outcomes) => outcomes.len(),
        }
    }

    pub(crate) fn borrowed(&self) -> Target<'_> {
        Target { output: self.output.clone(), truth: self.truth.borrowed(), event_label: self.event_label.clone() }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Target<'static> {
        let truth = match &self.truth {
            Truth::Classes(classes) => Truth::Classes(rows.iter().map(|&row| classes[row]).collect()),
            Truth::Values(values) => Truth::Values(rows.iter().map(|&row| values[row]).collect()),
            Truth::Survival(outcomes) => Truth::Survival(rows.iter().map(|&row| outcomes[row]).collect()),
        };
        Target { output: self.output.clone(), truth, event_label: self.event_label.clone() }
    }

    /// This target in a model's numbering. Labels that the model lacks get the classes after its own, and are returned.
    pub(crate) fn align(&self, output: &Output) -> Result<(Truth<'_>, Vec<String>)> {
        match (&self.truth, &self.output.classes, &output.classes) {
            (Truth::Values(_) | Truth::Survival(_), _, None) => Ok((self.truth.borrowed(), Vec::new())),
            (Truth::Classes(codes), Some(own), Some(known)) => {
                let mut unknown = Vec::new();
                let values = LazyCell::new(|| LevelValues::of(&known.labels));
                let class_of = |label: &String| {
                    known.find(label).or_else(|| values.find(label, Carrier::Text)).unwrap_or_else(|| {
                        unknown.push(label.clone());
                        known.labels.len() + unknown.len() - 1
                    }) as u32
                };
                let renumbered: Vec<u32> = own.labels.iter().map(class_of).collect();
                Ok((Truth::Classes(codes.iter().map(|&code| renumbered[code as usize]).collect()), unknown))
            }
            (_, _, Some(_)) => Err(Error::Data("the model predicts classes, but the target holds numbers".into())),
            (_, _, None) => Err(Error::Data("the model predicts numbers, but the target holds classes".into())),
        }
    }
}

impl Truth<'_> {
    pub fn borrowed(&self) -> Truth<'_> {
        match self {
            Self::Classes(classes) => Truth::Classes(Cow::Borrowed(classes)),
            Self::Values(values) => Truth::Values(Cow::Borrowed(values)),
            Self::Survival(outcomes) => Truth::Survival(Cow::Borrowed(outcomes)),
        }
    }

    /// What regression targets are multiplied by before they are squared, so that the squares stay finite.
    pub fn scale_of(truths: &[Self]) -> f64 {
        let magnitudes = truths.iter().filter_map(Self::values).flatten().map(|value| value.abs());
        magnitudes.reduce(f64::max).map_or(1.0, power_of_two_scale)
    }

    #[inline]
    pub fn classes(&self) -> Option<&[u32]> {
        match self {
            Self::Classes(classes) => Some(classes),
            Self::Values(_) | Self::Survival(_) => None,
        }
    }

    #[inline]
    pub fn values(&self) -> Option<&[f64]> {
        match self {
            Self::Classes(_) | Self::Survival(_) => None,
            Self::Values(values) => Some(values),
        }
    }

    pub fn outcomes(&self) -> Option<&[Outcome]> {
        match self {
            Self::Classes(_) | Self::Values(_) => None,
            Self::Survival(outcomes) => Some(outcomes),
        }
    }
}
