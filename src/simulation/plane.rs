//! A world with no edge.
//!
//! Its start is made on an ordinary grid, and then put in the middle of a torus on `events` that is
//! too vast for anything to go around. So no engine or plan knows of it. A caller's coordinates may
//! be negative, and differ from the engine's by a constant.

use std::sync::Arc;

use super::choice::{Chosen, Wishes, choose};
use super::prepare::check_domain;
use super::start::{Supplied, supply};
use super::{EngineKind, Region, Setup, Simulation};
use crate::engine::events::budget::Budget;
use crate::grid::{Rect, ensure_memory, join_rows};
use crate::plan::{Outlook, Verdict};
use crate::program::{Fold, Inst, Measure, Op, Pass, Stage};
use crate::{Boundary, Error, Result, Size};

/// The side of the torus; and that in 3-D, or if positions or draws must be told apart in an `int`.
const VAST: usize = 1 << (usize::BITS - 2);
const NUMBERED: usize = 1 << 30;

/// Where an endless world lies in its engine's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plane {
    pub boundary: Boundary,
    /// Which of the world's axes have no end.
    pub endless: [bool; 3],
    /// The grid that the start was made on. A rule's positions count from its corner.
    pub start: Rect,
    /// The engine's coordinates for the caller's origin.
    pub zero: [i64; 3],
}

impl Plane {
    /// As it is while its start is made, if a boundary leaves any axis endless.
    pub fn new(boundary: Boundary, start: Size) -> Option<Self> {
        let endless = boundary.endless_axes();
        boundary.is_endless().then(|| Self {
            boundary,
            endless: [0, 1, 2].map(|axis| endless[axis] && axis <= start.last_axis()),
            start: Rect::whole(start),
            zero: [0; 3],
        })
    }

    /// Fails unless it may run where the caller wishes.
    pub(super) fn ensure_suits(&self, wishes: &Wishes) -> Result<()> {
        let other = match wishes.engine {
            _ if wishes.has_device() || !wishes.adapters.is_empty() => "a GPU".into(),
            EngineKind::Auto | EngineKind::Events => return Ok(()),
            engine => format!("the `{engine}` engine"),
        };
        Err(Error::Argument(format!(
            "this world has no edge ({}), and only the `events` engine runs such a world; for \
             {other}, give it a size, as with --size 1024x1024, and a boundary such as `wrap`",
            self.boundary
        )))
    }
}

impl Setup {
    /// The engine's coordinates for the caller's origin.
    pub(super) fn zero(&self) -> [i64; 3] {
        self.plane.map_or([0; 3], |plane| plane.zero)
    }

    /// What a message calls the world, after "the".
    pub(super) fn grid_name(&self) -> String {
        match self.plane.map(|plane| plane.boundary) {
            None => format!("{} grid", self.domain.size),
            Some(Boundary::Grow) => "endless grid".into(),
            Some(surface) => surface.to_string(),
        }
    }

    /// A box of the engine's, as the caller sees it.
    pub(super) fn region(&self, rect: Rect) -> Region {
        Region::new(rect.moved(self.zero().map(|at| -at)), self.domain.size)
    }

    /// The whole world that this grid is the start of, if it is that of an endless one.
    pub(super) fn unbound(&self) -> Result<Self> {
        let (mut setup, Some(mut plane)) = (self.clone(), self.plane) else {
            return Ok(self.clone());
        };
        let (size, program) = (self.domain.size, Arc::make_mut(&mut setup.program));
        let measures = program.measures.iter().map(|it| &it.formula.code);
        let codes = program.passes().map(|pass| &pass.code).chain(measures);
        let is_numbered = codes.flat_map(|code| &code.insts).any(|inst| {
            matches!(
                inst,
                Inst::Position(_) | Inst::Random { .. } | Inst::Chance { .. }
            )
        });
        let side = match is_numbered || size.last_axis() == 2 {
            true => NUMBERED,
            false => VAST,
        };
        let (mut extent, mut corner) = (size.extent(), [0; 3]);
        for axis in (0..3).filter(|&axis| plane.endless[axis]) {
            if extent[axis] > side / 4 * 3 {
                return Err(Error::TooLarge(format!(
                    "a start of {size} cells leaves no room to grow: this model's world is 2^{} \
                     cells across",
                    side.ilog2()
                )));
            }
            // A round number keeps the start's words and blocks in step, and its low bits small.
            corner[axis] = (((side - extent[axis]) / 2) & !((side >> 22) - 1)) as i64;
            extent[axis] = side;
        }
        program.init = None;
        program.replace(|push, inst| match inst {
            Inst::Extent(axis) => Inst::Const(size.extent()[axis] as u32),
            Inst::Position(axis) => {
                let [own, corner] = [inst, Inst::Const(corner[axis] as u32)].map(push);
                Inst::Op(Op::Sub, [own, corner, own])
            }
            other => other,
        });
        plane.start = plane.start.moved(corner);
        plane.zero = [0, 1, 2].map(|axis| plane.zero[axis] + corner[axis]);
        (setup.domain.size, setup.domain.boundary) =
            (size.with_extent(extent), plane.boundary.bounded());
        setup.plane = Some(plane);
        setup.ensure_quiet(plane)?;
        Ok(setup)
    }

    /// Asks something about the world as it would be with every field at its default.
    fn if_empty<T>(&self, generation: u64, ask: impl FnOnce(Outlook) -> T) -> T {
        ask(Outlook {
            program: &self.program,
            domain: self.domain,
            inputs: self.inputs(generation),
            fed: &vec![0; self.program.measures.len()],
            background: &self.defaults(),
        })
    }

