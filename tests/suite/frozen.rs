//! Files that the first version wrote. Later ones must read them, and give their runs the same cells.
//! Add files to `frozen/`, but never change one.

use crate::support::Folder;

fn frozen() -> Folder {
    let (folder, source) = (
        Folder::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/frozen"),
    );
    for entry in std::fs::read_dir(source).unwrap().map(Result::unwrap) {
        folder.write(
            entry.file_name().to_str().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    folder
}

#[test]
fn a_seeded_run_keeps_its_cells_on_every_engine() {
    let folder = frozen();
    for engine in crate::support::engines() {
        folder.succeed(&format!(
            "run seeds.ca --seed 7 --steps 9 --engine {engine} --out n=new.csv --measures m.csv"
        ));
        assert_eq!(folder.text("new.csv"), folder.text("n.csv"), "{engine}");
        assert_eq!(
            folder.text("m.csv"),
            folder.text("measures.csv"),
            "{engine}"
        );
    }
}

#[test]
fn fields_are_read_back() {
    let folder = frozen();
    for extension in ["npy", "csv", "tif", "asc", "rle", "mc", "png"] {
        folder.succeed(&format!(
            "run seeds.ca --steps 0 --init n=n.{extension} --out n=new.csv"
        ));
        assert_eq!(folder.text("new.csv"), folder.text("n.csv"), "{extension}");
    }
}

#[test]
fn snapshots_go_on() {
    let folder = frozen();
    folder.succeed("run seeds.ca --resume seeds.snapshot --steps 11 --out n=new.csv");
    assert_eq!(folder.text("new.csv"), folder.text("later.csv"));
    folder.succeed("run wire.ca --resume wire.snapshot --until 1s --outputs new.ev");
    assert_eq!(folder.text("new.ev"), folder.text("lamp.ev"));
}

#[test]
fn a_scenario_has_the_same_history() {
    let folder = frozen();
    folder.succeed("play plan.toml --history new.jsonl --follow kind --report new.csv");
    assert_eq!(folder.text("new.jsonl"), folder.text("history.jsonl"));
    assert_eq!(folder.text("new.csv"), folder.text("log.csv"));
}
