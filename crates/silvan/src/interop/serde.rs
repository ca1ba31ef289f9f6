//! The types whose serialised form is not that of their fields. The others derive theirs, and `learn::form` has that
//! of the settings.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_bytes::ByteBuf;

use crate::evaluate::Confusion;
use crate::model::Metric;
use crate::settings::{Named, Record};
use crate::{Algorithm, Base, Criterion, Loss, Model, Run, Vote};

/// A model is the bytes of its [file](Model::to_bytes), so later releases read it as they read the file.
impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes(Run::new()).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&ByteBuf::deserialize(deserializer)?, Run::new()).map_err(de::Error::custom)
    }
}

/// A map from each setting's name to its value.
impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}

/// The `labels`, and in `counts` the true class, the predicted class and the rows of each pair that has any.
impl Serialize for Confusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let counts = self.counts.iter().map(|(&(truth, predicted), &rows)| [truth, predicted, rows]);
        let mut fields = serializer.serialize_struct("Confusion", 2)?;
        fields.serialize_field("labels", self.labels())?;
        fields.serialize_field("counts", &Vec::from_iter(counts))?;
        fields.end()
    }
}

/// Choices go by the names that the command and Python know.
macro_rules! by_name {
    ($($choice:ty),+) => {$(
        impl Serialize for $choice {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> Deserialize<'de> for $choice {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                choice_of(&String::deserialize(deserializer)?)
            }
        }
    )+};
}
by_name!(Algorithm, Base, Criterion, Loss, Vote);

fn choice_of<T: Named, E: de::Error>(name: &str) -> Result<T, E> {
    T::from_name(name).ok_or_else(|| {
        let names = Vec::from_iter(T::CHOICES.iter().map(|(choice, _)| choice.name()));
        E::custom(format!("`{name}` is not one of {}", names.join(", ")))
    })
}
