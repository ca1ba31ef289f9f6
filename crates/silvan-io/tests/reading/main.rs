//! Files as people save them, and the tables that they must give.

mod dialects;
mod formats;
mod limits;
mod output;
mod roles;
mod shape;
mod support;
mod values;
