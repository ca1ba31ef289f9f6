//! Rows as a Parquet file, one row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::cell::Typed;
use super::{CellKind, Heading, OutputCell, RowWriter};

/// A row group is held in memory until it has this many cells, and enough rows to compress well.
const GROUP_CELLS: usize = 1 << 22;
const LEAST_GROUP_ROWS: usize = 1 << 10;

pub(super) struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    columns: Vec<Pending>,
    rows: usize,
}

/// A column of the open row group. Only the values of its kind are in use.
struct Pending {
    kind: CellKind,
    /// Parquet's definition levels: 1 for a row with a value, and 0 for one without.
    levels: Vec<i16>,
    booleans: Vec<bool>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    texts: Vec<ByteArray>,
}

impl Pending {
    fn new(kind: CellKind) -> Self {
        Self { kind, levels: vec![], booleans: vec![], integers: vec![], floats: vec![], texts: vec![] }
    }
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(out: W, headings: &[Heading]) -> io::Result<Self> {
        let fields = headings.iter().map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties)).map_err(into_io)?;
        Ok(Self { file, columns: headings.iter().map(|heading| Pending::new(heading.kind)).collect(), rows: 0 })
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group().map_err(into_io)?;
        }
        self.file.close().map(drop).map_err(into_io)
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for column in &mut self.columns {
            let column = std::mem::replace(column, Pending::new(column.kind));
            let levels = Some(&column.levels[..]);
            let mut writer = group.next_column()?.expect("the schema has a field for each column");
            match writer.untyped() {
                ColumnWriter::BoolColumnWriter(writer) => writer.write_batch(&column.booleans, levels, None),
                ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&column.integers, levels, None),
                ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&column.floats, levels, None),
                ColumnWriter::ByteArrayColumnWriter(writer) => writer.write_batch(&column.texts, levels, None),
                _ => unreachable!("the schema has no other types"),
            }?;
            writer.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

impl<W: Write + Send> RowWriter for ParquetWriter<W> {
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()> {
        for (column, &cell) in self.columns.iter_mut().zip(row) {
            let typed = column.kind.convert(cell)?;
            column.levels.push(typed.is_some().into());
            match typed {
                Some(Typed::Boolean(value)) => column.booleans.push(value),
                Some(Typed::Integer(value)) => column.integers.push(value),
                Some(Typed::Float(value)) => column.floats.push(value),
                Some(Typed::Text(text)) => column.texts.push(text.into()),
                None => {}
            }
        }
        self.rows += 1;
        let is_full = self.rows >= LEAST_GROUP_ROWS && self.rows * self.columns.len() >= GROUP_CELLS;
        if is_full { self.write_group().map_err(into_io) } else { Ok(()) }
    }
}

fn field(heading: &Heading) -> Result<Arc<Type>, ParquetError> {
    let (physical, logical) = match heading.kind {
        CellKind::Boolean => (Physical::BOOLEAN, None),
        CellKind::Integer => (Physical::INT64, None),
        CellKind::Float => (Physical::DOUBLE, None),
        CellKind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Type::primitive_type_builder(&heading.name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

/// The library's own conversion would hide the kind, by which a closed pipe is known.
fn into_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |error| *error),
        other => other.into(),
    }
}
