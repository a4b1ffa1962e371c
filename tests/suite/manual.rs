//! Runs the commands of the docs and the help in a shell, on small grids and for few generations.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use cellmill::Model;

use crate::support::{Folder, Ran, assert_has, has_gpu, require};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The first listing in a language on a page.
fn listing(page: &str, language: &str) -> String {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
    let start = page.split(&format!("```{language}\n")).nth(1).unwrap();
    start.split("```").next().unwrap().into()
}

/// A folder with the files that the commands take for granted.
fn users_folder() -> Folder {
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
        ("mine.ca my-rule.ca", life.source()),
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

/// The lines of a text that run the command, but for those that open a window or need a cluster.
fn commands(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", " ");
    let lines = text.lines().map(|it| it.split(" #").next().unwrap().trim());
    let lines = lines.map(|it| it.trim_start_matches("mpirun -n 8 "));
    let lines = lines.map(|it| it.replace("cargo run --release -- ", "cellmill "));
    let is_command = |line: &String| {
        let subcommands = "run play sweep check describe compile bench cdpp man completions";
        let mut starts = subcommands.split(' ').map(|it| format!("cellmill {it} "));
        starts.any(|it| format!("{line} ").starts_with(&it)) && !line.contains("cellmill view")
    };
    lines.filter(is_command).collect()
}

/// The same command with less to do.
fn shortened(line: &str) -> String {
    // Checking the whole catalogue would take a minute, and other tests do that.
    let line = line.replace("bench --all", "bench caves");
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
    if !has_gpu() || !require(has_ffmpeg, "ffmpeg") || !require(has_golly, "Golly's rules") {
        return;
    }
    let pages = std::fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let pages = pages.map(|it| it.unwrap().path());
    let pages = pages.chain([Path::new(ROOT).join("README.md")]);
    // The tutorial has a test of its own.
    let pages = pages
        .filter(|it| it.extension().is_some_and(|it| it == "md") && !it.ends_with("tutorial.md"));
    let helps = "run play sweep check describe compile bench cdpp man completions".split(' ');
    let helps = helps
        .chain([""])
        .map(|it| Folder::new().succeed(&format!("{it} --help")).stdout);
    let texts = pages
        .map(|it| std::fs::read_to_string(it).unwrap())
        .chain(helps);
    let (mut count, mut failures) = (0, String::new());
    for lines in texts.map(|it| commands(&it)).filter(|it| !it.is_empty()) {
        let folder = users_folder();
        for line in lines.iter().map(|it| shortened(it)) {
            let script = format!("set -o pipefail; cellmill() {{ \"$0\" \"$@\"; }}; {line}");
            let mut shell = Command::new("bash");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_cellmill")]);
            let ran = Ran::of(shell.current_dir(folder.path(".")));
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
