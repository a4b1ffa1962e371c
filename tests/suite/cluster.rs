//! Worlds past one texture, on several devices, and on the ranks of a real MPI job.

use cellmill::{EngineKind, Model, Simulation};

use crate::support::{assert_has, has_gpu, on_cpu};

fn after(steps: u64, builder: cellmill::Builder) -> (u64, String) {
    let mut sim = builder.seed(3).tuning(false).build().unwrap();
    sim.step(steps).unwrap();
    (sim.state_hash().unwrap(), sim.engine_reason().to_string())
}

#[test]
fn a_grid_of_any_shape_runs_on_a_gpu() {
    let counts =
        "field n: int\ninit { next n = random_int(0, 9) }\nstep { next n = (n + at(1, -1).n) % 7 }";
    let (life, counts) = (
        Model::builtin("life").unwrap(),
        Model::from_source(counts).unwrap(),
    );
    let worlds = [
        (&life, [600_001, 3]),
        (&life, [16, 40_001]),
        (&counts, [70_001, 2]),
    ];
    for (model, size) in worlds.into_iter().filter(|_| has_gpu()) {
        let builder = on_cpu(model).size(size);
        assert_eq!(
            after(20, builder.clone().engine(EngineKind::Gpu)).0,
            after(20, builder).0,
            "{size:?}"
        );
    }
}

#[test]
fn two_devices_share_a_world() {
    if has_gpu() {
        let (model, name) = (
            Model::builtin("forest-fire").unwrap(),
            &cellmill::adapters()[0].name,
        );
        let (hash, reason) = after(
            70,
            Simulation::builder(&model)
                .size([150, 131])
                .adapters([name, name]),
        );
        assert_has(&reason, "on 2 devices");
        assert_eq!(hash, after(70, on_cpu(&model).size([150, 131])).0);
    }
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_to_be_launched() {
    let mut command = crate::support::Folder::new().command("run life");
    let output = command
        .current_dir(".")
        .env("OMPI_COMM_WORLD_SIZE", "2")
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "--features mpi");
}

#[cfg(all(feature = "mpi", unix))]
mod ranks {
    use std::process::{Command, Stdio};

    use cellmill::Snapshot;

    use crate::support::{Folder, Ran, assert_has, has_mpirun, wait_until};

    /// Each group is a number of ranks, and their arguments.
    fn mpirun(folder: &Folder, groups: &[(usize, &str)]) -> Command {
        let mut command = Command::new("mpirun");
        command.current_dir(folder.path(".")).args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--timeout",
            "200",
        ]);
        for (index, (count, arguments)) in groups.iter().enumerate() {
            command.args((index > 0).then_some(":")).args([
                "-n",
                &count.to_string(),
                env!("CARGO_BIN_EXE_cellmill"),
                "run",
            ]);
            command.args(arguments.split_whitespace());
        }
        command
    }

    fn succeed(folder: &Folder, count: usize, arguments: &str) -> serde_json::Value {
        let ran = Ran::of(&mut mpirun(
            folder,
            &[(count, &format!("{arguments} --json"))],
        ));
        assert_eq!(ran.status, Some(0), "{arguments}\n{}", ran.stderr);
        if count > 1 {
            assert_has(&ran.stderr, &format!("on {count} ranks"));
        }
        let summary: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
        ["generation", "stopped", "measures"]
            .map(|key| summary[key].clone())
            .into()
    }

    #[test]
    fn one_two_and_three_ranks_write_the_same_files() {
        let folder = Folder::new();
        folder.write("life.ma", crate::synchronous::glider());
        folder.succeed("run life --size 70x301 --steps 0 --out start.npy");
        folder.write("heat.ma", crate::synchronous::heat());
        folder.succeed("run life --size 70x301 --steps 0 --out alive=start.png");
        // More cells than a rank keeps of a pattern.
        let rows = (0..7000).map(|y| format!("{}b{}o$", y % 90 + 1, 6000 + y % 7));
        folder.write(
            "wide.rle",
            format!(
                "x = 6100, y = 7000, rule = B3/S23:T6100,7000\n{}!",
                String::from_iter(rows)
            ),
        );
        let runs = [
            "forest-fire --size 150x301 --steps 60 --every 20 --measures N/m.csv --out N/%02d.npy --out N/a.png",
            "life --init start.npy --steps 100 --out N/b.npy",
            "sandpile --size 61x61 --set heap=3000 --until-stable --out N/c.npy",
            "life.ma --steps 9 --out N/d.csv --out N/d.npy",
            "heat.ma --steps 9 --out N/e.npy",
            "life --init start.png --steps 30 --out N/f.npy",
            "terrain --size 65x130 --out height=N/g.npy --out N/g.glb --out N/g.exr --normals N/g.png --splat N/s.png",
            "wide.rle --steps 3 --out N/h.mc",
            "caves-3d --size 20x20x60 --steps 2 --out N/i.png --out rock=N/i.obj",
            "elementary --size 2000 --steps 50 --out N/j.png",
        ];
        if !has_mpirun() {
            return;
        }
        let [one, two, three] = [1, 2, 3].map(|count| {
            let name = count.to_string();
            let summaries = runs.map(|run| succeed(&folder, count, &run.replace('N', &name)));
            let read = |file| std::fs::read(folder.path(&format!("{name}/{file}"))).unwrap();
            (
                summaries,
                Vec::from_iter(folder.names(&name).into_iter().map(read)),
            )
        });
        assert_eq!(one.1.len(), 21);
        assert_eq!([&one.0, &one.0], [&two.0, &three.0]);
        assert!(one == two && one == three, "the files differ");
    }

    #[test]
    fn after_a_rank_is_killed_the_run_resumes_on_any_number() {
        let folder = Folder::new();
        if !has_mpirun() {
            return;
        }
        let arguments = "forest-fire --size 90x200 --steps 100000000 --save s --save-every 7";
        let mut job = mpirun(&folder, &[(3, arguments)]);
        let mut job = job
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| folder.path("s").exists());
        let mut kill = Command::new("pkill");
        assert!(
            kill.args(["-KILL", "-n", "-P", &job.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        assert!(!job.wait().unwrap().success());

        let end = Snapshot::open(folder.path("s")).unwrap().generation() + 30;
        folder.succeed(&format!(
            "run forest-fire --size 90x200 --steps {end} --out whole.npy"
        ));
        for count in [1, 2] {
            succeed(
                &folder,
                count,
                "forest-fire --resume s --steps 30 --out resumed.npy",
            );
            let [whole, resumed] =
                ["whole.npy", "resumed.npy"].map(|it| std::fs::read(folder.path(it)).unwrap());
            assert!(whole == resumed, "on {count} ranks");
        }
    }

    #[test]
    fn an_error_on_any_rank_ends_all_with_one_message() {
        let folder = Folder::new();
        let failures: [(&[(usize, &str)], &str); 4] = [
            (&[(1, "life"), (2, "ising")], "rank 1 differs from rank 0"),
            (&[(2, "life"), (1, "absent.ca")], "rank 2: "),
            (&[(3, "life --init absent.npy")], "absent.npy"),
            (&[(3, "life --stpes 3")], "--stpes"),
        ];
        for (groups, words) in failures.into_iter().filter(|_| has_mpirun()) {
            let ran = Ran::of(&mut mpirun(&folder, groups));
            assert!(matches!(ran.status, Some(1 | 2)), "{ran:?}");
            assert_has(&ran.stderr, words);
            assert_eq!(ran.stderr.matches("error:").count(), 1, "{}", ran.stderr);
        }
    }
}
