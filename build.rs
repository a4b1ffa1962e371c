//! Lists `models/*.ca` and `scenarios/*.toml` for the library to embed, so that adding one takes no Rust.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    list("models", ".ca", "catalogue.rs")?;
    list("scenarios", ".toml", "scenarios.rs")
}

fn list(folder: &str, extension: &str, table: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed={folder}");
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name();
        let name = file.to_str().and_then(|file| file.strip_suffix(extension));
        names.extend(name.map(str::to_owned));
    }
    names.sort();
    let rows = names.iter().map(|name| {
        let path = Path::new("/")
            .join(folder)
            .join(format!("{name}{extension}"));
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n")
    });
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(
        out.join(table),
        format!("&[\n{}]", rows.collect::<String>()),
    )
}
