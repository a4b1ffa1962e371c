//! Copies of a timed world's cells, with every bit of a double, to find what has changed since.

use crate::Result;
use crate::engine::Engine;
use crate::grid::{Bands, Rect, Size, Store, Zones};

/// Each field's bands.
#[derive(Clone, Default)]
pub(crate) struct Kept(Vec<Bands>);

impl Kept {
    pub fn of(engine: &mut dyn Engine, fields: usize, size: Size, store: &Store) -> Result<Self> {
        let bands = |field| {
            let bands = Rect::whole(size).bands(Rect::BAND);
            store.gather(bands.map(|band| engine.read(field, band)))
        };
        (0..fields).map(bands).collect::<Result<_>>().map(Self)
    }

    /// The zones in which the engine's cells now differ.
    pub fn changes(&self, engine: &mut dyn Engine, size: Size) -> Result<Zones> {
        let mut zones = Zones::new(size);
        for (field, bands) in self.0.iter().enumerate() {
            for then in bands.iter() {
                let then = then?;
                for place in engine.read(field, then.rect)?.differences(&then) {
                    zones.mark(then.rect.position(place).map(|at| at as usize));
                }
            }
        }
        Ok(zones)
    }
}
