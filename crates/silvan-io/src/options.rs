//! What a user can say about a file, in place of what would be detected.

use encoding_rs::Encoding;
pub use silvan::data::{DateOrder, Mark};
use silvan::data::{Feature, Schema};

/// How to read a file. The default detects everything.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What separates the cells of a text file.
    pub delimiter: Option<Delimiter>,
    /// How a text file quotes its cells.
    pub quoting: Option<Quoting>,
    /// Whether any row with too few cells lacks its last ones, which are then missing values.
    pub pad_short_rows: bool,
    /// Whether a row that does not fit the table is left out, and not refused. Predictions get a row of missing values.
    pub skip_bad_rows: bool,
    /// Whether the table's first row holds names.
    pub header: Option<bool>,
    /// The number of lines above the table.
    pub skip: Option<u64>,
    /// The encoding of a text file that has no byte-order mark and is not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The name of a workbook's sheet, or its number from 1.
    pub sheet: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Mark>,
    /// The order of a date that is written in numbers.
    pub dates: Option<DateOrder>,
    /// More spellings of a missing value.
    pub missing: Vec<String>,
    /// The schema of the model that the file is for. A row with its names is a header, and one with its levels is not.
    pub expected: Option<Schema>,
}

impl ReadOptions {
    /// Whether the user named this cell as a missing value, now or when the model was trained.
    pub(crate) fn is_declared_missing(&self, cell: &str) -> bool {
        let remembered = self.expected.iter().flat_map(|schema| schema.notations().missing());
        self.missing.iter().chain(remembered).any(|spelling| spelling == cell)
    }

    pub(crate) fn expected_features(&self) -> &[Feature] {
        self.expected.as_ref().map_or(&[], Schema::features)
    }
}

/// The encoding that has this name.
pub fn encoding_named(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("give a name such as windows-1252, latin1, gbk or shift_jis")
}

/// How a cell that holds delimiters or line ends is enclosed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// As in `"a ""b"", c"`, which is the standard.
    Double,
    /// As in `"a \"b\", c"`, from R and Spark.
    Backslash,
    /// As in `'it''s'` or `'it\'s'`.
    Single,
    /// As in `"a "b" c, d"`. Quotes count only at both ends of a cell, within one line. All others are text.
    Loose,
    /// Every quote is text.
    None,
}

impl Quoting {
    /// The style that has this name, such as `loose`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "double" => Some(Self::Double),
            "backslash" => Some(Self::Backslash),
            "single" => Some(Self::Single),
            "loose" => Some(Self::Loose),
            "none" => Some(Self::None),
            _ => None,
        }
    }
}

/// What separates cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

impl Delimiter {
    /// The delimiter that has this name, such as `tab`, or is this one character.
    pub fn from_name(name: &str) -> Result<Self, &'static str> {
        let symbol = match name {
            "comma" => ",",
            "semicolon" => ";",
            "tab" | "\\t" => "\t",
            "bar" | "pipe" => "|",
            "space" | "spaces" => " ",
            symbol => symbol,
        };
        Self::from_symbol(symbol).ok_or("give comma, semicolon, tab, bar, space, or one ASCII character")
    }

    /// The delimiter that is this one character, if it can be one.
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        match *symbol.as_bytes() {
            [b' '] => Some(Self::Spaces),
            [byte] if !matches!(byte, b'"' | b'\r' | b'\n') => Some(Self::Byte(byte)),
            _ => None,
        }
    }
}
