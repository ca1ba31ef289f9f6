//! The sizes past which a file is refused. All lie far above real use.

/// Columns in a table.
pub const MAX_COLUMNS: usize = 1_000_000;
/// The highest index of a feature in a libsvm file. Each index up to a file's highest is a column.
pub const MAX_LIBSVM_INDEX: usize = 1 << 22;
/// Bytes in a cell.
pub const MAX_CELL_BYTES: usize = 4 << 20;
/// Bytes in a row of text.
pub const MAX_ROW_BYTES: usize = 64 << 20;
/// Classes in a target.
pub const MAX_CLASSES: usize = 10_000;
/// Bytes from a pipe, which are held in a temporary file.
pub const MAX_PIPED_BYTES: u64 = 64 << 30;
/// How many times its size a file may unpack to, once it is past [`FREELY_UNPACKED_BYTES`].
pub const MAX_PACKING_RATIO: u64 = 250;
/// Bytes that any file may unpack to.
pub const FREELY_UNPACKED_BYTES: u64 = 32 << 20;
/// Rows below the header of a sheet that is written. Spreadsheets set this limit and the next two.
pub const MAX_SHEET_ROWS: usize = 1_048_575;
/// Columns in a sheet that is written.
pub const MAX_SHEET_COLUMNS: usize = 16_384;
/// Characters in a cell of a sheet that is written.
pub const MAX_SHEET_CELL_CHARACTERS: usize = 32_767;
