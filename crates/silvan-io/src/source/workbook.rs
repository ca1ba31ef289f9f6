//! Reads a sheet of an xlsx workbook into the rows that a CSV file of it would have.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::block::Block;
use super::input::Input;
use super::packing::{check_unpacked, most_unpacked};
use crate::error::{Fault, Problem};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::options::{Mark, ReadOptions};
use crate::quote::{quoted, quoted_list};
use crate::value::folded;

type Workbook<'a> = Xlsx<BufReader<&'a File>>;

/// The chosen sheet's rows, and a note if there were other sheets to choose.
pub(super) fn read(input: &Input, options: &ReadOptions) -> Result<(Block, Option<String>), Fault> {
    check_size(input)?;
    let mut workbook: Workbook = Xlsx::new(BufReader::new(input.rewound()?)).map_err(damaged)?;
    if let Some(wanted) = &options.sheet {
        let name = find_sheet(workbook.sheet_names(), wanted)?;
        return Ok((read_sheet(&mut workbook, &name, input.size, options)?, None));
    }
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut chosen = None;
    for name in &names {
        let block = read_sheet(&mut workbook, name, input.size, options)?;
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
fn check_size(input: &Input) -> Result<(), Problem> {
    let mut archive = ZipArchive::new(BufReader::new(input.rewound()?)).map_err(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Problem::OtherFormat("a zip archive"));
    }
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        check_unpacked(input.size, part.size().saturating_add(unpacked))?;
        let allowed = most_unpacked(input.size) - unpacked;
        unpacked += io::copy(&mut part.by_ref().take(allowed + 1), &mut io::sink()).map_err(damaged)?;
        check_unpacked(input.size, unpacked)?;
    }
    Ok(())
}

fn find_sheet(names: Vec<String>, wanted: &str) -> Result<String, Problem> {
    let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    let found = names.iter().find(|name| folded(name) == folded(wanted)).or_else(by_number);
    found.cloned().ok_or_else(|| Problem::NoSuchSheet { name: wanted.to_owned(), choices: quoted_list(&names) })
}

fn read_sheet(workbook: &mut Workbook, name: &str, file_size: u64, options: &ReadOptions) -> Result<Block, Fault> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut block = Block::default();
    let mut line = 0;
    let mut rows = 0;
    let mut width = 0;
    let mut text_bytes = 0;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let cell_line = u64::from(cell.get_position().0) + 1;
        let position = cell.get_position().1 as usize;
        let text = spelled(cell.get_value(), options.decimal);
        if text.is_empty() || cell_line <= options.skip.unwrap_or(0) {
            continue;
        }
        if cell_line > line {
            block.end_row(line);
            (line, rows) = (cell_line, rows + 1);
        }
        if cell_line < line || position < block.open_cells() {
            return Err(damaged("its cells are out of order").at(cell_line));
        } else if position >= MAX_COLUMNS {
            return Err(Problem::TooManyColumns.at(line));
        } else if text.len() > MAX_CELL_BYTES {
            return Err(Problem::CellTooLarge.at(line));
        }
        // A sheet omits empty cells and stores a repeated text once, so its table can be far larger than the file.
        (width, text_bytes) = (width.max(position as u64 + 1), text_bytes + text.len() as u64);
        check_unpacked(file_size, rows * width + text_bytes)?;
        (block.open_cells()..position).for_each(|_| block.push_cell(""));
        block.push_cell(&text);
    }
    block.end_row(line);
    Ok(block)
}

fn spelled<'a>(value: &'a DataRef, decimal: Option<Mark>) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.into(),
        DataRef::Bool(value) => value.to_string().into(),
        DataRef::Int(value) => value.to_string().into(),
        DataRef::Float(value) => super::with_mark(value.to_string(), decimal).into(),
        DataRef::DateTime(moment) => spelled_moment(moment).into(),
        DataRef::Error(_) => "#N/A".into(),
    }
}

fn spelled_moment(moment: &ExcelDateTime) -> String {
    const DAY: u64 = 86_400_000;
    let days = moment.as_f64();
    let clock = |milliseconds: u64| {
        let seconds = milliseconds / 1000;
        let fraction = milliseconds % 1000;
        let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:03}") };
        format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    let milliseconds = (days * DAY as f64).round() as u64;
    if !(0.0..3e6).contains(&days) {
        return days.to_string();
    } else if moment.is_duration() || days < 1.0 {
        return clock(milliseconds);
    }
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    match milliseconds % DAY {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02} {}", clock(time)),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::damaged("an xlsx workbook", cause)
}
