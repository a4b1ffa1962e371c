//! Constant tables, which a pass reads at an index that it computes.

use std::sync::Arc;

/// The words of all of a program's tables, one table after another. Cloning them is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tables(Arc<Vec<u32>>);

/// Where one table lies among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Table {
    pub start: u32,
    /// Its last index.
    pub last: u32,
    /// Its greatest word.
    pub most: u32,
}

impl Tables {
    /// As many as any device can bind.
    pub const MAX_WORDS: usize = 1 << 21;

    /// Adds a table of at least one word.
    pub fn add(&mut self, words: &[u32]) -> Table {
        let start = self.0.len() as u32;
        Arc::make_mut(&mut self.0).extend(words);
        Table {
            start,
            last: words.len() as u32 - 1,
            most: words.iter().copied().max().unwrap_or(0),
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.0
    }

    pub fn of(&self, table: Table) -> &[u32] {
        &self.0[table.start as usize..][..=table.last as usize]
    }

    /// A table's word. An index past its end, or a negative one, reads the last.
    pub fn get(&self, table: Table, index: u32) -> u32 {
        self.of(table)[index.min(table.last) as usize]
    }
}
