//! Picks the engine of a CD++ model: a fast one if the model is synchronous, and else the timed one.

use std::sync::{Arc, OnceLock};

use super::open::{Fill, on_clockwork};
use crate::Result;
use crate::engine::Engine;
use crate::import::cdpp::ast::Space;
use crate::import::cdpp::sync::{
    Doubles, Lens, Options, Slabs, Synchrony, World, in_doubles, recognize,
};
use crate::import::cdpp::{Facade, timed};
use crate::program::Program;
use crate::simulation::choice::{ASKED_FOR, Chosen, Wishes, choose};
#[cfg(feature = "mpi")]
use crate::simulation::ranks;
use crate::simulation::{EngineKind, Setup};

pub(super) fn start(facade: &Facade, setup: &Setup, wishes: &Wishes, fill: Fill) -> Result<Chosen> {
    let (period, why) = match recognize(&facade.system) {
        Ok(synchrony) if wishes.engine != EngineKind::Reference => {
            return in_step(facade, synchrony, setup, wishes, fill);
        }
        Ok(synchrony) => (Some(synchrony.period), String::new()),
        Err(why) => (None, format!("it is not synchronous: {why}")),
    };
    let mut chosen = on_clockwork(wishes, &why, |method| {
        Ok(Box::new(timed::open(facade, setup.seed, method, period)?))
    })?;
    fill(&mut *chosen.engine)?;
    Ok(chosen)
}

fn in_step(
    facade: &Facade,
    synchrony: Synchrony,
    setup: &Setup,
    wishes: &Wishes,
    fill: Fill,
) -> Result<Chosen> {
    let first = Arc::new(OnceLock::new());
    let (choice, mut pinned) = (first.clone(), wishes.clone());
    let open = move |program: &Arc<Program>, _lens: &Lens| {
        #[cfg_attr(not(feature = "mpi"), allow(unused_mut))]
        let mut chosen = choose(program, program.domain, &pinned)?;
        #[cfg(feature = "mpi")]
        if let Some(leader) = ranks::leader(&mut *chosen.engine) {
            leader.show_through(_lens)?;
        }
        // Later programs go where the first did.
        pinned.engine = chosen.kind;
        choice.get_or_init(|| (chosen.kind, chosen.adapter, chosen.reason));
        Ok(chosen.engine)
    };
    let asked = wishes.clone();
    let host = move |space: &Arc<Space>, at_start| -> Result<Box<dyn Slabs>> {
        #[cfg(feature = "mpi")]
        if let Some(leader) = ranks::spread_doubles(space, at_start, &asked)? {
            return Ok(Box::new(leader));
        }
        Ok(Box::new(Doubles::whole(space, at_start, asked.threads)?))
    };
    let options = Options {
        open: Box::new(open),
        needs_program: match wishes.engine {
            EngineKind::Auto => !wishes.adapters.is_empty(),
            engine => engine == EngineKind::Gpu,
        },
        host: Box::new(host),
        store: wishes.store(),
    };
    let mut world = World::new(facade, synchrony, options)?;
    let marks = fill(&mut world)?;
    world.init(setup.inputs(0), &marks)?;
    let (kind, adapter, reason) = first.get().cloned().unwrap_or_else(|| match wishes.engine {
        EngineKind::Auto => (
            EngineKind::Cpu,
            None,
            format!("it is stepped {}", in_doubles(world.refusal.as_ref())),
        ),
        engine => (engine, None, ASKED_FOR.into()),
    });
    #[cfg(feature = "mpi")]
    let reason = match world.ranks() {
        count @ 2.. if world.refusal.is_some() => format!("{reason}; the grid is on {count} ranks"),
        _ => reason,
    };
    Ok(Chosen {
        engine: Box::new(world),
        kind,
        adapter,
        reason,
    })
}
