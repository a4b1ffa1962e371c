//! Runs the commands of the docs and the help in a shell, on small grids and for few generations.
#![cfg(unix)]

mod toolchain;

use std::path::Path;
use std::process::Command;

use cellmill::Model;

use crate::support::{Folder, Ran, assert_has, has_gpu, has_mpirun, require};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The first listing in a language on a page.
fn listing(page: &str, language: &str) -> String {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
    let start = page.split(&format!("```{language}\n")).nth(1).unwrap();
    start.split("```").next().unwrap().into()
}

/// A folder with the files that the commands take for granted.
pub fn users_folder() -> Folder {
    let (folder, life) = (Folder::new(), Model::builtin("life").unwrap());
    let plan = folder.succeed("play fire-contained --source").stdout;
    let life_ma = "[top]\ncomponents : life\n[life]\ntype : cell\ndim : (8,8)\ndelay : transport
        border : wrapped\nneighbors : life(0,-1) life(0,0)\ninitialvalue : 0\ndefaultDelayTime : 100\nlocaltransition : shift
        [shift]\nrule : { (0,0) } 100 { t }";
    let ports =
        "components : life\nin : in\nlink : in in@life\n[life]\nin : in\nlink : in in@life(0,0)";
    let traffic_ma = &life_ma.replace("components : life\n[life]", ports);
    let island = r#"{"type": "Polygon", "coordinates": [[[0, 0], [40, 0], [40, 40], [0, 0]]]}"#;
    for (names, content) in [
        ("mine.ca my-rule.ca flu.ca", life.source()),
        ("fire.ca", &listing("maps", "ca")),
        ("fuel.csv", &listing("maps", "csv")),
        ("spark.geojson", &listing("maps", "json")),
        ("earth.ca", "field land: bool"),
        ("land.geojson", island),
        ("fuse.ca", &listing("time", "ca")),
        ("spark.ev", "00:00:00:000 spark 1"),
        ("pond.ma fire.ma", &listing("cdpp", "text")),
        ("life.ma", life_ma),
        ("traffic.ma", traffic_ma),
        ("traffic.ev", "00:00:00:000 in 1"),
        ("early.toml late.toml", &plan),
        ("gun.rle ship.rle acorn.rle", "x = 3, y = 3\nbo$2bo$3o!"),
        ("breeder.lif", "#Life 1.06\n0 0\n1 0\n2 0"),
    ] {
        names
            .split(' ')
            .for_each(|it| _ = folder.write(it, content));
    }
    std::os::unix::fs::symlink(format!("{ROOT}/models"), folder.path("models")).unwrap();
    folder.write(
        "maps.ca",
        "field n: int(0..=255)\ninit { next n = 12 + cell.x % 2 * 6 }",
    );
    folder.succeed(
        "run maps.ca --size 48x48 --extent -25.9,37.6,-25.1,38 --out dem.tif --out cover.tif --out heap.npy \
         --out n=hills.png --out n=sketch.png --out n=crags.png",
    );
    folder.succeed("run life --size 48x48 --out primes.mc --out alive=soup.png");
    folder
}

/// What runs a command of the docs.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Shell,
    Viewer,
    /// It builds something.
    Toolchain,
}

/// The commands of each page and each help text: the lines of `sh` listings, and those that stand in a
/// sentence with nothing to fill in.
pub fn commands(runner: Runner) -> Vec<Vec<String>> {
    let pages = std::fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let mut pages = Vec::from_iter(pages.map(|it| it.unwrap().path()));
    pages.retain(|it| it.extension().is_some_and(|it| it == "md"));
    pages.sort();
    let pages = pages.into_iter().chain([Path::new(ROOT).join("README.md")]);
    let pages = pages.map(|path| {
        let page = std::fs::read_to_string(&path).unwrap().replace("\\\n", " ");
        let mut lines = Vec::new();
        for (index, part) in page.split("```").enumerate() {
            match part.strip_prefix("sh\n") {
                // A script is run whole, and the tutorial has a test of its own.
                Some(listing) if listing.starts_with("#!") || path.ends_with("tutorial.md") => {}
                Some(listing) => lines.extend(listing.lines().map(String::from)),
                None if index % 2 == 0 => {
                    let spans = part.split('`').skip(1).step_by(2).filter(|it| is_whole(it));
                    lines.extend(spans.map(|it| it.replace("\\|", "|")))
                }
                None => {}
            }
        }
        lines
    });
    let helps = "run play sweep check describe compile bench cdpp man completions".split(' ');
    let helps = helps.chain(cfg!(feature = "viewer").then_some("view"));
    let helps = helps.chain([""]).map(|name| {
        let help = Folder::new()
            .succeed(&format!("{name} --help"))
            .stdout
            .replace("\\\n", " ");
        let examples = help
            .lines()
            .filter(|it| it.trim_start().starts_with("cellmill "));
        examples.map(String::from).collect()
    });
    let own = |lines: Vec<String>| {
        let lines = lines.iter().map(|it| it.split(" #").next().unwrap().trim());
        let lines = lines.flat_map(|it| match it.contains("&& cellmill view") {
            true => it.split(" && ").collect(),
            false => vec![it],
        });
        let lines = lines.filter(|it| runner_of(it) == Some(runner));
        Vec::from_iter(lines.map(String::from))
    };
    pages
        .chain(helps)
        .map(own)
        .filter(|it| !it.is_empty())
        .collect()
}

/// Whether a span of code in a sentence is a command as it stands.
fn is_whole(span: &str) -> bool {
    let words = Vec::from_iter(span.split(' '));
    match words[..] {
        _ if span.contains(|it: char| it.is_ascii_uppercase() || "…{".contains(it)) => false,
        ["cellmill", _, _, ..] | ["cargo", _, ..] | ["fuzz/run", _] => true,
        [first, ..] => first.starts_with("scripts/"),
        [] => false,
    }
}

