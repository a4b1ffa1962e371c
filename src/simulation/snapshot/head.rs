//! All of a snapshot but its cells, and the world that it describes.
//!
//! These types are written to files as they stand, so a change to one is a new version of the format.

use std::sync::Arc;

use crate::devs::Clock;
use crate::grid::Domain;
use crate::import::golly::Bounds;
use crate::model::Identity;
use crate::program::{Param, Role};
use crate::simulation::map::Map;
use crate::simulation::plane::Plane;
use crate::simulation::prepare::check_domain;
use crate::simulation::{Setup, Simulation};
use crate::{Boundary, Error, Model, Result, Size};

#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::simulation) struct Head {
    pub model: Identity,
    pub ground: Ground,
    pub generation: u64,
    pub seed: u64,
    /// The name and the word of each parameter.
    params: Vec<(String, u32)>,
    map: Option<Map>,
    /// The word of each field outside the bands, if they leave any cells out.
    pub background: Option<Vec<u32>>,
    pub clock: Option<Clock>,
}

/// What an engine is made for. One that is on the same ground can take a snapshot's cells.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::simulation) struct Ground {
    /// In a world with no edge, those of its start.
    sides: Vec<usize>,
    /// Its name, or else the suffix of a rule that gives it.
    boundary: String,
    /// Where the caller's origin lies in that start.
    zero: [i64; 3],
    /// The number of cells that are not nodata, if any are.
    unmasked: Option<u64>,
}

fn misfit(what: &str) -> Error {
    Error::Argument(format!("the snapshot's {what} does not suit the model"))
}

/// The name that a parameter is kept under. A hidden one's own may be that of one of the model's.
fn key(param: &Param) -> String {
    match param.role {
        Role::User => param.name.clone(),
        _ => format!("hidden {}", param.name),
    }
}

impl Ground {
    pub fn of(sim: &Simulation) -> Self {
        let (setup, size) = (&sim.setup, sim.setup.domain.size);
        let start = setup.plane.map(|plane| plane.start);
        let corner = start.map_or([0; 3], |it| it.origin);
        let size = start.map_or(size, |it| size.with_extent(it.extent));
        let bounds = setup.golly.as_ref().and_then(|golly| golly.bounds);
        let map = setup.map.as_ref().filter(|map| map.mask.is_some());
        Self {
            sides: size.sides().into(),
            boundary: match (sim.boundary(), bounds) {
                (boundary @ Boundary::Surface(_), Some(bounds)) => {
                    Bounds { boundary, ..bounds }.to_string()
                }
                (boundary, _) => boundary.to_string(),
            },
            zero: [0, 1, 2].map(|axis| setup.zero()[axis] - corner[axis]),
            unmasked: map.map(|it| it.cells),
        }
    }

    pub fn domain(&self) -> Result<Domain> {
        let boundary = match self.boundary.strip_prefix(':') {
            Some(suffix) => Bounds::parse(suffix).ok().flatten().map(|it| it.boundary),
            None => self.boundary.parse().ok(),
        };
        let size = Size::from_sides(&self.sides).filter(|_| self.zero.iter().all(is_near));
        let (size, boundary) = size.zip(boundary).ok_or_else(|| misfit("grid"))?;
        Ok(Domain { size, boundary })
    }
}

/// Whether a coordinate leaves room for the sums that are made of it.
fn is_near(at: &i64) -> bool {
    at.unsigned_abs() < 1 << 62
}

impl Head {
    /// With no background.
    pub fn of(sim: &mut Simulation) -> Result<Self> {
        let (setup, timed) = (&sim.setup, sim.chosen.engine.as_timed_mut());
        let clock = timed.map(|timed| timed.clock(setup.inputs(sim.generation)));
        let names = setup.program.params.iter().map(key);
        Ok(Self {
            model: sim.model.identity().clone(),
            generation: sim.generation,
            seed: setup.seed,
            params: names.zip(setup.params.iter().copied()).collect(),
            map: setup.map.as_deref().cloned(),
            background: None,
            clock: clock.transpose()?,
            ground: Ground::of(sim),
        })
    }

    /// Fails unless it is of this model.
    pub fn ensure_of(&self, model: &Model) -> Result<()> {
        if let Some(other) = self.model.unlike(model.identity()) {
            return Err(Error::Argument(format!("the snapshot is of {other}")));
        }
        let fields = &model.program().fields;
        let suits = |words: &Vec<u32>| {
            let (own, mask) = words.split_at(fields.len().min(words.len()));
            let mut own = own.iter().zip(fields);
            words.len() == fields.len() + usize::from(self.ground.unmasked.is_some())
                && own.all(|(&word, field)| field.ty.has(word))
                && mask.iter().all(|&word| word <= 1)
        };
        let is_sound = self.background.as_ref().is_none_or(suits);
        match is_sound && self.clock.is_some() == model.is_timed() {
            true => Ok(()),
            false => Err(misfit("content")),
        }
    }

    /// Gives a world on the same ground its seed, its parameters and its place on the Earth.
    pub fn impress(&self, setup: &mut Setup) -> Result<()> {
        let params = setup.program.params.iter().map(|param| {
            let found = self.params.iter().find(|it| it.0 == key(param));
            let word = found.map_or(param.initial(self.seed), |it| it.1);
            let is_allowed = param.ty.has(word) && param.admits(word);
            (is_allowed.then_some(word)).ok_or_else(|| misfit(&format!("`{}`", param.name)))
        });
        setup.params = params.collect::<Result<_>>()?;
        let mask = setup.program.mask();
        setup.map = (self.map.clone()).map(|map| Arc::new(Map { mask, ..map }));
        setup.seed = self.seed;
        Ok(())
    }

    /// Its world, without cells. One with no edge is still on the grid of its start.
    pub fn setup(&self, model: &Model) -> Result<Setup> {
        let domain @ Domain { size, boundary } = self.ground.domain()?;
        let mut setup = Setup::new(model.program().clone(), domain, self.seed);
        match check_domain(&setup.program, domain) {
            Err(Error::TooLarge(_)) if boundary.is_endless() => {}
            checked => checked?,
        }
        setup.golly = model.golly().cloned();
        if let Some(plane) = Plane::new(boundary, size) {
            let zero = self.ground.zero;
            (setup.plane, setup.domain.boundary) = (Some(Plane { zero, ..plane }), Boundary::Fixed);
        }
        let is_plain = setup.plane.is_none() && boundary.seams().is_none();
        if (model.is_timed() && !is_plain) || (self.map.is_none() && self.ground.unmasked.is_some())
        {
            return Err(misfit("grid"));
        }
        #[cfg(feature = "formats")]
        if let Some(cells) = self.ground.unmasked {
            setup.add_mask(cells);
        }
        self.impress(&mut setup)?;
        Ok(setup)
    }
}
