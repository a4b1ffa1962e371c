//! Random small models, with every kind of expression, which must behave alike on all engines.

use std::time::Duration;

use cellmill::EngineKind::{self, Cpu, Events, Gpu, Reference};
use cellmill::{Grid, Model, Size};

use super::author::compose;
use super::{is_lowered, on, publications, seen};
use crate::support::{Folder, has_gpu};

/// What a user sees in a run with an edit, and whether it started on a program.
fn story(model: &Model, engine: EngineKind) -> (Vec<String>, bool) {
    let mut sim = on(model, engine).threads(1).build().unwrap();
    let (was_lowered, mut story) = (is_lowered(&sim), Vec::new());
    for milliseconds in [0, 10, 25, 130] {
        let outcome = sim.run_until(Duration::from_millis(milliseconds));
        story.push(format!("{outcome:?} {}", seen(&mut sim)));
        if outcome.is_err() {
            return (story, was_lowered);
        }
        if milliseconds == 25 {
            let axes = sim.size().sides().len();
            let cell = Grid::new(Size::try_from(&[1; 3][..axes]).unwrap(), vec![2.0]).unwrap();
            sim.write("value", &[0; 3][..axes], &cell).unwrap();
        }
    }
    story.extend(publications(&mut sim, 2));
    (story, was_lowered)
}

/// `CELLMILL_SEEDS` multiplies the number of models.
fn agree_with_the_timed_reference(engine: EngineKind, first: u64, count: u64) {
    let more = std::env::var("CELLMILL_SEEDS").map_or(1, |it| it.parse().unwrap());
    let (folder, mut lowered) = (Folder::new(), 0);
    for seed in first..first + count * more {
        let [text, map] = compose(seed);
        folder.write("start.map", map);
        let model = Model::open(folder.write("random.ma", &text)).unwrap();
        // A GPU would refuse the others, at once or on the way.
        let (on_cpu, was_lowered) = story(&model, if engine == Gpu { Cpu } else { engine });
        let found = match engine {
            Gpu if !was_lowered => continue,
            Gpu => story(&model, Gpu).0,
            _ => on_cpu,
        };
        let expected = story(&model, Reference).0;
        let refused = found.iter().position(|it| it.contains("a GPU cannot run"));
        for index in 0..refused.unwrap_or(found.len().max(expected.len())) {
            assert_eq!(
                found.get(index),
                expected.get(index),
                "seed {seed}, part {index}:\n{text}"
            );
        }
        lowered += u64::from(was_lowered);
    }
    assert!(
        2 * lowered >= count * more,
        "only {lowered} models had a program"
    );
}

#[test]
fn random_models_agree_on_the_cpu() {
    agree_with_the_timed_reference(Cpu, 0, 150);
}

#[test]
fn random_models_agree_on_events() {
    agree_with_the_timed_reference(Events, 1 << 32, 40);
}

#[test]
fn random_models_agree_on_a_gpu() {
    if has_gpu() {
        agree_with_the_timed_reference(Gpu, 2 << 32, 12);
    }
}
