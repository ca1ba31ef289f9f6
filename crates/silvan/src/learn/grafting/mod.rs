//! Grows a forest on every row of a table that no one machine can hold.
//!
//! The table comes in *parts*, which all have the same columns and classes. The trees are divided into groups, and the
//! trees of a group share their first splits, the *top*. Its leaves divide the rows into *regions*. Regions are packed
//! into *lots*, each of which fits in memory. The caller moves the bytes between these steps:
//!
//! | step | for each | call |
//! |---|---|---|
//! | count the rows, weights and levels | part | [`Census::of`], [`Census::add`] |
//! | grow the tops on a random sample | table | [`Settings::grow_tops`](crate::Settings::grow_tops), [`Top::check_depth`] |
//! | cut the rows into a piece for each lot | top and part | [`Top::route`] |
//! | grow each tree's subtree in each region | top and lot | [`Top::grow`] |
//! | put the subtrees in the place of the top's leaves | top | [`Top::graft`] |
//!
//! [`Model::with_members`](crate::Model::with_members) then joins the groups. The bytes are for the same release of this
//! crate, and are no file format.
//!
//! ```
//! use silvan::learn::grafting::{Budget, Census};
//! use silvan::{Run, Settings, Synthetic};
//!
//! let table = Synthetic::regression().rows(3000).dataset()?;
//! let every = |step, first| table.select(&Vec::from_iter((first..3000).step_by(step)));
//! let (parts, sample) = ([every(2, 0)?, every(2, 1)?], every(3, 0)?);
//! let (settings, run) = (Settings::default().trees(10), Run::new());
//!
//! let mut census = Census::of(&settings, &parts[0])?;
//! census.add(Census::of(&settings, &parts[1])?)?;
//! let mut groups = Vec::new();
//! for top in settings.grow_tops(&census, &sample, Budget::new(1000), run)? {
//!     let mut lots = vec![Vec::new(); top.lots()];
//!     for (number, part) in parts.iter().enumerate() {
//!         top.route(&settings, part, number, run)?.into_iter().for_each(|(lot, piece)| lots[lot].push(piece));
//!     }
//!     let grown = lots.iter().map(|pieces| top.grow(&settings, pieces, run));
//!     groups.push(top.graft(&settings, &grown.collect::<Result<Vec<_>, _>>()?, run)?);
//! }
//! assert_eq!(groups[0].with_members(&groups, run)?.trees().len(), 10);
//! # Ok::<(), silvan::Error>(())
//! ```

mod bags;
mod budget;
mod census;
mod dividing;
mod leaf_size;
mod levels;
mod pieces;
mod planning;
mod subtrees;
mod ties;
mod top;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use budget::Budget;
pub use census::Census;
pub use top::Top;

use crate::{Error, Result};

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value).map_err(std::io::Error::other)?)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| foreign_bytes())
}

fn foreign_bytes() -> Error {
    Error::Incompatible("the bytes are not from this fit; every machine needs the same release of Silvan".into())
}
