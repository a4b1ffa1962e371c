//! Checks every one of a builder's choices, and packs the starts, before any engine is made.

use super::plane::Plane;
use super::setup::field_index;
use super::start::{self, Opened, Supplied};
use super::{Builder, Setup};
use crate::grid::{Domain, Seams};
use crate::program::Program;
use crate::{Boundary, Error, Result, Size};

/// More threads than any machine has cores; past it, starting them is what would fail.
const MAX_THREADS: usize = 4096;

impl Builder {
    /// The room around a pattern whose grid stands in for an endless one.
    pub(super) fn margin(&self, setup: &Setup) -> Option<u64> {
        let is_ours = self.size.is_none() && self.starts.is_empty() && setup.plane.is_none();
        let (_, pattern) = self.model.golly()?.start.as_ref().filter(|_| is_ours)?;
        let (endless, grid) = (self.model.boundary().endless_axes(), setup.domain.size);
        let room = |axis: usize| (grid.extent()[axis] - pattern.extent()[axis]) as u64 / 2;
        (0..2).filter(|&axis| endless[axis]).map(room).min()
    }

    pub(super) fn own_boundary(&self) -> Boundary {
        self.boundary.unwrap_or(match self.size {
            Some(_) => self.model.boundary().bounded(),
            None => self.model.boundary(),
        })
    }

    /// The size of the grid when neither the caller nor a start gives one.
    fn usual_size(&self, boundary: Boundary) -> Size {
        let golly = self.model.golly().filter(|_| boundary.is_endless());
        let tight = golly.and_then(|golly| match boundary {
            Boundary::Grow => Some(golly.start.as_ref()?.1.extent().into()),
            _ => golly.size_with(|side| side),
        });
        tight.unwrap_or(self.model.size_for(self.wishes.generations))
    }

    pub(super) fn ensure_threads(&self) -> Result<()> {
        if (self.wishes.threads).is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
            let problem = format!("the number of threads must be from 1 to {MAX_THREADS}");
            return Err(Error::Argument(problem));
        }
        Ok(())
    }

    pub(super) fn prepare(&self, notes: &mut Vec<String>) -> Result<(Setup, Vec<Supplied>)> {
        let program = self.model.program();
        self.ensure_threads()?;
        if self.resumed.is_some() {
            let problem = "a check is made from the model's start, and not from a snapshot";
            return Err(Error::Argument(problem.into()));
        }
        let mut setup = Setup::new(program.clone(), program.domain, self.seed.unwrap_or(0));
        for (name, value) in &self.params {
            setup.set(name, value)?;
        }

        let mut opened: Vec<(usize, Opened)> = Vec::new();
        for (name, source) in &self.starts {
            let field = field_index(program, name.as_deref())?;
            opened.push((field, source.open(program, field)?));
        }
        #[cfg(feature = "formats")]
        opened.extend(self.open_coded(notes)?);
        for (index, (field, _)) in opened.iter().enumerate() {
            if opened[..index].iter().any(|(other, _)| other == field) {
                let name = &program.fields[*field].name;
                return Err(Error::Argument(format!("`{name}` is given two starts")));
            }
        }
        let size = self.size.or(self.resampled_size(&opened));
        let size = size.or(start::common_size(&opened));
        let boundary = self.own_boundary();
        let size = self.with_planes(size.unwrap_or(self.usual_size(boundary)));
        (setup.domain, setup.golly) = (Domain { size, boundary }, self.model.golly().cloned());
        if opened.is_empty() {
            opened.extend(Opened::of_model(&self.model).map(|pattern| (0, pattern)));
        }
        if matches!(boundary, Boundary::Grow | Boundary::Surface(_)) {
            (self.model)
                .ensure_untimed(&format!("it cannot run with the boundary `{boundary}`"))?;
        }
        // Only its live cells are stored, so a pattern may be larger than any grid.
        let is_sparse = boundary.is_endless() && opened.iter().any(|it| !it.1.stretches());
        match check_domain(program, setup.domain) {
            Err(Error::TooLarge(_)) if is_sparse => {}
            checked => checked?,
        }
        if let Some(mut plane) = Plane::new(boundary, size) {
            plane.ensure_suits(&self.wishes)?;
            (setup.plane, setup.domain.boundary) = (Some(plane), Boundary::Fixed);
            let zero = opened.iter().find_map(|(_, start)| start.zero(&setup));
            plane.zero = zero.transpose()?.unwrap_or_default();
            setup.plane = Some(plane);
        }
        let mut supplied = self.lay_out(&mut setup, opened, notes)?;
        if setup.plane.is_some() && setup.map.is_some() {
            let problem = "a map has edges, so a world that starts from one cannot grow";
            return Err(Error::Argument(problem.into()));
        }
        self.fit_cdpp(&mut setup, &mut supplied, notes)?;
        setup.ensure_allowed()?;
        Ok((setup, supplied))
    }
}

/// Fails unless a program can run in this domain, memory aside.
pub(crate) fn check_domain(program: &Program, Domain { size, boundary }: Domain) -> Result<()> {
    let (sides, usual) = (size.sides(), program.domain.size);
    let dimensions = usual.sides().len();
    if sides.len() != dimensions {
        return Err(Error::Argument(format!(
            "the model is {dimensions}-D, so its size is written like {usual}, and not {size}"
        )));
    }
    if sides.contains(&0) {
        return Err(Error::Argument(format!("a {size} grid has no cells")));
    }
    if sides.iter().any(|&side| side > Size::MAX_SIDE) || size.cells() > 1 << 56 {
        return Err(Error::TooLarge(format!(
            "a {size} grid is too large: the limits are {} cells a side and 2^56 in all",
            Size::MAX_SIDE
        )));
    }
    if let Boundary::Surface(surface) = boundary {
        let is_local = !program.has_blocks() && program.passes().count() == program.stages.len();
        let is_sphere = boundary.seams() == Some(Seams::Sphere);
        let need = match sides {
            [width, height] if is_sphere && width != height => Some("equal sides"),
            [_, _] if is_local => None,
            _ => Some("a 2-D model that has no blocks, and reads no measure"),
        };
        if let Some(need) = need {
            return Err(Error::Argument(format!("a {size} {surface} needs {need}")));
        }
    }
    if program.has_blocks() && !(Domain { size, boundary }).suits_blocks() {
        return Err(Error::Argument(format!(
            "the model has blocks, so a grid that wraps needs even sides, and not {size}"
        )));
    }
    Ok(())
}
