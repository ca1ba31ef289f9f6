//! Reads one Arrow array. Each value becomes the number that it would be in a Parquet file.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{AnyDictionaryArray, Array, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};

use crate::data::{Floats, NO_LEVEL, NUMBERING_BYTES_PER_ROW, Unit};
use crate::memory::ensure_room;
use crate::{Column, Error, Result};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// A categorical column's codes and levels.
type Levels<'a> = (Cow<'a, [u32]>, Vec<String>);

/// `subject` names the array in an error.
pub(super) fn read<'a>(array: &'a dyn Array, subject: &str) -> Result<Column<'a>> {
    use DataType::*;
    use TimeUnit::*;

    ensure_room(
        array.len(),
        if array.data_type().is_primitive() { size_of::<f64>() } else { NUMBERING_BYTES_PER_ROW },
    )?;
    let (values, unit) = match array.data_type() {
        Utf8 => return Ok(Column::text(array.as_string::<i32>())),
        LargeUtf8 => return Ok(Column::text(array.as_string::<i64>())),
        Utf8View => return Ok(Column::text(array.as_string_view())),
        Dictionary(..) => {
            let (codes, levels) = dictionary(array.as_any_dictionary(), subject)?;
            return Ok(Column::Categorical { codes, levels: levels.into() });
        }
        Null => (vec![f32::NAN; array.len()].into(), Unit::Number),
        Boolean => {
            let truths = array.as_boolean().iter().map(|truth| truth.map_or(f32::NAN, f32::from));
            (Vec::from_iter(truths).into(), Unit::Boolean)
        }
        Float16 => (converted::<Float16Type>(array, f64::from), Unit::Number),
        Float32 => (floats::<Float32Type>(array), Unit::Number),
        Float64 => (floats::<Float64Type>(array), Unit::Number),
        Int8 => (converted::<Int8Type>(array, f64::from), Unit::Number),
        Int16 => (converted::<Int16Type>(array, f64::from), Unit::Number),
        Int32 => (converted::<Int32Type>(array, f64::from), Unit::Number),
        Int64 => (converted::<Int64Type>(array, |value| value as f64), Unit::Number),
        UInt8 => (converted::<UInt8Type>(array, f64::from), Unit::Number),
        UInt16 => (converted::<UInt16Type>(array, f64::from), Unit::Number),
        UInt32 => (converted::<UInt32Type>(array, f64::from), Unit::Number),
        UInt64 => (converted::<UInt64Type>(array, |value| value as f64), Unit::Number),
        Decimal32(_, scale) => (decimals::<Decimal32Type>(array, *scale), Unit::Number),
        Decimal64(_, scale) => (decimals::<Decimal64Type>(array, *scale), Unit::Number),
        Decimal128(_, scale) => (decimals::<Decimal128Type>(array, *scale), Unit::Number),
        Decimal256(_, scale) => (decimals::<Decimal256Type>(array, *scale), Unit::Number),
        Date32 => (converted::<Date32Type>(array, |days| f64::from(days) * SECONDS_PER_DAY), Unit::Time),
        Date64 => (seconds::<Date64Type>(array, 1e3), Unit::Time),
        // With a time zone, the stored ticks already count from 1970 in UTC.
        Timestamp(Second, _) => (seconds::<TimestampSecondType>(array, 1.0), Unit::Time),
        Timestamp(Millisecond, _) => (seconds::<TimestampMillisecondType>(array, 1e3), Unit::Time),
        Timestamp(Microsecond, _) => (seconds::<TimestampMicrosecondType>(array, 1e6), Unit::Time),
        Timestamp(Nanosecond, _) => (seconds::<TimestampNanosecondType>(array, 1e9), Unit::Time),
        Time32(Second) => (seconds::<Time32SecondType>(array, 1.0), Unit::Time),
        Time32(Millisecond) => (seconds::<Time32MillisecondType>(array, 1e3), Unit::Time),
        Time64(Microsecond) => (seconds::<Time64MicrosecondType>(array, 1e6), Unit::Time),
        Time64(Nanosecond) => (seconds::<Time64NanosecondType>(array, 1e9), Unit::Time),
        Duration(Second) => (seconds::<DurationSecondType>(array, 1.0), Unit::Duration),
        Duration(Millisecond) => (seconds::<DurationMillisecondType>(array, 1e3), Unit::Duration),
        Duration(Microsecond) => (seconds::<DurationMicrosecondType>(array, 1e6), Unit::Duration),
        Duration(Nanosecond) => (seconds::<DurationNanosecondType>(array, 1e9), Unit::Duration),
        other => {
            let kinds = "numbers, booleans, dates, durations, strings or a dictionary of those";
            return Err(Error::Data(format!("{subject} holds {other}, but it must hold {kinds}")));
        }
    };
    Ok(Column::Numeric { values, unit })
}

