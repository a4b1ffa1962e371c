//! Synchronous CD++ models on ranks, in words and in doubles, against the same in one process.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{TRADES, job};
use crate::simulation::check::random::seeds;
use crate::testing::random_cdpp::compose;
use crate::{Builder, EngineKind, Grid, Model, Result, Simulation, Size};

/// All that a user can see of a world, with the bytes of its array.
fn seen(sim: &mut Simulation, folder: &Path) -> Result<String> {
    let mut notes = sim.notes();
    notes.retain(|it| !it.contains("ranks"));
    let (nonzero, hash) = (sim.measure("nonzero")?, sim.state_hash()?);
    let mut seen = format!("{:?} {notes:?} {nonzero} {hash}", sim.time());
    for field in sim.model().fields() {
        sim.save(crate::Output::new(folder.join("out.npy")).field(&field.name))?;
        let array = std::fs::read(folder.join("out.npy")).unwrap();
        seen += &format!(" {:?} {array:?}", sim.read::<f64>(&field.name)?.values());
    }
    Ok(seen)
}

/// A run with an edit and an observer, then one from its snapshot, and one from its array.
fn story(builder: &Builder, folder: &Path, told: &mut Vec<String>) -> Result<()> {
    let mut sim = builder.build()?;
    for milliseconds in [0, 25, 70] {
        sim.run_until(Duration::from_millis(milliseconds))?;
        told.push(seen(&mut sim, folder)?);
        let axes = sim.size().sides().len();
        let cell = Grid::new(Size::try_from(&[1; 3][..axes])?, vec![2.5])?;
        if milliseconds == 25 {
            sim.write("value", &[0; 3][..axes], &cell)?;
        }
    }
    sim.save_snapshot(folder.join("saved"))?;
    let log = Arc::new(Mutex::new(Vec::new()));
    let writer = log.clone();
    sim.on_publication(move |it| writer.lock().unwrap().push(format!("{it:?}")))?;
    sim.step(2)?;
    told.append(&mut log.lock().unwrap());
    let resumed = builder.clone().resume_file(folder.join("saved"));
    let started = builder.clone().start_file(None, folder.join("out.npy"));
    for builder in [started, resumed] {
        let mut sim = builder.build()?;
        sim.step(2)?;
        told.push(seen(&mut sim, folder)?);
    }
    Ok(())
}

#[test]
fn random_synchronous_models_are_the_same_on_any_number_of_ranks() {
    let folder = tempfile::tempdir().unwrap();
    // How many were cut in words, and how many in doubles.
    let (folder, mut spread, seeds) = (folder.path(), [0; 2], seeds(0..32));
    for seed in seeds.clone() {
        let [text, map] = compose(seed);
        std::fs::write(folder.join("start.map"), map).unwrap();
        std::fs::write(folder.join("random.ma"), &text).unwrap();
        let model = Model::open(folder.join("random.ma")).unwrap();
        let engine = [EngineKind::Cpu, EngineKind::Events][usize::from(seed % 5 == 0)];
        let mut whole = Simulation::builder(&model).engine(engine).threads(1);
        if seed % 2 == 0 {
            whole = whole.size([7 + seed as usize % 90, 70]);
        }
        let cut = whole.clone().ranks(&job(2 + seed as usize % 3, &model));
        let [expected, found] = [&whole, &cut].map(|builder| {
            let mut told = Vec::new();
            let end = story(builder, folder, &mut told).map_err(|it| it.to_string());
            told.push(format!("{end:?}"));
            told
        });
        for index in 0..expected.len().max(found.len()) {
            assert_eq!(
                found.get(index),
                expected.get(index),
                "seed {seed}, part {index}:\n{text}"
            );
        }
        if let Ok(sim) = cut.build() {
            let in_doubles = sim.describe_plan().contains("64-bit floats");
            spread[usize::from(in_doubles)] += usize::from(sim.chosen.engine.ranks() > 1);
        }
    }
    assert!(
        spread.iter().all(|&it| it * 10 > seeds.clone().count()),
        "{spread:?}"
    );
}

