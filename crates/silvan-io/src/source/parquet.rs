//! Reads Parquet columns. Numbers, dates and durations pass as they are, and are spelled only to be levels.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use silvan::data::Unit;

use super::HEAD_ROWS;
use super::arrow_schema::{Count, counts, pandas_index};
use super::input::Input;
use super::packing::check_unpacked;
use crate::builder::{Builder, Spellings};
use crate::error::Problem;
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::value::{Cell, trimmed};

const BATCH_ROWS: usize = 8192;
const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
const NANOSECONDS_PER_DAY: i128 = 86_400 * NANOSECONDS_PER_SECOND;
/// The calendar's years, -9999 to 9999, in seconds since 1970.
const CALENDAR: std::ops::Range<f64> = -377_705_116_800.0..253_402_300_800.0;

pub(crate) struct ParquetFile {
    reader: SerializedFileReader<Bytes>,
    /// Where each top-level column is stored, unless it is a list, map or struct.
    leaves: Vec<Option<usize>>,
    /// What the integers of each top-level column count, if they are durations or periods.
    counts: Vec<Option<Count>>,
    pub rows: usize,
    /// The size of its pages before compression.
    pub unpacked: u64,
}

/// How to pass on a column of durations or periods.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counted {
    /// As durations or dates.
    Spelled,
    /// Durations as numbers of seconds, which is what a target or a weight needs.
    InSeconds,
    /// As the integers that the file stores.
    AsStored,
}

/// What a stored integer or string of bytes stands for.
#[derive(Clone, Copy)]
enum ValueType {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Date,
    Time { nanoseconds: i128 },
    Timestamp { nanoseconds: i128 },
    Uuid,
    Count(Count),
    Seconds { ticks_per_second: i64 },
}

impl ParquetFile {
    pub(super) fn open(input: &Input) -> Result<Self, Problem> {
        // Threads would share an open file's position, so they read from memory.
        let mut bytes = Vec::new();
        input.rewound()?.read_to_end(&mut bytes)?;
        let reader = catching_panics(|| SerializedFileReader::new(Bytes::from(bytes)).map_err(damaged))?;
        let schema = reader.metadata().file_metadata().schema_descr();
        let mut leaves = vec![None; schema.root_schema().get_fields().len()];
        if leaves.len() > MAX_COLUMNS {
            return Err(Problem::TooManyColumns);
        }
        for (leaf, column) in schema.columns().iter().enumerate() {
            if column.path().parts().len() == 1 && column.max_rep_level() == 0 {
                leaves[schema.get_column_root_idx(leaf)] = Some(leaf);
            }
        }
        let mut rows = 0_u64;
        let mut unpacked = 0_u64;
        for group in reader.metadata().row_groups() {
            rows = rows.saturating_add(group.num_rows().try_into().map_err(damaged)?);
            unpacked = unpacked.saturating_add(group.total_byte_size().try_into().map_err(damaged)?);
        }
        check_unpacked(input.size, unpacked.max(rows.saturating_mul(leaves.len() as u64)))?;
        let mut counts = counts(reader.metadata().file_metadata())?;
        counts.resize(leaves.len(), None);
        Ok(Self { reader, leaves, counts, rows: rows.try_into().map_err(damaged)?, unpacked })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.reader.metadata().file_metadata().schema().get_fields().iter().map(|field| field.name())
    }

    /// The columns in which pandas stored the index of its frame.
    pub fn index(&self) -> impl Iterator<Item = usize> {
        let index = pandas_index(self.reader.metadata().file_metadata());
        self.names().enumerate().filter(move |(_, name)| index.contains(*name)).map(|(position, _)| position)
    }

    /// The unit of a column of floats, dates or durations. Integers may be labels, so they have none.
    pub fn unit(&self, position: usize, counted: Counted) -> Option<Unit> {
        let column = self.descriptor(self.leaves[position]?);
        match (ValueType::of_counted(column, self.counts[position], counted).ok()?, column.physical_type()) {
            (ValueType::Seconds { .. }, _) | (_, Type::FLOAT | Type::DOUBLE) => Some(Unit::Number),
            (ValueType::Count(Count::Duration { .. }), _) => Some(Unit::Duration),
            (ValueType::Count(_) | ValueType::Date | ValueType::Time { .. } | ValueType::Timestamp { .. }, _)
            | (_, Type::INT96) => Some(Unit::Time),
            _ => None,
        }
    }

    /// Whether a column holds durations or periods.
    pub fn holds_counts(&self, position: usize) -> bool {
        self.counts[position].is_some()
    }

    /// The first cells of each column of text. One that cannot be read is refused only if it is asked for.
    pub fn text_samples(&self) -> Vec<Spellings> {
        let holds_text = |leaf| self.descriptor(leaf).converted_type() == ConvertedType::UTF8;
        let sample = |position| {
            let mut builder = Builder::spellings();
            self.fill_up_to(HEAD_ROWS, position, &mut builder, Counted::Spelled).ok()?;
            if let Builder::Spellings(spellings) = builder { Some(spellings) } else { None }
        };
        (0..self.leaves.len())
            .filter(|&position| self.leaves[position].is_some_and(holds_text))
            .filter_map(sample)
            .collect()
    }

