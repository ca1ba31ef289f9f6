//! Streams the rows of a JSON file, so that a list of any length is never held whole.

use std::fmt;

use memchr::{memchr_iter, memmem, memrchr2};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::super::split::Progress;
use super::super::text::decoded;
use super::{BATCH_BYTES, Next, Text};
use crate::error::{Fault, Problem};
use crate::value::trimmed;

/// What Python's `json` module writes though the standard forbids it, and the valid JSON that it is read as.
const NON_FINITE: [(&str, &str); 3] = [("NaN", "null"), ("Infinity", "\"inf\""), ("-Infinity", "\"-inf\"")];

/// How a file holds its rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::source) enum Framing {
    /// Between `[` and `]`.
    List,
    /// One after another, usually each on a line.
    Lines,
}

impl Framing {
    /// The framing of a file that starts so, if it is JSON. A header such as `[id],[name]` is not.
    pub fn of(mut start: &str) -> Option<Self> {
        while is_remark(start) {
            start = start.split_once('\n')?.1.trim_start();
        }
        let mut marks = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
        match (marks.next()?, marks.next()?) {
            (b'{', b'"' | b'}') => Some(Self::Lines),
            (b'[', b'{' | b'[' | b']') => Some(Self::List),
            (b'[', _) => {
                let row: Vec<IgnoredAny> = serde_json::from_str(start.lines().next()?).ok()?;
                (row.len() > 1).then_some(Self::Lines)
            }
            _ => None,
        }
    }
}

/// An object or a list whose values are not yet parsed.
pub(super) enum Members<'a> {
    Named(Vec<(&'a RawValue, &'a RawValue)>),
    Listed(Vec<&'a RawValue>),
}

/// Shows each row to `visit`, with its line, or in a list with its number.
pub(super) fn scan(text: &Text, framing: Framing, mut visit: impl FnMut(u64, Members) -> Next) -> Result<(), Fault> {
    let mut stream = text.stream()?;
    let mut rows = 0;
    let mut is_in_list = false;
    while !stream.is_exhausted {
        stream.fill(BATCH_BYTES)?;
        replace_non_finite(&mut stream.buffer);
        // A row ends in a bracket, so no character or word is cut in two there.
        let whole = memrchr2(b'}', b']', &stream.buffer).map_or(0, |last| last + 1);
        let bytes = &stream.buffer[..if stream.is_exhausted { stream.buffer.len() } else { whole }];
        let place = |rows: u64, lines: u64| if framing == Framing::List { rows + 1 } else { stream.lines + lines + 1 };
        let window = decoded(bytes, text.encoding).map_err(|Fault { line, problem }| Fault {
            line: line.filter(|_| framing == Framing::Lines).map(|line| stream.lines + line),
            problem,
        })?;
        let mut done = Progress::default();
        while let Some(&byte) = bytes.get(done.bytes) {
            let rest = &window[done.bytes..];
            let length = match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' => 1,
                b'[' | b']' if framing == Framing::List && is_in_list == (byte == b']') => {
                    is_in_list = !is_in_list;
                    1
                }
                _ if is_remark(rest) => match rest.find('\n') {
                    None if !stream.is_exhausted => break,
                    end => end.unwrap_or(rest.len()),
                },
                _ if !rest.starts_with(['{', '[']) && trimmed(rest).is_empty() => rest.len(),
                _ => {
                    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
                    match values.next() {
                        None => break,
                        Some(Err(error)) if error.is_eof() && !stream.is_exhausted => break,
                        Some(Err(error)) => {
                            let lines = if error.is_eof() { 0 } else { error.line().saturating_sub(1) as u64 };
                            return Err(syntax_error(&error).at(place(rows, done.lines + lines)));
                        }
                        Some(Ok(members)) => {
                            let line = place(rows, done.lines);
                            if visit(line, members).map_err(|fault| fault.problem.at(line))?.is_break() {
                                return Ok(());
                            }
                        }
                    }
                    rows += 1;
                    values.byte_offset()
                }
            };
            done.lines += memchr_iter(b'\n', &bytes[done.bytes..][..length]).count() as u64;
            done.bytes += length;
        }
        stream.consume(done);
    }
    if is_in_list {
        Err(malformed("the list of rows has no ] at its end; the file may be cut short").into())
    } else {
        Ok(())
    }
}

/// Whether a comment or a Markdown fence starts here. Between rows, it is passed over to the end of its line.
fn is_remark(text: &str) -> bool {
    ["//", "#", "```"].iter().any(|mark| text.starts_with(mark))
}

/// The text starts outside any string, and so does each line.
fn replace_non_finite(text: &mut Vec<u8>) {
    if NON_FINITE.iter().all(|(word, _)| memmem::find(text, word.as_bytes()).is_none()) {
        return;
    }
    let mut replaced = Vec::with_capacity(text.len());
    let mut rest = &text[..];
    let mut is_in_string = false;
    while let Some(&byte) = rest.first() {
        if !is_in_string
            && let Some((word, valid)) = NON_FINITE.iter().find(|(word, _)| rest.starts_with(word.as_bytes()))
        {
            replaced.extend(valid.as_bytes());
            rest = &rest[word.len()..];
        } else {
            is_in_string = (is_in_string ^ (byte == b'"')) && byte != b'\n';
            let (copied, after) = rest.split_at(if byte == b'\\' { rest.len().min(2) } else { 1 });
            replaced.extend(copied);
            rest = after;
        }
    }
    *text = replaced;
}

/// The library's message without its position, which counts from the start of the row.
pub(super) fn syntax_error(error: &serde_json::Error) -> Problem {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        _ if error.is_eof() => malformed("this row has no end; the file may be cut short"),
        _ if error.is_data() => malformed("a row must be an object or a list"),
        cut => malformed(cut.map_or(message.as_str(), |(cause, _)| cause)),
    }
}

pub(super) fn malformed(fault: impl Into<String>) -> Problem {
    Problem::Malformed { format: "JSON", fault: fault.into() }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(MembersVisitor)
    }
}

struct MembersVisitor;

impl<'a> Visitor<'a> for MembersVisitor {
    type Value = Members<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Members<'a>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Members::Named)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Members<'a>, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Members::Listed)
    }
}
