//! The library as a host uses it.

use cellmill::{Boundary, Builder, EngineKind, Grid, Measurement, Model, Simulation, Value};

use crate::support::{assert_has, message};

const KINDS: &str = "/// A cell of each kind.
    grid 6x4 fixed
    enum Soil { sand, clay, rock }
    /// Added at each step.
    param gain: int(0..=9) = 2
    param soil_at_start: Soil = clay
    param rate: float = 0.1
    field level: int(-3..=100) = 1
    field soil: Soil
    field depth: fixed = 0.1
    field heat: float
    init {
        next soil = soil_at_start
        next level = 50
        next depth = fixed(level) / 4
    }
    step { next level = level + gain }
    /// All of it.
    measure total = sum(level)
    measure average = mean(level)
    measure deepest = max(depth)
    measure huge = sum(level * 0 + 2000000000)";

fn kinds() -> Builder {
    Simulation::builder(&Model::from_source(KINDS).unwrap()).engine(EngineKind::Cpu)
}

#[test]
fn a_model_tells_what_it_declares() {
    let model = Model::from_source(KINDS).unwrap();
    assert_eq!(model.doc(), "A cell of each kind.");
    assert_eq!(
        (model.size(), model.boundary()),
        ([6, 4].into(), Boundary::Fixed)
    );
    let (fields, params) = (model.fields(), model.params());
    assert_eq!(fields[0].ty.to_string(), "int(-3..=100)");
    assert_eq!(fields[1].ty.to_string(), "Soil { sand, clay, rock }");
    assert_eq!(fields[2].default, Value::Real(0.1));
    assert_eq!(
        (&params[0].name[..], &params[0].doc[..]),
        ("gain", "Added at each step.")
    );
    assert_eq!(params[1].default, Value::from("clay"));
    assert_eq!(params[2].default, Value::Real(0.1));
    assert_eq!(model.measures()[0].doc, "All of it.");
}

#[test]
fn a_simulation_moves_to_another_thread() {
    let mut sim = kinds().build().unwrap();
    let worker = std::thread::spawn(move || sim.step(3).map(|()| sim.generation()));
    assert_eq!(worker.join().unwrap().unwrap(), 3);
}

#[test]
fn init_sees_parameters_and_start_fields_and_leaves_the_fields_alone() {
    let start = Grid::new([3, 1], vec![8, 12, -2]).unwrap();
    let builder = kinds().set("soil_at_start", "rock").start("level", start);
    let mut sim = builder.size([6, 4]).build().unwrap();
    let level: Grid<i32> = sim.read("level").unwrap();
    assert_eq!(level.values()[6..12], [1, 8, 12, -2, 1, 1]);
    assert_eq!(
        level.values().iter().filter(|&&level| level == 1).count(),
        21
    );
    assert_eq!(sim.read::<f64>("depth").unwrap()[[3, 1]], -0.5);
    assert_eq!(sim.read::<u8>("soil").unwrap().values(), [2; 24]);
}

#[test]
fn a_start_with_no_size_gives_the_size() {
    let start = Grid::from_fn([5, 3], |[x, y, _]| (x + 10 * y) as u8);
    let mut sim = kinds().start("level", start.clone()).build().unwrap();
    assert_eq!(sim.read("level").unwrap(), start);
}

#[test]
fn a_parameter_set_between_steps_applies_from_then_on() {
    let mut sim = kinds().build().unwrap();
    sim.step(2).unwrap();
    sim.set("gain", 7).unwrap();
    sim.step(1).unwrap();
    assert_eq!(sim.measure("total").unwrap(), Measurement::Int(24 * 61));
    assert_eq!(sim.measure("average").unwrap(), Measurement::Real(61.0));
    assert_eq!(sim.measure("deepest").unwrap(), Measurement::Real(0.25));
    assert_eq!(sim.measure("huge").unwrap().as_i64(), Some(48_000_000_000));
}

