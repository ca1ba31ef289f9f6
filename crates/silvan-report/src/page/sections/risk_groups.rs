//! A survival model's rows in groups of rising risk, each with its observed and its predicted survival curve.

use indicatif::HumanCount;
use silvan::data::{KaplanMeier, Outcome};
use silvan::{Result, Run};

use crate::draw::{Colour, Point};
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::page::{Basis, Findings, Rows};
use crate::plot::{Axis, Chart, round_step};
use crate::spelling::{name, percent};
use crate::wording::survival::TimeUnit;

/// A smaller table is halved, since the curve of a smaller group would be mostly chance.
const FEWEST_ROWS_FOR_THIRDS: usize = 90;
/// A curve is not drawn beyond the time at which fewer rows remain, or fewer than a quarter of a small group.
const FEWEST_FOLLOWED: usize = 5;
const MOST_STEPS: usize = 200;
/// The predicted chances of all rows are held at once, so a large table gets fewer times.
const MOST_CHANCES: usize = 1 << 23;
const FEWEST_TIMES: usize = 10;
const MOST_TIMES: usize = 80;
/// The series of these colours. The third is green, which would make a high risk look safe.
const BLUE: usize = 0;
const ORANGE: usize = 1;
const RED: usize = 5;

/// The scored rows, divided by their predicted risk.
struct RiskGroups {
    /// By rising risk. Rows of equal risk stay together, so there may be only one.
    groups: Vec<Group>,
    /// A round time up to which every group was followed.
    horizon: f64,
    unit: TimeUnit,
}

struct Group {
    name: &'static str,
    series: usize,
    rows: Vec<usize>,
    events: usize,
    observed: KaplanMeier,
    /// Where its curves end.
    last_time: f64,
}

impl RiskGroups {
    /// `None` unless the target is a survival time.
    fn of(findings: &Findings) -> Result<Option<Self>> {
        let Some(outcomes) = findings.data().target()?.as_survival() else { return Ok(None) };
        let parts = divide(findings.scored_rows().collect(), findings.predictions.values());
        let names: &[(&str, usize)] = match parts.len() {
            1 => &[("all rows", BLUE)],
            2 => &[("low risk", BLUE), ("high risk", RED)],
            _ => &[("low risk", BLUE), ("medium risk", ORANGE), ("high risk", RED)],
        };
        let groups =
            names.iter().zip(parts).map(|(&(name, series), rows)| Group::new(name, series, rows, outcomes, findings));
        let groups: Vec<Group> = groups.collect::<Result<_>>()?;
        let unit = TimeUnit::of(findings.model);
        let followed = groups.iter().map(|group| group.last_time).fold(f64::MAX, f64::min);
        // The groups differ most while the riskiest still has rows to lose.
        let halved = groups.last().and_then(|riskiest| riskiest.observed.median());
        let horizon = halved.map_or(followed, |median| followed.min(2.0 * median));
        Ok(Some(Self { horizon: unit.time(round_down(unit.count(horizon))), groups, unit }))
    }

    /// Each group's mean predicted chance of surviving each of the `times`.
    fn predict(&self, findings: &Findings, times: &[f64], run: Run) -> Result<Vec<Vec<f64>>> {
        let data = findings.data();
        let chances = match findings.basis {
            Basis::OutOfBag => findings.model.out_of_bag(data, run)?.survival_at(times)?,
            _ => findings.model.survival_at(data.table(), times, run)?,
        };
        let heaviest = data.weights().into_iter().flatten().copied().fold(0.0, f64::max);
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row] / heaviest);
        let curve = |Group { rows, .. }: &Group| {
            let total: f64 = rows.iter().map(|&row| weight(row)).sum();
            let sum =
                |time: usize| rows.iter().map(|&row| weight(row) * chances[row * times.len() + time]).sum::<f64>();
            (0..times.len()).map(|time| sum(time) / total).collect()
        };
        Ok(self.groups.iter().map(curve).collect())
    }
}

impl Group {
    fn new(
        name: &'static str,
        series: usize,
        rows: Vec<usize>,
        outcomes: &[Outcome],
        findings: &Findings,
    ) -> Result<Self> {
        let mut times: Vec<f64> = rows.iter().map(|&row| outcomes[row].time).collect();
        times.sort_by(|a, b| b.total_cmp(a));
        Ok(Self {
            name,
            series,
            events: rows.iter().filter(|&&row| outcomes[row].is_event).count(),
            observed: findings.data().kaplan_meier(&rows)?,
            last_time: times[(FEWEST_FOLLOWED - 1).min(times.len() / 4)],
            rows,
        })
    }

    /// The corners of the observed curve.
    fn steps(&self) -> Vec<Point> {
        let shown = &self.observed.times()[..self.observed.times().partition_point(|&time| time <= self.last_time)];
        let times = shown.iter().copied().step_by(shown.len().div_ceil(MOST_STEPS).max(1)).chain([self.last_time]);
        let mut corners = vec![[0.0, 1.0]];
        let mut chance = 1.0;
        for time in times {
            corners.push([time, chance]);
            chance = self.observed.at(time);
            corners.push([time, chance]);
        }
        corners
    }
}

