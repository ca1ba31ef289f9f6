//! The option that asks a survival model for the chance of surviving some times.

use clap::Args;
use silvan::{Model, Table};
use silvan_io::{quoted, quoted_list, survival_time};
use silvan_report::survival::TimeUnit;

use super::{Common, Field};
use crate::console;
use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct SurvivalTimes {
    /// For a survival model, add the chance of having no event up to each of these times, such as 90,365
    #[arg(long, value_name = "TIMES", value_delimiter = ',', allow_negative_numbers = true)]
    at: Vec<String>,
}

/// Distinct times, each with the user's spelling.
pub struct Times<'a>(Vec<(&'a str, f64)>);

impl SurvivalTimes {
    /// Reads the times in the unit of the model's own, and notes those that lie beyond them.
    pub fn for_model(&self, model: &Model) -> Result<Times<'_>> {
        let mut times = Vec::new();
        if self.at.is_empty() {
            return Ok(Times(times));
        }
        let survival = model.survival();
        let survival = survival
            .ok_or_else(|| Failure::WrongCall("--at needs a survival model, which `train --event` makes".into()))?;
        let expected = match survival.event_label().is_duration {
            true => "durations such as \"30 days\" or 12:00:00".into(),
            false => format!("numbers from 0 up, in the unit of {}", quoted(&model.outputs()[0].name)),
        };
        for text in self.at.iter().map(|text| text.trim()) {
            let time = survival_time(model, text);
            let time =
                time.ok_or_else(|| Failure::WrongCall(format!("--at takes {expected}, not {}", quoted(text))))?;
            if !times.contains(&(text, time)) {
                times.push((text, time));
            }
        }
        let last = survival.times().last().copied().unwrap_or_default();
        let late: Vec<&str> = times.iter().filter(|&&(_, time)| time > last).map(|&(text, _)| text).collect();
        if !late.is_empty() {
            console::notes(&[format!(
                "the training times end at {}, so the chances at {} are those of that time, and are likely too high",
                TimeUnit::of(model).spell(last),
                quoted_list(late)
            )]);
        }
        Ok(Times(times))
    }
}

impl Times<'_> {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Each row's chance of surviving each time.
    pub fn chances(&self, model: &Model, table: &Table, common: &Common) -> Result<Vec<f64>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let times: Vec<f64> = self.0.iter().map(|&(_, time)| time).collect();
        Ok(common.watched("rows", |run| model.survival_at(table, &times, run))?)
    }

    /// A column of the `chances` for each time.
    pub fn fields<'a>(&self, chances: &'a [f64]) -> Vec<Field<'a>> {
        let count = self.count();
        let field = |(index, (text, _)): (usize, &(&str, f64))| {
            Field::number(format!("survival_{text}"), move |row| chances[row * count + index])
        };
        self.0.iter().enumerate().map(field).collect()
    }
}
