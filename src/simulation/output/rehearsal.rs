//! A look ahead at a run, which leaves no trace. The copy is kept as bands, since a run to stability
//! takes the engine's own checkpoint.

use crate::grid::{Rect, join_rows};
use crate::{Result, Simulation};

impl Simulation {
    /// Lets `run` step and look ahead, then puts back the cells, the generation and the parameters.
    /// Draws depend only on the seed and the generation, so the same steps will do the same again.
    pub fn rehearse<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Result<T> {
        self.model.ensure_untimed("a run of it cannot be undone")?;
        let (setup, generation) = (self.setup.clone(), self.generation);
        let (fields, size) = (&setup.program.fields, setup.domain.size);
        let bits: u64 = fields
            .iter()
            .map(|it| u64::from(it.bits().next_power_of_two()))
            .sum();
        let occupied = setup.plane.and_then(|_| self.chosen.engine.occupied());
        let boxes = occupied.map_or(vec![Rect::whole(size)], |it| join_rows(it.boxes));
        let store = self.wishes.store();
        store.ensure_room(
            boxes.iter().map(Rect::cells).sum::<u64>() / 8 * bits,
            "a copy of the cells to come back to",
        )?;
        let saved = (0..fields.len()).map(|field| {
            let bands = boxes.iter().flat_map(|rect| rect.bands(Rect::BAND));
            store.gather(bands.map(|band| self.chosen.engine.read(field, band)))
        });
        let saved = saved.collect::<Result<Vec<_>>>()?;
        let choices = self.choices.len();
        let outcome = run(self);
        if !std::sync::Arc::ptr_eq(&setup.program, &self.setup.program) {
            let problem = "the rule was changed within a rehearsal, so the cells were not put back";
            return Err(crate::Error::Argument(problem.into()));
        }
        (self.setup, self.generation) = (setup, generation);
        // The world stays where it was last moved to, as if it had gone there now.
        let moved = self.choices.drain(choices..).next_back();
        self.choices
            .extend(moved.map(|it| crate::Choice { generation, ..it }));
        self.stir();
        if self.setup.plane.is_some() {
            self.chosen.engine.set_background(&self.setup.defaults());
        }
        for (field, bands) in saved.into_iter().enumerate() {
            (bands.drain()).try_for_each(|patch| self.chosen.engine.write(field, &patch?))?;
        }
        Ok(outcome)
    }
}
