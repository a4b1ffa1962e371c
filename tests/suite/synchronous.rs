//! CD++ models that are plain synchronous automata, on the fast engines. The timed reference, which
//! knows nothing of generations, says what they must do.

mod author;
mod corpus;
mod random;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cellmill::EngineKind::{Auto, Cpu, Events, Gpu, Reference};
use cellmill::{Builder, EngineKind, Grid, Model, Simulation, Stop};

use crate::support::{Folder, assert_has, engines, has_gpu, message};

const MOORE: &str = "(-1,-1) (-1,0) (-1,1) (0,-1) (0,0) (0,1) (1,-1) (1,0) (1,1)";

const LIFE: &str = "
    rule : 1 100 { truecount = 3 }
    rule : 1 100 { truecount = 4 and (0,0) = 1 }
    rule : 0 100 { t }";

/// A 6x8 space called `grid`. Its keys come first, so they override those of a single value.
fn text(keys: &str, rules: &str) -> String {
    format!(
        "[top]\ncomponents : grid\n[grid]\n{keys}\ntype : cell\ndim : (6,8)\ndelay : transport\n\
         border : wrapped\ndefaultDelayTime : 100\nneighbors : {MOORE}\ninitialValue : 0\n\
         localTransition : rules\n[rules]\n{rules}\n"
    )
}

/// Life with a glider, on a grid that three ranks can share.
pub fn glider() -> String {
    let rows =
        "initialRowValue : 1 00100000\ninitialRowValue : 2 00010000\ninitialRowValue : 3 01110000";
    text(rows, LIFE).replace("(6,8)", "(60,8)")
}

/// Heat that spreads from the same cells, which needs doubles.
#[cfg(all(feature = "mpi", unix))]
pub fn heat() -> String {
    let rule = "rule : { ((-1,0) + (0,1) + (1,0)) / 3 } 100 { t }";
    glider().replace(LIFE, rule)
}

fn model(keys: &str, rules: &str) -> Model {
    Model::open(Folder::new().write("model.ma", text(keys, rules))).unwrap()
}

fn on(model: &Model, engine: EngineKind) -> Builder {
    Simulation::builder(model).engine(engine).tuning(false)
}

fn is_lowered(sim: &Simulation) -> bool {
    !sim.describe_plan().contains("64-bit floats")
}

/// All that a user can see of a world, as text.
fn seen(sim: &mut Simulation) -> String {
    let fields = sim.model().fields();
    let values = fields
        .iter()
        .map(|it| sim.read::<f64>(&it.name).unwrap().into_values());
    let values: Vec<_> = values.collect();
    let (time, generation, notes) = (sim.time(), sim.generation(), sim.notes());
    format!(
        "{time:?}, generation {generation}, {notes:?}, {:?}: {values:?}",
        sim.take_outputs()
    )
}

/// Does the same on every engine, and gives what that came to.
#[track_caller]
fn agreed<T>(model: &Model, mut run: impl FnMut(&mut Simulation) -> T) -> T
where
    T: PartialEq + std::fmt::Debug,
{
    let mut outcome = |engine| {
        let mut sim = on(model, engine).build().unwrap();
        assert!(
            engine == Reference || is_lowered(&sim),
            "{}",
            sim.describe_plan()
        );
        (run(&mut sim), seen(&mut sim))
    };
    let expected = outcome(Reference);
    for engine in engines().into_iter().filter(|&it| it != Reference) {
        assert_eq!(outcome(engine), expected, "on {engine}");
    }
    expected.0
}

fn put(sim: &mut Simulation, at: [i64; 2], value: f64) {
    sim.write("value", at, &Grid::new([1, 1], vec![value]).unwrap())
        .unwrap();
}