#[test]
fn a_rank_holds_only_its_slab_of_doubles_and_none_of_a_long_file_of_values() {
    let folder = tempfile::tempdir().unwrap();
    let text = "[top]\ncomponents : heat\n[heat]\ntype : cell\ndim : (400,50)\ndelay : transport\n\
        border : wrapped\ndefaultDelayTime : 10\nneighbors : (-1,0) (0,0) (1,0)\ninitialValue : 0\n\
        initialCellsValue : heat.val\nlocalTransition : mix\n[mix]\n\
        rule : { ((-1,0) + (0,0) + (1,0)) / 3 } 10 { t }\n";
    let values = (0..400)
        .map(|row| format!("({row},7) = {row}\n"))
        .collect::<String>();
    std::fs::write(
        folder.path().join("heat.val"),
        values + "(0,7) = 90\n(1,7) = 0\n",
    )
    .unwrap();
    std::fs::write(folder.path().join("heat.ma"), text).unwrap();
    let model = Model::open(folder.path().join("heat.ma")).unwrap();
    assert!(model.cdpp().unwrap().space().start.cells.is_empty());

    let mut sim = Simulation::builder(&model)
        .ranks(&job(4, &model))
        .build()
        .unwrap();
    assert!(sim.chosen.engine.state_bytes() < 400 * 50 * 8 / 3);
    sim.step(1).unwrap();
    let cells = sim.read::<f64>("value").unwrap().into_values();
    assert_eq!(
        [0, 100].map(|row| cells[row * 50 + 7]),
        [(399.0 + 90.0) / 3.0, 100.0]
    );

    std::fs::write(folder.path().join("heat.val"), "(0,7) = 1\n").unwrap();
    let refusal = Simulation::builder(&model).build().unwrap_err().to_string();
    assert!(
        refusal.contains("heat.val: its values are not those"),
        "{refusal}"
    );
}

#[test]
fn halos_of_doubles_last_for_several_generations_through_edits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("drift.ma");
    // The first two are cut across their rows, and the last across its columns.
    for (dim, border, lasting) in [
        ([1000, 5], "wrapped", 7),
        ([90, 7], "nowrapped", 3),
        ([5, 400], "wrapped", 6),
    ] {
        let [rows, columns] = dim;
        let text = format!(
            "[top]\ncomponents : a\n[a]\ntype : cell\ndim : ({rows},{columns})\ndelay : transport\n\
            border : {border}\ndefaultDelayTime : 1\nneighbors : (-2,1) (0,0) (1,-1)\ninitialValue : 0\n\
            localTransition : r\n[r]\nrule : 0 1 {{ (-2,1) = 0 and (1,-1) = 0 }}\n\
            rule : {{ sin(if((-2,1) = ?, 1, (-2,1)) + cellpos(0) + cellpos(1)) * (1,-1) + 0.3 }} 1 {{ (1,-1) != ? }}\n\
            rule : {{ fractional((0,0) * 3.7 + 0.1) }} 1 {{ t }}\n"
        );
        std::fs::write(&path, text).unwrap();
        let model = Model::open(&path).unwrap();
        let (builder, ranks) = (Simulation::builder(&model).threads(1), job(2, &model));
        let mut sims = [builder.clone(), builder.ranks(&ranks)].map(|it| it.build().unwrap());
        let seed = Grid::new([1, 1], vec![0.123]).unwrap();
        // Beside the cut, and beside the seam of a torus.
        for at in [
            [columns / 2, rows / 2],
            [0, 0],
            [columns / 2 - 1, rows / 2 - 1],
            [columns - 1, rows - 1],
        ] {
            let [whole, cut] = sims.each_mut().map(|sim| {
                sim.write("value", at, &seed).and(sim.step(11)).unwrap();
                sim.read::<f64>("value").unwrap()
            });
            assert!(whole.values().iter().filter(|&&it| it != 0.0).count() > 5);
            assert!(whole == cut, "{dim:?} at {at:?}");
        }
        let before = TRADES.get();
        sims[1].step(42).unwrap();
        assert_eq!(TRADES.get() - before, 42 / lasting, "{dim:?}");
    }
}

#[test]
fn a_synchronous_model_that_is_too_small_to_cut_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let text = "[top]\ncomponents : a\n[a]\ntype : cell\ndim : (1,1)\ndelay : transport\nborder : wrapped\n\
        defaultDelayTime : 1\nneighbors : (0,0)\ninitialValue : 0\nlocalTransition : r\n[r]\nrule : 1 1 { t }\n";
    std::fs::write(folder.path().join("a.ma"), text).unwrap();
    let model = Model::open(folder.path().join("a.ma")).unwrap();
    let builder = Simulation::builder(&model).engine(EngineKind::Events);
    let notes = builder.ranks(&job(2, &model)).build().unwrap().notes();
    assert!(notes[0].contains("too small to be cut"), "{notes:?}");
}
