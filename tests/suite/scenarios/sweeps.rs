//! Sweeps: each run is its own single run, however it was batched or interrupted.

use cellmill::EngineKind::{Cpu, Gpu};
use cellmill::scenario::{Goal, Sweep};
use cellmill::{Builder, Model, Simulation};

use crate::random_model;
use crate::support::{Folder, assert_has, has_gpu, mean_and_error, message, on_cpu};

const FRONT: &str = "grid 24x8 fixed
    steps 10
    param spread: float = 0.5
    field fire: bool
    init { next fire = cell.x == 0 }
    step when at(-1, 0).fire && chance(spread) { next fire = true }
    measure burnt = count(fire)";

fn front() -> Sweep {
    Sweep::new(on_cpu(&Model::from_source(FRONT).unwrap()))
}

/// Compares each run of a sweep with one by itself, and says whether they were batched.
fn equals_single_runs(builder: &Builder, sweep: Sweep, what: &str) -> bool {
    let results = sweep.steps(19).run().unwrap();
    for row in results.rows() {
        let settings = results.settings(row.alternative).into_iter();
        let single = settings.fold(builder.clone(), |it, (name, value)| it.set(name, value));
        let mut sim = single.engine(Cpu).seed(row.seed).build().unwrap();
        sim.step(19).unwrap();
        let values = results
            .measures()
            .iter()
            .map(|it| sim.measure(it).unwrap().as_f64());
        assert_eq!(row.values, Vec::from_iter(values), "{what}");
        assert_eq!(row.hash, Some(sim.state_hash().unwrap()), "{what}");
    }
    results.notes().iter().any(|it| it.contains("at a time"))
}

#[test]
fn batched_worlds_equal_their_single_runs() {
    for engine in [Cpu].into_iter().chain(has_gpu().then_some(Gpu)) {
        for (name, param, size) in [
            ("life", "density", [64, 64]),
            ("forest-fire", "growth", [37, 21]),
        ] {
            let builder = Simulation::builder(&Model::builtin(name).unwrap())
                .size(size)
                .engine(engine);
            let sweep = Sweep::new(builder.clone())
                .vary(param, [0.1, 0.4])
                .seeds(5..25);
            assert!(equals_single_runs(&builder, sweep, name));
        }
    }
}

#[test]
fn random_models_equal_their_single_runs() {
    let mut batched = 0;
    for seed in 400..440 {
        let written = random_model::write(seed);
        let model = Model::from_source(&written.source).unwrap();
        if model.is_exact() {
            let builder = on_cpu(&model).size(cellmill::Size::try_from(&written.size[..]).unwrap());
            let builder = builder.boundary(written.boundary.parse().unwrap());
            let on_gpu = seed % 8 == 0 && has_gpu();
            let sweep =
                Sweep::new(builder.clone().engine(if on_gpu { Gpu } else { Cpu })).seeds(0..5);
            batched += u32::from(equals_single_runs(
                &builder,
                sweep,
                &format!("seed {seed}:\n{}", written.source),
            ));
        }
    }
    assert!(batched >= 8, "only {batched} were batched");
}

#[test]
fn estimates_rankings_and_probabilities_are_those_of_the_runs() {
    let sweep = front()
        .vary("spread", [0.5, 0.2])
        .seeds(0..100)
        .probability("fire".parse().unwrap());
    let results = sweep.run().unwrap();
    let (mean, error) = mean_and_error(results.rows()[..100].iter().map(|it| it.values[0]));
    let estimate = results.estimates("burnt").unwrap()[0];
    // Student's t for 99 degrees of freedom.
    assert!(
        (estimate.interval[1] - mean - 1.9842 * error).abs() < 1e-3,
        "{estimate:?}"
    );
    assert!((mean - 8.0 * 6.0).abs() < 4.0 * error);
    let ranking = results.ranking("burnt", Goal::Least).unwrap();
    assert!(ranking[0].alternative == 1 && ranking[1].behind.interval[0] > 0.0);
    let chances = results.probability(0, 0).unwrap();
    assert!((f64::from(chances.values().iter().sum::<f32>()) - mean).abs() < 1e-3);
    assert_eq!((chances[[0, 3]], chances[[11, 3]]), (1.0, 0.0));
}

#[test]
fn an_interrupted_sweep_goes_on_from_its_journal() {
    let folder = Folder::new();
    let sweep = front()
        .seeds(0..30)
        .until_stable()
        .steps(500)
        .probability("fire".parse().unwrap());
    let kept = sweep.clone().journal(folder.path("journal"));
    assert!(kept.run_while(|share| share < 0.5).unwrap().is_none());
    assert_has(&message(kept.clone().seeds(1..31).run()), "another sweep");

    let mut least = 1.0_f64;
    let resumed = kept.run_while(|share| {
        least = least.min(share);
        true
    });
    let (resumed, whole) = (resumed.unwrap().unwrap(), sweep.run().unwrap());
    assert!((0.45..1.0).contains(&least), "{least}");
    assert_eq!(resumed.rows(), whole.rows());
    assert_eq!(
        resumed.probability(0, 0).unwrap(),
        whole.probability(0, 0).unwrap()
    );
}

#[test]
fn the_command_writes_tables_a_plot_and_rasters() {
    let folder = Folder::new();
    folder.write("front.ca", FRONT);
    let ran = folder.succeed("sweep front.ca --vary spread=0.1..0.3:0.1,1 --seeds 3 --maximize burnt --probability fire p.asc");
    assert_has(&ran.stdout, "greatest first");
    let names = "p-1.asc p-2.asc p-3.asc p-4.asc ranking.csv runs.csv sensitivity.svg summary.csv";
    assert_eq!(folder.names("front-sweep").join(" "), names);
    let runs = folder.text("front-sweep/runs.csv");
    assert!(
        runs.starts_with("alternative,spread,seed,generation,burnt\n1,0.1,0,10,"),
        "{runs}"
    );
    assert_has(&runs, "\n3,0.3,2,10,");
    assert_has(
        &folder.text("front-sweep/ranking.csv"),
        "\n1,4,1,88,88,88,0,best\n",
    );
    for (arguments, words) in [
        ("--vary spred=1", "`spread`"),
        ("--vary spread=0..0.5", "needs its step"),
        ("--minimize brunt", "burnt"),
        ("--probability fire runs.csv", "two outputs"),
        ("--probability fire p.bad", "p.bad"),
    ] {
        assert_has(
            &folder
                .cellmill(&format!("sweep front.ca {arguments}"))
                .stderr,
            words,
        );
    }
}

#[test]
fn scenarios_are_ranked_as_plans() {
    let folder = Folder::new();
    folder.succeed(
        "sweep fire-unattended fire-contained --steps 15 --seeds 2 --minimize on_fire --out plans",
    );
    assert_has(&folder.text("plans/ranking.csv"), "\n1,2,fire-contained,0,");
}

#[test]
fn a_run_with_no_end_can_be_stopped_and_one_that_blows_up_is_named() {
    let forest = Sweep::new(on_cpu(&Model::builtin("forest-fire").unwrap()).size([16, 16]));
    let mut answers = [true, false].into_iter();
    assert!(
        forest
            .until_stable()
            .run_while(|_| answers.next().unwrap_or(false))
            .unwrap()
            .is_none()
    );

    let source = "grid 4x4\nparam k: float = 1\nfield v: float = 1\nstep { next v = v * k }\nmeasure all = sum(v)";
    let sweep = Sweep::new(on_cpu(&Model::from_source(source).unwrap())).vary("k", [0.5, 5000.0]);
    assert_has(&message(sweep.run()), "with k = 5000");
}
