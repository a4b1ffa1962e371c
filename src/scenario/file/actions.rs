//! The plan of a scenario: its streams, their actions, and the events of those.

use super::Scale;
use super::agents::{Hand, point};
use super::node::{Node, Table};
use crate::error::find_name;
use crate::scenario::{Action, Event, Order, Relation, Stream, Surroundings, Timeline};
use crate::{Edit, Result, Simulation, Size, Value};

const KEYS: [&str; 12] = [
    "name", "at", "when", "gap", "duration", "every", "part", "set", "edit", "send", "spill",
    "order",
];

/// The widest spill, in cells from its middle.
const MAX_SPILL: f64 = 1000.0;

struct Reader<'a> {
    scale: Scale,
    crew: &'a [Hand],
    sim: &'a mut Simulation,
    /// An action's, with those of the relations.
    keys: Vec<&'a str>,
}

pub(super) fn read(
    root: &Table,
    scale: Scale,
    crew: &[Hand],
    sim: &mut Simulation,
) -> Result<Timeline> {
    let relations = Relation::ALL.map(|it| it.1.replace('-', "_"));
    let keys = KEYS.into_iter().chain(relations.iter().map(String::as_str));
    let (mut timeline, keys) = (Timeline::new(), keys.collect());
    let mut reader = Reader {
        scale,
        crew,
        sim,
        keys,
    };
    for node in root.all("action") {
        timeline = timeline.action(reader.action(node, 1.0)?);
    }
    for node in root.all("stream") {
        let table = node
            .table("a stream")?
            .within(&["name", "unit", "origin", "action"])?;
        let ticks = |key| table.read(key, |node| scale.ticks(node, 1.0));
        let unit = ticks("unit")?.unwrap_or(1.0);
        if unit == 0.0 {
            return Err(table
                .need("unit")?
                .error("a stream's `unit` must be above 0"));
        }
        let stream = Stream::new(table.need("name")?.name()?);
        let mut stream = stream.unit(unit).origin(ticks("origin")?.unwrap_or(0.0));
        for node in table.all("action") {
            stream = stream.action(reader.action(node, unit)?);
        }
        timeline = timeline.stream(stream);
    }
    Ok(timeline)
}

