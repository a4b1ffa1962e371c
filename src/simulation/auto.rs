//! Decides between the GPU and the CPU: by what is plain where it is, and else by a race.

use super::choice::{ASKED_FOR, Chosen, Wishes, on_cpu};
use super::gpus::on_gpu;
use super::watch::GPU_START_COST;
use crate::Result;
use crate::engine::STRIDE;
use crate::engine::gpu;
use crate::engine::memo::Memo;
use crate::engine::pace::Rehearsal;
use crate::plan::Plan;

/// With fewer operations in a generation than this, a core is done before a dispatch has begun.
const SURELY_CPU: u64 = 1 << 14;

/// With more than this, any real GPU wins.
const SURELY_GPU: u64 = 1 << 26;

/// Between those, where to guess that the GPU starts to win.
const LIKELY_GPU: u64 = 1 << 20;

pub(super) fn faster(mut plan: Plan, wishes: &Wishes) -> Result<Chosen> {
    if !wishes.adapters.is_empty() || wishes.has_device() {
        return on_gpu(plan, wishes, ASKED_FOR);
    }
    let cost = plan.cost();
    if cost < SURELY_CPU {
        return on_cpu(plan, wishes, "the grid is too small for a GPU to be faster");
    }
    if wishes
        .generations
        .is_some_and(|generations| cost.saturating_mul(generations) < GPU_START_COST)
    {
        return on_cpu(
            plan,
            wishes,
            "the run is over before a GPU would have started",
        );
    }
    let adapter = match gpu::adapter::adapters().into_iter().next() {
        None => return on_cpu(plan, wishes, "no GPU driver was found"),
        Some(adapter) if adapter.is_software => {
            return on_cpu(
                plan,
                wishes,
                "the only GPU is a software one, which is slower",
            );
        }
        Some(adapter) => adapter,
    };
    let raced = (wishes.tuning && cost < SURELY_GPU).then(|| {
        let threads = wishes.threads.unwrap_or_else(rayon::current_num_threads);
        let memo = Memo::new(&mut plan, ("race", &adapter.name, &adapter.driver, threads));
        let run = || {
            race(&plan, wishes)
                .ok()
                .inspect(|gpu_wins| _ = memo.keep(gpu_wins))
        };
        memo.recall().or_else(run)
    });
    let (gpu_wins, reason) = match raced.flatten() {
        Some(gpu_wins) => (gpu_wins, "it was faster in a trial"),
        None => (cost >= LIKELY_GPU, "it suits a grid of this size"),
    };
    if !gpu_wins {
        return on_cpu(plan, wishes, reason);
    }
    on_gpu(plan.clone(), wishes, reason)
        .or_else(|error| on_cpu(plan, wishes, &format!("the GPU cannot run it ({error})")))
}

/// Whether the GPU steps a plan faster than the CPU does.
fn race(plan: &Plan, wishes: &Wishes) -> Result<bool> {
    let (rehearsal, wishes) = (
        Rehearsal::new(&plan.program),
        &Wishes {
            sleeping: false,
            ..wishes.clone()
        },
    );
    let seconds = |mut chosen: Chosen| {
        rehearsal.init(&mut *chosen.engine)?;
        chosen.engine.step(rehearsal.inputs(), STRIDE)?;
        rehearsal.seconds(&mut *chosen.engine, STRIDE)
    };
    Ok(seconds(on_gpu(plan.clone(), wishes, "")?)? < seconds(on_cpu(plan.clone(), wishes, "")?)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;
    use crate::testing::skip::require;

    #[test]
    fn a_race_ends_with_a_winner_or_with_the_reason_that_the_gpu_cannot_run() {
        if !require(!crate::adapters().is_empty(), "a GPU adapter") {
            return;
        }
        let wishes = Wishes {
            threads: Some(1),
            tuning: false,
            default_limits: true,
            ..Wishes::default()
        };
        let of = |model: crate::Result<Model>| {
            let program = model.unwrap().program().clone();
            race(&Plan::new(program.clone(), program.domain), &wishes)
        };
        assert!(of(Model::builtin("life")).is_ok());
        let long =
            "field v: int\nstep { next v = sum(c in moore(60): c.v * (c.dx * 200 + c.dy) ^ v) }";
        let refusal = of(Model::from_source(long)).err().unwrap();
        assert!(
            refusal.to_string().contains("the `cpu` engine"),
            "{refusal}"
        );
    }
}
