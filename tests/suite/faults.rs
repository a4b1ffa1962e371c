//! A full disk and a kill lose no good file, a full device is an error, and a validating driver has nothing to say.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use cellmill::{Model, Simulation};

use crate::support::{Folder, Ran, assert_has, has_gpu, message, require, wait_until};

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

/// A software adapter's memory is the process's own, so a limit on that makes it run out. The limit
/// is set in a copy of this program, to spare the other tests.
#[test]
fn a_device_that_runs_out_of_memory_in_mid_run_is_an_error() {
    let adapter = cellmill::adapters().into_iter().find(|it| it.is_software);
    let Some(adapter) = adapter else {
        require(false, "a software adapter");
        return;
    };
    if std::env::var_os("CELLMILL_TEST_CHILD").is_none() {
        let mut copy = Command::new(std::env::current_exe().unwrap());
        copy.env("CELLMILL_TEST_CHILD", "1");
        let ran = Ran::of(copy.arg("faults::a_device_that_runs_out_of_memory"));
        return assert_has(&(ran.stdout + &ran.stderr), "ok. 1 passed");
    }
    let model =
        Model::from_source("grid 4096x8192\nfield n: int\nstep { next n = n + 1 }").unwrap();
    let builder = Simulation::builder(&model)
        .adapter(&adapter.name)
        .tuning(false);
    let mut sim = builder.build().unwrap();
    sim.step(1).and(sim.finish()).unwrap();

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status
        .split("VmSize:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next();
    let limit = size.unwrap().parse::<u64>().unwrap() * 1024 + (100 << 20);
    let arguments = [
        format!("--pid={}", std::process::id()),
        format!("--as={limit}"),
    ];
    assert!(
        Command::new("prlimit")
            .args(arguments)
            .status()
            .unwrap()
            .success()
    );
    // The test for stability keeps a copy of the cells, which take 128 MiB.
    assert_has(&message(sim.step_until_stable(9)), "memory");
}