impl Reader<'_> {
    /// `unit` is the ticks in a unit of its stream's time.
    fn action(&mut self, node: Node, unit: f64) -> Result<Action> {
        let (table, scale) = (node.table("an action")?.within(&self.keys)?, self.scale);
        let mut action = Action::new(table.need("name")?.name()?);
        action.place = Some(node.place());
        for (key, node) in table.entries() {
            let time = || Ok::<_, crate::Error>(scale.ticks(node, unit)? / unit);
            action = match key {
                "name" => action,
                "at" => action.at(time()?),
                "gap" => action.gap(time()?),
                "duration" => action.duration(time()?),
                "every" => action.every(time()?),
                "when" => action.when(node.parse()?),
                "part" => (node.items().into_iter()).try_fold(action, |action, part| {
                    self.action(part, unit).map(|it| action.part(it))
                })?,
                "set" | "edit" | "send" | "spill" | "order" => {
                    let events = node.items().into_iter().map(|item| self.events(key, item));
                    let events = events.collect::<Result<Vec<_>>>()?;
                    events.into_iter().flatten().fold(action, Action::event)
                }
                relation => {
                    let (relation, mut others) = (relation.parse()?, node.items().into_iter());
                    others.try_fold(action, |action, it| {
                        it.name().map(|it| action.related(relation, it))
                    })?
                }
            };
        }
        Ok(action)
    }

    fn events(&mut self, kind: &str, node: Node) -> Result<Vec<Event>> {
        let mut event = |entry: Node| {
            if kind == "send" {
                entry.blame(self.sim.check_port(entry.key))?;
                return Ok(Event::send(entry.key, entry.number()?));
            }
            entry.blame(self.sim.model().check_param(entry.key, &entry.value()?))?;
            Ok(Event::set(entry.key, entry.value()?))
        };
        match kind {
            "set" | "send" => node.entries()?.into_iter().map(&mut event).collect(),
            "edit" => Ok(vec![self.edit(node)?.into()]),
            "spill" => self.spill(node),
            _ => Ok(vec![self.order(node)?.into()]),
        }
    }

    fn edit(&self, node: Node) -> Result<Edit> {
        let keys = ["at", "size", "radius", "to", "set", "add", "only", "except"];
        let table = node.table("an edit")?.within(&keys)?;
        let at = || table.need("at")?.point(Node::whole::<i64>);
        let mut edit = match ["size", "radius", "to"].map(|key| table.get(key)) {
            [None, None, None] if table.get("at").is_none() => {
                let grid = self.sim.region();
                Edit::rect(grid.origin(), grid.size())
            }
            [None, None, None] => Edit::cell(at()?),
            [Some(size), None, None] => {
                Edit::rect(at()?, Size::try_from(&size.point(Node::whole)?[..])?)
            }
            [None, Some(radius), None] => Edit::disc(at()?, radius.amount()?),
            [None, None, Some(to)] => Edit::line(at()?, to.point(Node::whole::<i64>)?),
            _ => return Err(node.error("an edit has only one of `size`, `radius` and `to`")),
        };
        type Clause = fn(Edit, &str, Value) -> Edit;
        let clauses: [(&str, Clause); 3] = [
            ("set", |edit, field, value| edit.set(field, value)),
            ("only", |edit, field, value| edit.only(field, value)),
            ("except", |edit, field, value| edit.except(field, value)),
        ];
        for (key, clause) in clauses {
            for entry in table.named(key)? {
                edit = clause(edit, entry.key, entry.value()?);
            }
        }
        for entry in table.named("add")? {
            edit = edit.add(entry.key, entry.number()?);
        }
        // A disc may overhang the edge, as long as its middle is in the world.
        if table.get("radius").is_some() {
            node.blame(self.sim.region_at(&at()?))?;
            edit = edit.clipped();
        }
        node.blame(self.sim.check_edit(&edit)).map(|()| edit)
    }

    /// Oil that is shared out, to the litre, over the water around a point.
    fn spill(&mut self, node: Node) -> Result<Vec<Event>> {
        let table = node.table("a spill")?.within(&["at", "litres", "radius"])?;
        let at =
            point(table.need("at")?, self.sim, "water", "the spill")?.map(|it| it.round() as i64);
        let litres = table.need("litres")?.amount()?.round() as i64;
        let radius = table
            .read("radius", Node::amount)?
            .unwrap_or(0.0)
            .min(MAX_SPILL);
        let ground =
            Surroundings::new(self.sim, "", 0, [&[]; 2]).near("ground", at, radius as u32)?;
        let reach = -(radius as i64)..=radius as i64;
        let offsets = reach
            .clone()
            .flat_map(|dy| reach.clone().map(move |dx| [dx, dy]));
        let within = offsets.filter(|[dx, dy]| (dx * dx + dy * dy) as f64 <= radius * radius);
        let cells = within
            .filter(|[dx, dy]| ground.is([at[0] + dx, at[1] + dy], "water"))
            .count() as i64;
        let shares = [
            (Edit::disc(at, radius), litres / cells),
            (Edit::cell(at), litres % cells),
        ];
        let pour = |(shape, litres): (Edit, i64)| {
            let edit = shape.clipped().only("ground", "water");
            let edit = edit.add("oil", litres as f64).add("spilt", litres as f64);
            node.blame(self.sim.check_edit(&edit)).map(|()| edit.into())
        };
        shares.into_iter().filter(|it| it.1 > 0).map(pour).collect()
    }

    fn order(&mut self, node: Node) -> Result<Order> {
        let table = node.table("an order")?;
        let (mut order, mut grounds) = (
            Order::new(table.need("do")?.name()?.to_lowercase()),
            Vec::new(),
        );
        for agent in table.need("to")?.items() {
            if self.crew.is_empty() {
                return Err(agent.error("the scenario has no `[[agent]]` to take an order"));
            }
            let names = self.crew.iter().map(|it| &it.member.name[..]);
            grounds.push(self.crew[agent.blame(find_name("agent", agent.name()?, names))?].ground);
            order = order.to(agent.name()?);
        }
        for (key, node) in table.entries() {
            match key {
                "do" | "to" => {}
                "path" => {
                    for waypoint in node.points() {
                        for ground in &grounds {
                            point(waypoint, self.sim, ground, "the waypoint")?;
                        }
                        order = order.via(waypoint.point(Node::number)?);
                    }
                }
                _ => order = order.with(key, node.value()?),
            }
        }
        for hand in self
            .crew
            .iter()
            .filter(|it| order.agents.contains(&it.member.name))
        {
            let mut world = Surroundings::new(self.sim, &hand.member.name, 0, [&[]; 2]);
            node.blame(hand.member.agent.twin().obey(&order, &mut world))?;
        }
        Ok(order)
    }
}
