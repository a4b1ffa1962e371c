//! A full disk and a kill lose no good file, and a validating driver has nothing to say.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use crate::support::{Folder, Ran, assert_has, has_gpu, require, wait_until};

const FOREST: &str = "run forest-fire --size 300x300 --engine cpu";

#[test]
fn a_full_disk_is_an_error_and_the_old_file_is_whole() {
    let outputs = "png jpg gif apng y4m npy tif asc csv rle mc r16 exr glb obj".split(' ');
    let outputs = outputs.map(|it| (format!("{FOREST} --steps 2 --out"), format!("old.{it}")));
    let others = [
        (format!("{FOREST} --steps 2 --save"), "old.snapshot"),
        (format!("{FOREST} --steps 300 --measures"), "old.csv"),
        ("play fire-crisis --report".into(), "old.html"),
        (
            "play fire-contained --report r.csv --history".into(),
            "old.jsonl",
        ),
    ];
    for (arguments, name) in outputs.chain(others.map(|it| (it.0, it.1.into()))) {
        let folder = Folder::new();
        folder.write(&name, "good");
        // No file may grow past one block, and passing that is an error and not a signal.
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "trap '' XFSZ; ulimit -f 1; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_cellmill"),
        ]);
        let ran = Ran::of(
            command
                .args(arguments.split(' '))
                .arg(&name)
                .current_dir(folder.path(".")),
        );
        assert_eq!(ran.status, Some(1), "{name}: {}", ran.stderr);
        assert_has(&ran.stderr, &name);
        assert_eq!(folder.text(&name), "good");
        assert!(
            folder.names(".").iter().all(|it| !it.starts_with('.')),
            "{name}"
        );
    }
}

#[test]
fn a_kill_while_files_are_written_leaves_the_old_ones() {
    let (folder, names) = (Folder::new(), ["a.gif", "b.y4m", "c.csv", "d.npy"]);
    names.iter().for_each(|name| _ = folder.write(name, "good"));
    let arguments =
        format!("{FOREST} --steps 9999999 --out a.gif --out b.y4m --measures c.csv --out d.npy");
    let mut child = folder
        .command(&arguments)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let size = |name: &String| folder.path(name).metadata().map_or(0, |it| it.len());
    wait_until(|| folder.names(".").iter().any(|name| size(name) > 100_000));
    child.kill().and(child.wait()).unwrap();
    names
        .iter()
        .for_each(|name| assert_eq!(folder.text(name), "good"));
}

#[test]
fn vulkans_validation_layers_find_nothing() {
    let layer = "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";
    if !has_gpu()
        || !require(
            std::path::Path::new(layer).exists(),
            "Vulkan's validation layers",
        )
    {
        return;
    }
    let folder = Folder::new();
    for arguments in [
        "check life",
        "run daisy-world --size 40x40 --steps 9 --out a.png",
        "run sandpile --size 600x600 --set heap=300 --until-stable --save s",
        "sweep forest-fire --size 20x20 --steps 9",
    ] {
        let mut command = folder.command(&format!("{arguments} --engine gpu --no-tuning"));
        command
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .env("VK_LOADER_DEBUG", "layer");
        let Ran {
            status,
            stdout,
            stderr,
        } = Ran::of(&mut command);
        assert_eq!(status, Some(0), "{stderr}");
        assert_has(&stderr, "Insert instance layer");
        assert!(
            !(stdout.clone() + &stderr).contains("VUID-"),
            "{arguments}\n{stdout}"
        );
    }
}
