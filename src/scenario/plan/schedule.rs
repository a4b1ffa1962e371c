//! A timeline that has been checked: one list of actions in ticks, and the bounds between them.

use rustc_hash::FxHashMap;

use super::network::{Bound, Network, ORIGIN, action_of, end, start};
use super::{Action, Relation, Stream, Timeline};
use crate::error::find_name;
use crate::scenario::{Condition, Event};
use crate::{Error, Result};

const MAX_ACTIONS: usize = 2_000;
const MAX_RELATIONS: usize = 10_000;
const MAX_DEPTH: usize = 16;

/// The latest time. A chain of all the actions, each this long, still fits in 63 bits.
const MAX_TICKS: f64 = (1_u64 << 48) as f64;

pub(in crate::scenario) struct Schedule {
    /// By stream, and in each as they were written, with parts after their whole.
    pub actions: Vec<Planned>,
    pub(super) network: Network,
}

pub(in crate::scenario) struct Planned {
    pub name: String,
    place: Option<String>,
    pub(super) stream: String,
    pub(super) whole: Option<usize>,
    pub(super) parts: Vec<usize>,
    pub when: Option<Condition>,
    /// The tick from which its condition is tested, and the ticks from one test to the next.
    pub(super) beat: (i64, i64),
    pub(super) length: Length,
    pub(super) every: Option<i64>,
    pub events: Vec<Event>,
    /// Each with the other action, and the gap.
    pub(super) relations: Vec<(Relation, usize, i64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Length {
    Fixed(i64),
    /// Until agents are done, which may have been planned.
    Task(Option<i64>),
    /// Until its parts have ended.
    Parts,
}

impl Planned {
    /// An error that names it.
    pub fn blame(&self, problem: impl std::fmt::Display) -> Error {
        blame(&self.name, self.place.as_deref(), problem)
    }
}

fn blame(name: &str, place: Option<&str>, problem: impl std::fmt::Display) -> Error {
    let place = place.map_or(String::new(), |it| format!("{it}: "));
    Error::Argument(format!("{place}the action `{name}`: {problem}"))
}

/// A schedule in the making.
#[derive(Default)]
struct Draft<'a> {
    actions: Vec<Planned>,
    bounds: Vec<Bound>,
    /// Each relation's action, its other's name, and its gap.
    relations: Vec<(usize, Relation, &'a str, i64)>,
}

impl<'a> Draft<'a> {
    fn bound(&mut self, from: usize, to: usize, least: i64) {
        self.bounds.push(Bound { from, to, least });
    }

    /// Adds an action and its parts, and gives the tick by which it ends, if that is plain.
    fn add(
        &mut self,
        action: &'a Action,
        stream: &Stream,
        within: &[usize],
    ) -> Result<Option<i64>> {
        let (index, whole) = (self.actions.len(), within.last().copied());
        let refuse = |problem: &str| blame(&action.name, action.place.as_deref(), problem);
        if index == MAX_ACTIONS || self.relations.len() + action.relations.len() > MAX_RELATIONS {
            let limits =
                format!("a plan has at most {MAX_ACTIONS} actions and {MAX_RELATIONS} relations");
            return Err(refuse(&limits));
        } else if within.len() > MAX_DEPTH {
            return Err(refuse(&format!("parts nest at most {MAX_DEPTH} deep")));
        }
        let ticks = |time: f64| match (0.0..=MAX_TICKS).contains(&time) {
            true => Ok(time.round() as i64),
            false => Err(refuse(&format!(
                "a time is from 0 to 2^48 ticks, and not {time}"
            ))),
        };
        let span = |time: Option<f64>| time.map(|it| ticks(it * stream.unit)).transpose();
        let (duration, every, gap) = (
            span(action.duration)?,
            span(action.every)?,
            span(action.gap)?,
        );
        let is_task = action.events.iter().any(|it| matches!(it, Event::Order(_)));
        if is_task && (every.is_some() || !action.parts.is_empty()) {
            return Err(refuse(
                "one that gives an order has neither parts nor `every`",
            ));
        } else if every.is_some() && duration.is_none() {
            return Err(refuse("`every` needs a `duration` to go on for"));
        }
        self.actions.push(Planned {
            name: action.name.clone(),
            place: action.place.clone(),
            stream: stream.name.clone(),
            whole,
            parts: Vec::new(),
            when: action.when.clone(),
            beat: (ticks(stream.origin)?, ticks(stream.unit)?.max(1)),
            length: Length::Parts,
            every: every.map(|it| it.max(1)),
            events: action.events.clone(),
            relations: Vec::new(),
        });
        for (relation, other) in &action.relations {
            (self.relations).push((index, *relation, other, gap.unwrap_or(1).max(1)));
        }

        let (from, origin) = whole.map_or((ORIGIN, stream.origin), |it| (start(it), 0.0));
        let at = ticks(origin + action.at.unwrap_or(0.0) * stream.unit)?;
        span(action.at)?;
        self.bound(from, start(index), at);
        if action.at.is_some() && action.when.is_none() {
            self.bound(start(index), from, -at);
        }
        let mut last = Some(0);
        for part in &action.parts {
            let own = self.actions.len();
            self.actions[index].parts.push(own);
            let ends = self.add(part, stream, &[within, &[index]].concat())?;
            last = last.zip(ends).map(|(last, ends)| ends.max(last));
            self.bound(end(own), end(index), 0);
        }
        let length = match duration.or(last) {
            _ if is_task => Length::Task(duration.map(|it| it.max(1))),
            Some(ticks) => Length::Fixed(ticks),
            None => Length::Parts,
        };
        self.actions[index].length = length;
        match length {
            Length::Fixed(ticks) | Length::Task(Some(ticks)) => {
                self.bound(start(index), end(index), ticks);
                self.bound(end(index), start(index), -ticks);
            }
            _ => self.bound(start(index), end(index), is_task.into()),
        }
        Ok(match length {
            Length::Fixed(ticks) if action.when.is_none() && action.relations.is_empty() => {
                Some(at + ticks)
            }
            _ => None,
        })
    }
}

impl Schedule {
    pub fn new(timeline: &Timeline) -> Result<Self> {
        let mut draft = Draft::default();
        for stream in &timeline.streams {
            if !(stream.unit > 0.0 && stream.unit.is_finite()) {
                let problem = format!("the unit of the stream `{}` must be above 0", stream.name);
                return Err(Error::Argument(problem));
            }
            for action in &stream.actions {
                draft.add(action, stream, &[])?;
            }
        }
        let (mut actions, mut bounds) = (draft.actions, draft.bounds);
        let mut indices = FxHashMap::default();
        for (index, action) in actions.iter().enumerate() {
            if indices.insert(action.name.clone(), index).is_some() {
                return Err(action.blame("an earlier one has that name"));
            }
        }
        for (index, relation, other, gap) in draft.relations {
            let search = || find_name("action", other, actions.iter().map(|it| &it.name[..]));
            let other = indices.get(other).copied().map_or_else(search, Ok);
            let other = other.map_err(|error| actions[index].blame(error))?;
            bounds.extend(relation.bounds(index, other, gap));
            actions[index].relations.push((relation, other, gap));
        }
        let network = Network::new(2 * actions.len() + 1, &bounds);
        let schedule = Self {
            network: network.map_err(|cycle| contradiction(&actions, &cycle))?,
            actions,
        };
        schedule.ensure_foreseeable()?;
        Ok(schedule)
    }

    /// What is known before anything has happened.
    pub(super) fn nothing_known(&self) -> Vec<Option<i64>> {
        let mut known = vec![None; self.network.earliest.len()];
        known[ORIGIN] = Some(0);
        known
    }

    /// Whether a point comes when it will, and not when the plan says.
    pub(super) fn is_open(&self, point: usize) -> bool {
        let index = action_of(point);
        match point == start(index) {
            true => self.actions[index].when.is_some(),
            false => !matches!(self.actions[index].length, Length::Fixed(_)),
        }
    }

    /// Fails if an action would have to know when a condition will come true.
    fn ensure_foreseeable(&self) -> Result<()> {
        let known = self.nothing_known();
        // The actions with conditions that each cannot start before, itself among them.
        let awaited = |index: usize| {
            let points = self
                .network
                .forerunners(start(index), &known)
                .chain([start(index)]);
            let open = points.filter(|&it| it == start(action_of(it)) && self.is_open(it));
            let mut awaited = Vec::from_iter(open.map(action_of));
            awaited.sort_unstable();
            awaited
        };
        if self.actions.iter().all(|it| it.when.is_none()) {
            return Ok(());
        }
        let awaited = Vec::from_iter((0..self.actions.len()).map(awaited));
        let awaits = |one: usize, other: usize| awaited[one].binary_search(&other).is_ok();
        for (index, action) in self.actions.iter().enumerate() {
            if let Some(&other) = awaited[index]
                .iter()
                .find(|&&it| it != index && awaits(it, index))
            {
                return Err(action.blame(format!(
                    "it must start with `{}`, so only one of them can have a condition",
                    self.actions[other].name
                )));
            }
            for &(relation, other, _) in action.relations.iter().filter(|it| it.0.foresees()) {
                if let Some(&cause) = awaited[other].iter().find(|&&it| !awaits(index, it)) {
                    let [other, cause] = [other, cause].map(|it| &self.actions[it].name);
                    return Err(action.blame(format!(
                        "for `{relation}` it would have to know when `{other}` will start, but that \
                         waits for the condition of `{cause}`"
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Names the actions around a cycle of points, and what ties each to the others.
fn contradiction(actions: &[Planned], cycle: &[usize]) -> Error {
    let points = cycle.iter().copied().filter(|&point| point != ORIGIN);
    let mut among = Vec::from_iter(points.map(action_of));
    among.sort_unstable();
    among.dedup();
    let mut ties = Vec::new();
    for action in among.iter().map(|&it| &actions[it]) {
        let whole = action.whole.map(|it| ("is a part of".into(), it));
        let relations = action.relations.iter().map(|it| (it.0.to_string(), it.1));
        let own = relations
            .chain(whole)
            .filter(|it| among.binary_search(&it.1).is_ok());
        ties.extend(
            own.map(|(tie, other)| format!("`{}` {tie} `{}`", action.name, actions[other].name)),
        );
    }
    let times = match cycle.contains(&ORIGIN) {
        true => "times and durations",
        false => "durations",
    };
    actions[among[0]].blame(format!(
        "these contradict one another, given their {times}: {}",
        ties.join(", ")
    ))
}
