//! A firefighter who follows the influence map to the fire, after Praiwattana and El Rhalibi.

use std::collections::VecDeque;

use super::{cell, on};
use crate::error::find_name;
use crate::scenario::{Agent, Order, Surroundings};
use crate::{Edit, Result, Value};

/// A firefighter in the model `fire-crisis`, or in any that has its fields `ground`, `state`, `heat`,
/// `fires`, `distance` and `crew`.
///
/// In a turn, one with more than four fires around loses a point of health, and at none is dead.
/// Then they do the first of these that applies:
///
/// 1. With more fires around than their nerve allows, step to where there are fewer.
/// 2. With an order to `go`, step toward its next point.
/// 3. Beside a fire, take heat out of the coolest burning cell.
/// 4. Step toward the nearest fire, to where most burns, but not past their nerve.
#[derive(Clone, Debug)]
pub struct Firefighter {
    at: [i64; 2],
    health: u32,
    strength: u32,
    nerve: u32,
    /// How many times they have fought a fire.
    fought: u32,
    is_marked: bool,
    path: VecDeque<[i64; 2]>,
}

/// More fires around than this hurt.
const BEARABLE: usize = 4;

impl Firefighter {
    /// One at a cell, with a health of 5, a strength of 60 and a nerve of 4.
    pub fn new(at: [i64; 2]) -> Self {
        Self {
            at,
            health: 5,
            strength: 60,
            nerve: BEARABLE as u32,
            fought: 0,
            is_marked: false,
            path: VecDeque::new(),
        }
    }

    /// How many times they can be hurt.
    #[must_use]
    pub fn health(self, health: u32) -> Self {
        Self { health, ..self }
    }

    /// The heat that they take out of a cell in a turn.
    #[must_use]
    pub fn strength(self, strength: u32) -> Self {
        Self { strength, ..self }
    }

    /// The most fires that they will stand among.
    #[must_use]
    pub fn nerve(self, nerve: u32) -> Self {
        Self { nerve, ..self }
    }

    /// Whether they have any health left.
    pub fn is_alive(&self) -> bool {
        self.health > 0
    }

    fn mark(&self, world: &mut Surroundings, crew: &str) -> Result<()> {
        world.edit(&Edit::cell(self.at).set("crew", crew)).map(drop)
    }

    /// Does one thing, or gives the cell to step to.
    fn choose(&mut self, world: &mut Surroundings) -> Result<Option<[i64; 2]>> {
        let [x, y] = self.at;
        let around = || {
            (0..9)
                .filter(|&it| it != 4)
                .map(|it| [x + it % 3 - 1, y + it / 3 - 1])
        };
        let [ground, state, heat, fires, distance, crew] =
            ["ground", "state", "heat", "fires", "distance", "crew"]
                .map(|it| world.near(it, self.at, 1));
        let (ground, state, heat, fires, distance, crew) =
            (ground?, state?, heat?, fires?, distance?, crew?);
        let burning = Vec::from_iter(around().filter(|it| state.is(it, "burning")));
        if burning.len() > BEARABLE {
            self.health -= 1;
            if !self.is_alive() {
                world.say(format!("has fallen at ({x}, {y})"));
                return self.mark(world, "fallen").map(|()| None);
            }
            world.say(format!("is hurt, with {} fires around", burning.len()));
        }
        let is_open = |it: &[i64; 2]| {
            ground.is(it, "land") && !state.is(it, "burning") && crew.is(it, "nobody")
        };
        let [fires, distance, heat] =
            [fires, distance, heat].map(|it| move |at: [i64; 2]| it.get(at).unwrap_or(0.0) as i64);
        let (open, nerve) = (around().filter(is_open), i64::from(self.nerve));
        let safest = open.clone().min_by_key(|&it| fires(it));
        if fires(self.at) > nerve && safest.is_some_and(|it| fires(it) < fires(self.at)) {
            return Ok(safest);
        }
        if let Some(&goal) = self.path.front() {
            let apart = |at: [i64; 2]| (goal[0] - at[0]).pow(2) + (goal[1] - at[1]).pow(2);
            let step = open
                .min_by_key(|&it| apart(it))
                .filter(|&it| apart(it) < apart(self.at));
            if step.unwrap_or(self.at) == goal {
                self.path.pop_front();
                if self.path.is_empty() {
                    world.finish();
                }
            } else if step.is_none() {
                self.path.clear();
                world.fail(format!("can get no further than ({x}, {y})"));
            }
            return Ok(step);
        }
        let flames = burning.into_iter().filter(|&it| heat(it) > 0);
        if let Some(coolest) = flames.min_by_key(|&it| heat(it)) {
            let taken = heat(coolest).min(self.strength.into());
            world.edit(&Edit::cell(coolest).add("heat", -taken as f64))?;
            self.fought += 1;
            return Ok(None);
        }
        let influence = |&at: &[i64; 2]| (distance(at), -fires(at));
        let best = open.filter(|&it| fires(it) <= nerve).min_by_key(influence);
        Ok(best.filter(|it| influence(it) < influence(&self.at)))
    }
}

impl Agent for Firefighter {
    fn position(&self) -> Vec<f64> {
        self.at.map(|it| it as f64).into()
    }

    fn state(&self) -> Vec<(&str, Value)> {
        vec![
            ("health", self.health.into()),
            ("fought", self.fought.into()),
        ]
    }

    fn act(&mut self, world: &mut Surroundings) -> Result<()> {
        // All take their places before any takes a step.
        if !std::mem::replace(&mut self.is_marked, true) {
            return self.mark(world, if self.is_alive() { "working" } else { "fallen" });
        }
        if self.is_alive()
            && let Some(next) = self.choose(world)?
        {
            self.mark(world, "nobody")?;
            self.at = next;
            self.mark(world, "working")?;
        }
        if !self.is_alive() && self.path.drain(..).next().is_some() {
            world.fail("cannot go on");
        }
        Ok(())
    }

    fn obey(&mut self, order: &Order, world: &mut Surroundings) -> Result<()> {
        find_name("order for a firefighter called", &order.verb, ["go"])?;
        order.ensure_only(&[])?;
        let points = order
            .points
            .iter()
            .map(|it| on(world, it, "land", "a waypoint").map(cell));
        self.path = points.collect::<Result<_>>()?;
        if self.path.is_empty() {
            self.path.push_back(self.at);
        }
        Ok(())
    }
}
