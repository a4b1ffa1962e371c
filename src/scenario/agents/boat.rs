//! A boat that sails by waypoints, lays barriers with another, and skims oil.

use std::collections::VecDeque;

use super::arc::Arc;
use super::{cell, on};
use crate::error::find_name;
use crate::scenario::{Agent, Order, Surroundings};
use crate::{Edit, Error, Result, Value};

/// How far a skimmer looks for thicker oil, in cells.
const SIGHT: i64 = 8;

/// Paying out a barrier slows a boat to this share of its speed.
const LAYING: f64 = 0.25;

/// A boat in the model `oil-spill`, or in any that has its fields `ground`, `barrier`, `oil`, `skimmed`
/// and `boat`, and its parameters `tick`, `cell_width`, `cell_height` and `wind`.
///
/// | order | what the boat does |
/// |---|---|
/// | `go` | Sails straight to each point in turn. It stops, and fails, where land is in the way. |
/// | `lay` | With one other boat, sails to the point and lays a barrier from there, each toward one end. |
/// | `skim` | Sails to any points, and then follows the thickest oil and takes it up, until its tank is full or `minutes` have passed. |
///
/// | value of `lay` | meaning | default |
/// |---|---|---|
/// | `length` | In metres. Each boat must have half of it aboard, or the order fails. | |
/// | `angle` | The way that it runs at its middle, in degrees clockwise from north. | 0 |
/// | `curvature` | The degrees through which it turns to the right along its length: 180 makes a U. | 0 |
/// | `kind` | A variant of the field `barrier`. | `fence` |
/// | `max_distance` | They wait until they are this close, in metres. | 50 |
/// | `max_wind` | They wait until the wind is no stronger, in m/s. | 12 |
#[derive(Clone, Debug)]
pub struct Boat {
    at: [f64; 2],
    speed: f64,
    barrier: f64,
    /// In litres a minute, and litres.
    skims: f64,
    tank: f64,
    recovered: i64,
    /// The cell that shows it.
    marked: Option<[i64; 2]>,
    path: VecDeque<[f64; 2]>,
    job: Job,
}

#[derive(Clone, Debug)]
enum Job {
    Idle,
    Go,
    Lay(Box<Laying>),
    /// The seconds that are left, and the part of a litre that the pump has in hand.
    Skim(f64, f64),
}

#[derive(Clone, Debug)]
struct Laying {
    arc: Arc,
    kind: Value,
    partner: String,
    /// 1 or -1: the way along the arc that this boat goes.
    way: f64,
    max_distance: f64,
    max_wind: f64,
    /// The metres that it has laid, once it has begun.
    laid: Option<f64>,
    /// What it last said that it was waiting for.
    awaited: Option<&'static str>,
}

fn param(world: &Surroundings, name: &str) -> Result<f64> {
    match world.simulation().param(name)? {
        Value::Real(real) if real > 0.0 || name == "wind" => Ok(real),
        other => Err(Error::Argument(format!(
            "`{name}` must be a real number above 0, not {other}"
        ))),
    }
}

/// The sides of a cell, in metres.
fn sides(world: &Surroundings) -> Result<[f64; 2]> {
    Ok([param(world, "cell_width")?, param(world, "cell_height")?])
}

fn metres(from: [f64; 2], to: [f64; 2], sides: [f64; 2]) -> f64 {
    libm::hypot((to[0] - from[0]) * sides[0], (to[1] - from[1]) * sides[1])
}

fn is_afloat(world: &mut Surroundings, point: [f64; 2]) -> Result<bool> {
    Ok(world
        .near("ground", cell(point), 0)?
        .is(cell(point), "water"))
}

impl Boat {
    /// A boat at a point, in cells. It makes 4 m/s, and has no barrier and no skimmer.
    pub fn new(at: [f64; 2]) -> Self {
        Self {
            at,
            speed: 4.0,
            barrier: 0.0,
            skims: 0.0,
            tank: 0.0,
            recovered: 0,
            marked: None,
            path: VecDeque::new(),
            job: Job::Idle,
        }
    }

    /// Its speed, in metres a second.
    #[must_use]
    pub fn speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// The metres of barrier that it has aboard.
    #[must_use]
    pub fn barrier(self, barrier: f64) -> Self {
        Self { barrier, ..self }
    }

    /// Gives it a skimmer that takes this many litres a minute, and a tank of this many litres.
    #[must_use]
    pub fn skimmer(self, skims: f64, tank: f64) -> Self {
        Self {
            skims,
            tank,
            ..self
        }
    }

    /// The litres that it has recovered.
    pub fn recovered(&self) -> i64 {
        self.recovered
    }

