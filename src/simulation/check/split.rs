//! Holds a world that is cut at random, with a random engine for each part, to the reference.

use fastrand::Rng;

use super::random::{check_models, seeds};
use crate::engine::Engine;
use crate::engine::parts::{Cut, Parts};
use crate::plan::Plan;
use crate::simulation::choice::{self, Wishes};
use crate::{EngineKind, Result};

/// Up to four slabs across any axis, unless no cut suits the world.
pub(in crate::simulation) fn random_cut(plan: &mut Plan, rng: &mut Rng) -> Option<Cut> {
    let size = plan.layout.domain.size;
    (0..8).find_map(|_| {
        let axis = rng.usize(..size.sides().len());
        let cuts = (0..rng.u8(1..=3)).map(|_| rng.usize(..size.extent()[axis]));
        let mut starts = Vec::from_iter(cuts.chain([0]));
        starts.sort_unstable();
        starts.dedup();
        let cut = Cut::new(plan, axis, &starts, rng.usize(..40)).ok();
        cut.filter(|_| starts.len() > 1)
    })
}

/// A GPU is slow to open, so it is the rarest.
pub(in crate::simulation) fn random_engine(rng: &mut Rng) -> EngineKind {
    match rng.u8(..8) {
        #[cfg(feature = "gpu")]
        0 if !crate::adapters().is_empty() => EngineKind::Gpu,
        ..5 => EngineKind::Cpu,
        _ => EngineKind::Events,
    }
}

pub(in crate::simulation) fn wishes() -> Wishes {
    Wishes {
        threads: Some(1),
        tuning: false,
        ..Wishes::default()
    }
}

/// An engine that is cut up to `depth` times over. It says how in `story`.
fn open(mut plan: Plan, depth: u8, rng: &mut Rng, story: &mut String) -> Result<Box<dyn Engine>> {
    let Some(cut) = random_cut(&mut plan, rng).filter(|_| depth > 0) else {
        let kind = random_engine(rng);
        *story += &format!(" {kind}");
        return Ok(choice::open(plan, kind, &wishes())?.engine);
    };
    *story += &format!(" (axis {} {:?} halo {}:", cut.axis, cut.owns, cut.halo);
    let parts = Parts::new(plan.program, cut, None, None, |_, plan| {
        open(
            plan,
            if rng.u8(..4) == 0 { depth - 1 } else { 0 },
            rng,
            story,
        )
    });
    *story += ")";
    Ok(Box::new(parts?))
}

#[test]
fn parts_on_any_axis_and_engine_equal_the_reference() {
    let stories = std::cell::RefCell::new(String::new());
    check_models(seeds(200..248), false, |plan, rng| {
        let mut story = String::new();
        let engine = open(plan, 2, rng, &mut story);
        *stories.borrow_mut() += &story;
        (engine, story)
    });
    for axis in 0..3 {
        assert!(
            stories.borrow().contains(&format!("axis {axis}")),
            "no world was cut across axis {axis}"
        );
    }
}
