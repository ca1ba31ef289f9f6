//! What a survival target holds for each row, and what its events are called.

/// How long a row was observed, and how that ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Finite and not negative.
    pub time: f64,
    /// Whether the event happened then. Otherwise the row is *censored*: its event is only known to come later.
    pub is_event: bool,
}

/// Where a table holds the events of a survival target. A model keeps it, so that other tables can be read alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventLabel {
    /// The name of the column; `event` by default.
    pub name: String,
    /// The cells that mean an event. Empty if the column holds plain truth values.
    pub events: Vec<String>,
    /// The column's other cells.
    pub censored: Vec<String>,
    /// Whether the times are seconds, and not plain numbers.
    pub is_duration: bool,
}

impl Default for EventLabel {
    fn default() -> Self {
        Self { name: "event".into(), events: Vec::new(), censored: Vec::new(), is_duration: false }
    }
}
