//! The scale of a plot, and its round ticks.

use super::calendar;
use crate::draw::{Anchor, Colour, Point, Shape, Text};
use crate::spelling::rounded;

/// The share of the range that is added at each end, so that marks keep off the frame.
const MARGIN: f64 = 0.04;
/// The characters of labels that fit side by side on a phone.
const CHARACTERS_ACROSS: usize = 30;
/// A label of so many characters can be centred even at an end, since the page's margin holds half of it.
const SHORT_LABEL: usize = 5;

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
}

pub struct Tick<'a> {
    /// In percent from the low end.
    pub at: f64,
    pub label: &'a str,
    /// A long label near an end grows inward.
    anchor: Anchor,
}

impl Tick<'_> {
    pub fn label_below(&self, point: Point, font_size: f64) -> Shape {
        let label = Text::new(self.label, point, font_size, Colour::GREY);
        Shape::Text(Text { anchor: self.anchor, offset: [0.0, 1.3 * font_size], ..label })
    }
}

impl Axis {
    /// An axis of numbers that holds these values.
    pub fn over(title: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = padded(values);
        let fits =
            |ticks: &Vec<(f64, String)>| ticks.iter().map(|tick| tick.1.len() + 1).sum::<usize>() <= CHARACTERS_ACROSS;
        let ticks = [6.0, 4.0, 2.0].into_iter().map(|most| number_ticks(low, high, most)).find(fits);
        Self { title: title.into(), low, high, ticks: ticks.unwrap_or_else(|| number_ticks(low, high, 2.0)) }
    }

    /// An axis from 0 to 1.
    pub fn of_shares(title: impl Into<String>) -> Self {
        Self::over(title, [0.0, 1.0])
    }

    /// An axis of seconds since 1970.
    pub fn of_times(values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::over("", values);
        Self { ticks: calendar::ticks(axis.low, axis.high).unwrap_or(axis.ticks), ..axis }
    }

    /// Gives an axis of numbers up to about so many ticks, where there is more room than on a phone.
    pub fn with_ticks(self, most: f64) -> Self {
        Self { ticks: number_ticks(self.low, self.high, most), ..self }
    }

    /// Leaves out the ticks between whole numbers.
    pub fn whole(mut self) -> Self {
        self.ticks.retain(|tick| tick.0.fract() == 0.0);
        self
    }

    pub fn titled(&self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self.clone() }
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// A value's place in percent from the low end.
    pub fn place(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * 100.0
    }

    /// The value at a place.
    pub fn value_at(&self, place: f64) -> f64 {
        self.low + (self.high - self.low) * (place / 100.0)
    }

    pub fn ticks(&self) -> impl Iterator<Item = Tick<'_>> {
        self.ticks.iter().map(|(value, label)| {
            let at = self.place(*value);
            // About half the label's width, in percent of an axis on a phone.
            let reach = 1.2 * label.len() as f64;
            let anchor = match at {
                _ if label.len() <= SHORT_LABEL => Anchor::Middle,
                _ if at < reach - 2.0 => Anchor::Start,
                _ if at > 102.0 - reach => Anchor::End,
                _ => Anchor::Middle,
            };
            Tick { at, label, anchor }
        })
    }

    /// The characters of the longest label.
    pub fn label_width(&self) -> usize {
        self.ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0)
    }
}

/// The least and the greatest of the finite values.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

/// The range of the values with its margins. Values that differ only by rounding get the range of a constant.
fn padded(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let [low, high] = extent(values).unwrap_or([0.0, 1.0]);
    let margin = match high.abs() {
        size if high - low > (size * 1e-12).max(1e-300) => MARGIN * high - MARGIN * low,
        ..1e-290 => 1.0,
        size => size / 10.0,
    };
    [(low - margin).max(f64::MIN / 2.0), (high + margin).min(f64::MAX / 2.0)]
}

/// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&step| step >= rough).unwrap_or(10.0 * power)
}

pub(super) fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |index| index as f64 * step)
}

fn number_ticks(low: f64, high: f64, most: f64) -> Vec<(f64, String)> {
    if low >= high {
        return Vec::new();
    }
    let step = round_step((high - low) / most);
    let size = high.abs().max(low.abs());
    let (unit, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|&(unit, _)| (f64::max(unit, 1e4)..1e3 * unit).contains(&size) && step >= unit / 10.0)
        .unwrap_or((1.0, ""));
    let label = |value: f64| if value == 0.0 { "0".into() } else { rounded(value / unit, 14) + suffix };
    multiples(low, high, step).map(|value| (value, label(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::Axis;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_are_round_and_short() {
        assert_eq!(labels(&Axis::of_shares("")), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(labels(&Axis::over("", [15e3, 5e5])), ["0", "100k", "200k", "300k", "400k", "500k"]);
        assert_eq!(labels(&Axis::over("", [1.0, 3.0]).whole()), ["1", "2", "3"]);
    }

    #[test]
    fn any_values_get_a_place() {
        for ends in [[0.0; 2], [7.0; 2], [-1e300, 1e300], [0.0, 5e-324], [f64::MIN, f64::MAX], [f64::MAX; 2]] {
            let axis = Axis::over("", ends);
            assert!(ends.iter().all(|&end| (0.0..=100.0).contains(&axis.place(end))), "{ends:?}");
            assert!(labels(&axis).len() <= 7);
        }
    }

    #[test]
    fn times_get_ticks_of_the_calendar() {
        let days = |count: f64| Axis::of_times([0.0, count * 86_400.0]);
        assert_eq!(labels(&days(1100.0)), ["1970", "1971", "1972", "1973"]);
        assert_eq!(labels(&days(200.0)), ["1970-01", "1970-04", "1970-07"]);
        assert_eq!(labels(&days(2.0)), ["1970-01-01", "1970-01-02", "1970-01-03"]);
        assert_eq!(labels(&days(0.1)), ["00:00:00", "01:00:00", "02:00:00"]);
    }
}
