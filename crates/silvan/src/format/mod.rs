//! The model file's frame: a magic number, a version and a checksum around the contents.
//!
//! No type of the engine is serialised. Each version has types of its own, so that the engine is free to change.

mod assemble;
mod compressed;
mod encoding;
#[cfg(test)]
mod tests;
mod v1;
mod v2;

use std::io::Read;
use std::path::Path;

pub use compressed::CompressedModel;

use crate::memory::ensure_room;
use crate::model::{Imputer, Model};
use crate::output::Sink;
use crate::{Error, Result, Run};

/// The first byte is not text, and the last would be spoiled by a change of line ends.
const MAGIC: &[u8; 8] = b"\x89SILVAN\n";

impl Model {
    /// The version of the model file that this release writes. It reads all up to this one.
    pub const FORMAT_VERSION: u32 = 2;

    /// The bytes of the model file. Equal models give equal bytes.
    pub fn to_bytes(&self, run: Run) -> Result<Vec<u8>> {
        self.ensure_room_to_save()?;
        frame(run, |bytes| v2::encode(self, bytes))
    }

    fn ensure_room_to_save(&self) -> Result<()> {
        // The trees are copied into arrays, which are then ranked and compressed.
        let targets: usize = self.trees().filter_map(|tree| Some(tree.leaves.targets.as_ref()?.count())).sum();
        let recorded: usize = self.trees().filter_map(|tree| Some(tree.recorded.as_ref()?.values.len())).sum();
        let answers = self.layout.nodes * self.outputs().len();
        ensure_room(answers + 2 * targets + recorded + self.schema().width() * 2, 80)
    }

    /// Reads the bytes of a model file. It checks them all, and runs no code from them.
    pub fn from_bytes(bytes: &[u8], run: Run) -> Result<Self> {
        let (version, contents) = unframe(bytes)?;
        run.execute(0, |_| if version == 1 { v1::decode(contents) } else { v2::decode(contents) })
    }

    /// Writes the model file. An old file stays until the new one is whole, a link stays a link, and a pipe or a device
    /// is written into, as [`Sink`] says.
    ///
    /// ```
    /// # use silvan::{Dataset, Model, Run, Settings, Table, Target};
    /// # let data = Dataset::new(Table::from_rows(vec![0.0, 1.0], 1)?, Target::text(["no", "yes"])?)?;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("model.silvan");
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// model.save(&path, Run::new())?;
    /// assert_eq!(Model::load(&path, Run::new())?, model);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>, run: Run) -> Result<()> {
        write(path.as_ref(), || self.to_bytes(run))
    }

    /// Reads a model file, as [`Model::from_bytes`] does.
    pub fn load(path: impl AsRef<Path>, run: Run) -> Result<Self> {
        Self::from_bytes(&read(path.as_ref())?, run)
    }
}

impl Imputer {
    /// The bytes of a model file that holds this imputer.
    pub fn to_bytes(&self, run: Run) -> Result<Vec<u8>> {
        frame(run, |bytes| v2::encode_imputer(self, bytes))
    }

    /// Reads such bytes. It checks them all, and runs no code from them.
    pub fn from_bytes(bytes: &[u8], run: Run) -> Result<Self> {
        let (version, contents) = unframe(bytes)?;
        run.execute(0, |_| if version == 1 { Err(Error::NotAnImputer) } else { v2::decode_imputer(contents) })
    }

    /// Writes the file, as [`Model::save`] does.
    pub fn save(&self, path: impl AsRef<Path>, run: Run) -> Result<()> {
        write(path.as_ref(), || self.to_bytes(run))
    }

    /// Reads the file, as [`Imputer::from_bytes`] does.
    pub fn load(path: impl AsRef<Path>, run: Run) -> Result<Self> {
        Self::from_bytes(&read(path.as_ref())?, run)
    }
}

/// A whole file, around the contents that `encode` appends.
fn frame(run: Run, encode: impl FnOnce(&mut Vec<u8>) -> Result<()> + Send) -> Result<Vec<u8>> {
    let mut bytes = [&MAGIC[..], &Model::FORMAT_VERSION.to_le_bytes()].concat();
    run.execute(0, |_| encode(&mut bytes))?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// The version and the contents of an intact file.
fn unframe(bytes: &[u8]) -> Result<(u32, &[u8])> {
    let cut_short = || Error::DamagedModel("it is cut short");
    let after_magic = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
    let (version, rest) = after_magic.split_first_chunk().ok_or_else(cut_short)?;
    let version = u32::from_le_bytes(*version);
    if version > Model::FORMAT_VERSION {
        return Err(Error::NewerFormat { found: version, supported: Model::FORMAT_VERSION });
    }
    let (contents, checksum) = rest.split_last_chunk::<4>().ok_or_else(cut_short)?;
    let intact = crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) == u32::from_le_bytes(*checksum);
    check(intact && version > 0, "it was cut short or changed")?;
    Ok((version, contents))
}

/// The path is checked before the bytes are made.
fn write(path: &Path, bytes: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    let sink = Sink::at(path)?;
    let bytes = bytes()?;
    Ok(sink.write(|file| file.write_all(&bytes))?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    // A large file of something else is refused unread.
    Read::take(&mut file, MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn check(holds: bool, problem: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::DamagedModel(problem)) }
}
