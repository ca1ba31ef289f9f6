//! The values that settings take, their names, and the record of them that a model keeps.

mod amounts;
mod choices;
mod names;
mod record;

pub use amounts::{Amount, MaxFeatures};
pub use choices::{Algorithm, Base, ClassWeights, EarlyStopping, FeatureSampling, Loss, Monotonic, Threshold, Vote};
pub use names::Named;
pub(crate) use names::named;
pub use record::{Record, Value};

/// Builder methods that each set the field of their name: of `self`, or of the `$part` of it.
macro_rules! setters {
    (in $part:ident: $($(#[$doc:meta])+ $name:ident: $value:ty;)+) => {$(
        $(#[$doc])+
        #[must_use]
        pub fn $name(mut self, $name: $value) -> Self {
            self.$part.$name = $name.into();
            self
        }
    )+};
    ($($(#[$doc:meta])+ $name:ident: $value:ty;)+) => {$(
        $(#[$doc])+
        #[must_use]
        pub fn $name(self, $name: $value) -> Self {
            Self { $name: $name.into(), ..self }
        }
    )+};
}
pub(crate) use setters;
