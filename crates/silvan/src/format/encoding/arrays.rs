//! Compressed arrays. Each is stored by field and by byte, which compresses far better than by node.

use std::io::Read;
use std::marker::PhantomData;
use std::ops::{BitOrAssign, Range, Shl};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::format::check;
use crate::memory::ensure_room;
use crate::prepare::ranking::Ranker;
use crate::{Error, Result};

/// Higher levels gain little, since the arrays have skewed bytes but few repeats.
const LEVEL: i32 = 1;
/// How far a serialised value may exceed its compressed size, plus a flat allowance. Text comes nowhere near it.
const MOST_EXPANSION: usize = 1024;
const FLAT_ALLOWANCE: usize = 64 << 20;

/// Zstandard needs at least four bytes for each block of 128 KiB.
const MOST_ZSTD_EXPANSION: usize = 32 << 10;

fn decompress(packed: &[u8], most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = zstd::Decoder::with_buffer(packed)?.take(most as u64 + 1).read_to_end(&mut bytes);
    check(read.is_ok_and(|len| len <= most), "an array cannot be decompressed")?;
    Ok(bytes)
}

pub(crate) fn serialize(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value).map_err(std::io::Error::other)?)
}

pub(crate) fn deserialize<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Error::DamagedModel("its contents are malformed")),
    }
}

/// Any value, serialised and compressed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Packed(Vec<u8>);

impl Packed {
    pub fn new(value: &impl Serialize) -> Result<Self> {
        Ok(Self(zstd::bulk::compress(&serialize(value)?, LEVEL)?))
    }

    pub fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        deserialize(&decompress(&self.0, self.0.len() * MOST_EXPANSION + FLAT_ALLOWANCE)?)
    }
}

/// Unsigned integers as planes of bytes, from the least significant on. There is always at least one plane, so that
/// a file holds bytes for every element that it claims.
#[derive(Serialize, Deserialize)]
pub(crate) struct Integers {
    len: usize,
    planes: Vec<ByteBuf>,
}

impl Integers {
    pub fn new<T: Copy + Into<u64>>(values: &[T]) -> Result<Self> {
        let width = values.iter().fold(1, |bits, &value| bits | value.into()).ilog2() / 8 + 1;
        let plane = |byte: u32| {
            let bytes: Vec<u8> = values.iter().map(|&value| (value.into() >> (8 * byte)) as u8).collect();
            zstd::bulk::compress(&bytes, LEVEL).map(ByteBuf::from)
        };
        Ok(Self { len: values.len(), planes: (0..width).map(plane).collect::<Result<_, _>>()? })
    }

    pub fn unpack<T: Unsigned>(&self) -> Result<Vec<T>> {
        self.decompress()?.get(0..self.len)
    }

    pub fn decompress<T: Unsigned>(&self) -> Result<Planes<T>> {
        check((1..=size_of::<T>()).contains(&self.planes.len()), "an array has the wrong width")?;
        let could_hold_all = |plane: &ByteBuf| self.len / MOST_ZSTD_EXPANSION <= plane.len();
        check(self.planes.iter().all(could_hold_all), "an array has the wrong length")?;
        // Most integers are then turned into something larger.
        ensure_room(self.len, self.planes.len() + size_of::<T>() + size_of::<f64>())?;
        let plane = |packed: &ByteBuf| {
            let bytes = zstd::bulk::decompress(packed, self.len).ok().filter(|bytes| bytes.len() == self.len);
            bytes.ok_or(Error::DamagedModel("an array cannot be decompressed"))
        };
        Ok(Planes(self.planes.iter().map(plane).collect::<Result<_>>()?, PhantomData))
    }
}

pub(crate) trait Unsigned: Copy + From<u8> + Shl<usize, Output = Self> + BitOrAssign {}

impl<T: Copy + From<u8> + Shl<usize, Output = T> + BitOrAssign> Unsigned for T {}

/// Decompressed [`Integers`], of which a part at a time can be put together while it is needed.
pub(crate) struct Planes<T>(Vec<Vec<u8>>, PhantomData<T>);

impl<T: Unsigned> Planes<T> {
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    pub fn get(&self, range: Range<usize>) -> Result<Vec<T>> {
        let lowest = self.0[0].get(range.clone()).ok_or(Error::DamagedModel("an array has the wrong length"))?;
        let mut values = Vec::from_iter(lowest.iter().map(|&part| T::from(part)));
        for (byte, plane) in self.0.iter().enumerate().skip(1) {
            let parts = values.iter_mut().zip(&plane[range.clone()]);
            parts.for_each(|(value, &part)| *value |= T::from(part) << (8 * byte));
        }
        Ok(values)
    }
}

/// Floats without NaN, as the distinct values and an index into them for each element.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reals {
    /// The differences between the bits of the rising distinct values, less the trailing zeros that all share.
    steps: Integers,
    trailing_zeros: u32,
    indices: Integers,
}

impl Reals {
    pub fn new(values: &[f64]) -> Result<Self> {
        let mut ranker = Ranker::default();
        let bits: Vec<u64> = ranker.rank(values).distinct(values).iter().map(|value| (value + 0.0).to_bits()).collect();
        let trailing_zeros = bits.iter().fold(1 << 63, |all, bits| all | bits).trailing_zeros();
        let previous = std::iter::once(0).chain(bits.iter().map(|&bits| ordered(bits, trailing_zeros)));
        let step = |(&bits, previous): (&u64, u64)| ordered(bits, trailing_zeros) - previous;
        let steps: Vec<u64> = bits.iter().zip(previous).map(step).collect();
        Ok(Self { steps: Integers::new(&steps)?, trailing_zeros, indices: Integers::new(&ranker.ranks)? })
    }

    pub fn unpack(&self) -> Result<Vec<f64>> {
        self.decompress()?.get(0..self.indices.len)
    }

    pub fn decompress(&self) -> Result<Dictionary> {
        check(self.trailing_zeros < 64, "an array has the wrong width")?;
        let mut key = 0u64;
        let next = |step: u64| {
            key = key.wrapping_add(step);
            let bits = key << self.trailing_zeros;
            f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !key << self.trailing_zeros })
        };
        let distinct: Vec<f64> = self.steps.unpack()?.into_iter().map(next).collect();
        check(!distinct.iter().any(|value| value.is_nan()), "it holds NaN")?;
        Ok(Dictionary { distinct, indices: self.indices.decompress()? })
    }
}

/// Decompressed [`Reals`], as [`Planes`] are for integers.
pub(crate) struct Dictionary {
    distinct: Vec<f64>,
    indices: Planes<u32>,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn get(&self, range: Range<usize>) -> Result<Vec<f64>> {
        let indices = self.indices.get(range)?;
        let greatest = indices.iter().copied().max();
        check(greatest.is_none_or(|index| (index as usize) < self.distinct.len()), "an index lies beyond its array")?;
        Ok(indices.into_iter().map(|index| self.distinct[index as usize]).collect())
    }
}

/// The bits of a float as an integer that sorts like it.
fn ordered(bits: u64, trailing_zeros: u32) -> u64 {
    (if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }) >> trailing_zeros
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reals_come_back_exactly() {
        let wide = vec![0.1, -0.1, 0.0, f64::INFINITY, f64::MIN, 5e-324, 0.1];
        for values in [vec![], vec![0.0; 3], vec![-2.0, 1.5, -2.0, -0.25, 1024.0], wide] {
            assert_eq!(Reals::new(&values).unwrap().unpack().unwrap(), values);
        }
    }
}