/// Any array as categories. Whole numbers keep all their digits, since long ones are often ids.
pub(super) fn levels<'a>(array: &'a dyn Array, subject: &str) -> Result<Levels<'a>> {
    let digits: Vec<Option<String>> = downcast_integer_array!(
        array => {
            ensure_room(array.len(), NUMBERING_BYTES_PER_ROW)?;
            array.iter().map(|value| Some(value?.to_string())).collect()
        }
        _ => return read(array, subject).map(numbered),
    );
    Ok(numbered(Column::text(digits.iter().map(Option::as_deref))))
}

pub(super) fn numbered(column: Column) -> Levels {
    match column.into_categorical() {
        Column::Categorical { codes, levels } => (codes, levels.into_owned()),
        Column::Numeric { .. } => unreachable!("it was just made categorical"),
    }
}

fn dictionary<'a>(array: &'a dyn AnyDictionaryArray, subject: &str) -> Result<Levels<'a>> {
    let (code_of_key, levels) = levels(array.values().as_ref(), subject)?;
    let keys = array.keys();
    let are_keys_codes = keys.null_count() == 0 && code_of_key.iter().copied().eq(0..code_of_key.len() as u32);
    let codes = match keys.data_type() {
        DataType::UInt32 if are_keys_codes => Cow::Borrowed(&keys.as_primitive::<UInt32Type>().values()[..]),
        // A valid key is not negative, so it has the same bits unsigned.
        DataType::Int32 if are_keys_codes => keys.as_primitive::<Int32Type>().values().inner().typed_data().into(),
        _ if code_of_key.is_empty() => vec![NO_LEVEL; keys.len()].into(),
        _ => {
            let code = |(row, key): (usize, usize)| if keys.is_null(row) { NO_LEVEL } else { code_of_key[key] };
            array.normalized_keys().into_iter().enumerate().map(code).collect()
        }
    };
    Ok((codes, levels))
}

/// What lies under a null is arbitrary, so an array with nulls is copied.
fn floats<'a, T>(array: &'a dyn Array) -> Floats<'a>
where
    T: ArrowPrimitiveType<Native: From<f32>>,
    Floats<'a>: From<&'a [T::Native]> + From<Vec<T::Native>>,
{
    let array = array.as_primitive::<T>();
    match array.null_count() {
        0 => array.values()[..].into(),
        _ => Vec::from_iter(array.iter().map(|value| value.unwrap_or(f32::NAN.into()))).into(),
    }
}

fn converted<T: ArrowPrimitiveType>(array: &dyn Array, convert: impl Fn(T::Native) -> f64) -> Floats<'static> {
    Vec::from_iter(array.as_primitive::<T>().iter().map(|value| value.map_or(f64::NAN, &convert))).into()
}

fn seconds<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, ticks_per_second: f64) -> Floats<'static> {
    converted::<T>(array, |ticks| ticks.into() as f64 / ticks_per_second)
}

/// Going through the digits rounds once, and so gives the number that the same text would.
fn decimals<T: ArrowPrimitiveType<Native: std::fmt::Display>>(array: &dyn Array, scale: i8) -> Floats<'static> {
    converted::<T>(array, |digits| format!("{digits}e{}", -i16::from(scale)).parse().unwrap_or(f64::NAN))
}
