//! Gives any bytes to the reader that `READER` names. It may refuse them, but not panic or hang.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use cellmill::scenario::Scenario;
use cellmill::{EngineKind, Error, Model, Result, Simulation, Snapshot};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER is set"));
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// The models of the frozen snapshots, and one that takes any raster.
static MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    let sources = [
        include_str!("../../tests/suite/frozen/seeds.ca"),
        include_str!("../../tests/suite/frozen/wire.ca"),
        "field n: int",
    ];
    sources.map(|it| Model::from_source(it).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(read(bytes)));

fn file(extension: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join("input").with_extension(extension);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn read(bytes: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(bytes);
    match &READER[..] {
        "language" => Model::from_source(&text).map(drop),
        "strings" => Model::from_rule(&text).map(drop),
        "rules" => Model::open(file("rule", bytes)).map(drop),
        "cdpp" => Model::open(file("ma", bytes)).map(drop),
        "values" => values(bytes),
        "patterns" => start(&["rle", "mc", "mcl", "lif", "cells"], bytes),
        "rasters" => start(&["npy", "csv", "tif", "asc", "png", "r16", "exr"], bytes),
        "snapshots" => resume(&Snapshot::from_bytes(&sealed(bytes))?),
        "scenarios" => play(&Scenario::from_source(&text)?),
        other => panic!("there is no reader `{other}`"),
    }
}

/// The first byte picks the format.
fn start(extensions: &[&str], bytes: &[u8]) -> Result<()> {
    let (&pick, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let path = file(extensions[usize::from(pick) % extensions.len()], bytes);
    let builder = Simulation::builder(&MODELS[2])
        .size([64, 64])
        .engine(EngineKind::Reference);
    builder.start_file(None, path).build().map(drop)
}

/// The start of a CD++ space, as a file of each kind.
fn values(bytes: &[u8]) -> Result<()> {
    for (key, extension) in [("initialCellsValue", "val"), ("initialMapValue", "map")] {
        file(extension, bytes);
        let text = format!(
            "[top]\ncomponents : a\n[a]\ntype : cell\ndim : (3,4)\ndelay : transport\nborder : wrapped\n\
             defaultDelayTime : 1\nneighbors : (0,0)\ninitialValue : 0\n{key} : input.{extension}\n\
             localTransition : r\n[r]\nrule : {{ (0,0) / 3 }} 1 {{ t }}\n"
        );
        if let Ok(model) = Model::open(file("ma", text.as_bytes())) {
            let builder = Simulation::builder(&model).engine(EngineKind::Reference);
            builder.build()?.step(1)?;
        }
    }
    Ok(())
}

/// The bytes with their checksums made right, so that what lies behind those is reached.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let (mut bytes, mut at) = (bytes.to_vec(), "cellmill snapshot\n".len() + 4);
    let mut record = || {
        let label = u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize;
        let body = u32::from_le_bytes(*bytes.get(at + 4..)?.first_chunk()?) as usize;
        for length in [12 + label, body] {
            let (content, sum) = bytes.get_mut(at..at + length + 4)?.split_at_mut(length);
            sum.copy_from_slice(&crc32fast::hash(content).to_le_bytes());
            at += length + 4;
        }
        Some(())
    };
    while record().is_some() {}
    bytes
}

fn resume(snapshot: &Snapshot) -> Result<()> {
    let on = |model: &Model| {
        let builder = Simulation::builder(model)
            .size(model.size())
            .engine(EngineKind::Reference);
        builder.resume(snapshot).build()?.step(2)
    };
    on(&MODELS[0]).or_else(|_: Error| on(&MODELS[1]))
}

fn play(scenario: &Scenario) -> Result<()> {
    let builder = scenario
        .builder()
        .size([25, 25])
        .engine(EngineKind::Events)
        .threads(1);
    scenario
        .session(builder.build()?)?
        .memory_budget(0)
        .start()?
        .advance(3)
}
