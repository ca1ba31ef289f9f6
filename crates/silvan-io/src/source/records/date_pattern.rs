//! The patterns of Java's `SimpleDateFormat`, such as `dd/MM/yyyy HH:mm`, in which ARFF declares its dates.

use jiff::civil::date;
use jiff::fmt::strtime;

/// The ways to write a time zone: `+0200`, `+02:00`, `+02`, and the names of UTC.
const ZONES: [&str; 7] = ["%z", "%:z", "%:::z", "GMT%:z", "Z", "UTC", "GMT"];

pub(super) struct DatePattern {
    pub source: String,
    /// The pattern for `strptime`, once for each way to write its time zone.
    formats: Vec<String>,
}

impl DatePattern {
    /// `None` if the pattern has a rare letter, such as that for the week of the year.
    pub fn new(source: &str) -> Option<Self> {
        let has_zone = source.contains(['z', 'Z', 'X']);
        let zones = &ZONES[..if has_zone { ZONES.len() } else { 1 }];
        let formats = zones.iter().map(|zone| translate(source, zone)).collect::<Option<_>>()?;
        Some(Self { source: source.to_owned(), formats })
    }

    /// Seconds since 1970, in UTC unless the text has an offset. Absent parts are those of 1970-01-01 00:00.
    pub fn seconds(&self, text: &str) -> Option<f64> {
        let parts = self.formats.iter().find_map(|format| strtime::parse(format, text).ok())?;
        let first = jiff::civil::Date::new(parts.year().unwrap_or(1970), parts.month().unwrap_or(1), 1).ok()?;
        let day = match parts.day_of_year() {
            Some(day) => first.with().day_of_year(day),
            None => first.with().day(parts.day().unwrap_or(1)),
        };
        let moment = day.build().ok()?.to_datetime(parts.to_time().ok()?);
        let seconds = moment.duration_since(date(1970, 1, 1).at(0, 0, 0, 0)).as_secs_f64();
        Some(seconds - f64::from(parts.offset().map_or(0, |offset| offset.seconds())))
    }
}

fn translate(pattern: &str, zone: &str) -> Option<String> {
    let mut format = String::new();
    // Text between apostrophes stands for itself, and two in a row stand for one.
    let pieces: Vec<&str> = pattern.split('\'').collect();
    for (index, piece) in pieces.iter().enumerate() {
        if piece.is_empty() && index > 0 && index + 1 < pieces.len() {
            format.push('\'');
        }
        let characters: Vec<char> = piece.chars().collect();
        for run in characters.chunk_by(|a, b| a == b) {
            if index % 2 == 1 || !run[0].is_ascii_alphabetic() {
                format.push_str(&String::from_iter(run).replace('%', "%%"));
                continue;
            }
            format.push_str(match (run[0], run.len()) {
                ('y', 2) => "%y",
                ('y', _) => "%Y",
                ('M', 1 | 2) => "%m",
                ('M', 3) => "%b",
                ('M', _) => "%B",
                ('d', _) => "%d",
                ('D', _) => "%j",
                ('E', 1..=3) => "%a",
                ('E', _) => "%A",
                ('H', _) => "%H",
                ('h', _) => "%I",
                ('a', _) => "%p",
                ('m', _) => "%M",
                ('s', _) => "%S",
                ('S', _) => "%f",
                ('z' | 'Z' | 'X', _) => zone,
                _ => return None,
            });
        }
    }
    Some(format)
}
