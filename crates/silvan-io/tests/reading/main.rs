//! Files as people save them, and the tables that they must give.

mod arff;
mod decimals;
mod dialects;
mod folders;
mod formats;
mod json;
mod libsvm;
mod limits;
mod notations;
mod output;
mod queries;
mod records;
mod roles;
mod shape;
mod support;
mod survival;
mod typed;
mod values;
