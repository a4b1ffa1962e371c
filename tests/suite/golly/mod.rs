//! Golly's own patterns, stepped on the GPU, against what `bgolly` makes of them.

mod collection;
mod oracle;
mod patterns;
mod plane;
mod rule_files;
mod spellings;
pub mod tables;
pub mod written;

use std::path::Path;
use std::process::Command;

use self::written::{bgolly, cells};
use crate::support::{Folder, assert_has, has_gpu, require};

const PATTERNS: &str = "/usr/share/golly/Patterns";

pub fn has_golly() -> bool {
    let runs = Command::new("bgolly").output().is_ok();
    require(runs && Path::new(PATTERNS).is_dir(), "the golly package")
}

fn quick_life(folder: &Folder, input: &Path, generations: u64) -> Vec<(u64, u64, u32)> {
    cells(&bgolly(folder, "QuickLife", input, generations, "golly.rle").unwrap())
}

fn agree_after_300_generations(names: &[&str]) {
    if !has_golly() || !has_gpu() {
        return;
    }
    let folder = Folder::new();
    for name in names {
        let path = Path::new(PATTERNS).join(format!("{name}.rle"));
        let options = "--steps 300 --boundary wrap --engine gpu --no-tuning --out ours.rle";
        folder.succeed(&format!("run {} {options}", path.display()));
        let expected = quick_life(&folder, &path, 300);
        assert!(!expected.is_empty(), "{name} died");
        assert!(
            cells(&folder.text("ours.rle")) == expected,
            "{name} differs"
        );
    }
}

#[test]
fn life_patterns_match_bgolly() {
    agree_after_300_generations(&[
        "Life/Breeders/spacefiller",
        "Life/Breeders/switch-engine-breeder",
        "Life/Guns/period-52-glider-gun",
        "Life/Methuselahs/rabbits-relation-17423",
        "Life/Miscellaneous/Cambrian-Explosion",
        "Life/Oscillators/billiard-table",
        "Life/Puffers/puffer-train",
        "Life/Rakes/basic-rakes",
        "Life/Signal-Circuitry/stargate",
        "Life/Spaceships/corderships",
        "Life/Syntheses/two-glider-collisions",
    ]);
}

#[test]
fn patterns_in_other_rules_match_bgolly() {
    agree_after_300_generations(&[
        "Life-Like/Day-and-Night-gun-and-antigun",
        "Life-Like/HighLife-replicator-spaceship",
        "Life-Like/Morley/breeder2",
        "Life-Like/coral",
        "Life-Like/replicator",
        "Life-Like/spiral-growth",
        "Life-Like/white-whale",
    ]);
}

#[test]
fn patterns_on_a_torus_match_bgolly() {
    agree_after_300_generations(&[
        "Life/Bounded-Grids/agar-p3",
        "Life/Bounded-Grids/herringbone-agar-p14",
        "Life/Bounded-Grids/lightspeed-bubble",
        "Life-Like/ice-nine",
    ]);
}

#[test]
fn bgolly_carries_on_from_a_pattern_that_we_saved() {
    if !has_golly() {
        return;
    }
    let folder = Folder::new();
    for boundary in ["wrap", "fixed"] {
        let run = format!("run B36/S23 --size 45x31 --boundary {boundary} --engine cpu");
        folder.succeed(&format!("{run} --steps 0 --out start.rle"));
        folder.succeed(&format!("{run} --steps 40 --out end.rle"));
        let expected = quick_life(&folder, &folder.path("start.rle"), 40);
        assert_eq!(cells(&folder.text("end.rle")), expected, "{boundary}");
    }
}

#[test]
fn r_pentomino_settles_at_116_cells() {
    if !has_gpu() {
        return;
    }
    let folder = Folder::new();
    folder.write("r.rle", "x = 3, y = 3, rule = B3/S23\nb2o$2o$bo!");
    let ran = folder.succeed("run r.rle --size 1024x1024 --steps 1103 --engine gpu --no-tuning");
    assert_has(&ran.stdout, "population = 116\n");
}
