//! `.rule` files: their tables and trees, against `bgolly` on random soups.

use std::fmt::Write;
use std::path::Path;

use cellmill::Boundary::{Fixed, Wrap};
use cellmill::EngineKind::{self, Cpu, Events};
use cellmill::{Builder, Grid, Model, Simulation, ValueType};

use super::has_golly;
use super::oracle::{Cells, Race};
use super::written::RULES;
use crate::support::{Folder, assert_has, engines};

/// Signals pass to the right.
pub const DRIFT: &str = "@RULE Drift\n\nIt drifts.\n\n@TABLE\nn_states:3\nneighborhood:oneDimensional\n\
    symmetries:none\nvar a={0,1,2}\nvar b={a}\nvar c={a}\nb,a,c,a\n";

/// A table of random transitions, with variables that are bound and that are not.
pub fn random_table(shape: &str, symmetry: &str, states: u32, lines: usize) -> String {
    let mut rng = fastrand::Rng::with_seed((shape.len() * 100 + symmetry.len()) as u64);
    let cells = [
        ("vonNeumann", 5),
        ("Moore", 9),
        ("hexagonal", 7),
        ("oneDimensional", 3),
    ];
    let cells = cells.iter().find(|it| it.0 == shape).unwrap().1;
    let mut text = format!(
        "@RULE Random\n@TABLE\nn_states:{states}\nneighborhood:{shape}\nsymmetries:{symmetry}\n"
    );
    for name in 0..12 {
        let mut listed = Vec::from_iter((0..states).map(|it| it.to_string()));
        rng.shuffle(&mut listed);
        listed.truncate(rng.usize(2..=listed.len()));
        writeln!(text, "var v{name}={{{}}}", listed.join(",")).unwrap();
    }
    writeln!(text, "{}", vec!["0"; cells + 1].join(",")).unwrap();
    for _ in 0..lines {
        let mut names = Vec::from_iter((0..12).map(|name| format!("v{name}")));
        rng.shuffle(&mut names);
        // `bgolly` tries every order of a transition, so few of its entries differ where it must.
        let variables = if symmetry == "permute" { 3 } else { cells };
        let entry = |place: usize| match rng.u8(..8) {
            0 | 1 => rng.u32(..states).to_string(),
            _ if place >= variables => rng.u32(..2).to_string(),
            2 => names[0].clone(),
            _ => names[place].clone(),
        };
        let mut entries = Vec::from_iter((0..cells).map(entry));
        let (copied, state) = (entries[rng.usize(..cells)].clone(), rng.u32(..states));
        entries.push(if rng.bool() {
            copied
        } else {
            state.to_string()
        });
        writeln!(text, "{}", entries.join(",")).unwrap();
    }
    text
}

/// Holds some engines to `bgolly` on a soup, and gives whether any cell changed.
fn agree(
    path: &Path,
    boundary: cellmill::Boundary,
    side: usize,
    engines: &[EngineKind],
) -> (Model, bool) {
    let model = Model::open(path).unwrap();
    let states = match model.fields()[0].ty {
        ValueType::Int { high, .. } => high as u32 + 1,
        _ => 2,
    };
    let race = Race {
        algorithm: "RuleLoader",
        rule: path.file_stem().unwrap().to_str().unwrap(),
        rules: path.parent().unwrap(),
        start: Cells::soup([side + 5, side], states, 3),
        boundary,
        generations: 2,
    };
    let changed = race.run(&model, engines);
    (model, changed)
}

fn symmetries_agree(shape: &str, symmetries: &str) {
    let folder = Folder::new();
    let turns = symmetries.split(' ').zip([Wrap, Fixed].into_iter().cycle());
    for (symmetry, boundary) in turns.filter(|_| has_golly()) {
        let path = folder.write("Random.rule", random_table(shape, symmetry, 3, 6));
        let (model, changed) = agree(&path, boundary, 40, &engines());
        assert!(changed, "{symmetry} did nothing");
        assert_eq!(model.is_hexagonal(), shape == "hexagonal");
    }
}

