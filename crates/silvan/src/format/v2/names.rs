//! The words by which format 2 stores each choice. A word may be added, but never changed.

use serde::{Deserialize, Serialize};

use crate::criterion::Criterion;
use crate::data::{Clock, DateOrder, LabelKind, Mark, Unit};
use crate::format::encoding::LeafKind;
use crate::model::Link;
use crate::settings::{Algorithm, Base};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Word(String);

impl Word {
    pub fn new(word: &str) -> Self {
        Self(word.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The error for a word that this release does not know.
    pub fn unknown(&self) -> Error {
        Error::NewerContent(self.0.chars().take(40).flat_map(char::escape_default).collect())
    }
}

macro_rules! words {
    ($($type:ident { $($variant:ident => $word:literal,)+ })+) => {$(
        impl From<$type> for Word {
            fn from(choice: $type) -> Self {
                Self::new(match choice {
                    $($type::$variant => $word,)+
                })
            }
        }

        impl TryFrom<&Word> for $type {
            type Error = Error;

            fn try_from(word: &Word) -> Result<Self> {
                match word.as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(word.unknown()),
                }
            }
        }
    )+};
}

words! {
    Unit { Number => "number", Boolean => "boolean", Time => "time", Duration => "duration", }
    Mark { Point => "point", Comma => "comma", }
    DateOrder { DayFirst => "dmy", MonthFirst => "mdy", YearFirst => "ymd", NoYear => "no-year", }
    Clock { Hours => "hours", Minutes => "minutes", }
    LabelKind { Text => "text", Integer => "integer", Real => "real", Boolean => "boolean", }
    LeafKind { Values => "values", Classes => "classes", }
    Link { Identity => "identity", Log => "log", Logit => "logit", Softmax => "softmax", }
    Base { Cart => "cart", Id3 => "id3", C45 => "c45", }
    Algorithm {
        Forest => "forest",
        ExtraTrees => "extra-trees",
        Bagging => "bagging",
        Tree => "tree",
        AdaBoost => "adaboost",
        Boosting => "boosting",
        Auto => "auto",
        Isolation => "isolation",
    }
    Criterion {
        Gini => "gini",
        Entropy => "entropy",
        SquaredError => "squared-error",
        AbsoluteError => "absolute-error",
        Poisson => "poisson",
        LogRank => "log-rank",
    }
}
