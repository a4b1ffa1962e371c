//! What is particular to the `gpu` engine: its text, its limits, and its trials.

use cellmill::{EngineKind, Language, Model, Simulation};

use crate::support::{Folder, assert_has, has_gpu};

fn on_a_plain_device(source: &str) -> cellmill::Builder {
    let model = Model::from_source(source).unwrap();
    Simulation::builder(&model)
        .engine(EngineKind::Gpu)
        .default_limits(true)
        .tuning(false)
}

fn wgsl(source: &str) -> String {
    let kernels = on_a_plain_device(source).kernels(Language::Wgsl).unwrap();
    String::from_utf8(kernels.shaders().next().unwrap().1.into()).unwrap()
}

const PARITY: &str = "field on: bool
    init { next on = chance(0.5) }
    step spread { let odd = count(c in von_neumann: c.on) % 2 == 1; next on = odd }
    measure lit = count(on)";

#[test]
fn the_kernels_of_a_sliced_rule_read_well() {
    let source =
        "grid 256x64\nfield on: bool\nstep drift { next on = at(-1, 0).on != at(0, 1).on }";
    insta::assert_snapshot!(wgsl(source));
}

#[test]
fn the_kernels_of_a_float_rule_read_well() {
    let source = "grid 30x30 clamp\nfield heat: float\nparam rate: float = 0.1
        step diffuse { let flow = at(1, 0).heat - heat; next heat = heat + rate * flow }";
    insta::assert_snapshot!(wgsl(source));
}

#[test]
fn compile_prints_one_valid_module_for_every_model() {
    for name in Model::catalogue() {
        let model = Model::builtin(name).unwrap();
        if model.is_timed() {
            continue;
        }
        let axes = model.size().sides().len();
        let size = vec!["40"; axes].join("x");
        let text = Folder::new()
            .succeed(&format!("compile {name} --emit wgsl --size {size}"))
            .stdout;
        let module = naga::front::wgsl::parse_str(&text).unwrap();
        let mut validator = naga::valid::Validator::new(Default::default(), Default::default());
        validator.validate(&module).unwrap();
        assert!(module.entry_points.len() >= 2, "{name}");
    }
}

#[test]
fn names_that_wgsl_reserves_or_lacks_do_no_harm() {
    let source = "field loop: bool\nfield __x: int\nparam texture: int = 2
        init { next loop = chance(0.5) }
        step main { let y = at(1, 0).loop; let frame = texture + __x; next loop = y; next __x = frame }";
    if has_gpu() {
        assert_eq!(
            on_a_plain_device(source)
                .size([40, 8])
                .check(3)
                .unwrap()
                .difference,
            None
        );
    }
}

#[test]
fn grids_taller_or_deeper_than_a_texture_are_folded_into_it() {
    if has_gpu() {
        for builder in [
            on_a_plain_device(PARITY).size([33, 8200]),
            on_a_plain_device(&format!("grid 33x5x300\n{PARITY}")),
        ] {
            assert_eq!(builder.check(12).unwrap().difference, None);
        }
    }
}

#[test]
fn a_grid_wider_than_a_texture_is_cut_to_fit() {
    if has_gpu() {
        let builder = on_a_plain_device(PARITY).size([1_048_577, 2]);
        assert_eq!(builder.check(2).unwrap().difference, None);
    }
}

#[test]
fn a_rule_too_long_for_a_kernel_is_refused_before_it_runs() {
    let source =
        "field v: int\nstep { next v = sum(c in moore(60): c.v * (c.dx * 200 + c.dy) ^ v) }";
    if has_gpu() {
        assert_has(
            &on_a_plain_device(source).build().unwrap_err().to_string(),
            "the `cpu` engine",
        );
    }
}

#[test]
fn life_takes_two_bits_a_cell_on_the_device() {
    if has_gpu() {
        let life = Model::builtin("life").unwrap();
        let simulation = on_a_plain_device(life.source())
            .size([1024, 512])
            .build()
            .unwrap();
        assert_eq!(simulation.state_bytes() * 8, 2 * 1024 * 512);
    }
}

#[test]
fn a_trial_is_remembered_and_a_damaged_or_unwritable_cache_is_ignored() {
    if !has_gpu() {
        return;
    }
    let folder = Folder::new();
    folder.write("flip.ca", "field v: int\ninit { next v = 7 }\nstep { next v = min(v, at(1, 0).v) }\nmeasure all = sum(v)");
    let run = |cache: &str, more: &str| {
        // A run of unknown length, on a grid that is large enough for a trial.
        let mut command = folder.command(&format!(
            "run flip.ca --size 1024x1024 --engine gpu --until-stable --json {more}"
        ));
        let output = command
            .env("CELLMILL_CACHE", folder.path(cache))
            .output()
            .unwrap();
        assert_has(
            &String::from_utf8(output.stdout).unwrap(),
            &(7 << 20).to_string(),
        );
    };
    run("cache", "--no-tuning");
    assert!(!folder.path("cache").exists());

    run("cache", "");
    let memo = folder
        .path("cache")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let read = || std::fs::read_to_string(&memo).unwrap();
    let marked = read() + " ";
    std::fs::write(&memo, &marked).unwrap();
    run("cache", "");
    assert_eq!(read(), marked);

    for damaged in [
        marked[..20].to_owned(),
        marked.replace("\"threads\":", "\"threads\":7"),
    ] {
        std::fs::write(&memo, &damaged).unwrap();
        run("cache", "");
        assert_ne!(read(), damaged);
    }
    run("flip.ca/below-a-file", "");
}

#[test]
fn with_no_driver_auto_runs_on_the_cpu_and_gpu_fails() {
    let folder = Folder::new();
    let without_driver = |arguments: &str| {
        let output = folder
            .command(arguments)
            .env("WGPU_BACKEND", "noop")
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    let (status, said) = without_driver("run life --size 512x512 --set density=1 --until-stable");
    assert_eq!(status, Some(0));
    assert_has(&said, "no GPU driver was found");
    let (status, said) = without_driver("run life --engine gpu");
    assert_eq!(status, Some(1));
    assert_has(&said, "no GPU driver was found");
}

#[test]
fn a_fuse_on_a_sleeping_grid_burns_out_at_the_generation_of_its_length() {
    if !has_gpu() {
        return;
    }
    // The fuse crosses the edge of the torus.
    let source = "grid 8192x8192 wrap
        enum Rope { none, whole, burning }
        field rope: Rope
        init {
            if cell.y == 70 && (cell.x > 8096 || cell.x < 105) { next rope = whole }
            if cell.y == 70 && cell.x == 8096 { next rope = burning }
        }
        step {
            if rope == burning { next rope = none }
            if rope == whole && any(c in moore: c.rope == burning) { next rope = burning }
        }";
    let mut sim = on_a_plain_device(source).build().unwrap();
    assert_has(&sim.describe_plan(), "quiet tiles sleep");
    assert_eq!(sim.step_until_stable(1000).unwrap(), cellmill::Stop::Stable);
    assert_eq!(sim.generation(), 201);
}
