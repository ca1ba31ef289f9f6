//! Parses each distinct cell of a column as a number, a time, a duration or a boolean, all in one notation.

use silvan::Column;
use silvan::data::{Notation, Unit};

use super::{AtRow, Finished, Reading, Trained};
use crate::builder::Spellings;
use crate::conventions::Conventions;
use crate::error::{MOST_STRAYS_NAMED, Problem};
use crate::value::{boolean, is_missing};

/// A column whose kind is still to be decided. A *code* is the index of a distinct cell.
pub(crate) struct Cells<'a> {
    pub spellings: Spellings,
    /// The number of rows that hold each code, or zero if it spells a missing number.
    pub counts: Vec<usize>,
    pub conventions: &'a Conventions,
    /// How the column was written in training. It settles what the cells leave open.
    pub(super) remembered: &'a Notation,
    pub(super) trained: Option<Trained<'a>>,
    /// Whether the cells decide the column's kind, and so could be text.
    pub(super) is_inferred: bool,
    /// Whether typed durations count as numbers, as they do in a target or a weight.
    pub(super) counts_seconds: bool,
    pub remarks: Vec<AtRow<String>>,
}

/// A column read as one kind.
pub(crate) struct Parsed {
    pub unit: Unit,
    /// The value of each code, or NaN where it has none.
    pub values: Vec<f64>,
    pub notation: Notation,
    /// Whether the values are numbers before a word, as labels such as `4WD` are too.
    pub has_word_unit: bool,
    /// Why these values cannot be trusted, should the column be of this kind.
    pub doubt: Option<AtRow<Problem>>,
    /// What the user should know, should the column be of this kind.
    pub remarks: Vec<AtRow<String>>,
}

impl<'a> Cells<'a> {
    pub fn new(spellings: Spellings, reading: Reading<'a>, conventions: &'a Conventions) -> Self {
        let mut counts = spellings.counts();
        for (cell, count) in spellings.distinct().zip(&mut counts) {
            if is_missing(cell) || conventions.is_declared_missing(cell) {
                *count = 0;
            }
        }
        Self {
            spellings,
            counts,
            conventions,
            remembered: reading.remembered(),
            trained: if let Reading::Trained(feature) = reading { Some(feature) } else { None },
            is_inferred: matches!(reading, Reading::Inferred | Reading::Target),
            counts_seconds: reading.counts_seconds(),
            remarks: Vec::new(),
        }
    }

    /// The codes that are not missing values.
    pub fn present(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.counts.len()).filter(|&code| self.counts[code] > 0)
    }

    /// The cells after the first that do not parse, as far as they are named.
    pub fn further_strays(&self, parsed: &Parsed) -> Vec<String> {
        let strays = self.present().filter(|&code| parsed.values[code].is_nan());
        strays.skip(1).take(MOST_STRAYS_NAMED).map(|code| self.spellings.get(code).to_owned()).collect()
    }

    /// Something to say about a code's cell, at the first row that holds it.
    pub fn about<T>(&self, code: usize, say: impl FnOnce(String) -> T) -> AtRow<T> {
        AtRow { row: self.spellings.first_row(code), what: say(self.spellings.get(code).to_owned()) }
    }

    /// The cells as values of the given kind, as far as they are such.
    pub fn parse(&self, unit: Unit) -> Parsed {
        match unit {
            Unit::Time => self.times(),
            Unit::Duration => self.parse_each(unit, |cell| unit.parse(cell)),
            Unit::Boolean => self.booleans(true),
            _ => self.numbers(),
        }
    }

    /// The column as the given kind, or an error at its first cell of another.
    pub fn require(&mut self, unit: Unit) -> Result<Finished, AtRow<Problem>> {
        let parsed = self.parse(unit);
        let stray = self.present().find(|&code| parsed.values[code].is_nan());
        match stray {
            Some(code) => Err(self.about(code, |value| Problem::WrongKind {
                value,
                others: self.further_strays(&parsed),
                expected: described(unit),
            })),
            None => self.accept(parsed),
        }
    }

    /// The column as a model's feature.
    pub fn require_as(&mut self, feature: Trained) -> Result<Finished, AtRow<Problem>> {
        let is_boolean = |code| boolean(self.spellings.get(code)).is_some();
        let are_booleans = feature.unit == Unit::Number && self.present().all(is_boolean);
        match self.require(if are_booleans { Unit::Boolean } else { feature.unit }) {
            Err(_) if !feature.is_used() => {
                let remark = AtRow { row: None, what: "is not read, since the model makes no use of it".to_owned() };
                Ok(Finished::new(Column::numbers(vec![f64::NAN; self.spellings.codes.len()]), vec![remark]))
            }
            required => required,
        }
    }

    pub fn accept(&mut self, parsed: Parsed) -> Result<Finished, AtRow<Problem>> {
        let Parsed { unit, mut values, notation, doubt, remarks, .. } = parsed;
        doubt.map_or(Ok(()), Err)?;
        self.remarks.extend(remarks);
        self.conventions.blank_declared(&mut values, unit);
        let values: Vec<f64> = self.spellings.codes.iter().map(|&code| values[code as usize]).collect();
        let column = Column::Numeric { values: values.into(), unit };
        Ok(Finished { column, notation, remarks: std::mem::take(&mut self.remarks) })
    }

    /// Where booleans are expected, 0 and 1 or no and yes stand for them too.
    pub fn booleans(&self, is_expected: bool) -> Parsed {
        let loosely = |cell: &str| match cell.to_lowercase().as_str() {
            "0" | "0.0" | "no" => Some(false),
            "1" | "1.0" | "yes" => Some(true),
            _ => None,
        };
        self.parse_each(Unit::Boolean, |cell| {
            boolean(cell).or_else(|| is_expected.then(|| loosely(cell))?).map(f64::from)
        })
    }

    /// Whether the column is a feature of a model of format 1, which must get the values that it was trained on.
    pub(super) fn is_for_format_1(&self) -> bool {
        self.trained.is_some_and(|feature| feature.model.schema().is_from_format_1())
    }

    /// A column of this unit, in which no code has a value yet.
    pub(super) fn unparsed(&self, unit: Unit) -> Parsed {
        let values = vec![f64::NAN; self.counts.len()];
        Parsed { unit, values, notation: Notation::default(), has_word_unit: false, doubt: None, remarks: Vec::new() }
    }

    /// Gives the typed cells of some units the values that the file stores.
    pub(super) fn add_stored(&self, parsed: &mut Parsed, is_wanted: impl Fn(Unit) -> bool) {
        for code in self.present() {
            let cell = self.spellings.cell(code);
            if cell.unit.is_some_and(&is_wanted) {
                parsed.values[code] = cell.stored().unwrap_or(f64::NAN);
            }
        }
    }

    pub(super) fn mixed(&self, contrary: Option<usize>, what: &'static str) -> Option<AtRow<Problem>> {
        contrary.map(|code| self.about(code, |value| Problem::MixedConventions { value, what }))
    }

    fn parse_each(&self, unit: Unit, parse: impl Fn(&str) -> Option<f64>) -> Parsed {
        let mut parsed = self.unparsed(unit);
        self.present().for_each(|code| parsed.values[code] = parse(self.spellings.get(code)).unwrap_or(f64::NAN));
        parsed
    }
}

pub(super) fn described(unit: Unit) -> &'static str {
    match unit {
        Unit::Boolean => "true or false",
        Unit::Time => "a date or time",
        Unit::Duration => "a duration",
        _ => "a number",
    }
}
