//! The periods of pandas, such as months and quarters, which Arrow and Parquet hold as counts from 1970.

use jiff::civil::{Date, date};

const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const SECONDS_PER_DAY: f64 = 86_400.0;

/// The length of a column's periods, and where the one numbered zero starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frequency(Step);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Months { length: i64, first: i64 },
    Days { length: i64, first: i64 },
    BusinessDays,
    Seconds(i64),
    PerSecond(i64),
}

impl Frequency {
    /// The frequency of an Arrow extension type with this name and metadata, if it is that of pandas' periods.
    ///
    /// ```
    /// use silvan_io::value::Frequency;
    ///
    /// let months = Frequency::of_extension("pandas.period", r#"{"freq": "M"}"#).unwrap();
    /// assert_eq!(months.start(1), Some(31.0 * 86_400.0));
    /// ```
    pub fn of_extension(name: &str, metadata: &str) -> Option<Self> {
        let alias =
            metadata.split('"').skip_while(|&part| part != "freq").nth(2).filter(|_| name == "pandas.period")?;
        // Periods of `2D` are still numbered by the day.
        let alias = alias.trim_start_matches(|c: char| c.is_ascii_digit());
        let (length, end) = alias.split_once('-').unwrap_or((alias, ""));
        let end_among = |names: &[&str]| names.iter().position(|&name| name == end).map(|index| index as i64);
        Some(Self(match length {
            "Y" | "A" => Step::Months { length: 12, first: end_among(&MONTHS)? - 11 },
            "Q" => Step::Months { length: 3, first: end_among(&MONTHS)? - 11 },
            "M" => Step::Months { length: 1, first: 0 },
            // 1970 began on a Thursday, in the week that has the number 1 if weeks end on Sundays.
            "W" => Step::Days { length: 7, first: end_among(&WEEKDAYS)? - 10 },
            "D" => Step::Days { length: 1, first: 0 },
            "B" => Step::BusinessDays,
            "h" | "H" => Step::Seconds(3600),
            "min" | "T" => Step::Seconds(60),
            "s" | "S" => Step::Seconds(1),
            "ms" | "L" => Step::PerSecond(1_000),
            "us" | "U" => Step::PerSecond(1_000_000),
            "ns" | "N" => Step::PerSecond(1_000_000_000),
            _ => return None,
        }))
    }

    /// When the period of this number starts, in seconds since 1970. Months end with the year 9999.
    pub fn start(self, number: i64) -> Option<f64> {
        let steps = |length: i64, first| number.checked_mul(length)?.checked_add(first);
        Some(match self.0 {
            Step::Months { length, first } => {
                let month = steps(length, first)?;
                let day = Date::new((1970 + month.div_euclid(12)).try_into().ok()?, month.rem_euclid(12) as i8 + 1, 1);
                day.ok()?.duration_since(date(1970, 1, 1)).as_secs() as f64
            }
            Step::Days { length, first } => steps(length, first)? as f64 * SECONDS_PER_DAY,
            Step::BusinessDays => {
                let since_monday = steps(1, 3)?;
                (since_monday.div_euclid(5) as f64 * 7.0 + since_monday.rem_euclid(5) as f64 - 3.0) * SECONDS_PER_DAY
            }
            Step::Seconds(length) => steps(length, 0)? as f64,
            Step::PerSecond(count) => number as f64 / count as f64,
        })
    }
}
