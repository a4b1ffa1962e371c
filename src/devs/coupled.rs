//! Models that are made of others. Building one flattens it, so that nesting costs a run nothing.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::system::{Member, Target};
use super::{Atomic, System};
use crate::error::find_name;
use crate::{Error, Result};

/// Links that part and join again multiply a message, so a few could ask for any number of routes.
const MAX_ROUTES: usize = 1 << 24;

/// Components and the links between their ports. Mistakes are reported by [`Self::build`].
///
/// [The module](crate::devs) has an example.
#[derive(Default)]
#[must_use]
pub struct Coupled {
    inputs: Vec<String>,
    outputs: Vec<String>,
    parts: Vec<(String, Part)>,
    links: Vec<[String; 2]>,
}

enum Part {
    Atomic(Box<dyn Atomic>),
    Coupled(Coupled),
}

impl Coupled {
    /// A model with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives it an input port.
    pub fn input(mut self, port: impl Into<String>) -> Self {
        self.inputs.push(port.into());
        self
    }

    /// Gives it an output port.
    pub fn output(mut self, port: impl Into<String>) -> Self {
        self.outputs.push(port.into());
        self
    }

    /// Adds an atomic component.
    pub fn component(mut self, name: impl Into<String>, component: impl Atomic) -> Self {
        let part = Part::Atomic(Box::new(component));
        self.parts.push((name.into(), part));
        self
    }

    /// Adds another coupled model. A [`System`] knows its components as `name/component`.
    pub fn nest(mut self, name: impl Into<String>, model: Self) -> Self {
        self.parts.push((name.into(), Part::Coupled(model)));
        self
    }

    /// Carries each value, in no time, from a component's output or this model's input, to a
    /// component's input or this model's output. The first is written `port@component`, and the
    /// model's own as just `port`. A port may have many links.
    pub fn link(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.links.push([from.into(), to.into()]);
        self
    }

    /// Checks every link, and makes a system at time 0.
    pub fn build(self) -> Result<System> {
        let (mut wiring, mut atomics) = (Wiring::default(), Vec::new());
        let top = wiring.add("", &self.inputs, &self.outputs)?;
        wiring.end_at(&top[OUT], Target::Outside);
        let mut waiting = vec![(String::new(), Part::Coupled(self), top.clone())];
        while let Some((path, part, ports)) = waiting.pop() {
            match part {
                Part::Coupled(model) => {
                    waiting.extend(wiring.open(&path, model, &ports)?.into_iter().rev());
                }
                Part::Atomic(atomic) => {
                    wiring.end_at(&ports[IN], |port| Target::Member(atomics.len(), port));
                    atomics.push((path, atomic, ports));
                }
            }
        }
        let routes = wiring.routes()?;
        let routes = |ports: &Ports| routes[ports.first..][..ports.names.len()].to_vec();
        let members = atomics.into_iter();
        let members = members.map(|(path, it, ports)| Member::new(path, it, routes(&ports[OUT])));
        let [inputs, outputs] = top.each_ref().map(|ports| ports.names.to_vec());
        let inputs = inputs.into_iter().zip(routes(&top[IN])).collect();
        Ok(System::new(members.collect(), inputs, outputs))
    }
}

const IN: usize = 0;
const OUT: usize = 1;

/// The inputs or the outputs of one part, which are nodes in a row.
#[derive(Clone)]
struct Ports {
    names: Rc<[String]>,
    first: usize,
}

/// A part that is yet to be flattened, with its path and its ports.
type Waiting = (String, Part, [Ports; 2]);

/// Every port at every depth, as the nodes of a graph.
#[derive(Default)]
struct Wiring {
    nodes: Vec<Node>,
}

struct Node {
    /// As a link would name it from the top.
    name: String,
    links: Vec<usize>,
    /// Where a value that gets here has arrived.
    end: Option<Target>,
}

fn mistake(path: &str, problem: String) -> Error {
    Error::Argument(match path {
        "" => problem,
        _ => format!("in `{path}`, {problem}"),
    })
}

fn repeated<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = FxHashSet::default();
    names.into_iter().find(|name| !seen.insert(*name))
}

