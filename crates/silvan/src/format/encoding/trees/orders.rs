//! The orders of levels that the trees of a sum share. A file holds each once, and the trees hold its index.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::format::check;
use crate::format::encoding::Integers;
use crate::model::{LevelOrder, Model};

/// The distinct listed orders of a model, by their first use.
#[derive(Default)]
pub(crate) struct SharedOrders<'m> {
    distinct: Vec<&'m [u32]>,
    /// Going by address spares reading a long order again for each tree that has it.
    index_by_address: HashMap<usize, u32>,
}

impl<'m> SharedOrders<'m> {
    /// Only a sum or an isolation forest shares any. Orders are told apart by their contents, so that equal models give equal bytes.
    pub fn of(model: &'m Model) -> Self {
        let mut shared = Self::default();
        let mut index_by_contents = HashMap::new();
        let trees = model.trees().filter(|_| model.combiner().totals().is_some());
        for (_, order) in trees.flat_map(|tree| &tree.orders) {
            let LevelOrder::Listed(positions) = order else { continue };
            shared.index_by_address.entry(positions.as_ptr().addr()).or_insert_with(|| {
                *index_by_contents.entry(&positions[..]).or_insert_with(|| {
                    shared.distinct.push(positions);
                    shared.distinct.len() as u32 - 1
                })
            });
        }
        shared
    }

    pub(super) fn index_of(&self, positions: &[u32]) -> Option<u32> {
        self.index_by_address.get(&positions.as_ptr().addr()).copied()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredOrders {
    lengths: Vec<usize>,
    positions: Integers,
}

impl StoredOrders {
    /// `None` if there are none.
    pub fn new(SharedOrders { distinct, .. }: &SharedOrders) -> Result<Option<Self>> {
        let lengths = distinct.iter().map(|order| order.len()).collect();
        let store = || Ok(Self { lengths, positions: Integers::new(&distinct.concat())? });
        (!distinct.is_empty()).then(store).transpose()
    }

    pub fn checked(self) -> Result<Vec<Arc<[u32]>>> {
        let positions: Vec<u32> = self.positions.unpack()?;
        let mut rest = &positions[..];
        let orders: Vec<_> = self.lengths.iter().map_while(|&len| rest.split_off(..len).map(Arc::from)).collect();
        check(orders.len() == self.lengths.len() && rest.is_empty(), "an array has the wrong length")?;
        check(are_positions(&positions), "an order of categories is malformed")?;
        Ok(orders)
    }
}

pub(super) fn are_positions(positions: &[u32]) -> bool {
    positions.iter().all(|position| position >> LevelOrder::MOST_BITS == 0)
}
