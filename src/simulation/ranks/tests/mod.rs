//! Ranks as threads, so that random worlds can be spread over them in any way.

mod bands;
mod cdpp;

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use super::wire::Rule;
use super::{Leader, Ranks, layout};
use crate::engine::parts::{Fabric, Parcels};
use crate::simulation::check::random::{check_models, seeds};
use crate::simulation::check::split::{random_cut, random_engine, wishes};
use crate::simulation::choice;
use crate::{Edit, EngineKind, Model, Simulation};

thread_local! {
    /// How often this thread has traded halos.
    static TRADES: Cell<u64> = const { Cell::new(0) };
}

/// The ends of a channel to each rank and of one from each: first for calls, then for the rest.
struct Threads {
    rank: usize,
    to: [Vec<Sender<Vec<u8>>>; 2],
    from: [Vec<Mutex<Receiver<Vec<u8>>>>; 2],
}

impl Threads {
    fn take(&self, lane: usize, from: usize) -> Vec<u8> {
        self.from[lane][from].lock().unwrap().recv().unwrap()
    }
}

impl Fabric for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to[0].len()
    }

    fn locality(&self) -> (usize, usize) {
        (self.rank, self.ranks())
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        self.to[0][to].send(bytes.into()).unwrap();
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        self.take(0, from)
    }

    fn exchange(&self, sent: &Parcels, received: &mut Parcels, meanwhile: &mut dyn FnMut()) {
        sent.iter()
            .for_each(|(&to, bytes)| self.to[1][to].send(bytes.clone()).unwrap());
        TRADES.set(TRADES.get() + 1);
        meanwhile();
        received
            .iter_mut()
            .for_each(|(&from, room)| room.copy_from_slice(&self.take(1, from)));
    }

    fn gather(&self, word: u64) -> Vec<u64> {
        self.to[1]
            .iter()
            .for_each(|it| it.send(word.to_le_bytes().into()).unwrap());
        let word = |from| u64::from_le_bytes(self.take(1, from).try_into().unwrap());
        (0..self.ranks()).map(word).collect()
    }
}

/// Rank 0 of a job whose other ranks have read this model.
fn job(count: usize, model: &Model) -> Ranks {
    let mut all = Vec::from_iter((0..count).map(|rank| Threads {
        rank,
        to: Default::default(),
        from: Default::default(),
    }));
    for (lane, pair) in (0..2).flat_map(|lane| (0..count * count).map(move |it| (lane, it))) {
        let (sender, receiver) = channel();
        all[pair / count].to[lane].push(sender);
        all[pair % count].from[lane].push(receiver.into());
    }
    for fabric in all.split_off(1) {
        let model = model.clone();
        std::thread::spawn(move || Ranks::over(Arc::new(fabric)).serve(Ok(model)));
    }
    Ranks::over(Arc::new(all.remove(0)))
}

#[test]
fn slabs_on_any_ranks_and_engines_equal_the_reference() {
    let ranks = job(3, &Model::builtin("life").unwrap());
    check_models(seeds(300..332), false, |mut plan, rng| {
        let Some(cut) = random_cut(&mut plan, rng) else {
            return (
                choice::open(plan, EngineKind::Cpu, &wishes()).map(|it| it.engine),
                "whole".into(),
            );
        };
        let mut rank = 0;
        let slabs = cut.owns.iter().map(|own| {
            rank += usize::from(own.start > 0 && rank < 2 && rng.u8(..4) > 0);
            (own.start as usize, rank, random_engine(rng))
        });
        let slabs = Vec::from_iter(slabs);
        let story = format!("axis {}, halo {}, {slabs:?}", cut.axis, cut.halo);
        let opening = layout::opening(Rule::of(&plan).into(), &cut, slabs.into_iter(), &wishes());
        (
            Leader::open(&ranks, opening).map(|it| Box::new(it) as _),
            story,
        )
    });
}