#[test]
fn life_in_cdpp_is_our_life_and_takes_one_bit_a_cell() {
    let mut rng = fastrand::Rng::with_seed(1);
    let soup = Grid::from_fn([200, 120], |_| u8::from(rng.bool()));
    let ours = on(&Model::builtin("life").unwrap(), Cpu).size(soup.size());
    let mut ours = ours.start("alive", soup.clone()).build().unwrap();
    ours.step(60).unwrap();
    for engine in engines().into_iter().filter(|&it| it != Reference) {
        let theirs = on(&model("", LIFE), engine).size(soup.size());
        let mut theirs = theirs.start("value", soup.clone()).build().unwrap();
        theirs.run_until(Duration::from_millis(6050)).unwrap();
        assert_eq!(
            theirs.read::<u8>("value").unwrap(),
            ours.read("alive").unwrap()
        );
        assert_eq!((theirs.engine(), theirs.generation()), (engine, 60));
        assert_has(&theirs.describe_plan(), "bit-sliced, 1 bit a cell");
    }
}

#[test]
fn rules_that_cover_every_case_need_no_catch_all_to_run_unwatched() {
    let rules = "
        rule : 1 100 { (0,0) = 0 and truecount = 2 }
        rule : 0 100 { (0,0) = 0 and truecount != 2 }
        rule : 0 100 { (0,0) = 1 }";
    assert_has(
        &model("initialRowValue : 2 00110000", rules).describe_plan(),
        "1 bit a cell",
    );
}

#[test]
fn a_few_reals_and_the_undefined_value_are_sliced() {
    let rules = "
        rule : ? 100 { (0,0) = 0.3 }
        rule : 0.1 100 { (0,0) = ? }
        rule : { sqrt(2) } 100 { (0,0) = 0.1 and (0,-1) != ? }
        rule : { (0,-1) } 100 { (0,-1) > 0.2 }
        rule : { (0,0) } 100 { t }";
    let model = model(
        "border : nowrapped\ninitialRow : 1 0.3 0 0 0.3 0.1 0 0 0",
        rules,
    );
    assert_has(&model.describe_plan(), "bit-sliced, 3 bits a cell");
    agreed(&model, |sim| {
        (0..6)
            .map(|_| sim.step(1).map(|()| seen(sim)).unwrap())
            .collect::<Vec<_>>()
    });
}

#[test]
fn integers_that_outgrow_a_byte_stay_on_their_engine() {
    let model = model(
        "initialRowValue : 1 01000700",
        "rule : { (0,-1) + 3 } 100 { t }",
    );
    agreed(&model, |sim| {
        sim.step(500).unwrap();
        assert!(sim.engine() == Reference || is_lowered(sim));
        assert_eq!(sim.read::<f64>("value").unwrap()[[1, 1]], 1507.0);
    });
}

#[test]
fn integers_that_outgrow_a_word_go_on_in_doubles_or_stop_a_gpu() {
    let model = model("initialValue : 1", "rule : { 2 * (0,0) + (0,1) } 100 { t }");
    for engine in [Auto, Cpu, Events] {
        let mut sim = on(&model, engine).build().unwrap();
        assert!(is_lowered(&sim));
        sim.step(30).unwrap();
        assert!(!is_lowered(&sim));
        assert_eq!(
            sim.read::<f64>("value").unwrap()[[0, 0]],
            3_u64.pow(30) as f64
        );
    }
    if has_gpu() {
        let mut sim = on(&model, Gpu).build().unwrap();
        assert_has(
            &message(sim.step(30)),
            "a GPU cannot run this model exactly from 00:00:01:",
        );
        let exact = 3_u64.pow(sim.generation() as u32) as f64;
        assert_eq!(sim.read::<f64>("value").unwrap()[[0, 0]], exact);
    }
}

