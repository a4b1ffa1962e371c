//! A whole simulation as one component of a coupled model.

use std::fmt;
use std::time::Duration;

use crate::devs::{Atomic, Message, Nanos, Outbox, nanos};
use crate::engine::timed::ports;
use crate::{Error, Result, Simulation};

type Action = Box<dyn FnMut(&mut Simulation, f64) -> Result<()> + Send>;
type Probe = Box<dyn FnMut(&mut Simulation) -> Result<Vec<f64>> + Send>;

/// A simulation that a [`Coupled`](crate::devs::Coupled) model can hold, on any engine.
///
/// It has the ports that its model declares, and any that are added here.
///
/// ```
/// use std::time::Duration;
/// use cellmill::devs::{Coupled, Generator};
/// use cellmill::{Component, Edit, Model, Simulation};
///
/// let model = Model::from_source("field grains: int\nmeasure total = sum(grains)")?;
/// let second = Duration::from_secs(1);
/// let pile = Component::stepped(Simulation::builder(&model).build()?, second)?
///     .input("drop", |sim, _| sim.edit(&Edit::cell([9, 9]).add("grains", 1)).map(drop))
///     .measure("total")?;
/// let mut system = Coupled::new()
///     .output("total")
///     .component("hand", Generator::every(4 * second))
///     .component("pile", pile)
///     .link("out@hand", "drop@pile")
///     .link("total@pile", "total")
///     .build()?;
/// system.run_until(10 * second)?;
///
/// let totals = Vec::from_iter(system.take_outputs().iter().map(|event| event.value));
/// assert_eq!(totals, [0.0, 1.0, 2.0, 3.0]);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[must_use]
pub struct Component {
    sim: Simulation,
    /// How generations are timed, if the model keeps no time itself.
    beat: Option<Beat>,
    /// The names of the inputs and of the outputs. Those of a timed model come first.
    ports: [Vec<String>; 2],
    /// One for each of the last inputs.
    actions: Vec<Action>,
    /// One for each of the last outputs, with the values that it last gave.
    probes: Vec<(Probe, Vec<f64>)>,
    /// What a timed world sent at the end of a round.
    unsent: Vec<Message>,
    is_in_round: bool,
    due: Option<Duration>,
}

#[derive(Clone, Copy)]
struct Beat {
    period: Nanos,
    /// The generations from one look at the outputs to the next.
    stride: u64,
    /// The generations that it has run.
    done: u64,
}

impl Component {
    fn new(sim: Simulation, beat: Option<Beat>, ports: [Vec<String>; 2]) -> Self {
        Self {
            sim,
            beat,
            ports,
            actions: Vec::new(),
            probes: Vec::new(),
            unsent: Vec::new(),
            is_in_round: false,
            due: Some(Duration::ZERO),
        }
    }

    /// A [timed](crate::Model::is_timed) world, still at time 0. It takes part in each round as its
    /// cells would if they were components themselves.
    pub fn timed(mut sim: Simulation) -> Result<Self> {
        let timed = sim.timed()?.0;
        if timed.now() > 0 {
            let problem = "a timed world becomes a component at time 0, and this one has run";
            return Err(Error::Argument(problem.into()));
        }
        let ports = timed.ports();
        Ok(Self::new(sim, None, ports))
    }

    /// A world without delays, each of whose generations takes `period`. At any time, the generation
    /// that is due comes first, then the outputs, and then the inputs, one after another.
    pub fn stepped(sim: Simulation, period: Duration) -> Result<Self> {
        sim.model.ensure_untimed("use `Component::timed`")?;
        if period.is_zero() {
            return Err(Error::Argument("a generation must take some time".into()));
        }
        let beat = Beat {
            period: nanos(period)?,
            stride: 1,
            done: 0,
        };
        let (program, domain) = (sim.setup.program.clone(), sim.setup.domain);
        let mut component = Self::new(sim, Some(beat), Default::default());
        for (index, port) in program.timing.inputs.iter().enumerate() {
            ports::cells(&port.name, &port.zone, domain)?;
            let mut serials = 0..;
            let receive = move |sim: &mut Simulation, value| {
                sim.receive(index, value, serials.next().unwrap_or(0))
            };
            component = component.input(&port.name, receive);
        }
        for port in &program.timing.outputs {
            let (field, cells) = match &port.tap {
                Some((field, zone)) => (*field, ports::cells(&port.name, zone, domain)?),
                None => (0, Vec::new()),
            };
            let first = component.sim.sample(field, &cells)?;
            let probe: Probe = Box::new(move |sim| sim.sample(field, &cells));
            component.ports[1].push(port.name.clone());
            component.probes.push((probe, first));
        }
        Ok(component)
    }

