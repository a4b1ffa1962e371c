//! Every pattern that Golly ships, against what `bgolly` makes of it.

use std::path::{Path, PathBuf};

use cellmill::Model;

use super::written::{RULES, bgolly, cells, is_same_tree};
use super::{PATTERNS, has_golly};
use crate::support::{Folder, assert_has, message};

const GENERATIONS: u64 = 64;

/// Each algorithm, with a file that it can write. A macrocell file also tells where the cells are.
const ALGORITHMS: [(&str, &str); 5] = [
    ("HashLife", "out.mc"),
    ("Generations", "out.mc"),
    ("RuleLoader", "out.mc"),
    ("QuickLife", "out.rle"),
    ("Larger than Life", "out.rle"),
];

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => vec![path],
    };
    paths.into_iter().flat_map(within).collect()
}

fn is_pattern(path: &Path) -> bool {
    !path
        .extension()
        .is_some_and(|it| it == "zip" || it == "lua")
}

#[derive(Clone, Debug, PartialEq)]
enum Outcome {
    /// The same cells, in the same places where `bgolly` tells those.
    Same,
    Different,
    /// Its rule is built into Golly.
    BuiltIn,
    /// It is a macrocell file whose cells need more memory than they were given.
    TooLarge,
    Failed(String),
}

fn compare(path: &Path) -> Outcome {
    let folder = Folder::new();
    let run =
        |(algorithm, name)| Some((bgolly(&folder, algorithm, path, GENERATIONS, name)?, name));
    let (theirs, name) =
        (ALGORITHMS.into_iter().find_map(run)).unwrap_or((String::new(), "out.mc"));
    let options = format!("run --rules {RULES} --steps {GENERATIONS} --memory 3GB --out {name}");
    let ran = folder.command(&options).arg(path).output().unwrap();
    let (said, is_tree) = (
        String::from_utf8(ran.stderr).unwrap(),
        path.to_string_lossy().contains(".mc"),
    );
    let is_same = match name {
        _ if said.contains("built into Golly") => return Outcome::BuiltIn,
        _ if !ran.status.success() && is_tree && said.contains("memory") => {
            return Outcome::TooLarge;
        }
        _ if !ran.status.success() || theirs.is_empty() => return Outcome::Failed(said),
        "out.mc" => is_same_tree(&folder.text(name), &theirs),
        _ => cells(&folder.text(name)) == cells(&theirs),
    };
    if is_same {
        Outcome::Same
    } else {
        Outcome::Different
    }
}

/// Gives how many of the patterns match, have a rule that is built into Golly, and are too large.
fn walk(paths: &[PathBuf]) -> [usize; 3] {
    let each = |path: &PathBuf| {
        let outcome = compare(path);
        println!("{}: {outcome:?}", path.display());
        outcome
    };
    let outcomes: Vec<_> = paths.iter().map(each).collect();
    let counts = [Outcome::Same, Outcome::BuiltIn, Outcome::TooLarge]
        .map(|kind| outcomes.iter().filter(|&it| *it == kind).count());
    assert_eq!(counts.iter().sum::<usize>(), paths.len());
    counts
}

#[test]
fn a_sample_of_the_collection_matches_bgolly() {
    if !has_golly() {
        return;
    }
    let mut paths = files(PATTERNS.as_ref());
    paths.retain(|path| is_pattern(path) && path.metadata().unwrap().len() < 8000);
    fastrand::Rng::with_seed(9).shuffle(&mut paths);
    let [same, built_in, _] = walk(&paths[..32]);
    assert!(same + built_in == 32 && same >= 28);
}

#[test]
#[ignore = "it takes minutes; give --release"]
fn the_whole_collection_matches_bgolly() {
    if !has_golly() {
        return;
    }
    let mut paths = files(PATTERNS.as_ref());
    paths.retain(|path| is_pattern(path));
    let [same, built_in, large] = walk(&paths);
    println!(
        "of {}, {same} match, {built_in} are refused, and {large} are too large",
        paths.len()
    );
    assert_eq!((built_in, large), (18, 0));
}

#[test]
fn every_bounded_grid_in_the_collection_matches_bgolly() {
    if has_golly() {
        let paths = files(&Path::new(PATTERNS).join("Life/Bounded-Grids"));
        assert_eq!(walk(&paths), [paths.len(), 0, 0]);
    }
}

#[test]
fn scripts_archives_and_the_rules_built_into_golly_are_refused_by_name() {
    if !has_golly() {
        return;
    }
    let mut others = files(PATTERNS.as_ref());
    others.retain(|path| !is_pattern(path));
    assert!(!others.is_empty());
    for path in others {
        let is_script = path.extension().is_some_and(|it| it == "lua");
        let name = if is_script {
            "Lua script"
        } else {
            "zip archive"
        };
        assert_has(&message(Model::open(path)), name);
    }
    let replicator = Path::new(PATTERNS).join("Self-Rep/JvN/JvN-loop-replicator.rle.gz");
    assert_has(&message(Model::open(replicator)), "built into Golly");
}
