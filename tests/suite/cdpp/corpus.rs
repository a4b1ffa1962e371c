//! Published models, against what the real simulator did with them.

use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::path::PathBuf;
use std::time::Duration;

use cellmill::devs::Time;
use cellmill::{Builder, CdppFormat, CdppLog, EngineKind, Model, Simulation};

use super::{Row, ms, record};
use crate::support::{Folder, shared};

/// A line of the corpus's index.
struct Entry {
    name: String,
    folder: PathBuf,
    file: String,
    events: Option<String>,
    stop: Duration,
    is_deterministic: bool,
}

fn entries() -> Option<Vec<Entry>> {
    let corpus = shared("cdpp/corpus")?;
    let index = read_to_string(corpus.join("INDEX.tsv")).unwrap();
    let entry = |line: &str| {
        let columns = Vec::from_iter(line.split('\t'));
        Entry {
            name: columns[0].into(),
            folder: corpus.join(columns[0]),
            file: columns[1].into(),
            events: (columns[3] != "-").then(|| columns[3].into()),
            stop: columns[4].parse::<Time>().unwrap().0,
            is_deterministic: columns[6] == "yes",
        }
    };
    Some(index.lines().skip(1).map(entry).collect())
}

fn entry(name: &str) -> Option<Entry> {
    Some(entries()?.into_iter().find(|it| it.name == name).unwrap())
}

impl Entry {
    fn builder(&self) -> Builder {
        let model = Model::open(self.folder.join(&self.file)).unwrap();
        let events = self.events.iter().map(|name| self.folder.join(name));
        events.fold(
            Simulation::builder(&model).tuning(false),
            Builder::events_file,
        )
    }

    fn sample(&self, seed: u64, until: Duration) -> Vec<Row> {
        record(&mut self.builder().seed(seed).build().unwrap(), until)
    }

    /// Runs to the stop time, and compares the table with `expected.tsv` as text.
    fn assert_reproduced(&self, builder: &Builder) {
        let (folder, mut sim) = (Folder::new(), builder.build().unwrap());
        let files = [(CdppFormat::Table, folder.path("table.tsv"))];
        let log = CdppLog::create(&mut sim, &files, 12, 5).unwrap();
        sim.run_until(self.stop).unwrap();
        log.finish(&mut sim).unwrap();
        let expected = read_to_string(self.folder.join("expected.tsv")).unwrap();
        let (found, what) = (
            folder.text("table.tsv"),
            format!("{} on {}", self.name, sim.engine()),
        );
        for (line, (found, expected)) in (1..).zip(found.lines().zip(expected.lines())) {
            assert_eq!(found, expected, "{what}, line {line}");
        }
        assert_eq!(found.lines().count(), expected.lines().count(), "{what}");
    }
}

#[test]
fn every_deterministic_model_gives_its_trace_row_for_row() {
    let Some(mut entries) = entries() else { return };
    entries.retain(|it| it.is_deterministic);
    assert_eq!(entries.len(), 39);
    for entry in entries {
        for engine in [EngineKind::Reference, EngineKind::Events] {
            entry.assert_reproduced(&entry.builder().engine(engine));
        }
    }
}

#[test]
fn the_sandpile_gives_its_trace_from_its_recorded_inputs() {
    let Some(entry) = entry("sandpile") else {
        return;
    };
    let text = read_to_string(entry.folder.join(&entry.file)).unwrap();
    let text = text.replace("particleGenerator@Generator", "in : grain");
    let model = super::open(&text.replace("out@particleGenerator", "grain"), &[]).unwrap();
    let inputs = read_to_string(entry.folder.join("inputs.tsv")).unwrap();
    let events = inputs.lines().skip(1);
    let events: String = events
        .map(|it| it.replace("\tout@particlegenerator", "ms grain") + "\n")
        .collect();
    let folder = Folder::new();
    entry
        .assert_reproduced(&Simulation::builder(&model).events_file(folder.write("in.ev", events)));
}

#[test]
fn stochastic_models_repeat_for_a_seed_on_both_engines_and_differ_for_another() {
    let Some(entries) = entries() else { return };
    let stochastic = Vec::from_iter(entries.iter().filter(|it| !it.is_deterministic));
    assert_eq!(stochastic.len(), 7);
    for entry in stochastic {
        let rows = entry.sample(1, entry.stop);
        let naive = entry.builder().seed(1).engine(EngineKind::Reference);
        assert!(
            rows == record(&mut naive.build().unwrap(), entry.stop),
            "{}",
            entry.name
        );
        assert!(rows != entry.sample(2, entry.stop), "{}", entry.name);
    }
}

/// The grid's first plane before each step and after the last, for a 10x10 model.
fn planes(entry: &Entry, seed: u64, steps: u64, period: u64) -> Vec<Vec<f64>> {
    let mut sim = entry.builder().seed(seed).build().unwrap();
    let planes = (0..=steps).map(|step| {
        sim.run_until(ms(step * period)).unwrap();
        sim.read("value").unwrap().values()[..100].to_vec()
    });
    planes.collect()
}

