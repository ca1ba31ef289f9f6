//! Notices categories that may be numbers or dates in a spelling that no parser knows, such as `5'11"` or `4.1/5`.
//!
//! A cell's *pattern* is its text with each number as `9` and each run of words as `a`.

use std::collections::{HashMap, HashSet};

use silvan::data::Concern;

use super::MOST_NUMBERED_CLASSES;
use crate::quote::quoted;

const FEWEST_LEVELS: usize = 10;
const SAMPLED_LEVELS: usize = 200;

/// A remark on these distinct levels, among so many rows, if they are many and four in five have one pattern with digits.
pub(crate) fn remark_on_pattern(levels: &[impl AsRef<str>], rows: usize) -> Option<String> {
    if levels.len() < FEWEST_LEVELS {
        return None;
    }
    let sample: Vec<&str> = levels.iter().step_by(levels.len().div_ceil(SAMPLED_LEVELS)).map(AsRef::as_ref).collect();
    let mut by_pattern: HashMap<String, Vec<&str>> = HashMap::new();
    sample.iter().for_each(|level| by_pattern.entry(pattern(level)).or_default().push(level));
    let (usual, cells) = by_pattern.into_iter().find(|(_, cells)| 5 * cells.len() >= 4 * sample.len())?;
    // Digits alone are codes, or they would have been read as numbers.
    if !usual.contains('9') || cells.iter().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let is_mostly_distinct = 2 * levels.len() > rows;
    let are_many = levels.len() > MOST_NUMBERED_CLASSES;
    let is_suspect = if usual.starts_with('a') {
        // Ids and free text are named as such.
        is_mostly_distinct && are_many && Concern::of_levels(levels, rows).is_none()
    } else {
        // In numbered labels, such as `1. Married`, the words differ as much as the numbers.
        let words: HashSet<String> = cells.iter().map(|cell| cell.matches(char::is_alphabetic).collect()).collect();
        is_mostly_distinct || are_many && 2 * words.len() <= cells.len()
    };
    is_suspect.then(|| {
        let example = quoted(cells[0]);
        format!("has {} different cells like {example}, which are read as categories, without any order", levels.len())
    })
}

fn pattern(cell: &str) -> String {
    let mut pattern = String::new();
    for character in cell.chars() {
        let class = match character {
            _ if character.is_numeric() => '9',
            _ if character.is_alphabetic() => 'a',
            '.' | ',' | ' ' | '+' | '-' if !pattern.ends_with('9') => continue,
            '.' | ',' | ' ' => continue,
            other => other,
        };
        if !pattern.ends_with(class) {
            pattern.push(class);
        }
    }
    pattern
}