#[test]
fn a_spread_world_is_edited_measured_and_stable_as_a_whole_one_is() {
    let model = Model::builtin("sandpile").unwrap();
    let builder = Simulation::builder(&model)
        .size([41, 300])
        .engine(EngineKind::Cpu)
        .set("heap", 900);
    let [whole, spread] = [builder.clone(), builder.ranks(&job(4, &model))].map(|builder| {
        let mut sim = builder.build().unwrap();
        sim.edit(&Edit::line([3, 70], [30, 230]).set("grains", 5))
            .unwrap();
        let stop = sim.step_until_stable(10_000).unwrap();
        let measures = Vec::from_iter(
            sim.measures()
                .iter()
                .map(|it| sim.measure(&it.name).unwrap()),
        );
        (stop, sim.generation(), measures, sim.state_hash().unwrap())
    });
    assert_eq!(whole.0, crate::Stop::Stable);
    assert_eq!(whole, spread);
}

#[test]
fn more_ranks_than_rows_and_a_reach_past_a_slab_are_handled() {
    let source = "grid 3 fixed\nfield n: int\ninit { next n = cell.x }\nstep { next n = at(-2).n + at(2).n + 1 }";
    let model = Model::from_source(source).unwrap();
    let builder = Simulation::builder(&model).engine(EngineKind::Cpu);
    let [mut whole, mut spread] =
        [builder.clone(), builder.ranks(&job(5, &model))].map(|it| it.build().unwrap());
    assert!(
        spread.notes()[0].contains("3 of the 5 ranks"),
        "{:?}",
        spread.notes()
    );
    whole.step(9).and(spread.step(9)).unwrap();
    assert_eq!(whole.read::<i32>("n").unwrap(), spread.read("n").unwrap());
}

#[test]
fn a_twisted_grid_is_cut_and_has_the_cells_of_the_reference() {
    let folder = tempfile::tempdir().unwrap();
    let [array, saved] = ["a.npy", "saved"].map(|it| folder.path().join(it));
    for grid in ["K70*,300", "K400,30*+1", "T90+5,200", "C64,150", "S130"] {
        let model = Model::from_rule(&format!("B3/S23:{grid}")).unwrap();
        let builder = Simulation::builder(&model);
        let [whole, cut] = [
            (builder.clone().engine(EngineKind::Reference), 1),
            (builder.ranks(&job(3, &model)), 3),
        ]
        .map(|(builder, ranks)| {
            let mut sim = builder.build().unwrap();
            sim.step(25)
                .and(sim.save(&array))
                .and(sim.save_snapshot(&saved))
                .unwrap();
            [
                builder.clone().start_file(None, &array),
                builder.resume_file(&saved),
            ]
            .map(|it| {
                let mut sim = it.build().unwrap();
                assert_eq!(sim.chosen.engine.ranks(), ranks, "{grid}");
                sim.step(20).unwrap();
                (
                    sim.measure("population").unwrap(),
                    sim.state_hash().unwrap(),
                )
            })
        });
        assert_eq!(whole, cut, "{grid}");
    }
}

#[test]
fn a_vast_sparse_grid_on_ranks_is_written_as_a_pattern() {
    let folder = tempfile::tempdir().unwrap();
    let [start, end] = ["start.rle", "end.rle"].map(|it| folder.path().join(it));
    for grid in ["T1000000,1000000", "K300000*,300000"] {
        // An R-pentomino, which spreads over the cut in the middle.
        std::fs::write(
            &start,
            format!("x = 3, y = 3, rule = B3/S23:{grid}\nb2o$2o$bo!"),
        )
        .unwrap();
        let model = Model::open(&start).unwrap();
        let builder = Simulation::builder(&model).engine(EngineKind::Events);
        let mut sim = builder.clone().ranks(&job(2, &model)).build().unwrap();
        assert_eq!(sim.chosen.engine.ranks(), 2);
        sim.step(8).and(sim.save(&end)).unwrap();
        let mut whole = builder.build().unwrap();
        whole.step(8).unwrap();
        let written = Model::open(&end).unwrap();
        let mut written = Simulation::builder(&written)
            .engine(EngineKind::Events)
            .build()
            .unwrap();
        assert_eq!(
            written.state_hash().unwrap(),
            whole.state_hash().unwrap(),
            "{grid}"
        );
    }
}
