//! Things that move over the cells, and what they may see and do.

use std::any::Any;

use super::Order;
use crate::{Edit, Edited, Error, Grid, Result, Simulation, Size, Value, ValueType};

/// Something with a place and a state of its own, which reads the cells near it and edits them.
///
/// A recording keeps clones of it, and replays it. So what it does must follow from its own fields and
/// its [`Surroundings`] alone, and never from a clock or from state that its clones share.
///
/// ```
/// use cellmill::scenario::{Agent, Session, Surroundings};
/// use cellmill::{Edit, Model, Simulation};
///
/// /// Walks east, and eats what it finds.
/// #[derive(Clone)]
/// struct Goat { at: [i64; 2], eaten: u32 }
///
/// impl Agent for Goat {
///     fn position(&self) -> Vec<f64> { self.at.map(|it| it as f64).into() }
///
///     fn act(&mut self, world: &mut Surroundings) -> cellmill::Result<()> {
///         let ahead = [self.at[0] + 1, self.at[1]];
///         if world.near("grass", self.at, 1)?.get(ahead) == Some(1.0) {
///             world.edit(&Edit::cell(ahead).set("grass", false))?;
///             (self.at, self.eaten) = (ahead, self.eaten + 1);
///         }
///         Ok(())
///     }
/// }
///
/// let meadow = Simulation::builder(&Model::from_source("grid 8x8\nfield grass: bool = true")?).build()?;
/// let mut session = Session::builder(meadow).agent("Billy", Goat { at: [0, 3], eaten: 0 }).start()?;
/// session.seek(20)?;
/// assert_eq!(session.agent::<Goat>("Billy")?.eaten, 7);
/// session.seek(1)?;
/// assert_eq!(session.agent::<Goat>("Billy")?.eaten, 2);
/// # Ok::<(), cellmill::Error>(())
/// ```
pub trait Agent: Any + Send {
    /// Where it is, in cells and x first.
    fn position(&self) -> Vec<f64>;

    /// Takes its turn, which comes at each tick, the first included.
    fn act(&mut self, world: &mut Surroundings) -> Result<()>;

    /// What reports and histories tell of it, besides its position.
    fn state(&self) -> Vec<(&str, Value)> {
        Vec::new()
    }

    /// Takes an order in place of any that it has, or says why that makes no sense. It should only look
    /// at the world here, since each order of a plan is first tried on a clone.
    ///
    /// It ends the task in a later turn, with [`Surroundings::finish`] or [`Surroundings::fail`].
    fn obey(&mut self, order: &Order, world: &mut Surroundings) -> Result<()> {
        let (name, verb) = (world.name(), &order.verb);
        Err(Error::Argument(format!(
            "`{name}` takes no orders, such as `{verb}`"
        )))
    }
}

/// An agent that can be copied behind a pointer.
pub(super) trait Twin: Agent {
    fn twin(&self) -> Box<dyn Twin>;
}

impl<T: Agent + Clone> Twin for T {
    fn twin(&self) -> Box<dyn Twin> {
        Box::new(self.clone())
    }
}

/// An agent of a session.
pub(super) struct Member {
    pub name: String,
    pub agent: Box<dyn Twin>,
    /// The action whose order it is carrying out.
    pub task: Option<usize>,
}

impl Clone for Member {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            agent: self.agent.twin(),
            task: self.task,
        }
    }
}

impl Member {
    pub fn new(name: String, agent: impl Agent + Clone) -> Self {
        Self {
            name,
            agent: Box::new(agent),
            task: None,
        }
    }

    pub fn agent<T: Agent>(&self) -> Option<&T> {
        (&*self.agent as &dyn Any).downcast_ref()
    }
}

