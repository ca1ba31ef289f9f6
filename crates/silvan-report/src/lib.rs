//! Pictures and readable forms of Silvan's models: a tree as rules, JSON, DOT or SVG, plots as SVG or PNG, and a
//! report as one HTML [`Page`].
//!
//! ```
//! use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};
//! use silvan_report::TreeView;
//!
//! let table = Table::from_rows(vec![1.0, 2.0, 8.0, 9.0], 1)?.named(["size"])?;
//! let data = Dataset::new(table, Target::text(["small", "small", "large", "large"])?)?;
//! let model = Settings::new(Algorithm::Tree).fit(&data, Run::new())?;
//!
//! let mut rules = Vec::new();
//! TreeView::new(&model, 0)?.write_text(&mut rules)?;
//! assert!(String::from_utf8(rules)?.contains("size ≤ 5 → small"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod boundary;
mod curve;
mod draw;
mod left_out;
mod page;
mod plot;
mod selection;
mod spelling;
mod tree;
mod wording;

pub use boundary::Boundary;
pub use curve::plot_curve;
pub use draw::Picture;
pub use left_out::LeftOut;
pub use page::{Basis, Findings, Page, PageOptions};
pub use selection::{describe_selection, rank_candidates};
pub use spelling::{counted, describe_division, is_of_any_size, measure, spell_threshold};
pub use tree::{AddsTo, MAX_DRAWN_NODES, TreeView, USUAL_DRAWN_DEPTH};
pub use wording::grids::Rows;
pub use wording::{Interface, Reasons, describe, grids, notes_on_comparison, survival, warnings};
