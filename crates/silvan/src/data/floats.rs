//! Numbers of either float width, borrowed or owned.

use std::borrow::Cow;

use crate::kernels::memory::prefetch_line;

/// Numbers with NaN for a missing value. Slices and vectors of `f32` and `f64` convert into it without a copy.
#[derive(Clone, Debug)]
pub enum Floats<'a> {
    /// Each value counts as its exact float64 value.
    F32(Cow<'a, [f32]>),
    /// Values that differ can be separated, however close they are.
    F64(Cow<'a, [f64]>),
}

/// Evaluates `$body` with `$values` bound to the slice of whichever width.
macro_rules! with_floats {
    ($floats:expr, $values:ident => $body:expr) => {
        match $floats {
            $crate::data::Floats::F32($values) => $body,
            $crate::data::Floats::F64($values) => $body,
        }
    };
}
pub(crate) use with_floats;

pub(crate) trait Float: Copy + Default + From<f32> + PartialOrd + Send + Sync + 'static {
    fn widen(self) -> f64;
    fn is_finite(self) -> bool;
    fn nearest_f32(self) -> f32;
    /// The least float32 that is not below this value, so that `x <= t` keeps its truth for a float32 `t`.
    fn round_up(self) -> f32;
    fn wrap(values: Cow<'_, [Self]>) -> Floats<'_>;
}

impl Float for f32 {
    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }
    #[inline(always)]
    fn is_finite(self) -> bool {
        self.is_finite()
    }
    #[inline(always)]
    fn nearest_f32(self) -> f32 {
        self
    }
    #[inline(always)]
    fn round_up(self) -> f32 {
        self
    }
    fn wrap(values: Cow<'_, [Self]>) -> Floats<'_> {
        Floats::F32(values)
    }
}

impl Float for f64 {
    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
    #[inline(always)]
    fn is_finite(self) -> bool {
        self.is_finite()
    }
    #[inline(always)]
    fn nearest_f32(self) -> f32 {
        self as f32
    }
    #[inline(always)]
    fn round_up(self) -> f32 {
        // `next_up` without its branches, which would keep loops from being vectorised.
        let (nearest, step) = (self as f32, if self < 0.0 { -1 } else { 1 });
        f32::from_bits(nearest.to_bits().wrapping_add_signed(if f64::from(nearest) < self { step } else { 0 }))
    }
    fn wrap(values: Cow<'_, [Self]>) -> Floats<'_> {
        Floats::F64(values)
    }
}

macro_rules! floats_from {
    ($($float:ty),+) => {$(
        impl<'a> From<&'a [$float]> for Floats<'a> {
            fn from(values: &'a [$float]) -> Self {
                Float::wrap(Cow::Borrowed(values))
            }
        }
        impl<'a> From<&'a Vec<$float>> for Floats<'a> {
            fn from(values: &'a Vec<$float>) -> Self {
                values.as_slice().into()
            }
        }
        impl From<Vec<$float>> for Floats<'_> {
            fn from(values: Vec<$float>) -> Self {
                <$float>::wrap(Cow::Owned(values))
            }
        }
    )+};
}
floats_from!(f32, f64);

impl Floats<'_> {
    /// How many numbers there are.
    #[inline]
    pub fn len(&self) -> usize {
        with_floats!(self, values => values.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers, as float64.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.len()).map(|index| self.at(index))
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> f64 {
        with_floats!(self, values => values[index].widen())
    }

    pub(crate) fn borrowed(&self) -> Floats<'_> {
        with_floats!(self, values => (&**values).into())
    }

    pub(crate) fn into_owned(self) -> Floats<'static> {
        with_floats!(self, values => values.into_owned().into())
    }

    pub(crate) fn pick(&self, indices: impl Iterator<Item = usize>) -> Floats<'static> {
        with_floats!(self, values => indices.map(|index| values[index]).collect::<Vec<_>>().into())
    }
}

/// Every `step`-th number, from the `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub values: &'a Floats<'a>,
    pub first: usize,
    pub step: usize,
}

impl<'a> Strided<'a> {
    #[inline(always)]
    pub fn whole(values: &'a Floats<'a>) -> Self {
        Self { values, first: 0, step: 1 }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> f64 {
        self.values.at(self.first + index * self.step)
    }

    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        let at = self.first + index * self.step;
        with_floats!(self.values, values => prefetch_line(values.as_ptr().wrapping_add(at)));
    }
}

/// The power of two that brings `magnitude` near one, so that squares stay in range and nothing is rounded.
pub(crate) fn power_of_two_scale(magnitude: f64) -> f64 {
    libm::ldexp(1.0, (-libm::frexp(magnitude).1).clamp(-1022, 1023))
}

/// The greatest number whose nearest float32 does not exceed `threshold`.
pub(crate) fn last_rounding_within(threshold: f64) -> f64 {
    let nearest = threshold as f32;
    let below = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
    let halfway = f64::from(below).midpoint(below.next_up().into());
    match () {
        () if !halfway.is_finite() => threshold,
        () if halfway as f32 == below => halfway,
        () => halfway.next_down(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_threshold_parts_numbers_as_rounding_does() {
        for threshold in [0.0, -0.1, 0.1, 1.0, 1f32.next_up().into(), 1e-50, -3e38, 20_240_103.0] {
            let last = last_rounding_within(threshold);
            assert!(f64::from(last as f32) <= threshold && f64::from(last.next_up() as f32) > threshold, "{threshold}");
        }
        assert_eq!(last_rounding_within(f64::INFINITY), f64::INFINITY);
    }
}
