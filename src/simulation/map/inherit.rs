//! Puts a new rule on the map that a world already lies on.

use std::sync::Arc;

use super::{Map, metres, rewrite};
use crate::Result;
use crate::simulation::Setup;

impl Setup {
    /// Adds the hidden field that leaves all but this many cells out of the world, and gives its index.
    pub(in crate::simulation) fn add_mask(&mut self, cells: u64) -> usize {
        rewrite::add_mask(Arc::make_mut(&mut self.program), cells)
    }

    /// Takes the place, the nodata and the size of a cell from the setup of an older rule.
    pub(in crate::simulation) fn inherit_map(&mut self, old: &Setup) -> Result<()> {
        let Some(map) = &old.map else {
            return Ok(());
        };
        let mask = map.mask.map(|_| self.add_mask(map.cells));
        for (name, metres) in metres::NAMES
            .into_iter()
            .zip(map.cell_metres.into_iter().flatten())
        {
            let mut params = self.program.params.iter().zip(&self.params);
            if params
                .any(|(it, &word)| metres::is_side(name, &it.name, &it.ty) && word == it.default)
            {
                self.set(name, &metres.into())?;
            }
        }
        let nodata = map.nodata.iter().filter_map(|&(field, number)| {
            Some((self.field(&old.program.fields[field].name).ok()?, number))
        });
        self.map = Some(Arc::new(Map {
            mask,
            nodata: nodata.collect(),
            place: map.place.clone(),
            ..**map
        }));
        Ok(())
    }
}
