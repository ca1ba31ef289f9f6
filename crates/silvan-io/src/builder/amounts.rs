//! A column of numbers with a currency, a percent sign or thousands separators, parsed as its cells arrive.
//!
//! The first cells set the style. Whatever departs from it is left to the rules for a column of spellings.

use silvan::data::Notation;

use crate::conventions::Conventions;
use crate::options::Mark;
use crate::value::{Numeral, amount, is_missing};

#[derive(Debug)]
pub(crate) struct Amounts {
    pub values: Vec<f64>,
    /// The first row and cell, such as `1,234`, whose separator could also be a decimal mark, until a cell proves the mark.
    pub grouped: Option<(usize, String)>,
    mark: Mark,
    /// Whether the user gave `mark` or a cell proved it.
    is_settled: bool,
    unit: Box<str>,
}

impl Amounts {
    /// An empty column in the style of these cells, if they have one.
    pub fn like<'a>(sample: impl Iterator<Item = &'a str>, conventions: &Conventions) -> Option<Self> {
        let numerals: Vec<Numeral> = sample.map(Numeral::parse).collect::<Option<_>>()?;
        if !conventions.declared_missing().is_empty()
            || numerals.iter().any(|numeral| numeral.has_word_unit() || numeral.has_multiplier())
        {
            return None;
        }
        let unit = numerals.iter().map(Numeral::unit).find(|unit| !unit.is_empty()).unwrap_or_default().into();
        let settled = conventions.given_mark.or_else(|| numerals.iter().find_map(Numeral::proven_mark));
        let mark = settled.or(conventions.assumed_mark())?;
        Some(Self { values: Vec::new(), grouped: None, mark, is_settled: settled.is_some(), unit })
    }

    /// How the cells so far are written.
    pub fn notation(&self, conventions: &Conventions) -> Notation {
        let mark = (self.is_settled || self.grouped.is_some()).then_some(self.mark).or(conventions.notable_mark());
        Notation { mark, unit: (!self.unit.is_empty()).then(|| self.unit.to_string()), ..Notation::default() }
    }

    /// Adds a cell, unless it is in another style.
    #[inline]
    pub fn push(&mut self, cell: &str) -> Option<()> {
        let value = amount(cell, self.mark, &self.unit).or_else(|| is_missing(cell).then_some(f64::NAN))?;
        if !self.is_settled && !value.is_nan() && cell.contains(['.', ',', '．', '，']) {
            self.check_mark(cell);
        }
        self.values.push(value);
        Some(())
    }

    /// Settles the decimal mark if the cell proves it, or else remembers the first cell that depends on the guess.
    fn check_mark(&mut self, cell: &str) {
        if amount(cell, self.mark.other(), &self.unit).is_none() {
            (self.is_settled, self.grouped) = (true, None);
        } else if self.grouped.is_none() && Numeral::parse(cell).is_some_and(|numeral| numeral.is_grouped(self.mark)) {
            self.grouped = Some((self.values.len(), cell.to_owned()));
        }
    }
}