    pub fn fill(&self, position: usize, builder: &mut Builder, counted: Counted) -> Result<(), Problem> {
        self.fill_up_to(self.rows, position, builder, counted)
    }

    fn fill_up_to(
        &self,
        mut wanted: usize,
        position: usize,
        builder: &mut Builder,
        counted: Counted,
    ) -> Result<(), Problem> {
        let leaf = self.leaves[position].ok_or_else(|| Problem::UnsupportedColumn("lists or records".into()))?;
        let descriptor = self.descriptor(leaf);
        let value_type = ValueType::of_counted(descriptor, self.counts[position], counted)?;
        for index in 0..self.reader.num_row_groups() {
            if wanted == 0 {
                break;
            }
            let rows = wanted.min(self.reader.metadata().row_group(index).num_rows() as usize);
            wanted -= rows;
            builder.reserve(rows)?;
            let mut sink = Sink { builder, rows, value_type, is_optional: descriptor.max_def_level() > 0 };
            catching_panics(|| {
                sink.drain(
                    self.reader
                        .get_row_group(index)
                        .and_then(|group| group.get_column_reader(leaf))
                        .map_err(damaged)?,
                )
            })?;
        }
        Ok(())
    }

    fn descriptor(&self, leaf: usize) -> &ColumnDescriptor {
        &self.reader.metadata().file_metadata().schema_descr().columns()[leaf]
    }
}

impl ValueType {
    fn of_counted(column: &ColumnDescriptor, count: Option<Count>, counted: Counted) -> Result<Self, Problem> {
        Ok(match (count, counted) {
            (None, _) | (_, Counted::AsStored) => Self::of(column)?,
            (Some(Count::Duration { ticks_per_second }), Counted::InSeconds) => Self::Seconds { ticks_per_second },
            (Some(count), _) => Self::Count(count),
        })
    }

    fn of(column: &ColumnDescriptor) -> Result<Self, Problem> {
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Self::Time { nanoseconds: tick(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => Self::Timestamp { nanoseconds: tick(&time.unit) },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => return Err(Problem::UnsupportedColumn("16-bit floats".into())),
            (_, ConvertedType::INTERVAL) => return Err(Problem::UnsupportedColumn("intervals".into())),
            (_, ConvertedType::TIME_MILLIS) => Self::Time { nanoseconds: tick(&TimeUnit::MILLIS) },
            (_, ConvertedType::TIME_MICROS) => Self::Time { nanoseconds: tick(&TimeUnit::MICROS) },
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { nanoseconds: tick(&TimeUnit::MILLIS) },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { nanoseconds: tick(&TimeUnit::MICROS) },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => {
                Self::Decimal { scale: u8::try_from(column.type_scale()).map_err(damaged)?.into() }
            }
            _ => Self::Plain,
        })
    }
}

/// Moves the values of one row group's column into a builder.
struct Sink<'a> {
    builder: &'a mut Builder,
    rows: usize,
    value_type: ValueType,
    is_optional: bool,
}