    pub(super) fn defaults(&self) -> Vec<u32> {
        self.program.fields.iter().map(|it| it.default).collect()
    }

    /// Whether a measure has a value over all of an endless world, as a count of live cells does.
    pub(super) fn is_finite(&self, measure: &Measure, generation: u64) -> bool {
        let whole = Rect::whole(self.domain.size);
        match self.if_empty(generation, |it| it.formula(&measure.formula, whole)) {
            Verdict::Is(word) => !measure.mean && (word == 0 || measure.fold != Fold::Sum),
            _ => false,
        }
    }

    /// Fails unless empty space stays empty, far from the start.
    fn ensure_quiet(&self, plane: Plane) -> Result<()> {
        let axes = (0..3).filter(|&axis| plane.endless[axis]);
        let far = axes.fold(Rect::whole(self.domain.size), |it, axis| {
            it.with(axis, 64..128)
        });
        let unrest = |pass: &Pass, probe: Option<&Pass>, outlook: Outlook| {
            let (defaults, after) = (outlook.background, outlook.after(pass, far.origin));
            let changed = (0..after.len()).find(|&field| after[field] != defaults[field]);
            match (outlook.pass(pass, probe, far, defaults), changed) {
                (Verdict::Is(_), _) => None,
                (_, Some(field)) => Some(format!(
                    "the rule changes `{}` where every field is at its default",
                    self.program.fields[field].name
                )),
                _ => Some(
                    "chance, position or time may change a cell where every field is at its default"
                        .into(),
                ),
            }
        };
        let reason = |(stage, probe): (&Stage, Option<Pass>)| match stage {
            Stage::Pass(pass) => self.if_empty(0, |it| unrest(pass, probe.as_ref(), it)),
            &Stage::Measure(index) => {
                let measure = &self.program.measures[index];
                let name = &measure.name;
                (!self.is_finite(measure, 0)).then(|| {
                    format!("the rule reads `{name}`, a measure in which empty space counts")
                })
            }
        };
        let mut stages = self.program.stages.iter().zip(self.program.probes());
        stages.find_map(reason).map_or(Ok(()), |why| {
            Err(Error::Argument(format!(
                "a world with no edge ({}) needs a quiet background, but {why}; give it a size, and \
                 a boundary such as `wrap`",
                plane.boundary
            )))
        })
    }
}

/// Makes endless a world that has been prepared on the grid of its start, and gives its engine.
pub(super) fn start(setup: &mut Setup, wishes: &Wishes, supplied: Vec<Supplied>) -> Result<Chosen> {
    let bounded = std::mem::replace(setup, setup.unbound()?);
    let on_events = Wishes {
        engine: EngineKind::Events,
        ..wishes.alone()
    };
    let mut chosen = choose(&setup.program, setup.domain, &on_events)?;
    if wishes.engine == EngineKind::Auto {
        chosen.reason = "the world has no edge".into();
    }
    let corner = setup.plane.map_or([0; 3], |plane| plane.start.origin);
    let mut budget = Budget::new(wishes.memory_budget);
    for Supplied { field, bands } in with_init(&bounded, &on_events, supplied)? {
        for band in bands.drain() {
            let mut band = band?;
            band.rect = band.rect.moved(corner);
            chosen.engine.write(field, &band)?;
            budget.allow(chosen.engine.state_bytes(), 0)?;
        }
    }
    Ok(chosen)
}

/// The starts, and those that `init` makes for the other fields.
fn with_init(setup: &Setup, wishes: &Wishes, mut supplied: Vec<Supplied>) -> Result<Vec<Supplied>> {
    let program = &setup.program;
    let is_made = |&field: &usize| {
        program.init.iter().any(|init| init.sets(field))
            && supplied.iter().all(|it| it.field != field)
    };
    let made: Vec<_> = (0..program.fields.len()).filter(is_made).collect();
    if made.is_empty() {
        return Ok(supplied);
    }
    check_domain(program, setup.domain)?;
    let mut engine = choose(program, setup.domain, wishes)?.engine;
    let marks = supply(&mut *engine, program, &supplied)?;
    engine.init(setup.inputs(0), &marks)?;
    let occupied = (engine.occupied()).filter(|it| it.background == setup.defaults());
    let boxes = occupied.map_or(vec![Rect::whole(setup.domain.size)], |it| {
        join_rows(it.boxes)
    });
    for field in made {
        let bits = u64::from(program.fields[field].bits().next_power_of_two());
        let cells: u64 = boxes.iter().map(Rect::cells).sum();
        ensure_memory(cells / 8 * bits, "the start")?;
        let bands = boxes.iter().flat_map(|rect| rect.bands(Rect::BAND));
        let bands = bands.map(|band| engine.read(field, band));
        let bands = wishes.store().gather(bands)?;
        supplied.push(Supplied { field, bands });
    }
    Ok(supplied)
}

impl Simulation {
    /// The cells that [`Self::read`], pictures and files take: all of them, or in a world with no
    /// edge, the least box around those that are not at their defaults. That is one cell if there
    /// are none.
    pub fn region(&self) -> Region {
        self.setup.region(self.window())
    }

    /// That box, in the engine's coordinates.
    pub(super) fn window(&self) -> Rect {
        let whole = Rect::whole(self.setup.domain.size);
        let Some(plane) = self.setup.plane else {
            return whole;
        };
        let live = self.chosen.engine.bounds().unwrap_or(Rect {
            extent: [1; 3],
            ..plane.start
        });
        let axes = (0..3).filter(|&axis| plane.endless[axis]);
        axes.fold(whole, |rect, axis| rect.with(axis, live.along(axis)))
    }
}
