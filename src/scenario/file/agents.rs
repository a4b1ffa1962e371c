//! The agents of a scenario, and the ground that each must keep to.

use super::node::{Node, Table};
use crate::error::find_name;
use crate::scenario::agent::Member;
use crate::scenario::agents::on;
use crate::scenario::{Boat, Firefighter, Surroundings};
use crate::{Result, Simulation};

const MAX_AGENTS: usize = 10_000;

/// Each kind, the ground that it keeps to, the fields that it needs, and its own keys.
const KINDS: [(&str, &str, &[&str], &[&str]); 2] = [
    (
        "boat",
        "water",
        &["ground", "barrier", "oil", "skimmed", "boat"],
        &["speed", "barrier", "skims", "tank"],
    ),
    (
        "firefighter",
        "land",
        &["ground", "state", "heat", "fires", "distance", "crew"],
        &["health", "strength", "nerve"],
    ),
];

pub(super) struct Hand {
    pub member: Member,
    pub ground: &'static str,
}

/// The point that a node gives, if it is on this ground. `what` is the subject of the error.
pub(super) fn point(
    node: Node,
    sim: &mut Simulation,
    ground: &str,
    what: &str,
) -> Result<[f64; 2]> {
    let mut world = Surroundings::new(sim, "", 0, [&[]; 2]);
    node.blame(on(&mut world, &node.point(Node::number)?, ground, what))
}

pub(super) fn read(root: &Table, sim: &mut Simulation) -> Result<Vec<Hand>> {
    let mut crew = Vec::<Hand>::new();
    for node in root.all("agent") {
        let table = node.table("an agent")?;
        let (kind, kinds) = (table.need("kind")?, KINDS.map(|it| it.0));
        let found = kind.blame(find_name(
            "kind of agent called",
            &kind.name()?.to_lowercase(),
            kinds,
        ))?;
        let (called, ground, fields, keys) = KINDS[found];
        let table = table.within(&[&["name", "kind", "at"], keys].concat())?;
        if let Some(field) = fields.iter().find(|it| sim.field_type(it).is_err()) {
            let model = sim.model().name();
            return Err(kind.error(format!(
                "a {called} needs the field `{field}`, which `{model}` lacks"
            )));
        }
        let name = table.need("name")?.name()?;
        if crew.len() == MAX_AGENTS {
            return Err(node.error(format!("a scenario has at most {MAX_AGENTS} agents")));
        } else if crew.iter().any(|it| it.member.name == name) {
            return Err(table
                .need("name")?
                .error(format!("an earlier agent is called `{name}`")));
        }
        let at = point(
            table.need("at")?,
            sim,
            ground,
            &format!("the {called} `{name}`"),
        )?;
        let member = match called {
            "boat" => Member::new(name.into(), boat(&table, at)?),
            _ => Member::new(name.into(), firefighter(&table, at)?),
        };
        crew.push(Hand { member, ground });
    }
    Ok(crew)
}

fn boat(table: &Table, at: [f64; 2]) -> Result<Boat> {
    let amount = |key| table.read(key, Node::amount);
    let boat = amount("speed")?
        .into_iter()
        .fold(Boat::new(at), Boat::speed);
    let boat = amount("barrier")?.into_iter().fold(boat, Boat::barrier);
    Ok(match (amount("skims")?, amount("tank")?) {
        (None, None) => boat,
        _ => boat.skimmer(
            table.need("skims")?.amount()?,
            table.need("tank")?.amount()?,
        ),
    })
}

fn firefighter(table: &Table, at: [f64; 2]) -> Result<Firefighter> {
    type Setter = fn(Firefighter, u32) -> Firefighter;
    let settings: [(&str, Setter); 3] = [
        ("health", Firefighter::health),
        ("strength", Firefighter::strength),
        ("nerve", Firefighter::nerve),
    ];
    let new = Firefighter::new(at.map(|it| it.round() as i64));
    (settings.into_iter()).try_fold(new, |it, (key, set)| {
        Ok(table.read(key, Node::whole)?.into_iter().fold(it, set))
    })
}