    /// Sails along its path for one tick, and says whether land has stopped it.
    fn sail(&mut self, world: &mut Surroundings) -> Result<bool> {
        let (sides, mut left) = (sides(world)?, self.speed * param(world, "tick")?);
        while let Some(&goal) = self.path.front().filter(|_| left > 0.0) {
            let whole = metres(self.at, goal, sides);
            let step = whole.min(left).min(sides[0].min(sides[1]) / 2.0);
            let next = match step < whole {
                true => [0, 1].map(|it| self.at[it] + (goal[it] - self.at[it]) * step / whole),
                false => goal,
            };
            if cell(next) != cell(self.at) && !is_afloat(world, next)? {
                self.path.clear();
                return Ok(true);
            }
            (self.at, left) = (next, left - step);
            if next == goal {
                self.path.pop_front();
            }
        }
        Ok(false)
    }

    /// Takes a turn at a barrier, and says whether the job is over.
    fn lay(&mut self, job: &mut Laying, world: &mut Surroundings) -> Result<bool> {
        let (half, sides) = (job.arc.length / 2.0, sides(world)?);
        let Some(mut laid) = job.laid else {
            let partner = world
                .others::<Self>()
                .find(|it| it.0 == job.partner)
                .map(|it| it.1);
            let (is_near, has_begun) = match partner.map(|it| (it, &it.job)) {
                _ if self.barrier < half => {
                    world.fail(format!(
                        "has {:.0} m of barrier, and needs {half:.0} m",
                        self.barrier
                    ));
                    return Ok(true);
                }
                Some((it, Job::Lay(theirs))) => (
                    metres(self.at, it.at, sides) <= job.max_distance,
                    theirs.laid.is_some(),
                ),
                _ => {
                    world.fail(format!("cannot lay a barrier without {}", job.partner));
                    return Ok(true);
                }
            };
            let awaited = match param(world, "wind")? {
                _ if has_begun => None,
                _ if !is_near => Some("the other boat"),
                wind => (wind > job.max_wind).then_some("the wind to drop"),
            };
            match awaited {
                None => job.laid = Some(0.0),
                Some(what) if awaited != job.awaited => world.say(format!("waits for {what}")),
                Some(_) => {}
            }
            job.awaited = awaited;
            return Ok(false);
        };
        let last = half.min(laid + LAYING * self.speed * param(world, "tick")?);
        while laid < last {
            let step = (last - laid).min(sides[0].min(sides[1]) / 2.0);
            let next = job.arc.at(job.way * (laid + step), sides);
            let line = Edit::line(cell(self.at), cell(next)).clipped();
            world.edit(
                &line
                    .only("ground", "water")
                    .set("barrier", job.kind.clone()),
            )?;
            if !is_afloat(world, next)? {
                world.say("has brought its end of the barrier to the shore");
                world.finish();
                return Ok(true);
            }
            (self.at, self.barrier) = (next, self.barrier - step);
            laid = if step < last - laid {
                laid + step
            } else {
                last
            };
        }
        job.laid = Some(laid);
        if laid == half {
            world.finish();
        }
        Ok(laid == half)
    }

    /// Takes up to this many litres from the cells around it, and sails for the thickest oil in sight.
    fn skim(&mut self, mut litres: i64, world: &mut Surroundings) -> Result<()> {
        let ([x, y], oil) = (
            cell(self.at),
            world.near("oil", cell(self.at), SIGHT as u32)?,
        );
        let around = |reach: i64| {
            let row = move |dy| (-reach..=reach).map(move |dx| [x + dx, y + dy]);
            (-reach..=reach).flat_map(row)
        };
        let held = |cell: [i64; 2]| oil.get(cell).unwrap_or(0.0) as i64;
        let mut near = Vec::from_iter(around(1));
        near.sort_by_key(|&cell| -held(cell));
        for cell in near {
            let taken = held(cell).min(litres);
            if taken > 0 {
                let amount = taken as f64;
                world.edit(&Edit::cell(cell).add("oil", -amount).add("skimmed", amount))?;
                (litres, self.recovered) = (litres - taken, self.recovered + taken);
            }
        }
        let worth =
            |&cell: &[i64; 2]| held(cell) * 16 / (4 + (cell[0] - x).abs().max((cell[1] - y).abs()));
        if let Some(goal) = around(SIGHT).max_by_key(worth).filter(|it| worth(it) > 0) {
            self.path.push_back(goal.map(|it| it as f64));
            self.sail(world)?;
            self.path.clear();
        }
        Ok(())
    }

