//! What happens in an instant, which is all that ever changes a world from outside.

use crate::error::find_name;
use crate::{Edit, Error, Result, Value};

/// Something that takes no time. An [`Edit`] or an [`Order`] converts to one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Changes cells.
    Edit(Edit),
    /// Gives a parameter a value.
    #[non_exhaustive]
    Set {
        /// Its name.
        param: String,
        /// Its value from then on.
        value: Value,
    },
    /// Has a value arrive on an input port of a timed world.
    #[non_exhaustive]
    Send {
        /// Its name.
        port: String,
        /// NaN stands for undefined.
        value: f64,
    },
    /// Gives agents a task.
    Order(Order),
}

impl Event {
    /// An [`Event::Set`].
    pub fn set(param: impl Into<String>, value: impl Into<Value>) -> Self {
        let (param, value) = (param.into(), value.into());
        Self::Set { param, value }
    }

    /// An [`Event::Send`].
    pub fn send(port: impl Into<String>, value: f64) -> Self {
        let port = port.into();
        Self::Send { port, value }
    }
}

impl From<Edit> for Event {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl From<Order> for Event {
    fn from(order: Order) -> Self {
        Self::Order(order)
    }
}

/// A task for some agents, which replaces any that they have. What it means is up to them.
///
/// ```
/// let order = cellmill::scenario::Order::new("go").to("Petrel").via([12.0, 30.0]).via([40.0, 31.0]);
/// assert_eq!(order.points.len(), 2);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Order {
    /// What to do, such as `go`.
    pub verb: String,
    /// The names of those who are to do it.
    pub agents: Vec<String>,
    /// Where, in cells and x first.
    pub points: Vec<Vec<f64>>,
    /// How, by name.
    pub values: Vec<(String, Value)>,
}

impl Order {
    /// An order for nobody yet.
    pub fn new(verb: impl Into<String>) -> Self {
        Self {
            verb: verb.into(),
            agents: Vec::new(),
            points: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Adds an agent.
    pub fn to(mut self, agent: impl Into<String>) -> Self {
        self.agents.push(agent.into());
        self
    }

    /// Adds a point.
    pub fn via(mut self, point: impl AsRef<[f64]>) -> Self {
        self.points.push(point.as_ref().into());
        self
    }

    /// Adds a value.
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.values.push((name.into(), value.into()));
        self
    }

    /// The value of this name, if it has one.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.iter().rfind(|it| it.0 == name).map(|it| &it.1)
    }

    /// The number of this name, if it has one. A value that is no number is an error.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        match self.value(name) {
            None => Ok(None),
            Some(&Value::Int(int)) => Ok(Some(int as f64)),
            Some(&Value::Real(real)) if real.is_finite() => Ok(Some(real)),
            Some(other) => Err(Error::Argument(format!(
                "`{name}` is a number, not `{other}`"
            ))),
        }
    }

    /// Fails if it has a value of any other name.
    pub fn ensure_only(&self, names: &[&str]) -> Result<()> {
        let what = format!("setting of `{}` called", self.verb);
        self.values.iter().try_for_each(|(name, _)| match names {
            [] => Err(Error::Argument(format!("there is no {what} `{name}`"))),
            _ => find_name(&what, name, names.iter().copied()).map(drop),
        })
    }

    /// What it asks for, in words for a person.
    pub(super) fn describe(&self) -> String {
        let point = |point: &Vec<f64>| {
            let coordinates = Vec::from_iter(point.iter().map(f64::to_string));
            format!("({})", coordinates.join(", "))
        };
        let values = self.values.iter().map(|it| format!("{} {}", it.0, it.1));
        let rest = Vec::from_iter(self.points.iter().map(point).chain(values)).join(", ");
        let text = format!("{}: {} {rest}", self.agents.join(" and "), self.verb);
        text.trim_end().into()
    }
}
