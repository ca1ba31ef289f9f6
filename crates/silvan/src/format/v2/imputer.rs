//! An imputer's file is that of its table's model, with one more section that holds each column's forests.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sections::{Sections, write_section};
use super::{IMPUTER, KNOWN, decode_sections, encode};
use crate::data::Schema;
use crate::format::check;
use crate::format::encoding::Packed;
use crate::limits::MAX_IMPUTATION_ROUNDS;
use crate::model::{FillError, ImputedColumn, Imputer, Model};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
struct StoredImputer {
    rounds: usize,
    skips_complete: bool,
    order: Vec<usize>,
    columns: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    guess: Option<f64>,
    values: Packed,
    /// Out of bag, and of guessing.
    errors: Option<[f64; 2]>,
    /// The sections of each one's model.
    forests: Vec<Vec<u8>>,
}

pub(in crate::format) fn encode_imputer(imputer: &Imputer, file: &mut Vec<u8>) -> Result<()> {
    let store = |ImputedColumn { guess, forests, values, error }: &ImputedColumn| {
        let sections = |forest: &Model| {
            let mut bytes = Vec::new();
            forest.ensure_room_to_save()?;
            encode(forest, &mut bytes).map(|()| bytes)
        };
        Ok(StoredColumn {
            guess: *guess,
            values: Packed::new(values)?,
            errors: error.map(|error| [error.out_of_bag, error.guessing]),
            forests: forests.iter().map(sections).collect::<Result<_>>()?,
        })
    };
    let Imputer { table, columns, order, rounds, skips_complete } = imputer;
    let columns = columns.iter().map(store).collect::<Result<_>>()?;
    encode(table, file)?;
    write_section(
        file,
        IMPUTER,
        &StoredImputer { rounds: *rounds, skips_complete: *skips_complete, order: order.clone(), columns },
    )
}

pub(in crate::format) fn decode_imputer(bytes: &[u8]) -> Result<Imputer> {
    let sections = Sections::split(bytes, KNOWN)?;
    let StoredImputer { rounds, skips_complete, order, columns } =
        sections.optional(IMPUTER)?.ok_or(Error::NotAnImputer)?;
    let table = decode_sections(&sections)?;
    let restore = |StoredColumn { guess, values, errors, forests }| {
        Ok(ImputedColumn {
            guess,
            forests: forests
                .iter()
                .map(|bytes| decode_sections(&Sections::split(bytes, KNOWN)?))
                .collect::<Result<_>>()?,
            values: values.unpack()?,
            error: errors.map(|[out_of_bag, guessing]| FillError { out_of_bag, guessing }),
        })
    };
    let columns: Vec<ImputedColumn> = columns.into_par_iter().map(restore).collect::<Result<_>>()?;
    let mut filled = order.clone();
    filled.sort_unstable();
    let is_sound = (1..=MAX_IMPUTATION_ROUNDS).contains(&rounds)
        && columns.len() == table.schema().width()
        && filled.iter().copied().eq((0..columns.len()).filter(|&index| columns[index].guess.is_some()))
        && columns.iter().enumerate().all(|(index, column)| suits(column, index, table.schema()));
    check(is_sound, "its imputer is malformed")?;
    Ok(Imputer { table, columns, order, rounds, skips_complete })
}

/// Whether all that a column can be filled with is a value of its kind.
fn suits(ImputedColumn { guess, forests, values, .. }: &ImputedColumn, index: usize, schema: &Schema) -> bool {
    let classes = schema.class_count(index);
    let are_values_sound = match (guess, classes) {
        (None, _) => forests.is_empty(),
        (Some(guess), Some(count)) => values.is_empty() && guess.fract() == 0.0 && (0.0..count as f64).contains(guess),
        (Some(guess), None) => guess.is_finite() && values.iter().all(|value| value.is_finite()) && values.is_sorted(),
    };
    let predicts_column =
        |forest: &Model| forest.outputs().len() == 1 && forest.classes().map(|known| known.labels().len()) == classes;
    are_values_sound && forests.iter().all(predicts_column)
}
