//! The inner loops of gradient boosting.
//!
//! | to | see |
//! |---|---|
//! | work out gradients | [`math`] |
//! | round a row's gradient and hessian into one word | [`words`] |
//! | find, divide and add up the rows of a leaf | [`chunks`] |
//! | sum words by bin, and bins by cut | [`histogram`] |
//! | find the best cut | [`cuts`] |

pub(crate) mod chunks;
pub(crate) mod cuts;
pub(crate) mod histogram;
pub(crate) mod math;
pub(crate) mod words;
