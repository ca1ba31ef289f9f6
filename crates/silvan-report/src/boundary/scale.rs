//! One side of the map. Numbers lie along an axis, and each category has a *band* of its own, as do missing values.
//!
//! Places are pixels from the left or from the bottom.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use silvan::Column;
use silvan::data::{Feature, NO_LEVEL, Unit};

use crate::plot::Axis;
use crate::spelling::name;

const MOST_LEVELS: usize = 20;
const MISSING_BAND: f64 = 54.0;
/// Between the band of missing values and the rest.
const GAP: f64 = 9.0;
/// The share of a band that its points spread over.
const SPREAD: f64 = 0.7;
const MOST_TICKS: f64 = 9.0;

pub struct Scale<'t> {
    name: String,
    /// The values of the points.
    column: Column<'t>,
    kind: Kind,
    /// Where the values that are not missing begin and end.
    start: f64,
    end: f64,
}

enum Kind {
    Numbers(Axis),
    /// The value or the level's code, and the label, of each band. Any other levels share one band after those.
    Bands {
        own: Vec<(f64, String)>,
        others: Vec<u32>,
    },
}

impl<'t> Scale<'t> {
    pub fn new(feature: &Feature, column: Column<'t>, length: f64) -> Self {
        let column = if feature.levels().is_some() { column.into_categorical() } else { column };
        let kind = match &column {
            Column::Categorical { codes, levels } => Kind::of_levels(codes, levels),
            Column::Numeric { unit: Unit::Boolean, .. } => {
                Kind::Bands { own: vec![(0.0, "false".into()), (1.0, "true".into())], others: Vec::new() }
            }
            Column::Numeric { values, unit: Unit::Time } => Kind::Numbers(Axis::of_times(values.iter())),
            Column::Numeric { values, .. } => {
                let axis = Axis::over("", values.iter()).with_ticks(MOST_TICKS);
                let is_whole = values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
                Kind::Numbers(if is_whole { axis.whole() } else { axis })
            }
        };
        let start = match column.missing_count() {
            0 => 0.0,
            all if all == column.len() => length + GAP,
            _ => MISSING_BAND + GAP,
        };
        Self { name: name(&feature.name), column, kind, start, end: length }
    }

    pub fn title(&self) -> String {
        let is_duration = matches!(self.column, Column::Numeric { unit: Unit::Duration, .. });
        format!("{}{}", self.name, if is_duration { " (seconds)" } else { "" })
    }

    pub fn is_gap(&self, place: f64) -> bool {
        (self.start - GAP..self.start).contains(&place)
    }

    /// The place of a share of the stretch that holds values.
    fn along(&self, share: f64) -> f64 {
        self.start + share * (self.end - self.start)
    }

    /// Where a point lies. `jitter`, from 0 to 1, moves it within a band.
    pub fn place(&self, point: usize, jitter: f64) -> f64 {
        let value = match &self.column {
            Column::Numeric { values, .. } => values.iter().nth(point).filter(|value| !value.is_nan()),
            Column::Categorical { codes, .. } => (codes[point] != NO_LEVEL).then(|| codes[point].into()),
        };
        let within_band = 0.5 + SPREAD * (jitter - 0.5);
        match (value, &self.kind) {
            (None, _) => within_band * (self.start - GAP),
            (Some(value), Kind::Numbers(axis)) => self.along(axis.place(value) / 100.0),
            (Some(value), Kind::Bands { own, others }) => {
                let band = match others.iter().position(|&code| f64::from(code) == value) {
                    Some(stripe) => own.len() as f64 + (stripe as f64 + within_band) / others.len() as f64,
                    None => own.iter().position(|band| band.0 == value).unwrap_or_default() as f64 + within_band,
                };
                self.along(band / self.kind.bands())
            }
        }
    }

    /// The feature's values at these places.
    pub fn column_at(&self, places: impl Iterator<Item = f64>) -> Column<'_> {
        let values = places.map(|place| {
            (place >= self.start).then(|| self.kind.value_at((place - self.start) / (self.end - self.start)))
        });
        match &self.column {
            &Column::Numeric { unit, .. } => {
                Column::Numeric { values: Vec::from_iter(values.map(|value| value.unwrap_or(f64::NAN))).into(), unit }
            }
            Column::Categorical { levels, .. } => {
                let codes = values.map(|code| code.map_or(NO_LEVEL, |code| code as u32)).collect();
                Column::Categorical { codes, levels: levels[..].into() }
            }
        }
    }

    /// Each label with its place.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let mut ticks = Vec::from_iter((self.start > 0.0).then(|| ((self.start - GAP) / 2.0, "missing".into())));
        match &self.kind {
            _ if self.start > self.end => {}
            Kind::Numbers(axis) => {
                ticks.extend(axis.ticks().map(|tick| (self.along(tick.at / 100.0), tick.label.into())))
            }
            Kind::Bands { own, others } => {
                let rest = (!others.is_empty()).then(|| format!("{} others", others.len()));
                let labels = own.iter().map(|band| band.1.clone()).chain(rest).enumerate();
                ticks.extend(labels.map(|(band, label)| (self.along((band as f64 + 0.5) / self.kind.bands()), label)));
            }
        }
        ticks
    }

    /// The places at which one band ends and the next begins.
    pub fn borders(&self) -> impl Iterator<Item = f64> {
        let bands = if self.start > self.end { 0.0 } else { self.kind.bands() };
        (1..bands as usize).map(move |band| self.along(band as f64 / bands))
    }

    pub fn note(&self) -> Option<String> {
        let has_others = matches!(&self.kind, Kind::Bands { others, .. } if !others.is_empty());
        has_others
            .then(|| format!("The rarer categories of {} share a band, in which they lie side by side.", self.name))
    }
}

impl Kind {
    /// The commonest levels get the bands, in sorted order.
    fn of_levels(codes: &[u32], levels: &[String]) -> Self {
        let mut counts = BTreeMap::<u32, usize>::new();
        codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| *counts.entry(code).or_default() += 1);
        let mut own = Vec::from_iter(counts.keys().copied());
        own.sort_by_key(|code| Reverse(counts[code]));
        let others = own.split_off(if own.len() > MOST_LEVELS { MOST_LEVELS - 1 } else { own.len() });
        let label = |code: u32| &levels[code as usize];
        let number = |code: u32| label(code).parse().unwrap_or(f64::INFINITY);
        own.sort_by(|&a, &b| number(a).total_cmp(&number(b)).then(label(a).cmp(label(b))));
        Self::Bands { own: own.into_iter().map(|code| (code.into(), name(label(code)))).collect(), others }
    }

    fn bands(&self) -> f64 {
        match self {
            Self::Numbers(_) => 1.0,
            Self::Bands { own, others } => (own.len() + usize::from(!others.is_empty())) as f64,
        }
    }

    /// The value, or the level's code, at a share of the way that is below one.
    fn value_at(&self, share: f64) -> f64 {
        match self {
            Self::Numbers(axis) => axis.value_at(100.0 * share),
            Self::Bands { own, others } => {
                let band = share * self.bands();
                let other = || others.get((band.fract() * others.len() as f64) as usize).map_or(NO_LEVEL, |&code| code);
                own.get(band as usize).map_or_else(|| other().into(), |own| own.0)
            }
        }
    }
}
