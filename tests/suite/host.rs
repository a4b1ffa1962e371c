//! A simulation on a host's device: in its encoders, beside its work, and when the device fails.

mod textures;

use std::time::Duration;

use cellmill::{Builder, Edit, EngineKind, Grid, Layer, Model, Simulation};

use crate::device::Host;
use crate::support::{assert_has, message};

fn guest(host: &Host, model: &Model) -> Builder {
    let builder = Simulation::builder(model).tuning(false);
    builder.device(&host.device, &host.queue)
}

/// A catalogue model on the host's device, and its twin on the reference.
fn twins(host: &Host, name: &str) -> [Simulation; 2] {
    let builder = guest(host, &Model::builtin(name).unwrap()).size([70, 38]);
    [EngineKind::Auto, EngineKind::Reference].map(|it| builder.clone().engine(it).build().unwrap())
}

fn cells(sim: &mut Simulation) -> Vec<Grid<f64>> {
    let fields = sim.model().fields();
    fields
        .iter()
        .map(|it| sim.read(&it.name).unwrap())
        .collect()
}

#[test]
fn simulations_that_share_an_encoder_each_step_as_the_reference_does() {
    let Some(host) = Host::new() else { return };
    // Between them: fused generations, draws, blocks, and a measure that a pass reads.
    let mut worlds = ["life", "forest-fire", "clay-2d"].map(|name| twins(&host, name));
    let mut frames = Vec::new();
    for generations in [1, 7, 300] {
        let mut encoder = host.encoder();
        for [sim, reference] in &mut worlds {
            assert_eq!(sim.engine(), EngineKind::Gpu);
            sim.encode(&mut encoder, generations).unwrap();
            reference.step(generations).unwrap();
        }
        frames.push(encoder.finish());
    }
    host.queue.submit(frames);
    for [sim, reference] in &mut worlds {
        assert_eq!(cells(sim), cells(reference), "{sim:?}");
    }
}

#[test]
fn parameters_and_reads_keep_their_places_among_recorded_steps() {
    let Some(host) = Host::new() else { return };
    let source = "grid 3; param gain: int = 1; field n: int; step { next n = 2 * n + gain }
        measure all = sum(n)";
    let mut sim = guest(&host, &Model::from_source(source).unwrap())
        .build()
        .unwrap();
    let mut encoder = host.encoder();
    let frame = sim.record(&mut encoder, |sim| {
        sim.step(2)?;
        let early = sim.read_later::<i32>("n")?;
        sim.set("gain", 100)?;
        sim.step(1)?;
        Ok((early, sim.measure_later("all")?, sim.state_hash_later()?))
    });
    let (mut early, late, hash) = frame.unwrap();
    host.wait();
    assert!(early.try_take().is_none());
    host.queue.submit([encoder.finish()]);
    host.wait();
    assert_eq!(early.try_take().unwrap().unwrap().values(), [3; 3]);
    assert!(early.try_take().is_none());
    assert_eq!(late.wait().unwrap().as_i64(), Some(3 * 106));
    assert_eq!(hash.wait().unwrap(), sim.state_hash().unwrap());
}

#[test]
fn a_call_that_would_wait_is_refused_within_record_and_changes_nothing() {
    let Some(host) = Host::new() else { return };
    let [mut sim, mut reference] = twins(&host, "life");
    sim.step_until_stable(1).unwrap();
    let (mut encoder, mut other) = (host.encoder(), host.encoder());
    let frame = sim.record(&mut encoder, |sim| {
        assert_has(&message(sim.step_until_stable(5)), "`record`");
        sim.step(2)?;
        let row = Grid::from_fn([70, 1], |_| true);
        for refused in [
            message(sim.read::<bool>("alive")),
            message(sim.measure("population")),
            message(sim.state_hash()),
            message(sim.picture()),
            message(sim.finish()),
            message(sim.write("alive", [0, 0], &row)),
            message(sim.edit(&Edit::cell([1, 1]).set("alive", true))),
            message(sim.step_until_stable(5)),
            message(sim.step_for(Duration::ZERO)),
            message(sim.move_to(EngineKind::Cpu)),
            message(sim.swap(&Model::from_rule("B2/S")?)),
            message(sim.encode(&mut other, 1)),
        ] {
            assert_has(&refused, "`record`");
        }
        sim.step(2)
    });
    frame.unwrap();
    host.queue.submit([encoder.finish()]);
    reference.step(5).unwrap();
    assert_eq!(cells(&mut sim), cells(&mut reference));
}

#[test]
fn work_cannot_overtake_an_encoder_that_is_not_submitted() {
    let Some(host) = Host::new() else { return };
    let [mut sim, mut reference] = twins(&host, "life");
    let mut encoder = host.encoder();
    sim.encode(&mut encoder, 3).unwrap();
    assert_has(&message(sim.step(1)), "has not been submitted");
    host.queue.submit([encoder.finish()]);
    sim.step(1).unwrap();
    reference.step(4).unwrap();
    assert_eq!(cells(&mut sim), cells(&mut reference));

    sim.encode(&mut host.encoder(), 1).unwrap();
    assert_has(&message(sim.read::<bool>("alive")), "dropped");
    assert_has(&message(sim.encode(&mut host.encoder(), 1)), "dropped");
}

