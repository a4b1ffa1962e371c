//! How the compiler and each reader grow with their input, and how soon they refuse too much.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use cellmill::scenario::Scenario;
use cellmill::{Builder, EngineKind, Model, Output, Simulation};

use crate::{Result, memory};

const CELLS: &str = "grid 8x8 fixed\nfield n: int(0..=1)\ninit { next n = int(chance(0.4)) }";
const TIMED: &str = "grid 8x8\nfield n: int\ninput spark: int at (0, 0) { next n = spark }\nstep { next n = n after 1 s }";
const SPACE: &str = "[top]\ncomponents : s\n[s]\ntype : cell\ndim : (8,8)\ndelay : transport
border : wrapped\nneighbors : s(0,0) s(0,1)\ninitialvalue : 0\ndefaultDelayTime : 1\nlocaltransition : r\n[r]\n";
const TABLE: &str = "@RULE input\n@TABLE\nn_states:16\nneighborhood:vonNeumann\nsymmetries:none\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|it| line(it) + "\n").collect()
}

fn cells(size: [usize; 2]) -> Result<Builder> {
    let builder = Simulation::builder(&Model::from_source(CELLS)?).size(size);
    Ok(builder.engine(EngineKind::Cpu).threads(1))
}

/// Writes a file of the kind that its extension names, `scale` times as large as the smallest.
fn write(path: &Path, extension: &str, scale: usize) -> Result<()> {
    let n = 2000 * scale;
    let text = match extension {
        "ca" => {
            let steps = lines(n, |it| {
                format!("let a{} = (a{it} * 3 + {}) % 251", it + 1, it % 97)
            });
            format!(
                "grid 8x8\nfield n: int(0..=250)\nstep {{\nlet a0 = n\n{steps}next n = a{n}\n}}"
            )
        }
        "rule" => {
            let digits = |it: usize| [0, 4, 8, 12, 16, 2].map(|by| (it >> by & 15).to_string());
            TABLE.to_owned() + &lines(n, |it| digits(it * 37).join(","))
        }
        "ma" => {
            let rule = |it| {
                format!(
                    "rule : {{ (0,1) + {it} }} {} {{ (0,0) = {it} }}",
                    1 + it % 9
                )
            };
            SPACE.to_owned() + &lines(n, rule)
        }
        "toml" => {
            let action = |it| {
                format!(
                    "[[action]]\nname = \"a{}\"\nafter = \"a{it}\"\nduration = 2",
                    it + 1
                )
            };
            "model = \"life\"\nsize = \"8x8\"\n[[action]]\nname = \"a0\"\nduration = 2\n".to_owned()
                + &lines(n / 11, action)
        }
        "ev" => lines(n * 20, |it| {
            format!("00:00:{:02}:{:03} spark 1", it / 1000 % 60, it % 1000)
        }),
        "geojson" => {
            let point = |it: usize| format!("[{}.5, {}.5],", it % 8, it / 8 % 8);
            format!(
                r#"{{"type": "MultiPoint", "coordinates": [{}[1, 1]]}}"#,
                lines(n * 20, point)
            )
        }
        "lif" => {
            "#Life 1.06\n".to_owned() + &lines(n * 20, |it| format!("{} {}", it % 1000, it / 1000))
        }
        "cells" => lines(500 * scale, |it| ["..O.O", ".OO.."][it % 2].repeat(200)),
        "snapshot" => return Ok(cells([1000, 500 * scale])?.build()?.save_snapshot(path)?),
        _ => {
            return Ok(cells([1000, 500 * scale])?
                .build()?
                .save(Output::new(path).field("n"))?);
        }
    };
    Ok(std::fs::write(path, text)?)
}

/// From the file to a world that has taken a step.
fn read(path: &Path, scale: usize) -> Result<()> {
    let builder = match path.extension().and_then(|it| it.to_str()) {
        Some("ca" | "rule" | "ma") => Simulation::builder(&Model::open(path)?)
            .size([8, 8])
            .threads(1),
        Some("toml") => return Ok(Scenario::open(path)?.start()?.advance(1)?),
        Some("ev") => Simulation::builder(&Model::from_source(TIMED)?).events_file(path),
        Some("geojson") => cells([8, 8])?
            .extent([0.0, 0.0, 8.0, 8.0])
            .burn("n", path, 1),
        Some("snapshot") => cells([1000, 500 * scale])?.resume_file(path),
        _ => cells([1000, 500 * scale])?.start_file(None, path),
    };
    Ok(builder.build()?.step(1)?)
}

