//! Reads a sheet of an xlsx workbook into rows. Its numbers, dates and durations are typed cells.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use silvan::data::Unit;
use zip::ZipArchive;

use super::block::Block;
use super::input::Input;
use super::merged::Merged;
use super::packing::{check_unpacked, most_unpacked};
use crate::error::{Fault, Problem};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::options::ReadOptions;
use crate::quote::{quoted, quoted_list};
use crate::value::{Cell, folded};

type Workbook<'a> = Xlsx<BufReader<&'a File>>;

/// The chosen sheet's rows, and a note if there were other sheets to choose.
pub(super) fn read(input: &Input, options: &ReadOptions) -> Result<(Block, Option<String>), Fault> {
    let has_merges = survey(input)?;
    let mut workbook: Workbook = Xlsx::new(BufReader::new(input.rewound()?)).map_err(damaged)?;
    let read = |workbook: &mut Workbook, name: &str| {
        let regions = if has_merges { workbook.merge_cells_by_sheet_name(name).map_err(damaged)? } else { Vec::new() };
        read_sheet(workbook, name, Merged::new(regions), input.size, options)
    };
    if let Some(wanted) = &options.sheet {
        let name = find_sheet(workbook.sheet_names(), wanted)?;
        return Ok((read(&mut workbook, &name)?, None));
    }
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut chosen = None;
    for name in &names {
        let block = read(&mut workbook, name)?;
        // A cover sheet has lines of text, but no two rows of several values.
        let is_table =
            block.rows().filter(|row| row.cells().filter(|cell| !cell.is_empty()).count() > 1).nth(1).is_some();
        if is_table || chosen.is_none() && block.rows().next().is_some() {
            chosen = Some((name, block));
        }
        if is_table {
            break;
        }
    }
    let (name, block) = chosen.ok_or(Problem::NoRows)?;
    let others = quoted_list(names.iter().filter(|&other| other != name));
    Ok((block, (names.len() > 1).then(|| format!("read the sheet {}; --sheet chooses among {others}", quoted(name)))))
}

/// Unpacks every part once without keeping it, since the sizes that an archive declares need not be true.
///
/// Tells whether any cells are merged, since finding out which takes another pass through a sheet's XML.
fn survey(input: &Input) -> Result<bool, Problem> {
    let mut archive = ZipArchive::new(BufReader::new(input.rewound()?)).map_err(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Problem::OtherFormat("a zip archive"));
    }
    let mut unpacked = 0;
    let mut search = MergeSearch::default();
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        check_unpacked(input.size, part.size().saturating_add(unpacked))?;
        let allowed = most_unpacked(input.size) - unpacked;
        unpacked += io::copy(&mut part.by_ref().take(allowed + 1), &mut search).map_err(damaged)?;
        check_unpacked(input.size, unpacked)?;
    }
    Ok(search.is_found)
}

/// Looks for the tag of merged cells in what is written to it.
#[derive(Default)]
struct MergeSearch {
    /// The last bytes, in case a tag lies across two writes.
    window: Vec<u8>,
    is_found: bool,
}

impl Write for MergeSearch {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const TAG: &[u8] = b"mergeCells";
        self.window.drain(..self.window.len().saturating_sub(TAG.len()));
        self.window.extend_from_slice(bytes);
        self.is_found |= memchr::memmem::find(&self.window, TAG).is_some();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn find_sheet(names: Vec<String>, wanted: &str) -> Result<String, Problem> {
    let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    let found = names.iter().find(|name| folded(name) == folded(wanted)).or_else(by_number);
    found.cloned().ok_or_else(|| Problem::NoSuchSheet { name: wanted.to_owned(), choices: quoted_list(&names) })
}

fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    mut merged: Merged,
    file_size: u64,
    options: &ReadOptions,
) -> Result<Block, Fault> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut sheet = Sheet { file_size, ..Sheet::default() };
    while let Some(found) = cells.next_cell().map_err(damaged)? {
        let line = u64::from(found.get_position().0) + 1;
        let position = found.get_position().1 as usize;
        let (text, unit) = spelled(found.get_value());
        if text.is_empty() || merged.covering(line, position).is_some() {
            continue;
        }
        if line > sheet.line {
            sheet.end_row(&merged)?;
            sheet.line = line;
            merged.advance(line);
        }
        if line < sheet.line || position < sheet.block.open_cells() {
            return Err(damaged("its cells are out of order").at(line));
        } else if position >= MAX_COLUMNS {
            return Err(Problem::TooManyColumns.at(line));
        } else if text.len() > MAX_CELL_BYTES {
            return Err(Problem::CellTooLarge.at(line));
        }
        let cell = Cell { text: &text, unit };
        merged.remember(line, position, cell);
        if line > options.skip.unwrap_or(0) {
            sheet.fill_up_to(position, &merged)?;
            sheet.push(cell)?;
        }
    }
    sheet.end_row(&merged)?;
    Ok(sheet.block)
}