impl Wiring {
    fn add(&mut self, path: &str, inputs: &[String], outputs: &[String]) -> Result<[Ports; 2]> {
        if let Some(name) = repeated(inputs).or(repeated(outputs)) {
            return Err(mistake(path, format!("two ports are called `{name}`")));
        }
        Ok([inputs, outputs].map(|names| {
            let first = self.nodes.len();
            self.nodes.extend(names.iter().map(|name| Node {
                name: format!("{name}@{path}"),
                links: Vec::new(),
                end: None,
            }));
            let names = names.into();
            Ports { names, first }
        }))
    }

    fn end_at(&mut self, ports: &Ports, target: impl Fn(usize) -> Target) {
        for port in 0..ports.names.len() {
            self.nodes[ports.first + port].end = Some(target(port));
        }
    }

    /// Adds the ports of a model's parts, and its links.
    fn open(&mut self, path: &str, model: Coupled, own: &[Ports; 2]) -> Result<Vec<Waiting>> {
        let (names, parts): (Vec<_>, Vec<_>) = model.parts.into_iter().unzip();
        if let Some(name) = repeated(&names) {
            return Err(mistake(path, format!("two components are called `{name}`")));
        }
        let mut waiting = Vec::new();
        for (name, part) in names.iter().zip(parts) {
            let path = match path {
                "" => name.clone(),
                _ => format!("{path}/{name}"),
            };
            let ports = match &part {
                Part::Atomic(it) => self.add(&path, &it.inputs(), &it.outputs())?,
                Part::Coupled(it) => self.add(&path, &it.inputs, &it.outputs)?,
            };
            waiting.push((path, part, ports));
        }
        let places = FxHashMap::from_iter(names.iter().map(|it| &it[..]).zip(0..));
        // A link starts at the side `OUT` of a part, which is the side `IN` of the model itself.
        let node = |end: &str, side: usize| {
            let (port, side, ports) = match end.rsplit_once('@') {
                None => (end, 1 - side, own),
                Some((port, part)) => {
                    let search = || find_name("component", part, names.iter().map(|it| &it[..]));
                    let place = places.get(part).copied().map_or_else(search, Ok)?;
                    (port, side, &waiting[place].2)
                }
            };
            let known = ports[side].names.iter().map(|it| &it[..]);
            Ok(ports[side].first + find_name(["input port", "output port"][side], port, known)?)
        };
        let mut seen = FxHashSet::default();
        for [from, to] in model.links.iter().filter(|link| seen.insert(*link)) {
            let ends = node(from, OUT).and_then(|from| Ok((from, node(to, IN)?)));
            let (from, to) = ends.map_err(|error: Error| {
                mistake(path, format!("cannot link `{from}` to `{to}`: {error}"))
            })?;
            self.nodes[from].links.push(to);
        }
        Ok(waiting)
    }

    /// Everywhere that a value at each node arrives.
    fn routes(&self) -> Result<Vec<Vec<Target>>> {
        let mut routes = vec![Vec::new(); self.nodes.len()];
        let (mut is_open, mut is_done) = (vec![false; routes.len()], vec![false; routes.len()]);
        let (mut stack, mut total) = (Vec::from_iter(0..routes.len()), 0);
        while let Some(&at) = stack.last() {
            let Node { links, end, .. } = &self.nodes[at];
            if !is_open[at] {
                is_open[at] = true;
                if let Some(&next) = links.iter().find(|&&it| is_open[it] && !is_done[it]) {
                    return Err(Error::Argument(format!(
                        "the links through `{}` form a cycle with no component in it",
                        self.nodes[next].name
                    )));
                }
                stack.extend(links.iter().filter(|&&it| !is_done[it]));
                continue;
            }
            stack.pop();
            if !std::mem::replace(&mut is_done[at], true) {
                total += links.iter().map(|&it| routes[it].len()).sum::<usize>();
                if total > MAX_ROUTES {
                    let problem = format!("the links make more than {MAX_ROUTES} routes");
                    return Err(Error::TooLarge(problem));
                }
                let onward = links.iter().flat_map(|&it| &routes[it]);
                routes[at] = end.iter().chain(onward).copied().collect();
            }
        }
        Ok(routes)
    }
}

impl std::fmt::Debug for Coupled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Coupled")
            .field("links", &self.links)
            .finish_non_exhaustive()
    }
}