#[test]
fn a_host_has_its_encoder_back_after_its_closure_panics() {
    let Some(host) = Host::new() else { return };
    let [mut sim, mut reference] = twins(&host, "life");
    let mut encoder = host.encoder();
    let frame = std::panic::AssertUnwindSafe(|| {
        sim.record::<()>(&mut encoder, |sim| {
            sim.step(2)?;
            std::panic::resume_unwind(Box::new(()))
        })
    });
    assert!(std::panic::catch_unwind(frame).is_err());
    host.queue.submit([encoder.finish()]);
    reference.step(2).unwrap();
    assert_eq!(cells(&mut sim), cells(&mut reference));
}

#[test]
fn a_budget_within_record_goes_by_the_speed_outside_it() {
    let Some(host) = Host::new() else { return };
    let [mut sim, mut reference] = twins(&host, "life");
    let before = sim.step_for(Duration::ZERO).unwrap();
    sim.swap(reference.model()).unwrap();
    let mut encoder = host.encoder();
    let within = sim.record(&mut encoder, |sim| sim.step_for(Duration::from_millis(2)));
    host.queue.submit([encoder.finish()]);
    reference.step(before + within.unwrap()).unwrap();
    assert_eq!((before, sim.generation()), (1, reference.generation()));
    assert_eq!(cells(&mut sim), cells(&mut reference));
}

#[test]
fn a_device_with_too_small_limits_is_refused_by_name_and_can_still_be_drawn_on() {
    let limits = wgpu::Limits::downlevel_webgl2_defaults();
    let Some(host) = Host::with_limits(limits) else {
        return;
    };
    let builder = guest(&host, &Model::builtin("life").unwrap()).size([64, 64]);
    let refusal = message(builder.build());
    assert_has(&refusal, "`max_storage_textures_per_shader_stage` is 0");
    let mut sim = builder.engine(EngineKind::Cpu).build().unwrap();
    let texture = sim.texture(&Layer::picture()).unwrap();
    let picture = sim.picture().unwrap();
    assert_eq!(
        bytemuck::cast_slice::<_, u8>(&host.read(&texture)),
        picture.rgba()
    );
}

#[test]
fn the_downlevel_limits_are_enough_even_for_a_grid_past_a_texture() {
    let limits = wgpu::Limits::downlevel_defaults();
    let Some(host) = Host::with_limits(limits) else {
        return;
    };
    let builder = guest(&host, &Model::builtin("clay-2d").unwrap());
    assert_eq!(
        builder.clone().size([40, 30]).check(6).unwrap().difference,
        None
    );
    let wide = builder.size([1 << 16, 2]);
    let [mut sim, mut on_cpu] =
        [wide.clone(), wide.engine(EngineKind::Cpu)].map(|it| it.build().unwrap());
    let mut encoder = host.encoder();
    sim.encode(&mut encoder, 3).and(on_cpu.step(3)).unwrap();
    host.queue.submit([encoder.finish()]);
    assert!(cells(&mut sim) == cells(&mut on_cpu));
}

#[test]
fn a_lost_device_is_an_error_everywhere_and_the_hosts_callback_still_runs() {
    let Some(host) = Host::new() else { return };
    let (sender, losses) = std::sync::mpsc::channel();
    (host.device).set_device_lost_callback(move |_, _| sender.send(()).unwrap());
    let [mut sim, mut on_cpu] = twins(&host, "life");
    let texture = sim.texture(&Layer::picture()).unwrap();
    host.wait();
    let mut encoder = host.encoder();
    let pending = sim.record(&mut encoder, |sim| sim.read_later::<bool>("alive"));
    let mut early = host.encoder();
    host.device.destroy();
    host.queue.submit([encoder.finish()]);

    let model = sim.model().clone();
    for failure in [
        message(sim.encode(&mut early, 1)),
        message(pending.unwrap().wait()),
        message(sim.step(1)),
        message(sim.read::<bool>("alive")),
        message(sim.draw(&Layer::picture(), &texture)),
        message(on_cpu.draw(&Layer::picture(), &texture)),
        message(sim.encode(&mut host.encoder(), 1)),
        message(sim.swap(&model)),
        message(guest(&host, &model).build()),
    ] {
        assert_has(&failure, "the device was lost");
    }
    host.queue.submit([early.finish()]);
    host.wait();
    assert_eq!(losses.try_iter().count(), 1);
}

#[test]
fn a_simulation_without_the_hosts_device_says_how_to_give_it_one() {
    let Some(host) = Host::new() else { return };
    let mut sim = crate::support::start("field on: bool", EngineKind::Gpu);
    assert_has(
        &message(sim.encode(&mut host.encoder(), 1)),
        "Builder::device",
    );
    assert_has(&message(sim.texture(&Layer::picture())), "Builder::device");
}
