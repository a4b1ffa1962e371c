//! Snapshots: going on from one on any engine, and refusing one that does not suit.

use std::time::Duration;

use cellmill::EngineKind::{Cpu, Events, Gpu, Reference};
use cellmill::{Boundary, Builder, Edit, Model, Simulation, Snapshot};

use crate::support::{Folder, assert_has, engines, has_gpu, message, on_cpu, wait_until};

fn builtin(name: &str) -> Builder {
    Simulation::builder(&Model::builtin(name).unwrap()).tuning(false)
}

/// A snapshot that has been through a file's bytes.
fn stored(sim: &mut Simulation) -> Snapshot {
    Snapshot::from_bytes(&sim.snapshot().unwrap().to_bytes()).unwrap()
}

fn after(steps: u64, sim: &mut Simulation) -> (u64, Option<Duration>, u64) {
    sim.step(steps).unwrap();
    (sim.generation(), sim.time(), sim.state_hash().unwrap())
}

#[test]
fn a_stochastic_run_goes_on_from_any_engine_on_any_other() {
    let start = builtin("forest-fire")
        .size([70, 33])
        .seed(9)
        .set("growth", 0.2);
    let unbroken = after(40, &mut start.clone().engine(Reference).build().unwrap());
    let all = engines();
    for (&first, &second) in all.iter().zip(all.iter().cycle().skip(1)) {
        let mut sim = start.clone().engine(first).build().unwrap();
        sim.step(17).unwrap();
        let (memory, file) = (sim.snapshot().unwrap(), stored(&mut sim));
        let mut other = builtin("forest-fire")
            .engine(second)
            .resume(&file)
            .build()
            .unwrap();
        assert_eq!(after(23, &mut other), unbroken, "{first} to {second}");

        sim.set("growth", 0.0).and(sim.step(5)).unwrap();
        sim.restore(&memory).unwrap();
        assert_eq!(after(23, &mut sim), unbroken, "{first}, rolled back");
    }
}

#[test]
fn every_model_of_the_catalogue_goes_on_as_if_unbroken() {
    for name in Model::catalogue() {
        let model = Model::builtin(name).unwrap();
        let sides = Vec::from_iter(model.size().sides().iter().map(|&it| it.min(24)));
        let size = if model.is_timed() {
            model.size()
        } else {
            sides[..].try_into().unwrap()
        };
        let engine = if model.is_timed() { Events } else { Cpu };
        let mut sim = on_cpu(&model)
            .engine(engine)
            .size(size)
            .seed(2)
            .build()
            .unwrap();
        sim.step(7).unwrap();
        let mut other = on_cpu(&model)
            .engine(engine)
            .resume(&stored(&mut sim))
            .build()
            .unwrap();
        assert_eq!(after(6, &mut other), after(6, &mut sim), "{name}");
    }
}

#[test]
fn floats_keep_their_bits_on_the_same_adapter() {
    if has_gpu() {
        let builder = builtin("gray-scott").size([64, 40]).engine(Gpu);
        let mut sim = builder.build().unwrap();
        sim.step(48).unwrap();
        let mut other = builder.resume(&stored(&mut sim)).build().unwrap();
        assert_eq!(
            after(52, &mut other),
            after(
                100,
                &mut builtin("gray-scott")
                    .size([64, 40])
                    .engine(Gpu)
                    .build()
                    .unwrap()
            )
        );
    }
}

#[test]
fn pending_changes_and_inputs_are_kept() {
    let (model, ms) = (
        Model::from_source(crate::time::WIRE).unwrap(),
        Duration::from_millis,
    );
    for (first, second) in [(Events, Reference), (Reference, Events)] {
        let mut sim = Simulation::builder(&model).engine(first).build().unwrap();
        sim.send(ms(5), "switch", 1.0)
            .and(sim.send(ms(60), "switch", 0.0))
            .unwrap();
        sim.run_until(ms(18)).unwrap();
        sim.take_outputs();
        let mut other = Simulation::builder(&model)
            .engine(second)
            .resume(&stored(&mut sim))
            .build()
            .unwrap();
        assert_eq!(other.time(), Some(ms(18)));
        other.run_until(ms(200)).unwrap();
        let lamp = other
            .take_outputs()
            .into_iter()
            .map(|it| (it.time, it.value));
        assert_eq!(Vec::from_iter(lamp), [(ms(35), 1.0), (ms(90), 0.0)]);
    }
}

#[test]
fn a_cdpp_model_moves_between_its_timed_and_its_fast_engines() {
    let model = Model::open(Folder::new().write("life.ma", crate::synchronous::glider())).unwrap();
    let on = |engine| Simulation::builder(&model).engine(engine);
    for (first, second) in [(Reference, Cpu), (Cpu, Reference), (Events, Cpu)] {
        let mut sim = on(first).build().unwrap();
        sim.run_until(Duration::from_millis(350)).unwrap();
        let mut other = on(second).resume(&stored(&mut sim)).build().unwrap();
        assert_eq!(
            after(9, &mut other),
            after(9, &mut sim),
            "{first} to {second}"
        );
    }
}