#[test]
fn a_written_region_reads_back_and_nothing_else_changes() {
    let model = Model::from_source("grid 40x5x4\nfield n: int(0..=7) = 7").unwrap();
    let mut sim = Simulation::builder(&model).build().unwrap();
    let block = Grid::from_fn([4, 2, 3], |[x, y, z]| (x + y + z) as i32);
    sim.write("n", [30, 3, 1], &block).unwrap();
    assert_eq!(sim.read_region("n", [30, 3, 1], [4, 2, 3]).unwrap(), block);
    let whole: Grid<i32> = sim.read("n").unwrap();
    assert_eq!((whole[[33, 4, 3]], whole[[31, 3, 2]]), (6, 2));
    assert_eq!(whole.values().iter().filter(|&&n| n != 7).count(), 24);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut sim = kinds().build().unwrap();
    let values = Grid::new([2, 1], vec![5.0, 2.5]).unwrap();
    assert_has(
        &message(sim.write("level", [0, 0], &values)),
        "x = 1, y = 0: 2.5 does not fit",
    );
    for origin in [&[5, 0][..], &[-1, 0], &[0, 4], &[0], &[i64::MAX, 0]] {
        assert_has(
            &message(sim.write("heat", origin, &values)),
            "not a part of the 6x4 grid",
        );
    }
    assert_eq!(sim.read::<u8>("level").unwrap().values(), [50; 24]);
    assert_eq!(sim.read::<f32>("heat").unwrap().values(), [0.0; 24]);
}

#[test]
fn a_read_that_would_lose_values_is_refused() {
    let mut sim = kinds().build().unwrap();
    assert_has(&message(sim.read::<i32>("depth")), "`depth` holds 0.25");
    assert_has(&message(sim.read::<bool>("level")), "`level` holds 50");
}

#[test]
fn misspelt_names_get_a_suggestion() {
    let mut sim = kinds().build().unwrap();
    assert_has(&message(sim.read::<i32>("levle")), "did you mean `level`?");
    assert_has(&message(sim.measure("Total")), "did you mean `total`?");
    assert_has(&message(sim.set("gian", 1)), "did you mean `gain`?");
    assert_has(
        &message(sim.set("soil_at_start", "rok")),
        "did you mean `rock`?",
    );
    assert_has(&message(sim.set("zzz", 1)), "gain, soil_at_start, rate");
    assert_has(
        &message(Model::builtin("sandpil")),
        "did you mean `sandpile`?",
    );
}

#[test]
fn build_refuses_what_cannot_run() {
    let cell = || Grid::new([1, 1], vec![1]).unwrap();
    let blocks = Model::from_source("field a: bool\nblock { next at(1, 0).a = a }").unwrap();
    for (builder, cause) in [
        (kinds().size([8]), "2-D"),
        (kinds().size([0, 8]), "no cells"),
        (kinds().size([usize::MAX, 2]), "too large"),
        (kinds().size([200_000_000, 200_000_000]), "memory"),
        (kinds().threads(0), "threads"),
        (kinds().set("gain", 10), "from 0 to 9"),
        (kinds().set("gain", 0.5), "whole numbers"),
        (kinds().set("rate", f64::NAN), "finite"),
        (kinds().set("rate", true), "does not fit `rate`"),
        (
            kinds().start("level", cell()).start("level", cell()),
            "two starts",
        ),
        (kinds().start("level", Grid::from_fn([2], |_| 1)), "1-D"),
        (
            kinds().start("level", Grid::from_fn([0, 2], |_| 1)),
            "empty",
        ),
        (
            kinds()
                .size([2, 2])
                .start("level", Grid::from_fn([3, 1], |_| 1)),
            "larger",
        ),
        (Simulation::builder(&blocks).size([8, 7]), "even sides"),
    ] {
        assert_has(&message(builder.build()), cause);
    }
}

#[test]
fn a_seed_repeats_and_another_differs() {
    let model = Model::from_rule("B3/S23").unwrap();
    let soup = |seed| {
        let builder = Simulation::builder(&model).size([32, 32]).seed(seed);
        builder.build().unwrap().read::<bool>("alive").unwrap()
    };
    assert_eq!(soup(5), soup(5));
    assert_ne!(soup(5), soup(6));
}

/// This fails to compile if a private field takes a thread's rights from a public type.
const _: () = {
    use cellmill::scenario::{Scenario, Session};
    const fn is_shared<T: Send + Sync>() {}
    const fn is_sent<T: Send>() {}
    is_shared::<(
        Model,
        cellmill::Builder,
        cellmill::Snapshot,
        Scenario,
        cellmill::Error,
    )>();
    is_sent::<(Simulation, Session, cellmill::devs::System)>();
};