/// The values at these offsets from a cell of a 10x10 torus.
fn around<const N: usize>(plane: &[f64], cell: usize, offsets: [[usize; 2]; N]) -> [f64; N] {
    offsets.map(|[down, right]| plane[(cell / 10 + down) % 10 * 10 + (cell + right) % 10])
}

const SIDES: [[usize; 2]; 4] = [[0, 1], [0, 9], [1, 0], [9, 0]];

#[test]
fn gossip_passes_only_between_neighbors_and_a_tenth_forget_it() {
    let Some(entry) = entry("gossip") else { return };
    let (mut knew, mut forgot) = (0.0, 0.0);
    for seed in 0..5 {
        for pair in planes(&entry, seed, 40, 1000).windows(2) {
            for (cell, (&old, &new)) in pair[0].iter().zip(&pair[1]).enumerate() {
                assert!(new <= old || around(&pair[0], cell, SIDES).contains(&1.0));
                (knew, forgot) = (knew + old, forgot + old * (1.0 - new));
            }
        }
    }
    assert!(
        knew > 3000.0 && (0.08..0.12).contains(&(forgot / knew)),
        "{forgot} of {knew}"
    );
}

#[test]
fn a_voter_copies_each_neighbor_an_eighth_of_the_time() {
    let Some(entry) = entry("voters") else { return };
    let (mut expected, mut changed) = (0.0, 0.0);
    for seed in 0..5 {
        for pair in planes(&entry, seed, 40, 100).windows(2) {
            for (cell, (old, new)) in pair[0].iter().zip(&pair[1]).enumerate() {
                let (old, new) = (old.floor(), new.floor());
                let parties = around(&pair[0], cell, SIDES).map(f64::floor);
                assert!(new == old || parties.contains(&new));
                expected += parties.iter().filter(|&&it| it != old).count() as f64 / 8.0;
                changed += f64::from(new != old);
            }
        }
    }
    assert!(
        (0.93..1.07).contains(&(changed / expected)),
        "{changed}, not {expected}"
    );
}

#[test]
fn a_mild_daisy_warms_or_cools_by_the_toss_of_a_coin() {
    let Some(entry) = entry("daisyworld-random") else {
        return;
    };
    let block: [_; 9] = std::array::from_fn(|at| [(at / 3 + 9) % 10, (at % 3 + 9) % 10]);
    let mut tosses = Vec::new();
    for pair in planes(&entry, 0, 40, 100).windows(2) {
        for (cell, (&old, new)) in pair[0].iter().zip(&pair[1]).enumerate() {
            let change = new - around(&pair[0], cell, block).iter().sum::<f64>() / 9.0;
            assert!((change.abs() - 1.0).abs() < 1e-6);
            assert!((old >= 15.0 || change > 0.0) && (old <= 25.0 || change < 0.0));
            tosses.extend((15.0..=25.0).contains(&old).then_some(change));
        }
    }
    assert!(tosses.len() > 2000 && (tosses.iter().sum::<f64>() / tosses.len() as f64).abs() < 0.07);
}

#[test]
fn the_metro_admits_people_and_its_doors_follow_the_events() {
    let Some(entry) = entry("metro") else { return };
    let rows = entry.sample(0, ms(150_000));
    let at = |cell: [usize; 2]| rows.iter().filter(move |row| row.cell == cell);
    let door = Vec::from_iter(at([9, 0]).map(|row| (row.time, row.value)));
    let opened = door.iter().position(|(_, value)| *value == 77.0).unwrap();
    assert_eq!(
        door[opened..][..3],
        [(ms(120_001), 77.0), (ms(125_001), 99.0), (ms(140_001), 0.0)]
    );
    let first_off = at([9, 1]).find(|row| row.value == 24.0).unwrap();
    assert!((ms(120_011)..ms(125_011)).contains(&first_off.time));
    // One comes every four seconds, for either door.
    let entered = [1.0, 11.0].map(|group| at([15, 9]).filter(|row| row.value == group).count());
    assert!(
        entered.iter().all(|count| (8..32).contains(count)),
        "{entered:?}"
    );
}

#[test]
fn the_building_empties_and_the_heated_plate_stays_within_its_sources() {
    let (Some(building), Some(plate)) = (entry("building-evacuation"), entry("heat-generators"))
    else {
        return;
    };
    let rows = building.sample(0, ms(600_000));
    let last = BTreeMap::from_iter(rows.iter().map(|row| (&row.cell, row.value)));
    let is_person = |value: &f64| *value > 3.0 && value % 2.0 == 0.0;
    assert!(rows.iter().filter(|row| is_person(&row.value)).count() > 200);
    assert_eq!(last.into_values().filter(is_person).count(), 0);

    let rows = plate.sample(0, ms(60_000));
    assert!(rows.iter().all(|row| (-10.0..=40.0).contains(&row.value)));
    let first = Vec::from_iter(rows[..4].iter().map(|row| (row.cell[1], row.value > 20.0)));
    assert_eq!(first, [(2, true), (8, false), (5, true), (8, false)]);
}
