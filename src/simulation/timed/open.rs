//! Picks and makes the engine of a timed model.

use crate::devs::space::Method;
use crate::engine::Engine;
use crate::engine::timed::native;
use crate::simulation::choice::{ASKED_FOR, Chosen, Wishes};
use crate::simulation::{EngineKind, Setup};
use crate::{Error, Model, Result};

/// Writes a start to a new engine, and marks the fields that it has given.
pub(in crate::simulation) type Fill<'a> =
    Box<dyn FnOnce(&mut dyn Engine) -> Result<Vec<bool>> + 'a>;

/// An engine that holds a timed world at time 0, before any cell has been evaluated.
pub(in crate::simulation) fn start(
    model: &Model,
    setup: &Setup,
    wishes: &Wishes,
    fill: Fill,
) -> Result<Chosen> {
    if let Some(facade) = &setup.cdpp {
        return super::cdpp::start(facade, setup, wishes, fill);
    }
    let why = "its cells keep times of their own";
    let mut chosen = on_clockwork(wishes, why, |method| {
        let (program, inputs) = (&setup.program, setup.inputs(0));
        native::open(model.name(), program, setup.domain, inputs, method)
    })?;
    let marks = fill(&mut *chosen.engine)?;
    chosen.engine.init(setup.inputs(0), &marks)?;
    Ok(chosen)
}

/// The engine that `open` makes, whose spaces keep the ledger that was asked for. `why` is a clause
/// that says why no other engine will do.
pub(in crate::simulation) fn on_clockwork(
    wishes: &Wishes,
    why: &str,
    open: impl FnOnce(Method) -> Result<Box<dyn Engine>>,
) -> Result<Chosen> {
    let (kind, method, reason) = match wishes.engine {
        EngineKind::Auto => (EngineKind::Events, Method::Fast, why),
        EngineKind::Events => (EngineKind::Events, Method::Fast, ASKED_FOR),
        EngineKind::Reference => (EngineKind::Reference, Method::Naive, ASKED_FOR),
        other => {
            return Err(Error::Argument(format!(
                "the `{other}` engine cannot run this model, because {why}; use `events`"
            )));
        }
    };
    Ok(Chosen {
        engine: open(method)?,
        kind,
        adapter: None,
        reason: reason.into(),
    })
}
