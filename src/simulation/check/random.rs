//! Holds every engine, in every shape, to the reference on random models.
//!
//! `CELLMILL_MODELS=1000..3000 cargo test --lib random` tries other seeds than the usual few.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;

use super::compare;
use crate::engine::cpu::{Cpu, Options, Simd};
use crate::engine::planned::Planned;
use crate::engine::{Engine, Slot, events};
use crate::grid::{Domain, Patch, Rect, Size};
use crate::plan::Plan;
use crate::program::{Field, Stage, Type};
use crate::simulation::Setup;
use crate::simulation::choice::reference;
use crate::simulation::start::Supplied;
use crate::testing::random_model;

/// Enough for the longest kernel to run, and for the ones that finish a count off.
const GENERATIONS: u64 = 31;

pub(in crate::simulation) fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("CELLMILL_MODELS") else {
        return usual;
    };
    let (first, end) = text.split_once("..").expect("a range of seeds");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Random values of a field, over a random part of the grid.
fn random_patch(rng: &mut Rng, field: &Field, size: Size) -> Patch {
    let origin = size
        .extent()
        .map(|side| if rng.bool() { 0 } else { rng.usize(..side) });
    let extent = [0, 1, 2].map(|axis| {
        let most = size.extent()[axis] - origin[axis];
        if rng.bool() {
            most
        } else {
            rng.usize(1..=most)
        }
    });
    let mut patch = Patch::new(
        Rect {
            origin: origin.map(|at| at as i64),
            extent,
        },
        field.bits(),
    );
    let (low, high) = field.ty.bounds();
    for (x, row) in (0..patch.rect.rows()).flat_map(|row| (0..extent[0]).map(move |x| (x, row))) {
        let value = if field.ty == Type::Float {
            rng.f32().to_bits()
        } else {
            rng.i32(low..=high) as u32
        };
        patch.set(x, row, field.encode(value));
    }
    patch
}

/// Checks all that an engine does besides stepping, from wherever it stands.
fn check_the_rest(engine: &mut dyn Engine, setup: &Setup, rng: &mut Rng) -> Result<(), String> {
    let (program, size) = (&setup.program, setup.domain.size);
    let mut twin = reference(program, setup.domain).unwrap();
    for field in 0..program.fields.len() {
        twin.write(field, &engine.read(field, Rect::whole(size)).unwrap())
            .unwrap();
    }
    let field = rng.usize(..program.fields.len());
    let [edit, window] = [(); 2].map(|()| random_patch(rng, &program.fields[field], size));
    let passes = program.stages.iter().filter_map(|stage| match stage {
        Stage::Pass(pass) => pass
            .unsettled(&program.fields)
            .filter(|_| program.is_exact()),
        Stage::Measure(_) => None,
    });
    let probes: Vec<_> = passes.collect();
    let [found, expected] = [engine, &mut twin as &mut dyn Engine].map(|engine| {
        let inputs = setup.inputs(GENERATIONS);
        let barriers = (0..program.stages.len())
            .filter(|&index| matches!(program.stages[index], Stage::Measure(_)));
        barriers.for_each(|index| engine.run_stage(inputs, index).unwrap());
        let fired: Vec<_> = probes
            .iter()
            .enumerate()
            .map(|(key, probe)| engine.probe(inputs, key, probe).unwrap())
            .collect();
        engine.save(Slot::Before).unwrap();
        engine.write(field, &edit).unwrap();
        let edited = (
            engine.differs(Slot::Before).unwrap(),
            engine.read(field, window.rect).unwrap(),
        );
        engine.restore(Slot::Before).unwrap();
        (fired, edited, engine.differs(Slot::Before).unwrap())
    });
    if found == expected {
        Ok(())
    } else {
        Err(format!(
            "probes {:?} for {:?}, or an edit",
            found.0, expected.0
        ))
    }
}

/// Whether fused generations give the very floats that passes do one at a time.
fn fusing_keeps_floats(engine: &mut dyn Engine, setup: &Setup) -> crate::Result<bool> {
    engine.save(Slot::Checkpoint)?;
    engine.step(setup.inputs(0), 8)?;
    engine.save(Slot::Before)?;
    engine.restore(Slot::Checkpoint)?;
    for generation in 0..8 {
        (0..setup.program.stages.len())
            .try_for_each(|stage| engine.run_stage(setup.inputs(generation), stage))?;
    }
    Ok(!engine.differs(Slot::Before)?)
}