#[test]
fn diffusion_runs_in_doubles_and_a_gpu_says_why_it_cannot() {
    let rules = "rule : { ((0,1) + (0,-1) + (1,0) + (-1,0) + (0,0)) / 5 } 100 { t }";
    let model = model("initialRowValue : 2 00090000", rules);
    let why = "model.ma:14";
    assert_has(&model.describe_plan(), why);
    let refusal = message(on(&model, Gpu).build());
    assert_has(&refusal, "a GPU cannot run this model exactly");
    assert_has(&refusal, why);
    let [expected, found] = [Reference, Auto].map(|engine| {
        let mut sim = on(&model, engine).build().unwrap();
        assert_eq!(sim.step_until_stable(10_000).unwrap(), Stop::Stable);
        seen(&mut sim)
    });
    assert_eq!(found, expected);
}

#[test]
fn threads_and_quiet_cells_leave_doubles_as_they_are() {
    let rules = "rule : { ((0,1) + (0,-1) + (1,0) + (-1,0)) / 4.5 } 100 { t }";
    let model = model("initialRowValue : 2 00090000", rules);
    let [expected, found] = [Reference, Cpu].map(|engine| {
        let mut sim = on(&model, engine)
            .size([90, 70])
            .threads(3)
            .build()
            .unwrap();
        put(&mut sim, [89, 0], 5.5);
        sim.step(40).unwrap();
        seen(&mut sim)
    });
    assert_eq!(found, expected);
}

#[test]
fn a_cell_with_no_true_rule_stops_every_engine_at_the_same_time() {
    let rules = "rule : { (0,0) + 1 } 100 { (0,0) < 77 }";
    let error = agreed(&model("initialRowValue : 3 00005050", rules), |sim| {
        let error = message(sim.step(1000));
        assert_eq!(message(sim.step(1)), error);
        error
    });
    assert_has(
        &error,
        "no rule of [rules] is true for cell grid(3,4) at 00:00:07:200",
    );
    assert_has(&error, "(0,-1) = 72, (0,0) = 77");
}

#[test]
fn a_fault_at_the_very_end_of_a_run_is_not_missed() {
    let model = model("", "rule : { (0,0) + 1 } 100 { (0,0) < 5 }");
    agreed(&model, |sim| {
        sim.run_until(Duration::from_millis(499)).unwrap();
        message(sim.run_until(Duration::from_millis(500)))
    });
}

#[test]
fn an_undefined_condition_is_a_warning_and_the_run_goes_on() {
    let rules = "
        rule : { (0,0) + 1 } 100 { (0,0) < 4 }
        rule : { remainder((0,0), 6) + 1 } 100 { (0,1) >= 0 }";
    let notes = agreed(&model("border : nowrapped", rules), |sim| {
        sim.step(50).unwrap();
        assert!(sim.engine() == Reference || is_lowered(sim));
        sim.notes()
    });
    assert_has(&notes.concat(), "grid(0,7) at 00:00:00:400");
}

#[test]
fn a_cell_that_is_no_neighbor_is_an_error_only_once_it_is_read() {
    let rules = "
        rule : 0 100 { (0,0) = 9 and (0,5) = 1 }
        rule : { (0,0) + 1 } 100 { t }";
    let error = agreed(&model("", rules), |sim| message(sim.step(20)));
    assert_has(&error, "(0,5)");
    assert_has(&error, "00:00:00:900");
}

#[test]
fn a_value_that_is_written_is_kept_exactly_whatever_was_proved() {
    let model = model(
        "initialRowValue : 2 01100000",
        "rule : { (0,-1) } 100 { t }",
    );
    agreed(&model, |sim| {
        for (row, value) in [(0, 1.0), (1, 0.1), (3, -1e300), (4, 7.0)] {
            sim.run_until(sim.time().unwrap() + Duration::from_millis(230))
                .unwrap();
            put(sim, [0, row], value);
        }
        sim.step(1).unwrap();
        assert!(sim.engine() == Reference || is_lowered(sim));
        assert_eq!(sim.read::<f64>("value").unwrap()[[6, 1]], 0.1);
    });
}