#[test]
fn a_vast_or_endless_world_has_a_small_snapshot() {
    let life = Simulation::builder(&Model::builtin("life").unwrap())
        .engine(Events)
        .set("density", 0.0);
    for builder in [
        life.clone().boundary(Boundary::Grow),
        life.clone().size([1_000_000, 1_000_000]),
    ] {
        let mut sim = builder.build().unwrap();
        for cell in [[1, 0], [2, 0], [0, 1], [1, 1], [1, 2]] {
            sim.edit(&Edit::cell(cell).set("alive", true)).unwrap();
        }
        sim.step(300).unwrap();
        assert!(sim.snapshot().unwrap().to_bytes().len() < 20_000);
        let mut other = life.clone().resume(&stored(&mut sim)).build().unwrap();
        other.step(803).unwrap();
        assert_eq!(other.measure("population").unwrap().as_i64(), Some(116));
    }
}

#[test]
fn a_damaged_truncated_newer_or_foreign_snapshot_is_refused() {
    let good = builtin("life")
        .size([20, 9])
        .build()
        .unwrap()
        .snapshot()
        .unwrap();
    let (bytes, magic) = (good.to_bytes(), "cellmill snapshot\n".len());
    for at in 0..bytes.len() {
        let mut bad = bytes.clone();
        bad[at] ^= 0x10;
        let reason = message(Snapshot::from_bytes(&bad));
        let reasons: &[_] = match at.checked_sub(magic) {
            None => &["not a cellmill snapshot"],
            Some(..4) => &["use a newer cellmill"],
            _ => &["damaged", "cut short"],
        };
        assert!(
            reasons.iter().any(|it| reason.contains(it)),
            "byte {at}: {reason}"
        );
        assert_has(
            &message(Snapshot::from_bytes(&bytes[..at])),
            if at == 0 { "empty" } else { "cut short" },
        );
    }
    assert_has(
        &message(builtin("ising").resume(&good).build()),
        "the model `life`, and not of `ising`",
    );
    assert_has(
        &message(builtin("life").size([9, 9]).resume(&good).build()),
        "20x9",
    );
    let mut other = builtin("ising").size([8, 8]).build().unwrap();
    let before = after(3, &mut other);
    assert!(other.restore(&good).is_err());
    assert_eq!(after(0, &mut other), before);
}

#[test]
fn the_command_counts_steps_from_the_snapshot() {
    let folder = Folder::new();
    folder.succeed("run forest-fire --size 40x30 --seed 5 --steps 50 --out whole.csv --every 10 --measures all.csv --out all/%d.png");
    let files = "--save s --every 10 --measures m.csv --out cut/%d.png";
    folder.succeed(&format!(
        "run forest-fire --size 40x30 --seed 5 --steps 21 {files}"
    ));
    let ran = folder.succeed(&format!(
        "run forest-fire --resume s --steps 29 --out rest.csv {files}"
    ));
    assert_has(&ran.stdout, "generation 50");
    assert_eq!(folder.text("rest.csv"), folder.text("whole.csv"));
    assert_eq!(folder.text("m.csv"), folder.text("all.csv"));
    assert_eq!(folder.names("cut"), folder.names("all"));
    for name in folder.names("all") {
        let [cut, all] =
            ["cut", "all"].map(|it| std::fs::read(folder.path(it).join(&name)).unwrap());
        assert!(cut == all, "{name} differs");
    }
    assert_has(&folder.cellmill("run life --resume s").stderr, "s: ");
}

#[test]
fn a_snapshot_is_not_saved_over_an_input() {
    let folder = Folder::new();
    folder.succeed("run life --size 8x8 --out start.csv");
    let start = folder.text("start.csv");
    let ran = folder.cellmill("run life --init start.csv --save ./start.csv");
    assert_has(&ran.stderr, "is an input");
    assert_eq!(folder.text("start.csv"), start);
}

#[test]
fn a_kill_during_a_save_leaves_the_last_one_whole() {
    let folder = Folder::new();
    let mut command = folder
        .command("run life --size 1024x1024 --engine cpu --steps 99999999 --save s --save-every 1");
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    // The second name is that of the next snapshot, while it is being written.
    wait_until(|| folder.path("s").exists() && folder.names(".").len() > 1);
    child.kill().and(child.wait()).unwrap();
    let mut resumed = builtin("life")
        .engine(Cpu)
        .resume_file(folder.path("s"))
        .build()
        .unwrap();
    let mut unbroken = builtin("life")
        .engine(Cpu)
        .size([1024, 1024])
        .build()
        .unwrap();
    assert_eq!(
        after(resumed.generation(), &mut unbroken),
        after(0, &mut resumed)
    );
}

#[test]
fn a_change_to_a_rule_file_or_a_macro_makes_another_model() {
    let folder = Folder::new();
    let ma = crate::synchronous::glider().replace("rule : 0 100 { t }", "#Macro(last)");
    folder.write("m.ma", format!("#include(m.inc)\n{ma}"));
    let write = |state| {
        folder.write(
            "m.inc",
            format!("#BeginMacro(last)\nrule : {state} 100 {{ t }}\n#EndMacro\n"),
        );
        let head = "@RULE Own\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:none";
        folder.write("Own.rule", format!("{head}\n0,1,0,0,0,{state}\n"));
    };
    for model in ["m.ma", "Own.rule"] {
        write(0);
        folder.succeed(&format!("run {model} --steps 1 --save s"));
        folder.succeed(&format!("run {model} --steps 1 --resume s"));
        write(1);
        assert_has(
            &folder.cellmill(&format!("run {model} --resume s")).stderr,
            "text has changed",
        );
    }
}