    /// Takes a turn at its job, once it is there, and says whether that is over.
    fn work(&mut self, job: &mut Job, world: &mut Surroundings) -> Result<bool> {
        match job {
            Job::Idle => return Ok(true),
            Job::Go => {}
            Job::Lay(laying) => return self.lay(laying, world),
            Job::Skim(seconds, owed) => {
                let (tick, room) = (param(world, "tick")?, self.tank as i64 - self.recovered);
                let pumped = *owed + self.skims * tick / 60.0;
                self.skim(room.min(pumped as i64), world)?;
                (*seconds, *owed) = (*seconds - tick, pumped.fract());
                match self.recovered >= self.tank as i64 {
                    true => world.say(format!("has a full tank, of {} litres", self.recovered)),
                    false if *seconds > 0.0 => return Ok(false),
                    false => {}
                }
            }
        }
        world.finish();
        Ok(true)
    }

    fn laying(
        order: &Order,
        path: &VecDeque<[f64; 2]>,
        world: &mut Surroundings,
    ) -> Result<Laying> {
        let refuse = |problem: &str| Err(Error::Argument(problem.into()));
        order.ensure_only(&[
            "length",
            "angle",
            "curvature",
            "kind",
            "max_distance",
            "max_wind",
        ])?;
        let (partner, way) = match &order.agents[..] {
            [first, second] if first == world.name() && first != second => (second, 1.0),
            [first, second] if first != second => (first, -1.0),
            _ => return refuse("it takes two boats to lay a barrier"),
        };
        let (Some(&middle), Some(length @ 1.0..)) = (path.back(), order.number("length")?) else {
            return refuse("a barrier needs a point for its middle, and a `length` of 1 m or more");
        };
        let kind = order.value("kind").cloned().unwrap_or("fence".into());
        (world.simulation()).check_edit(&Edit::cell(cell(middle)).set("barrier", kind.clone()))?;
        let curvature @ -360.0..=360.0 = order.number("curvature")?.unwrap_or(0.0) else {
            return refuse("a barrier's `curvature` is from -360 to 360 degrees");
        };
        Ok(Laying {
            arc: Arc {
                middle,
                length,
                angle: order.number("angle")?.unwrap_or(0.0),
                curvature,
            },
            kind,
            partner: partner.clone(),
            way,
            max_distance: order.number("max_distance")?.unwrap_or(50.0),
            max_wind: order.number("max_wind")?.unwrap_or(12.0),
            laid: None,
            awaited: None,
        })
    }
}

impl Agent for Boat {
    fn position(&self) -> Vec<f64> {
        self.at.into()
    }

    fn state(&self) -> Vec<(&str, Value)> {
        let job = match &self.job {
            Job::Idle => "idle",
            _ if !self.path.is_empty() => "sailing",
            Job::Lay(job) if job.laid.is_some() => "laying",
            Job::Skim(..) => "skimming",
            _ => "waiting",
        };
        let barrier = Value::Int(self.barrier.round() as i64);
        vec![
            ("job", job.into()),
            ("barrier", barrier),
            ("recovered", self.recovered.into()),
        ]
    }

    fn act(&mut self, world: &mut Surroundings) -> Result<()> {
        let (mut job, was_there) = (
            std::mem::replace(&mut self.job, Job::Idle),
            self.path.is_empty(),
        );
        if !was_there && self.sail(world)? {
            let [x, y] = cell(self.at);
            world.fail(format!("has stopped at ({x}, {y}), with land in the way"));
        } else if !(was_there || (self.path.is_empty() && matches!(job, Job::Go)))
            || !self.work(&mut job, world)?
        {
            self.job = job;
        }
        let (left, here) = (self.marked.replace(cell(self.at)), cell(self.at));
        if left == Some(here) {
            return Ok(());
        }
        let is_vacant =
            |&left: &[i64; 2]| world.others::<Self>().all(|it| it.1.marked != Some(left));
        for (at, shows) in left
            .filter(is_vacant)
            .map(|it| (it, false))
            .into_iter()
            .chain([(here, true)])
        {
            world.edit(&Edit::cell(at).set("boat", shows))?;
        }
        Ok(())
    }

    fn obey(&mut self, order: &Order, world: &mut Surroundings) -> Result<()> {
        let verb = find_name(
            "order for a boat called",
            &order.verb,
            ["go", "lay", "skim"],
        )?;
        let points = order
            .points
            .iter()
            .map(|it| on(world, it, "water", "a waypoint"));
        let path: VecDeque<_> = points.collect::<Result<_>>()?;
        self.job = match verb {
            0 => order.ensure_only(&[]).map(|()| Job::Go)?,
            1 => Job::Lay(Self::laying(order, &path, world)?.into()),
            _ if self.skims <= 0.0 => {
                return Err(Error::Argument(format!(
                    "`{}` has no skimmer",
                    world.name()
                )));
            }
            _ => {
                order.ensure_only(&["minutes"])?;
                Job::Skim(
                    60.0 * order.number("minutes")?.unwrap_or(f64::INFINITY),
                    0.0,
                )
            }
        };
        self.path = path;
        Ok(())
    }
}
