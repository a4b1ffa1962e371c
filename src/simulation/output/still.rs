//! A packed copy of just the cells that one output needs, for another thread to draw and encode.

use std::sync::Arc;

use super::job::Job;
use crate::grid::{Bands, Patch, Rect, Store};
use crate::program::{Formula, Inputs};
use crate::simulation::picture::Computed;
use crate::simulation::scene::{Cells, Scene};
use crate::simulation::{Setup, Simulation};
use crate::{Error, Result};

pub(super) struct Still {
    pub job: Arc<Job>,
    setup: Setup,
    /// In a world with no edge, the box that it is of.
    window: Option<Rect>,
    generation: u64,
    fields: Vec<(usize, Bands)>,
    /// The model's colors, if the engine computed them or they depend on cells outside the output.
    colors: Option<Bands>,
}

impl Still {
    /// About how much memory one takes.
    pub fn bytes(job: &Job, scene: &Scene) -> u64 {
        let colored = job.coloring.iter().flat_map(|it| it.fields(scene.program));
        let fields = job.fields(scene).into_iter().chain(colored);
        let bits: u32 = fields
            .map(|it| scene.program.fields[it].bits().next_power_of_two())
            .sum();
        // A color that depends on the place alone reads no field, but may come as a word a cell.
        let formula = job.coloring.as_ref().and_then(|it| it.formula(scene));
        (job.rect.cells()).saturating_mul(bits.max(formula.map_or(0, |_| 32)).into()) / 8
    }

    pub fn take(job: &Arc<Job>, simulation: &mut Simulation, window: Option<Rect>) -> Result<Self> {
        let (setup, generation) = (simulation.setup.clone(), simulation.generation);
        let store = simulation.wishes.store();
        let mut scene = simulation.scene(window);
        let colors = match job.coloring.as_ref().and_then(|it| it.formula(&scene)) {
            Some(formula) => computed(&mut scene, formula, job.rect, &store)?,
            None => None,
        };
        let mut wanted = job.fields(&scene);
        let coloring = job.coloring.iter().filter(|_| colors.is_none());
        wanted.extend(coloring.flat_map(|it| it.fields(scene.program)));
        wanted.sort_unstable();
        wanted.dedup();
        let read = |field| {
            let parts = store.cut(job.rect).into_iter();
            Ok((
                field,
                store.gather(parts.map(|it| scene.cells.read(field, it)))?,
            ))
        };
        let fields = wanted.into_iter().map(read).collect::<Result<_>>()?;
        Ok(Self {
            job: job.clone(),
            setup,
            window,
            generation,
            fields,
            colors,
        })
    }

    pub fn scene(&self) -> Scene<'_> {
        let scene = Scene::new(&self.setup, self.generation, self);
        match self.window {
            Some(window) => scene.through(&self.setup, window),
            None => scene,
        }
    }
}

fn computed(
    scene: &mut Scene,
    formula: &Formula,
    rect: Rect,
    store: &Store,
) -> Result<Option<Bands>> {
    let mut all = store.empty();
    let here = (formula.looks_around()).then(|| Computed::new(scene, formula));
    for part in store.cut(rect) {
        let mut patch = None;
        for band in part.bands(Rect::BAND) {
            let colors = match (scene.cells.colors(scene.inputs, formula, band)?, &here) {
                (Some(colors), _) => colors,
                (None, Some(here)) => here.over(scene, band)?,
                (None, None) => return Ok(None),
            };
            let patch = patch.get_or_insert_with(|| Patch::new(part, 32));
            for (row, colors) in rows(part, band).zip(colors.chunks(part.extent[0])) {
                patch.row_mut(row).copy_from_slice(colors);
            }
        }
        patch.map(|it| all.push(it)).transpose()?;
    }
    Ok(Some(all))
}

/// The rows of `whole` that a part of the same width has.
fn rows(whole: Rect, part: Rect) -> impl Iterator<Item = usize> {
    let [_, top, front] = [0, 1, 2].map(|axis| (part.origin[axis] - whole.origin[axis]) as usize);
    let height = part.extent[1];
    (0..part.rows()).map(move |row| (front + row / height) * whole.extent[1] + top + row % height)
}

impl Cells for &Still {
    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        let fits =
            |it: &&(usize, Bands)| it.0 == field && self.job.rect.hull(rect) == self.job.rect;
        let Some((_, bands)) = self.fields.iter().find(fits) else {
            return Err(Error::Argument(
                "a frame lacks some cells that it needs".into(),
            ));
        };
        let bits = self.setup.program.fields[field].bits();
        bands.read(rect, bits, 0).map(Arc::unwrap_or_clone)
    }

    /// A read costs nothing to start, and small ones stay in the cache. An allocator would also
    /// hand large ones back to the system after each frame, which interrupts the stepping thread.
    fn band(&self) -> usize {
        1 << 13
    }

    fn colors(&mut self, _: Inputs, _: &Formula, rect: Rect) -> Result<Option<Vec<u32>>> {
        let colors = self.colors.as_ref().map(|all| all.read(rect, 32, 0));
        Ok(colors.transpose()?.map(|it| it.unpack()))
    }
}