#[test]
fn a_run_with_no_end_stops_at_its_last_change() {
    let model = model("", "rule : { min((0,0) + 1, 1000) } 100 { t }");
    agreed(&model, |sim| {
        assert_eq!(sim.step_until_stable(7).unwrap(), Stop::Limit);
        assert_eq!(sim.next_time().unwrap(), Some(Duration::from_millis(800)));
        assert_eq!(sim.step_until_stable(u64::MAX).unwrap(), Stop::Stable);
        assert_eq!(sim.time(), Some(Duration::from_secs(100)));
        sim.run_until(Duration::from_secs(1_000_000_000)).unwrap();
    });
}

#[test]
fn outputs_and_publications_are_the_changed_cells_in_order() {
    let keys = "out : a b\nlink : out@grid(1,2) a\nlink : out@grid(3,2) b\n\
                initialRowValue : 2 01110000\n\
                [top]\nout : both\nlink : a@grid both\nlink : b@grid both\n[grid]";
    let model = model(keys, LIFE);
    let outputs = agreed(&model, |sim| {
        sim.step(3).map(|()| sim.take_outputs()).unwrap()
    });
    let outputs = outputs.iter().map(|it| (it.time.as_millis(), it.value));
    let expected = [(100, 1.0), (200, 0.0), (300, 1.0)].map(|it| [it; 2]);
    assert_eq!(Vec::from_iter(outputs), expected.concat());
    assert_eq!(agreed(&model, |sim| publications(sim, 3)).len(), 12);
}

/// What is published in the next generations.
fn publications(sim: &mut Simulation, generations: u64) -> Vec<String> {
    let log = Arc::new(Mutex::new(Vec::new()));
    let shared = log.clone();
    sim.on_publication(move |it| shared.lock().unwrap().push(format!("{it:?}")))
        .unwrap();
    let outcome = sim.step(generations).err().map(|error| error.to_string());
    log.lock().unwrap().drain(..).chain(outcome).collect()
}

#[test]
fn measures_and_hashes_are_the_same_on_every_engine() {
    let rules = "rule : { (0,-1,1) } 100 { cellpos(2) = 0 }\nrule : { (0,-1,-1) } 100 { t }";
    let source = text("dim : (6,8,2)\ninitialValue : 0.7", rules)
        .replace(MOORE, "(0,0,0) (0,-1,1) (0,-1,-1)");
    let planes = Model::open(Folder::new().write("planes.ma", source)).unwrap();
    for model in [planes, model("initialRowValue : 2 01110000", LIFE)] {
        agreed(&model, |sim| {
            let axes = sim.size().sides().len();
            let cell = Grid::new(
                cellmill::Size::try_from(&[1; 3][..axes]).unwrap(),
                vec![-2.5],
            );
            sim.write("value", &[1; 3][..axes], &cell.unwrap()).unwrap();
            sim.step(3).unwrap();
            let measures = model
                .measures()
                .into_iter()
                .map(|it| sim.measure(&it.name).unwrap());
            (Vec::from_iter(measures), sim.state_hash().unwrap())
        });
    }
}

#[test]
fn describe_says_which_way_a_model_goes_and_why() {
    let folder = Folder::new();
    let cases = [
        (LIFE, "bit-sliced, 1 bit a cell"),
        ("rule : { (0,0) + 1 } 100 { t }", "integers"),
        ("rule : { (0,0) / 3 + 1 } 100 { t }", "64-bit floats"),
        (
            "rule : 1 100 { (0,0) = 0 }\nrule : 0 30 { t }",
            "waits 30 ms",
        ),
        ("rule : { random } 100 { t }", "draws a random number"),
        ("rule : { time } 100 { t }", "reads `time`"),
        ("rule : 1 0 { t }", "has no delay"),
        ("rule : 1 { (0,0) + 1 } { t }", "computes its delay"),
    ];
    for (rules, expected) in cases {
        folder.write("model.ma", text("initialRowValue : 0 10000000", rules));
        assert_has(&folder.succeed("describe model.ma").stdout, expected);
    }
    assert_has(
        &folder.cellmill("run model.ma --engine gpu").stderr,
        "computes its delay",
    );
}