/// The seconds and megabytes that a process of its own takes to read a file, and any refusal.
fn cost(path: &Path, scale: usize) -> Result<(f64, f64, String)> {
    let mut child = Command::new(std::env::current_exe()?);
    let output = child
        .args(["readers", &scale.to_string()])
        .arg(path)
        .output()?;
    let text = String::from_utf8(output.stdout)?;
    match Vec::from_iter(text.lines())[..] {
        [seconds, megabytes, ref refusal @ ..] => Ok((
            seconds.parse()?,
            megabytes.parse()?,
            refusal.first().copied().unwrap_or_default().into(),
        )),
        _ => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

fn too_much() -> [(&'static str, String); 14] {
    let (deep, rule) = (100_000, |it: &str| {
        format!("field n: int\nstep {{ next n = {it} }}")
    });
    let doubling = lines(40, |it| {
        format!(
            "fn f{}(x: int) -> int {{ f{it}(x) * f{it}(x + 1) }}",
            it + 1
        )
    });
    [
        ("long.ca", "// a comment\n".repeat(10_000_000)),
        (
            "deep.ca",
            rule(&("(".repeat(deep) + "1" + &")".repeat(deep))),
        ),
        (
            "unrolled.ca",
            "fn f0(x: int) -> int { x }\n".to_owned() + &doubling + &rule("f40(n)"),
        ),
        ("wide.ca", rule("sum(c in moore(100000): c.n)")),
        ("fields.ca", lines(50_000, |it| format!("field f{it}: int"))),
        ("vast.ca", "grid 9999999999x9999999999\nfield n: int".into()),
        (
            "long.rule",
            TABLE.to_owned() + &"0,0,0,0,0,0\n".repeat(10_000_000),
        ),
        (
            "long.ma",
            SPACE.to_owned() + &"rule : 0 1 { t }\n".repeat(10_000_000),
        ),
        (
            "deep.ma",
            format!(
                "{SPACE}rule : 0 1 {{ {}t{} }}",
                "(".repeat(deep),
                ")".repeat(deep)
            ),
        ),
        ("long.toml", "# a comment\n".repeat(10_000_000)),
        ("deep.toml", format!("model = {}", "[".repeat(deep))),
        ("deep.geojson", "[".repeat(deep)),
        (
            "vast.rle",
            "x = 9, y = 9\n99999999999o99999999999$o!".into(),
        ),
        (
            "vast.asc",
            "ncols 999999999\nnrows 999999999\nxllcorner 0\nyllcorner 0\ncellsize 1\n1".into(),
        ),
    ]
}

pub fn report(words: &[String]) -> Result<()> {
    if let [scale, path] = words {
        let (started, before) = (Instant::now(), memory::resident()?);
        let refusal = read(path.as_ref(), scale.parse()?)
            .err()
            .map(|it| it.to_string());
        let (seconds, megabytes) = (
            started.elapsed().as_secs_f64(),
            memory::own_peak()? - before,
        );
        println!("{seconds}\n{megabytes}\n{}", refusal.unwrap_or_default());
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    println!("ten times the input, over the time and the memory of the smaller (target: about 10)");
    let kinds = "ca rule ma toml ev geojson rle mc lif cells csv asc npy tif png exr r16 snapshot";
    for extension in kinds.split(' ') {
        let path = folder.path().join("input").with_extension(extension);
        let least = |scale| -> Result<_> {
            write(&path, extension, scale)?;
            let costs = (0..3)
                .map(|_| cost(&path, scale))
                .collect::<Result<Vec<_>>>()?;
            Ok(costs
                .into_iter()
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or_default())
        };
        let (small, (seconds, megabytes, refusal)) = (least(1)?, least(10)?);
        let (time, memory) = (seconds / small.0, megabytes / small.1);
        println!(
            "{extension:9}{time:5.1}{memory:6.1}   ({seconds:.2} s, {megabytes:.0} MB) {refusal}"
        );
    }
    println!("refusals (target: 5 s and 4,000 MB)");
    for (name, text) in too_much() {
        let path = folder.path().join(name);
        std::fs::write(&path, text)?;
        let (seconds, megabytes, refusal) = cost(&path, 1)?;
        let refusal = Some(&refusal[..])
            .filter(|it| !it.is_empty())
            .unwrap_or("NOT REFUSED");
        println!("{name:13}{seconds:5.2} s{megabytes:5.0} MB   {refusal}");
        std::fs::remove_file(path)?;
    }
    Ok(())
}