impl Sink<'_> {
    fn drain(&mut self, reader: ColumnReader) -> Result<(), Problem> {
        let is_unsigned = matches!(self.value_type, ValueType::Unsigned);
        match reader {
            ColumnReader::BoolColumnReader(reader) => self.each(reader, |sink, value| sink.text(&value.to_string())),
            ColumnReader::FloatColumnReader(reader) => {
                self.each(reader, |sink, &value| sink.number(value.into(), value))
            }
            ColumnReader::DoubleColumnReader(reader) => self.each(reader, |sink, &value| sink.number(value, value)),
            ColumnReader::Int32ColumnReader(reader) => self.each(reader, |sink, &value| {
                sink.integer(if is_unsigned { value.cast_unsigned().into() } else { value.into() })
            }),
            ColumnReader::Int64ColumnReader(reader) => self.each(reader, |sink, &value| {
                sink.integer(if is_unsigned { value.cast_unsigned().into() } else { value.into() })
            }),
            ColumnReader::Int96ColumnReader(reader) => {
                self.each(reader, |sink, value| sink.moment(value.to_micros().into(), 1000, timestamp))
            }
            ColumnReader::ByteArrayColumnReader(reader) => self.each(reader, |sink, value| sink.bytes(value.data())),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                self.each(reader, |sink, value| sink.bytes(value.data()))
            }
        }
    }

    fn each<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        push: impl Fn(&mut Self, &T::T) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let mut values = Vec::new();
        let mut levels = Vec::new();
        while self.rows > 0 {
            values.clear();
            levels.clear();
            let wanted = self.rows.min(BATCH_ROWS);
            let (rows, ..) = reader.read_records(wanted, Some(&mut levels), None, &mut values).map_err(damaged)?;
            self.rows =
                self.rows.checked_sub(rows).filter(|_| rows > 0).ok_or_else(|| damaged("a column is cut short"))?;
            let mut values = values.iter();
            for row in 0..rows {
                let is_present = !self.is_optional || levels.get(row).is_some_and(|&level| level > 0);
                match is_present.then(|| values.next()).flatten() {
                    Some(value) => push(self, value)?,
                    None => self.text("")?,
                }
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Problem> {
        self.builder.push(Cell::text(text))
    }

    fn number(&mut self, value: f64, exact: impl ToString) -> Result<(), Problem> {
        match value.is_finite() {
            true => self.builder.push_stored(value, Unit::Number, || exact.to_string()),
            false => self.text(if value.is_nan() {
                "NaN"
            } else if value > 0.0 {
                "inf"
            } else {
                "-inf"
            }),
        }
    }

    /// Adds a date or a time of day, given as ticks of so many nanoseconds. `spell` takes nanoseconds.
    fn moment(&mut self, ticks: i128, tick: i128, spell: fn(i128) -> Option<String>) -> Result<(), Problem> {
        let seconds = match tick > NANOSECONDS_PER_SECOND {
            true => (ticks * (tick / NANOSECONDS_PER_SECOND)) as f64,
            false => ticks as f64 / (NANOSECONDS_PER_SECOND / tick) as f64,
        };
        if !CALENDAR.contains(&seconds) {
            return Err(past_the_calendar());
        }
        self.builder.push_stored(seconds, Unit::Time, || spell(ticks * tick).unwrap_or_else(|| seconds.to_string()))
    }

    fn integer(&mut self, value: i128) -> Result<(), Problem> {
        match self.value_type {
            ValueType::Plain | ValueType::Unsigned | ValueType::Uuid | ValueType::Decimal { scale: 0 } => {
                let is_exact = value.unsigned_abs() >> f64::MANTISSA_DIGITS == 0;
                if is_exact {
                    self.number(value as f64, value)
                } else {
                    self.builder.push(Cell { text: &value.to_string(), unit: Some(Unit::Number) })
                }
            }
            ValueType::Decimal { scale } => {
                let digits = format!("{:0width$}", value.unsigned_abs(), width = scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                let text = format!("{}{whole}.{fraction}", if value < 0 { "-" } else { "" });
                self.number(text.parse().map_err(damaged)?, text)
            }
            ValueType::Seconds { ticks_per_second } => {
                let seconds = value as f64 / ticks_per_second as f64;
                self.number(seconds, seconds)
            }
            ValueType::Count(Count::Duration { ticks_per_second }) => {
                let seconds = value as f64 / ticks_per_second as f64;
                self.builder.push_stored(seconds, Unit::Duration, || Unit::Duration.spell(seconds))
            }
            ValueType::Count(Count::Period(frequency)) => {
                let start = i64::try_from(value).ok().and_then(|ordinal| frequency.start(ordinal));
                let start = start.ok_or_else(past_the_calendar)?;
                self.builder.push_stored(start, Unit::Time, || Unit::Time.spell(start))
            }
            ValueType::Date => self.moment(value, NANOSECONDS_PER_DAY, |since| Some(civil(since)?.date().to_string())),
            ValueType::Time { nanoseconds } => {
                self.moment(value, nanoseconds, |since| Some(civil(since)?.time().to_string()))
            }
            ValueType::Timestamp { nanoseconds } => self.moment(value, nanoseconds, timestamp),
        }
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let big_endian = |start: i128| bytes.iter().fold(start, |value, &byte| value << 8 | i128::from(byte));
        match self.value_type {
            _ if bytes.len() > MAX_CELL_BYTES => Err(Problem::CellTooLarge),
            ValueType::Decimal { .. } if bytes.len() > 16 => {
                Err(Problem::UnsupportedColumn("decimals of over 38 digits".into()))
            }
            ValueType::Decimal { .. } => {
                self.integer(big_endian(bytes.first().map_or(0, |&byte| (byte.cast_signed() >> 7).into())))
            }
            ValueType::Uuid => {
                let hex = format!("{:032x}", big_endian(0));
                self.text(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
            }
            _ => {
                self.text(trimmed(str::from_utf8(bytes).map_err(|_| Problem::UnsupportedColumn("binary data".into()))?))
            }
        }
    }
}

/// The date and time at so many nanoseconds since 1970.
fn civil(nanoseconds: i128) -> Option<DateTime> {
    date(1970, 1, 1).at(0, 0, 0, 0).checked_add(SignedDuration::try_from_nanos_i128(nanoseconds)?).ok()
}

fn timestamp(nanoseconds: i128) -> Option<String> {
    civil(nanoseconds).map(|moment| format!("{} {}", moment.date(), moment.time()))
}

fn past_the_calendar() -> Problem {
    Problem::UnsupportedColumn("dates past the year 9999".into())
}

/// The library panics on some damaged pages, where it should return an error.
fn catching_panics<T>(call: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(damaged("its data is inconsistent")))
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::damaged("Parquet", cause)
}