/// `open` makes an engine, and says what kind it is. One that is `strict` never fuses a multiply
/// with an add.
pub(in crate::simulation) fn check_models(
    seeds: Range<u64>,
    strict: bool,
    open: impl Fn(Plan, &mut Rng) -> (crate::Result<Box<dyn Engine>>, String),
) {
    let (mut failures, mut sliced) = (Vec::new(), 0);

    for seed in seeds.clone() {
        let (model, mut rng) = (random_model::write(seed), Rng::with_seed(!seed));
        let program = Arc::new(crate::lang::compile("random.ca", &model.source).unwrap());
        let size = Size::from_sides(&model.size).unwrap();
        let domain = Domain {
            size,
            boundary: model.boundary.parse().unwrap(),
        };
        let setup = Setup::new(program.clone(), domain, rng.u64(..));
        let start = Supplied {
            field: 0,
            bands: crate::grid::Store::default()
                .gather([Ok(random_patch(&mut rng, &program.fields[0], size))])
                .unwrap(),
        };
        let supplied = Vec::from_iter((rng.u8(..4) == 0).then_some(start));

        let plan = Plan::new(program, domain);
        sliced += usize::from(plan.layout.sliced);
        let (engine, kind) = open(plan, &mut rng);
        println!("seed {seed}, {size} {}, {kind}", model.boundary);
        let outcome = engine
            .map_err(|error| error.to_string())
            .and_then(|mut engine| {
                let comparison = compare(&mut *engine, &setup, &supplied, GENERATIONS)
                    .map_err(|error| error.to_string())?;
                comparison
                    .difference
                    .map_or(Ok(()), |difference| Err(difference.to_string()))?;
                if strict
                    && !setup.program.is_exact()
                    && !fusing_keeps_floats(&mut *engine, &setup).unwrap()
                {
                    return Err("fusing changed a float".into());
                }
                check_the_rest(&mut *engine, &setup, &mut rng)
            });
        if let Err(problem) = outcome {
            println!("FAILED: {problem}\n{}", model.source);
            failures.push(seed);
        }
    }
    assert!(failures.is_empty(), "seeds {failures:?} failed");
    assert!(
        sliced >= seeds.count() / 8,
        "only {sliced} models were bit-sliced"
    );
}

#[test]
fn the_cpu_equals_the_reference_at_every_simd_level() {
    let levels = Simd::available();
    check_models(seeds(0..80), true, |plan, rng| {
        let options = Options {
            threads: Some(rng.usize(1..=3)),
            simd: rng.choice(levels.clone()),
        };
        let depth = plan.depth(rng.u32(1..=8));
        let cpu = Cpu::new(
            plan.program.clone(),
            plan.layout.clone(),
            plan.reach(depth),
            options,
        );
        (
            cpu.map(|cpu| Box::new(Planned::new(plan, cpu, depth)) as _),
            format!("{options:?}, depth {depth}"),
        )
    });
}

#[test]
fn fused_generations_of_a_single_cell_draw_alike_in_its_halo() {
    let source = "grid 1x1 wrap
        field a: bool
        step { next a = chance(if a { 0.5 } else { 0.2 }) != at(1, 0).a }";
    let program = Arc::new(crate::lang::compile("one.ca", source).unwrap());
    let setup = Setup::new(program.clone(), program.domain, 1);
    let plan = Plan::new(program.clone(), program.domain);
    assert_eq!(plan.depth(4), 4);
    let options = Options {
        threads: Some(1),
        simd: None,
    };
    let cpu = Cpu::new(program, plan.layout.clone(), plan.reach(4), options).unwrap();
    let comparison = compare(&mut Planned::new(plan, cpu, 4), &setup, &[], 200).unwrap();
    assert_eq!(comparison.difference, None);
}

#[test]
fn events_equal_the_reference_on_tiles_of_any_shape() {
    check_models(seeds(80..112), true, |plan, rng| {
        let mut shape = events::Shape::new(&plan);
        if rng.u8(..4) > 0 {
            let small = [(); 3].map(|()| 2 << rng.u8(..4));
            shape.tiling =
                events::Tiling::like(&plan.layout, small, plan.reach(1).map(|it| it / 2));
        }
        let options = Options {
            threads: Some(rng.usize(1..=2)),
            simd: None,
        };
        let engine = events::Events::new(plan, shape, options, None);
        (
            engine.map(|engine| Box::new(engine) as _),
            format!("{shape:?}"),
        )
    });
}

#[cfg(feature = "gpu")]
mod on_a_gpu {
    use super::*;
    use crate::engine::gpu::{self, Device, Shape, Team};
    use crate::testing::skip::require;

    fn check_shapes(device: &Arc<Device>, seeds: Range<u64>, teams: &[Team]) {
        check_models(seeds, device.is_software(), |plan, rng| {
            let shape = Shape {
                depth: rng.choice([1, 2, 3, 4, 8]).unwrap(),
                team: *rng.choice(teams).unwrap(),
                threads: rng.choice([128, 256]).unwrap(),
                texels: rng.choice([1, 1, 1, 2]).unwrap(),
                unroll: rng.choice([1, 1, 2]).unwrap(),
                prefetch: rng.bool(),
                storage_reads: rng.bool() && device.adapter().backend == "vulkan",
                stretch: rng.choice([1, 3, 16, 256]).unwrap(),
                spread: 0,
            };
            (
                gpu::open(device.clone(), plan, shape).map(|engine| Box::new(engine) as _),
                format!("{shape:?}"),
            )
        });
    }

    #[test]
    fn a_device_with_default_limits_equals_the_reference() {
        if require(!crate::adapters().is_empty(), "a GPU adapter") {
            let device = Device::open(None, 0, true).unwrap();
            check_shapes(
                &device,
                seeds(0..36),
                &[Team::Alone, Team::Alone, Team::Workgroup],
            );
        }
    }

    #[test]
    fn subgroup_shuffles_equal_the_reference() {
        let device = Device::open(None, 0, false).ok();
        let lanes = device.as_ref().and_then(|device| device.subgroup_lanes());
        if require(lanes.is_some(), "a GPU adapter with subgroups") {
            check_shapes(
                &device.unwrap(),
                seeds(36..48),
                &[Team::Subgroup(lanes.unwrap())],
            );
        }
    }
}
