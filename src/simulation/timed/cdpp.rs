//! Picks the engine of a CD++ model: a fast one if the model is synchronous, and else the timed one.

use std::sync::{Arc, OnceLock};

use super::open::on_clockwork;
use crate::Result;
use crate::engine::Engine;
use crate::import::cdpp::sync::{Options, Synchrony, World, in_doubles, recognize};
use crate::import::cdpp::{Facade, timed};
use crate::program::Program;
use crate::simulation::choice::{ASKED_FOR, Chosen, Wishes, choose};
use crate::simulation::start::{Supplied, supply};
use crate::simulation::{EngineKind, Setup};

pub(super) fn start(
    facade: &Facade,
    setup: &Setup,
    wishes: &Wishes,
    supplied: &[Supplied],
) -> Result<Chosen> {
    let (period, why) = match recognize(&facade.system) {
        Ok(synchrony) if wishes.engine != EngineKind::Reference => {
            return in_step(facade, synchrony, setup, wishes, supplied);
        }
        Ok(synchrony) => (Some(synchrony.period), String::new()),
        Err(why) => (None, format!("it is not synchronous: {why}")),
    };
    let mut chosen = on_clockwork(wishes, &why, |method| {
        Ok(Box::new(timed::open(facade, setup.seed, method, period)?))
    })?;
    supply(&mut *chosen.engine, &setup.program, supplied)?;
    Ok(chosen)
}

fn in_step(
    facade: &Facade,
    synchrony: Synchrony,
    setup: &Setup,
    wishes: &Wishes,
    supplied: &[Supplied],
) -> Result<Chosen> {
    let first = Arc::new(OnceLock::new());
    let (choice, mut pinned) = (first.clone(), wishes.clone());
    let open = move |program: &Arc<Program>| {
        let chosen = choose(program, program.domain, &pinned)?;
        // Later programs go where the first did.
        pinned.engine = chosen.kind;
        choice.get_or_init(|| (chosen.kind, chosen.adapter, chosen.reason));
        Ok(chosen.engine)
    };
    let options = Options {
        open: Box::new(open),
        needs_program: match wishes.engine {
            EngineKind::Auto => !wishes.adapters.is_empty(),
            engine => engine == EngineKind::Gpu,
        },
        threads: wishes.threads,
    };
    let mut world = World::new(facade, synchrony, options)?;
    let marks = supply(&mut world, &setup.program, supplied)?;
    world.init(setup.inputs(0), &marks)?;
    let (kind, adapter, reason) = first.get().cloned().unwrap_or_else(|| match wishes.engine {
        EngineKind::Auto => (
            EngineKind::Cpu,
            None,
            format!("it is stepped {}", in_doubles(world.refusal.as_ref())),
        ),
        engine => (engine, None, ASKED_FOR.into()),
    });
    Ok(Chosen {
        engine: Box::new(world),
        kind,
        adapter,
        reason,
    })
}
