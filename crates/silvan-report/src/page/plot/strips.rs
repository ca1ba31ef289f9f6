//! A plot of named rows along one axis. The names are HTML, so that long ones wrap in any script.

use askama::Template;

use super::{Axis, Dot};

#[derive(Template)]
#[template(path = "strips.html")]
pub struct Strips {
    pub axis: Axis,
    /// Of each strip, in pixels.
    pub height: u32,
    pub strips: Vec<Strip>,
}

/// Places are in percent of the axis.
#[derive(Default)]
pub struct Strip {
    pub name: String,
    pub remark: String,
    pub bar: Option<[f64; 2]>,
    pub whisker: Option<[f64; 2]>,
    pub dots: Vec<Dot>,
}