fn runner_of(line: &str) -> Option<Runner> {
    match Vec::from_iter(line.split_whitespace())[..] {
        // The second is what runs these tests.
        [] | ["scripts/test"] => None,
        ["cellmill", "view", ..] => Some(Runner::Viewer),
        ["cellmill" | "mpirun", ..] => Some(Runner::Shell),
        _ => Some(Runner::Toolchain),
    }
}

/// Runs a script in which `cellmill` is the command under test. MPI's launchers may start any number of
/// ranks here, and `srun` starts two.
fn shell(folder: &Folder, script: &str) -> Ran {
    let launch = match cfg!(feature = "mpi") {
        true => r#"command mpirun --allow-run-as-root --oversubscribe --timeout 200 "$@""#,
        false => r#""${@:3}""#,
    };
    let start = format!(
        r#"set -o pipefail; PATH=${{0%/*}}:$PATH; mpirun() {{ {launch}; }}; srun() {{ mpirun -n 2 "${{@:2}}"; }}"#
    );
    let mut shell = Command::new("bash");
    shell.args([
        "-c",
        &format!("{start}\n{script}"),
        env!("CARGO_BIN_EXE_cellmill"),
    ]);
    Ran::of(shell.current_dir(folder.path(".")))
}

fn has_launcher() -> bool {
    !cfg!(feature = "mpi") || has_mpirun()
}

/// The same command with less to do.
fn shortened(line: &str) -> String {
    if let Some((launcher, rest)) = line
        .split_once(" cellmill ")
        .filter(|it| it.0.starts_with("mpirun"))
    {
        return format!(
            "{launcher} cellmill {}",
            &shortened(&format!("cellmill {rest}"))[9..]
        );
    }
    let mut words = Vec::from_iter(line.split_whitespace().map(String::from));
    let model = words.get(2).and_then(|it| Model::builtin(it).ok());
    let size = model
        .filter(|it| it.has_levels() || line.contains("--init"))
        .map(|it| it.size());
    let mut added = match &words[1][..] {
        "run" | "check" | "sweep" if !line.contains("--until ") => vec![("--steps", "2".into())],
        "play" => vec![("--until", "2".into())],
        "bench" => [
            ("--sizes", "16"),
            ("--engines", "cpu"),
            ("--seconds", "0.001"),
        ]
        .map(|it| (it.0, it.1.to_string()))
        .into(),
        _ => Vec::new(),
    };
    added.extend(
        size.filter(|_| words[1] == "run")
            .map(|it| ("--size", it.to_string())),
    );
    added.extend((words[1] == "sweep").then(|| ("--seeds", "2".into())));
    for (option, value) in added.into_iter().filter(|it| !line.contains(it.0)) {
        words.splice(2..2, [option.into(), value]);
    }
    for index in 1..words.len() {
        words[index] = match &words[index - 1][..] {
            "--steps" | "--seeds" => "2".into(),
            "--sizes" => "16".into(),
            "--until" if words[1] == "run" => "1s".into(),
            "--size" if line.contains("--for unity") => {
                words[index].replace("1025", "33").replace("1024", "32")
            }
            "--size" => vec!["48"; words[index].split('x').count()].join("x"),
            _ => continue,
        };
    }
    words.join(" ")
}

#[test]
fn every_command_that_is_shown_runs() {
    let has_ffmpeg = Command::new("ffmpeg").arg("-version").output().is_ok();
    let has_golly = Path::new("/usr/share/golly/Rules").exists();
    let has_man = Command::new("man").arg("--version").output().is_ok();
    let has_tools = require(has_ffmpeg, "ffmpeg") && require(has_man, "man") && has_launcher();
    if !has_gpu() || !has_tools || !require(has_golly, "Golly's rules") {
        return;
    }
    let (mut count, mut failures) = (0, String::new());
    for lines in commands(Runner::Shell) {
        let folder = users_folder();
        for line in lines.iter().map(|it| shortened(it)) {
            let ran = shell(&folder, &line);
            count += 1;
            if ran.status != Some(0) {
                failures += &format!("{line}\n{}\n", ran.stderr);
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
    assert!(count > 100, "only {count} were found");
}

#[test]
fn the_slurm_script_goes_on_from_its_snapshot_when_it_is_requeued() {
    let script = listing("cluster", "sh\n#!/bin/sh");
    let script = script.replace("1048576", "64").replace("1000000", "5");
    let (folder, script) = (
        Folder::new(),
        format!("SLURM_SUBMIT_DIR=$PWD SLURM_JOB_ID=7\n{script}"),
    );
    for generation in [5, 10].into_iter().filter(|_| has_gpu() && has_launcher()) {
        let ran = shell(&folder, &script);
        assert_eq!(ran.status, Some(0), "{}", ran.stderr);
        let snapshot = cellmill::Snapshot::open(folder.path("life-7.snapshot"));
        assert_eq!(snapshot.unwrap().generation(), generation);
    }
}

#[test]
fn the_scenario_of_the_docs_plays() {
    let folder = Folder::new();
    folder.write("bay.toml", listing("scenarios", "toml"));
    assert_has(
        &folder.succeed("play bay.toml --until 12min").stdout,
        "Gannet: skim",
    );
}

#[test]
fn there_are_completions_and_manual_pages() {
    let folder = Folder::new();
    assert_has(&folder.succeed("completions bash").stdout, "--until-stable");
    assert_has(&folder.succeed("man").stdout, ".TH cellmill 1");
    assert_has(&folder.succeed("man sweep").stdout, "probability");
    assert_eq!(folder.cellmill("man walk").status, Some(2));
}
