//! Where a world lies on the Earth, and which of its cells are outside it.
//!
//! All of it is settled before an engine exists: engines see only a program and its starts.

#[cfg(feature = "formats")]
mod burn;
#[cfg(feature = "formats")]
mod codes;
#[cfg(feature = "formats")]
mod inherit;
#[cfg(feature = "formats")]
mod locate;
#[cfg(feature = "formats")]
mod metres;
#[cfg(feature = "formats")]
mod rewrite;
#[cfg(feature = "formats")]
mod scan;

#[cfg(feature = "formats")]
pub(super) use codes::Column;

use super::start::Resampling;
use super::start::{Canvas, Opened, Supplied};
use super::{Builder, Setup};
#[cfg(feature = "formats")]
use crate::formats::gis::Place;
use crate::program::Field;
pub(super) use crate::program::MASK;
use crate::{Result, Size};

/// What a builder was told about maps.
#[derive(Clone, Debug, Default)]
pub(super) struct Wishes {
    resampling: Option<Resampling>,
    #[cfg(feature = "formats")]
    extent: Option<[f64; 4]>,
    /// Each map of codes, and its table.
    #[cfg(feature = "formats")]
    coded: Vec<[std::path::PathBuf; 2]>,
    #[cfg(feature = "formats")]
    burns: Vec<burn::Burn>,
}

#[cfg(feature = "mpi")]
impl Wishes {
    pub fn is_empty(&self) -> bool {
        self.resampling.is_none()
            && self.extent.is_none()
            && self.coded.is_empty()
            && self.burns.is_empty()
    }
}

/// What a world knows from the rasters that it started from. It is written to snapshots as it stands,
/// so a change to it, or to a place, is a new version of that format.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(not(feature = "formats"), allow(dead_code))]
pub(crate) struct Map {
    /// The index of a hidden `bool` field, after the model's own, that is true at nodata cells.
    ///
    /// Every field of the model must hold its default there: rules read such cells unguarded.
    pub mask: Option<usize>,
    /// How many cells are in the world.
    pub cells: u64,
    /// The width and height of the middle cell in metres, if a raster or a sidecar says.
    pub cell_metres: Option<[f64; 2]>,
    /// That of the whole grid.
    #[cfg(feature = "formats")]
    pub place: Option<Place>,
    /// Each field whose raster had a number for nodata, with that number.
    pub nodata: Vec<(usize, f64)>,
}

/// Whether a field was added here. Its name then has a space, as none in a model can.
pub(super) fn is_hidden(field: &Field) -> bool {
    field.name.contains(' ')
}

impl Builder {
    /// Stretches each start to the whole grid, in place of centering it. Patterns are left as they
    /// are. With no [size](Self::size), the grid is that of the first map, or else the first start.
    pub fn resample(mut self, method: Resampling) -> Self {
        self.maps.resampling = Some(method);
        self
    }

    /// Levels make a world of any size from the same starts, so theirs always stretch.
    fn resampling(&self) -> Option<Resampling> {
        let has_levels = self.model.has_levels();
        self.maps
            .resampling
            .or(has_levels.then_some(Resampling::Auto))
    }

    pub(super) fn resampled_size(&self, opened: &[(usize, Opened)]) -> Option<Size> {
        self.resampling()?;
        let mut starts = opened.iter().map(|(_, start)| start);
        #[cfg(feature = "formats")]
        if let Some(first) = starts.clone().find(|it| locate::place_of(it).is_some()) {
            return Some(first.size);
        }
        starts.find(|it| it.stretches()).map(|it| it.size)
    }

    /// Packs the starts, and fits the setup to the map that they make.
    pub(super) fn lay_out(
        &self,
        setup: &mut Setup,
        opened: Vec<(usize, Opened)>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Supplied>> {
        #[cfg(feature = "formats")]
        let (mut map, source) = self.locate(setup, &opened, notes)?;
        #[cfg(feature = "formats")]
        {
            map.cell_metres = self.cells_of_heightmap(setup, &opened);
        }
        let store = self.wishes.store();
        let mut outside = Canvas::new(setup.domain.size, 1, 0, &store);
        let supplied = opened.into_iter().map(|(field, start)| {
            let bands = start.pack(setup, field, self.resampling(), &mut outside, &store, notes)?;
            Ok(Supplied { field, bands })
        });
        let supplied = supplied.collect::<Result<Vec<_>>>()?;
        #[cfg(feature = "formats")]
        let supplied = {
            let mut supplied = supplied;
            map.cell_metres = self.measure_cells(setup, &map, &mut supplied, notes)?;
            self.burn_all(setup, &map, source.as_deref(), &mut supplied)?;
            rewrite::leave_out(setup, &mut map, outside.into_bands()?, &mut supplied, notes)?;
            let is_map = map.place.is_some() || map.mask.is_some() || map.cell_metres.is_some();
            setup.map = is_map.then(|| map.into());
            supplied
        };
        Ok(supplied)
    }
}