#[test]
fn von_neumann_tables_match_bgolly_on_every_engine() {
    symmetries_agree(
        "vonNeumann",
        "none rotate4 rotate4reflect reflect_horizontal permute",
    );
}

#[test]
fn moore_tables_match_bgolly_on_every_engine() {
    symmetries_agree(
        "Moore",
        "none rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal permute",
    );
}

#[test]
fn hexagonal_tables_match_bgolly_on_every_engine() {
    symmetries_agree(
        "hexagonal",
        "none rotate2 rotate3 rotate6 rotate6reflect permute",
    );
}

#[test]
fn one_dimensional_tables_match_bgolly_on_every_engine() {
    symmetries_agree("oneDimensional", "none reflect permute");
}

#[test]
fn every_installed_rule_file_matches_bgolly() {
    if !has_golly() {
        return;
    }
    let paths = std::fs::read_dir(RULES)
        .unwrap()
        .map(|it| it.unwrap().path());
    let paths = Vec::from_iter(paths.filter(|it| it.extension().is_some_and(|it| it == "rule")));
    assert!(paths.len() >= 51);
    // `bgolly` has its own name for Life.
    for path in paths.iter().filter(|it| !it.ends_with("Life.rule")) {
        let (model, changed) = agree(path, Wrap, 96, &[Cpu]);
        assert!(
            changed || model.name() == "Worm-shared",
            "{} did nothing",
            model.name()
        );
    }
    let life = [
        Model::open(Path::new(RULES).join("Life.rule")),
        Model::from_rule("B3/S23"),
    ];
    let [tree, string] = life.map(|model| {
        let mut simulation = Simulation::builder(&model.unwrap())
            .engine(Cpu)
            .build()
            .unwrap();
        simulation.step(20).unwrap();
        Cells::of(&mut simulation)
    });
    assert!(tree == string);
}

#[test]
fn a_large_table_runs_as_look_ups_and_a_small_one_as_a_circuit() {
    let folder = Folder::new();
    folder.write("Drift.rule", DRIFT);
    let described = folder.succeed("describe Drift.rule").stdout;
    for part in [
        "It drifts.",
        "It runs as a circuit.",
        "bit-sliced, 2 bits a cell",
    ] {
        assert_has(&described, part);
    }
    let path = folder.write("Random.rule", random_table("vonNeumann", "rotate4", 11, 30));
    let described = folder.succeed("describe Random.rule").stdout;
    for part in ["It runs as look-ups", "look-ups in tables of"] {
        assert_has(&described, part);
    }
    for boundary in [Wrap, Fixed].into_iter().filter(|_| has_golly()) {
        assert!(agree(&path, boundary, 70, &engines()).1);
    }
    for boundary in ["clamp", "reflect"] {
        folder.succeed(&format!(
            "check Random.rule --size 37x20 --steps 5 --boundary {boundary}"
        ));
    }
}

/// Fails unless a few cells on a vast grid cost only what is near them.
pub fn assert_sleeps(builder: Builder) {
    let field = builder
        .clone()
        .size([8, 8])
        .build()
        .unwrap()
        .model()
        .fields()
        .remove(0)
        .name;
    let seed = Grid::new([2, 2], vec![1, 1, 0, 1]).unwrap();
    let folder = Folder::new();
    let empty = folder.write("empty.rle", "x = 1, y = 1\nb!");
    let mut simulation = builder
        .size([1 << 20; 2])
        .start_file(None, empty)
        .build()
        .unwrap();
    simulation.write(&field, [5000, 5000], &seed).unwrap();
    simulation.step(9).unwrap();
    assert!(
        simulation.state_bytes() < 16 << 20,
        "{}",
        simulation.model().name()
    );
}

#[test]
fn empty_space_sleeps_under_circuits_and_look_ups() {
    let folder = Folder::new();
    for text in [DRIFT, &random_table("vonNeumann", "rotate4", 11, 30)] {
        let model = Model::open(folder.write("Quiet.rule", text)).unwrap();
        assert_sleeps(Simulation::builder(&model).engine(Events));
    }
}