/// The rows of a sheet so far, and their size.
#[derive(Default)]
struct Sheet {
    block: Block,
    line: u64,
    rows: u64,
    width: u64,
    text_bytes: u64,
    file_size: u64,
}

impl Sheet {
    fn push(&mut self, cell: Cell) -> Result<(), Problem> {
        // A sheet omits empty cells and stores a repeated text once, so its table can be far larger than the file.
        self.width = self.width.max(self.block.open_cells() as u64 + 1);
        self.text_bytes += cell.text.len() as u64;
        check_unpacked(self.file_size, (self.rows + 1) * self.width + self.text_bytes)?;
        self.block.push(cell);
        Ok(())
    }

    /// Adds the cells that the sheet omits before a position: empty ones, and those merged with one above.
    fn fill_up_to(&mut self, end: usize, merged: &Merged) -> Result<(), Problem> {
        (self.block.open_cells()..end)
            .try_for_each(|position| self.push(merged.covering(self.line, position).unwrap_or(Cell::text(""))))
    }

    /// Merged cells alone make no row, so a tall title or a record of two lines is not repeated.
    fn end_row(&mut self, merged: &Merged) -> Result<(), Problem> {
        if self.block.open_cells() > 0 {
            self.fill_up_to(merged.width(), merged)?;
            self.block.end_row(self.line);
            self.rows += 1;
        }
        Ok(())
    }
}

/// A cell's text, and its unit if it is typed.
fn spelled<'a>(value: &'a DataRef) -> (Cow<'a, str>, Option<Unit>) {
    match value {
        DataRef::Empty => ("".into(), None),
        DataRef::SharedString(text) => ((*text).into(), None),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.into(), None),
        DataRef::Bool(value) => (value.to_string().into(), None),
        DataRef::Int(value) => (value.to_string().into(), Some(Unit::Number)),
        DataRef::Float(value) => (value.to_string().into(), value.is_finite().then_some(Unit::Number)),
        DataRef::DateTime(moment) => {
            let (text, unit) = spelled_moment(moment);
            (text.into(), Some(unit))
        }
        DataRef::Error(_) => ("#N/A".into(), None),
    }
}

fn spelled_moment(moment: &ExcelDateTime) -> (String, Unit) {
    const DAY: u64 = 86_400_000;
    /// The year 10000 begins this many days after Excel's first.
    const LAST_DAY: f64 = 2_958_466.0;
    let days = moment.as_f64();
    let clock = |milliseconds: u64| {
        let seconds = milliseconds / 1000;
        let fraction = milliseconds % 1000;
        let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:03}") };
        format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    let milliseconds = (days * DAY as f64).round();
    match days {
        0.0..LAST_DAY if moment.is_duration() => (clock(milliseconds as u64), Unit::Duration),
        _ if moment.is_duration() => (Unit::Duration.spell(milliseconds / 1000.0), Unit::Duration),
        0.0..1.0 => (clock(milliseconds as u64), Unit::Time),
        1.0..LAST_DAY => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            let time = milliseconds as u64 % DAY;
            let time = if time == 0 { String::new() } else { format!(" {}", clock(time)) };
            (format!("{year:04}-{month:02}-{day:02}{time}"), Unit::Time)
        }
        _ => (days.to_string(), Unit::Number),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::damaged("an xlsx workbook", cause)
}