    /// Looks at a stepped world's outputs only once in this many generations, which an engine can
    /// then run together. In between, the world catches up only when an input comes.
    pub fn every(mut self, generations: u64) -> Self {
        (self.beat.iter_mut()).for_each(|beat| beat.stride = generations.max(1));
        self
    }

    /// Adds an input port. `action` is given each value that comes, and may edit cells or set
    /// parameters.
    pub fn input(
        mut self,
        port: impl Into<String>,
        action: impl FnMut(&mut Simulation, f64) -> Result<()> + Send + 'static,
    ) -> Self {
        self.ports[0].push(port.into());
        self.actions.push(Box::new(action));
        self
    }

    /// Adds an output port, which carries what `probe` gives at time 0, and whenever that changes.
    pub fn output(
        mut self,
        port: impl Into<String>,
        mut probe: impl FnMut(&mut Simulation) -> Result<f64> + Send + 'static,
    ) -> Self {
        self.ports[1].push(port.into());
        let probe: Probe = Box::new(move |sim| Ok(vec![probe(sim)?]));
        self.probes.push((probe, Vec::new()));
        self
    }

    /// As [`Self::output`], for one of the model's measures, whose name the port takes.
    pub fn measure(self, name: &str) -> Result<Self> {
        self.sim.setup.measure(name)?;
        let own = name.to_owned();
        Ok(self.output(name, move |sim| Ok(sim.measure(&own)?.as_f64())))
    }

    /// The world.
    pub fn simulation(&self) -> &Simulation {
        &self.sim
    }

    /// The world, to be read, drawn or edited. Only the system should step it.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        if self.beat.is_none() {
            // An edit may wake its cells.
            self.due = Some(Duration::ZERO);
        }
        &mut self.sim
    }

    /// Brings the world up to a round at this time.
    fn begin_round(&mut self, now: Nanos) -> Result<()> {
        if std::mem::replace(&mut self.is_in_round, true) {
            return Ok(());
        }
        let Some(beat) = &mut self.beat else {
            let (timed, inputs) = self.sim.timed()?;
            let begun = timed.begin_round(inputs, now);
            self.sim.generation = timed.generation();
            return begun;
        };
        let before = std::mem::replace(&mut beat.done, now / beat.period);
        self.sim.step(beat.done - before)
    }

    fn take_outputs(&mut self) {
        for event in self.sim.take_outputs() {
            let port = self.ports[1].iter().position(|it| *it == event.port);
            let value = event.value;
            self.unsent.extend(port.map(|port| Message { port, value }));
        }
    }
}

impl Atomic for Component {
    fn inputs(&self) -> Vec<String> {
        self.ports[0].clone()
    }

    fn outputs(&self) -> Vec<String> {
        self.ports[1].clone()
    }

    fn next_time(&self) -> Option<Duration> {
        self.due
    }

    fn output(&mut self, now: Duration, out: &mut Outbox) -> Result<()> {
        self.begin_round(nanos(now)?)?;
        self.take_outputs();
        out.messages.append(&mut self.unsent);
        let first = self.ports[1].len() - self.probes.len();
        for (port, (probe, last)) in (first..).zip(&mut self.probes) {
            let values = probe(&mut self.sim)?;
            for (index, value) in values.iter().enumerate() {
                if last.get(index).map(|it| it.to_bits()) != Some(value.to_bits()) {
                    out.send(port, *value);
                }
            }
            *last = values;
        }
        Ok(())
    }

    fn transition(&mut self, now: Duration, inputs: &[Message]) -> Result<()> {
        self.begin_round(nanos(now)?)?;
        self.is_in_round = false;
        let first = self.ports[0].len() - self.actions.len();
        for &Message { port, value } in inputs {
            match port.checked_sub(first) {
                Some(action) => self.actions[action](&mut self.sim, value)?,
                None => self.sim.send(now, &self.ports[0][port], value)?,
            }
        }
        if let Some(beat) = self.beat {
            let next = (beat.done / beat.stride + 1).saturating_mul(beat.stride);
            self.due = Some(Duration::from_nanos(next.saturating_mul(beat.period)));
            return Ok(());
        }
        self.sim.timed()?.0.end_round()?;
        self.take_outputs();
        self.due = match self.unsent.is_empty() {
            true => self.sim.next_time()?,
            false => Some(now),
        };
        Ok(())
    }

    fn notes(&self) -> Vec<String> {
        self.sim.notes()
    }
}

impl fmt::Debug for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Component").field(&self.sim).finish()
    }
}
