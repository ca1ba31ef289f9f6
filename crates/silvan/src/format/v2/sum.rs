//! The stored forms of what only a sum of trees has: its link and base scores, and its folds.

use serde::{Deserialize, Serialize};

use super::names::Word;
use crate::Result;
use crate::format::check;
use crate::format::encoding::Integers;
use crate::model::{Folds, Sum};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSum {
    link: Word,
    base: Vec<f64>,
}

impl StoredSum {
    pub fn new(Sum { link, base }: &Sum) -> Self {
        Self { link: (*link).into(), base: base.clone() }
    }

    pub fn restore(self) -> Result<Sum> {
        Ok(Sum { link: (&self.link).try_into()?, base: self.base })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredFolds {
    count: usize,
    of_rows: Integers,
}

impl StoredFolds {
    pub fn new(Folds { count, of_rows }: &Folds) -> Result<Self> {
        Ok(Self { count: *count, of_rows: Integers::new(of_rows)? })
    }

    pub fn checked(self) -> Result<Folds> {
        let of_rows: Vec<u8> = self.of_rows.unpack()?;
        let each_fits = of_rows.iter().all(|&fold| usize::from(fold) < self.count || fold == Folds::NONE);
        check((1..=Folds::NONE.into()).contains(&self.count) && each_fits, "its folds are malformed")?;
        Ok(Folds { count: self.count, of_rows })
    }
}