/// The world, as an agent has it for a turn. Only the cells that it asks for are read back.
pub struct Surroundings<'a> {
    sim: &'a mut Simulation,
    name: &'a str,
    now: u64,
    /// The agents before it, and those after it.
    others: [&'a [Member]; 2],
    pub(super) said: Vec<String>,
    /// Set once its task has ended, with the reason if it failed.
    pub(super) ended: Option<Option<String>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(
        sim: &'a mut Simulation,
        name: &'a str,
        now: u64,
        others: [&'a [Member]; 2],
    ) -> Self {
        Self {
            sim,
            name,
            now,
            others,
            said: Vec::new(),
            ended: None,
        }
    }

    /// The agent's own name.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The present tick.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// The simulation, for its parameters, its size and its model.
    pub fn simulation(&self) -> &Simulation {
        self.sim
    }

    /// A field within `radius` cells of `center` along each axis, as far as the grid goes.
    pub fn near(&mut self, field: &str, center: impl AsRef<[i64]>, radius: u32) -> Result<Nearby> {
        let (center, radius) = (center.as_ref(), i64::from(radius));
        let ty = self.sim.field_type(field)?;
        let (size, endless) = (self.sim.size(), self.sim.boundary().endless_axes());
        if center.len() != size.sides().len() {
            let problem = format!("{center:?} is not a cell of a {size} grid");
            return Err(Error::Argument(problem));
        }
        let span = |(axis, at): (usize, &i64)| {
            let (first, end) = (at.saturating_sub(radius), at.saturating_add(radius + 1));
            let (first, end) = match endless[axis] {
                true => (first, end),
                false => (first.max(0), end.min(size.sides()[axis] as i64)),
            };
            (first, end.saturating_sub(first).max(0) as usize)
        };
        let (origin, sides): (Vec<_>, Vec<_>) = center.iter().enumerate().map(span).unzip();
        let size = Size::try_from(&sides[..])?;
        let values = match size.cells() {
            0 => Grid::new(size, Vec::new())?,
            _ => self.sim.read_region(field, &origin, size)?,
        };
        Ok(Nearby { origin, values, ty })
    }

    /// Changes cells, as [`Simulation::edit`] does.
    pub fn edit(&mut self, edit: &Edit) -> Result<Edited> {
        self.sim.edit(edit)
    }

    /// The other agents of one kind, with their names.
    pub fn others<T: Agent>(&self) -> impl Iterator<Item = (&'a str, &'a T)> + use<'a, T> {
        let members = self.others.into_iter().flatten();
        members.filter_map(|it| Some((&it.name[..], it.agent()?)))
    }

    /// Adds a line to the session's log.
    pub fn say(&mut self, text: impl Into<String>) {
        self.said.push(text.into());
    }

    /// Reports that its order has been carried out.
    pub fn finish(&mut self) {
        self.ended = Some(None);
    }

    /// Reports that its order cannot be carried out.
    pub fn fail(&mut self, why: impl Into<String>) {
        self.ended = Some(Some(why.into()));
    }
}

/// One field around a cell. It is asked by the world's coordinates.
#[derive(Clone, Debug)]
pub struct Nearby {
    origin: Vec<i64>,
    values: Grid<f64>,
    ty: ValueType,
}

impl Nearby {
    /// A cell's number, unless it is out of sight or beyond the grid.
    pub fn get(&self, cell: impl AsRef<[i64]>) -> Option<f64> {
        let (cell, size) = (cell.as_ref(), self.values.size());
        let mut axes = cell.iter().zip(&self.origin).zip(size.sides()).rev();
        let index = axes.try_fold(0, |index, ((at, first), &side)| {
            let within = usize::try_from(at.checked_sub(*first)?).ok()?;
            (within < side).then_some(index * side + within)
        });
        let index = index.filter(|_| cell.len() == self.origin.len())?;
        Some(self.values.values()[index])
    }

    /// Whether a cell is in sight, and holds the variant of this name.
    pub fn is(&self, cell: impl AsRef<[i64]>, variant: &str) -> bool {
        match (&self.ty, self.get(cell)) {
            (ValueType::Enum { variants, .. }, Some(number)) => {
                variants[number as usize] == variant
            }
            _ => false,
        }
    }
}

impl std::fmt::Debug for Surroundings<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Surroundings")
            .field("name", &self.name)
            .field("now", &self.now)
            .finish_non_exhaustive()
    }
}
