//! The settings that are a count, or a rule that gives one once the table is known.

use super::named;
use crate::Result;
use crate::error::require;

/// How many features to draw. The result is rounded down, and is at least one and at most all.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(rename_all = "kebab-case", expecting = "expected sqrt, log2, log2+1, third, all or a number")
)]
#[non_exhaustive]
pub enum MaxFeatures {
    /// The square root of their number; a forest's default for classes.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// One more than that, as in Breiman's paper.
    #[cfg_attr(feature = "serde", serde(rename = "log2+1"))]
    Log2PlusOne,
    /// A third; a forest's default for regression.
    Third,
    /// Every one.
    All,
    /// This many.
    #[cfg_attr(feature = "serde", serde(untagged))]
    Count(usize),
    /// This share, above 0 and at most 1.
    #[cfg_attr(feature = "serde", serde(untagged))]
    Fraction(f64),
}

named!(MaxFeatures {
    Sqrt => "sqrt",
    Log2 => "log2",
    Log2PlusOne => "log2+1",
    Third => "third",
    All => "all",
} Self::Count(_) | Self::Fraction(_) => "number");

impl From<Amount> for MaxFeatures {
    fn from(amount: Amount) -> Self {
        match amount {
            Amount::Count(count) => Self::Count(count),
            Amount::Fraction(share) => Self::Fraction(share),
        }
    }
}

impl MaxFeatures {
    /// The number drawn out of `features`.
    pub fn of(self, features: usize) -> usize {
        let features = features.max(1);
        let count = match self {
            Self::Sqrt => features.isqrt(),
            Self::Log2 => features.ilog2() as usize,
            Self::Log2PlusOne => features.ilog2() as usize + 1,
            Self::Third => features / 3,
            Self::All => features,
            Self::Count(count) => count,
            Self::Fraction(share) => (share * features as f64) as usize,
        };
        count.clamp(1, features)
    }

    pub(crate) fn check(self, setting: &'static str) -> Result<()> {
        match self {
            Self::Count(count) => require(count >= 1, setting, "must be at least 1"),
            Self::Fraction(share) => require(share > 0.0 && share <= 1.0, setting, "must be above 0 and at most 1"),
            _ => Ok(()),
        }
    }
}

/// A number of rows. A plain number converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(untagged, expecting = "expected a count or a share"))]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This share of the training rows, whatever their weights.
    Fraction(f64),
}

impl From<usize> for Amount {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl Amount {
    pub(crate) fn of(self, rows: usize, round: fn(f64) -> f64) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(share) => (round(share * rows as f64) as usize).max(1),
        }
    }

    pub(crate) fn share_of(self, rows: usize) -> f64 {
        match self {
            Self::Count(count) => count as f64 / rows as f64,
            Self::Fraction(share) => share,
        }
    }

    pub(crate) fn check(self, setting: &'static str, least: usize, greatest_share: f64) -> Result<()> {
        match self {
            Self::Count(count) => require(count >= least, setting, &format!("must be at least {least}")),
            Self::Fraction(share) => {
                require(share > 0.0, setting, "must be above 0")?;
                require(share <= greatest_share, setting, &format!("must be at most {greatest_share} as a fraction"))
            }
        }
    }
}
