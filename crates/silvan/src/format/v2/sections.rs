//! A list of tagged sections: for each, four letters, a little-endian `u64` length, and one postcard value.
//!
//! A reader skips a section that it does not know if the tag begins with a small letter, and refuses the file otherwise.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::check;
use crate::format::encoding::{deserialize, serialize};
use crate::{Error, Result};

pub(super) type Tag = &'static [u8; 4];

pub(super) fn write_section(file: &mut Vec<u8>, tag: Tag, value: &impl Serialize) -> Result<()> {
    let bytes = serialize(value)?;
    file.extend(tag);
    file.extend((bytes.len() as u64).to_le_bytes());
    file.extend(bytes);
    Ok(())
}

/// The sections of a file that are among the known ones.
pub(super) struct Sections<'f>(Vec<(&'f [u8; 4], &'f [u8])>);

impl<'f> Sections<'f> {
    pub fn split(mut bytes: &'f [u8], known: &[Tag]) -> Result<Self> {
        let mut sections = Vec::new();
        while !bytes.is_empty() {
            let (tag, contents) = next_section(&mut bytes).ok_or(Error::DamagedModel("a section is cut short"))?;
            if known.contains(&tag) {
                check(sections.iter().all(|&(earlier, _)| earlier != tag), "a section appears twice")?;
                sections.push((tag, contents));
            } else if !tag[0].is_ascii_lowercase() {
                return Err(Error::NewerContent(tag.escape_ascii().to_string()));
            }
        }
        Ok(Self(sections))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.0.iter().any(|section| section.0 == tag)
    }

    pub fn optional<T: DeserializeOwned>(&self, tag: Tag) -> Result<Option<T>> {
        self.0.iter().find(|section| section.0 == tag).map(|section| deserialize(section.1)).transpose()
    }

    pub fn required<T: DeserializeOwned>(&self, tag: Tag) -> Result<T> {
        self.optional(tag)?.ok_or(Error::DamagedModel("a section is missing"))
    }
}

fn next_section<'f>(bytes: &mut &'f [u8]) -> Option<(&'f [u8; 4], &'f [u8])> {
    let (tag, rest) = bytes.split_first_chunk()?;
    let (len, rest) = rest.split_first_chunk()?;
    let (contents, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
    *bytes = rest;
    Some((tag, contents))
}
