//! Figures for each cell of a world, as a world of their own that lies on the same map.

use super::choice::{self, Wishes};
use super::start::{Supplied, pack};
use super::{Builder, EngineKind, Setup, Simulation};
use crate::grid::{Bands, Rect, Store};
use crate::{Grid, Model, Result};

/// A world's grid, its place on the Earth and its nodata.
#[derive(Clone)]
pub(crate) struct Backdrop {
    setup: Setup,
    mask: Bands,
}

impl Simulation {
    pub(crate) fn backdrop(&mut self) -> Result<Backdrop> {
        let bands = |mask| {
            Rect::whole(self.setup.domain.size)
                .bands(Rect::BAND)
                .map(move |it| (mask, it))
        };
        let bands = self.setup.mask().into_iter().flat_map(bands);
        let mask = bands.map(|(mask, band)| self.chosen.engine.read(mask, band));
        Ok(Backdrop {
            mask: Store::default().gather(mask)?,
            setup: self.setup.clone(),
        })
    }
}

impl Backdrop {
    pub fn size(&self) -> crate::Size {
        self.setup.domain.size
    }

    /// A simulation whose one field, `probability`, has these values.
    pub fn with(&self, values: &Grid<f32>) -> Result<Simulation> {
        let (size, hex) = (self.size(), if self.setup.program.hex { "hex" } else { "" });
        let source = format!(
            "grid {size} {hex} fixed\nfield probability: float\ncolor = inferno(probability)"
        );
        let mut builder = Builder::new(&Model::from_source(&source)?);
        builder.wishes = Wishes {
            engine: EngineKind::Cpu,
            ..Wishes::default()
        };
        let (mut setup, _) = builder.run_levels(&mut Vec::new())?;
        setup.inherit_map(&self.setup)?;
        let bands = pack(values, &setup.program.fields[0], Rect::whole(size))?;
        let mask = setup.mask().map(|field| (field, self.mask.clone()));
        let supplied = [(0, bands)]
            .into_iter()
            .chain(mask)
            .map(|(field, bands)| Supplied { field, bands });
        let chosen = choice::start(&setup, &builder.wishes, supplied.collect())?;
        Ok(Simulation::new(&builder, setup, chosen, Vec::new(), None))
    }
}
