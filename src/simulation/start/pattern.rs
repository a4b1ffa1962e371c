//! A pattern as a start: where it goes, and its bands, of which only those with live cells are made.

use std::borrow::Cow;
use std::path::Path;

use super::blame;
use crate::Result;
use crate::formats::pattern::Pattern;
use crate::grid::{Bands, Patch, Rect, Store};
use crate::program::Field;
use crate::simulation::Setup;
use crate::value::{misfit, word_of};

pub(in crate::simulation) struct Seed<'a> {
    pub pattern: Cow<'a, Pattern>,
    /// The sides of the bounded grid that its rule names, if that is the model's too. An endless one is 0.
    pub home: Option<[usize; 2]>,
}

impl Seed<'_> {
    /// Where the file's (0, 0) goes in the grid, and whether that is anywhere but where it asks.
    fn place(&self, setup: &Setup, path: Option<&Path>) -> Result<([i64; 3], bool)> {
        let (size, pattern) = (setup.domain.size, &*self.pattern);
        let grid = size.extent();
        let fits = |rect: &Rect| (0..3).all(|axis| rect.extent[axis] <= grid[axis]);
        // A header may claim more than the cells need.
        let Some(rect) = [pattern.frame, pattern.live].into_iter().find(fits) else {
            let [width, height] = pattern.extent();
            let problem = format!("the start is {width}x{height}, larger than the {size} grid");
            return Err(blame(path, problem));
        };
        let centered =
            [0, 1, 2].map(|axis| ((grid[axis] - rect.extent[axis]) / 2) as i64 - rect.origin[axis]);
        let is_endless = |axis: usize| setup.plane.is_some_and(|plane| plane.endless[axis]);
        let sides = [0, 1].map(|axis| if is_endless(axis) { 0 } else { grid[axis] });
        if self.home != Some(sides) {
            return Ok((centered, false));
        }
        // In Golly, the top left cell of a grid is (-width / 2, -height / 2).
        let (position, mut asked) = (pattern.position(sides), centered);
        for axis in (0..2).filter(|&axis| !is_endless(axis)) {
            asked[axis] = position[axis] + grid[axis] as i64 / 2;
        }
        let live = pattern.live.moved(asked);
        Ok(match live.within(Rect::whole(size)) == Some(live) {
            true => (asked, false),
            false => (centered, true),
        })
    }

    /// The place in the grid of Golly's origin, along each axis that has no end.
    pub fn zero(&self, setup: &Setup, path: Option<&Path>) -> Result<[i64; 3]> {
        let (mut zero, position) = ([0; 3], self.pattern.position(self.home.unwrap_or_default()));
        let (place, _) = self.place(setup, path)?;
        for axis in (0..2).filter(|&axis| setup.plane.is_some_and(|it| it.endless[axis])) {
            zero[axis] = place[axis] - position[axis];
        }
        Ok(zero)
    }

    pub fn pack(
        mut self,
        setup: &Setup,
        field: &Field,
        path: Option<&Path>,
        store: &Store,
        mut note: impl FnMut(String),
    ) -> Result<Bands> {
        if field.bits() == 1 && self.pattern.survey.top_state > 1 {
            self.pattern.to_mut().forget_ages();
        }
        let (pattern, (place, is_moved)) = (&*self.pattern, self.place(setup, path)?);
        rule_note(pattern, setup)?.into_iter().for_each(&mut note);
        if is_moved {
            note("its position is off its grid, so it is centered".into());
        }
        let code = |state: u8| {
            let word = word_of(&field.ty, state.into()).map(|word| field.encode(word));
            word.ok_or_else(|| blame(path, misfit(state, &field.name, &field.ty)))
        };
        let mut codes = (0..=pattern.survey.top_state)
            .rev()
            .map(code)
            .collect::<Result<Vec<_>>>()?;
        codes.reverse();

        let grid = Rect::whole(setup.domain.size).moved(place.map(|at| -at));
        let frame = pattern.frame.within(grid).unwrap_or(pattern.live);
        let boxes = match codes[0] == field.encode(field.default) {
            true => pattern.survey.boxes(),
            false => vec![frame],
        };
        let boxes = boxes.iter().filter_map(|rect| rect.within(frame));
        let cells = (boxes.clone().map(|rect| rect.cells())).fold(0, u64::saturating_add);
        let bytes = (cells / 8).saturating_mul(field.bits().next_power_of_two().into());
        store.ensure_room(bytes, &format!("the start of `{}`", field.name))?;
        let boxes = Vec::from_iter(boxes.flat_map(|it| it.bands(Rect::BAND)));
        let dead = |rect: &Rect| Ok(Patch::filled(rect.moved(place), field.bits(), codes[0]));
        let mut bands = store.gather(boxes.iter().map(dead))?;
        pattern.deal(&boxes, |index, cells| {
            let patch = bands.get_mut(index)?;
            cells.within(boxes[index], |x, y, state| {
                patch.set(x, y, codes[usize::from(state)])
            });
            Ok(())
        })?;
        Ok(bands)
    }
}

/// What to tell of a pattern that runs under a rule of Golly's which it does not name.
#[cfg(feature = "formats")]
fn rule_note(pattern: &Pattern, setup: &Setup) -> Result<Option<String>> {
    use crate::import::golly::Rule;
    let (golly, inputs) = (setup.golly.as_deref(), setup.inputs(0));
    let Some(rule) = crate::simulation::output::rule_name(golly, &setup.program, inputs)? else {
        return Ok(None);
    };
    let Some(own) = &pattern.rule else {
        return Ok(Some(format!("it names no rule, and runs under {rule}")));
    };
    let name = own.split(':').next().unwrap_or(own).trim();
    let is_same = name.eq_ignore_ascii_case(&rule)
        || golly.is_some_and(|it| it.spelling == *own)
        || Rule::find(name, &[]).is_ok_and(|it| it.name == rule);
    let own = own.escape_debug();
    Ok((!is_same).then(|| format!("its rule is {own}, but it runs under {rule}")))
}

#[cfg(not(feature = "formats"))]
fn rule_note(_: &Pattern, _: &Setup) -> Result<Option<String>> {
    Ok(None)
}