/// Parts of about one size, by rising risk. None is empty.
fn divide(mut rows: Vec<usize>, risks: &[f64]) -> Vec<Vec<usize>> {
    rows.sort_by(|&a, &b| risks[a].total_cmp(&risks[b]));
    let count = if rows.len() < FEWEST_ROWS_FOR_THIRDS { 2 } else { 3 };
    let mut parts = vec![Vec::new(); count];
    let mut before = 0;
    for ties in rows.chunk_by(|&a, &b| risks[a] == risks[b]) {
        parts[(before + ties.len() / 2) * count / rows.len()].extend(ties);
        before += ties.len();
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// The number with only its first digit or two, and never a greater one.
fn round_down(number: f64) -> f64 {
    let step = round_step(number / 10.0);
    if step.is_normal() { (number / step).floor() * step } else { number }
}

pub fn section(findings: &Findings, run: Run) -> Result<Option<Section>> {
    let Some(risks) = RiskGroups::of(findings)? else { return Ok(None) };
    let end = risks.groups.iter().map(|group| group.last_time).fold(0.0, f64::max);
    let count = (MOST_CHANCES / findings.data().rows()).clamp(FEWEST_TIMES, MOST_TIMES);
    let mut times: Vec<f64> = (0..=count).map(|index| end * (index as f64 / count as f64)).collect();
    times.push(risks.horizon);
    let mut predicted = risks.predict(findings, &times, run)?;
    let at_horizon: Vec<f64> = predicted.iter_mut().filter_map(Vec::pop).collect();

    let text = "The rows are sorted by their predicted risk and divided into groups. A curve shows the share of a group \
        that has not yet had the event. The further apart the groups are, the better the model tells them apart. The \
        closer a dashed line is to the solid one, the more its chances can be trusted.";
    let figures = [curves(findings, &risks, &times, &predicted), table(&risks, &at_horizon)];
    let blocks = [Block::Text(text.into())].into_iter().chain(figures.map(|figure| Block::Figures(vec![figure])));
    Ok(Some(Section { id: "survival", title: "Survival by risk group", is_scored: true, blocks: blocks.collect() }))
}

fn curves(findings: &Findings, risks: &RiskGroups, times: &[f64], predicted: &[Vec<f64>]) -> Figure {
    let in_unit = |[time, chance]: Point| [risks.unit.count(time), chance];
    let title = risks.unit.title(&name(&findings.model.outputs()[0].name));
    let x = Axis::over(title, times.iter().map(|&time| risks.unit.count(time)));
    let mut chart = Chart::new(x, Axis::of_shares("share without the event"));
    for (group, chances) in risks.groups.iter().zip(predicted) {
        chart.line(group.series, group.steps().into_iter().map(in_unit));
        let points = times.iter().zip(chances).take_while(|&(&time, _)| time <= group.last_time);
        chart.dashed_line(group.series, points.map(|(&time, &chance)| in_unit([time, chance])));
    }
    let caption = "Solid lines are observed (Kaplan–Meier), and dashed lines are the mean predictions. \
        A group's lines end where only a few of its rows are still followed.";
    let legend = risks.groups.iter().map(|group| (Colour::of_series(group.series), group.name.into())).collect();
    Figure { legend, ..Figure::new("", Drawing::Chart(chart), caption) }
}

fn table(risks: &RiskGroups, predicted: &[f64]) -> Figure {
    let heading = ["group", "rows", "events", "median time", "observed", "predicted"].map(String::from).into();
    let lines = risks.groups.iter().zip(predicted).map(|(group, &predicted)| {
        let [rows, events] = [group.rows.len(), group.events].map(|count| HumanCount(count as u64).to_string());
        let median = group.observed.median().map_or("none".into(), |time| risks.unit.spell(time));
        vec![group.name.into(), rows, events, median, percent(group.observed.at(risks.horizon)), percent(predicted)]
    });
    let rows: Rows = [heading].into_iter().chain(lines).collect();
    let mut caption = format!(
        "The last two columns give the share without the event at time {}. \
        By the median time, half of a group has had the event.",
        risks.unit.spell(risks.horizon)
    );
    let lacks_median = risks.groups.iter().any(|group| group.observed.median().is_none());
    caption.extend(lacks_median.then_some(" A group that never gets that far has none."));
    Figure::new("", Drawing::grid("numbers", rows), caption)
}

#[cfg(test)]
mod tests {
    use super::{divide, round_down};

    #[test]
    fn rows_of_equal_risk_stay_together() {
        assert_eq!(divide((0..4).collect(), &[4.0, 1.0, 3.0, 2.0]), [[1, 3], [2, 0]]);
        assert_eq!(divide((0..4).collect(), &[2.0, 1.0, 1.0, 1.0]), [vec![1, 2, 3], vec![0]]);
        assert_eq!(divide((0..3).collect(), &[1.0; 3]), [[0, 1, 2]]);
    }

    #[test]
    fn the_horizon_is_round_and_within_the_times() {
        assert_eq!([1838.0, 73.0, 5.0, 0.0].map(round_down), [1800.0, 70.0, 5.0, 0.0]);
    }
}
