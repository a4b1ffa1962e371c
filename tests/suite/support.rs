//! What tests share: scratch folders, the command, and what the machine has.

use std::path::PathBuf;

use cellmill::{EngineKind, Model, Simulation};

pub use crate::skip::require;

/// A path in the `shared` folder of reference material, where one lies beside the checkout. A CI
/// that has none sets `CELLMILL_NO_SHARED`.
pub fn shared(path: &str) -> Option<PathBuf> {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let path = root.join("../shared").join(path);
    if std::env::var_os("CELLMILL_NO_SHARED").is_some() {
        crate::skip::tell("the folder ../shared");
        return None;
    }
    require(path.exists(), "the folder ../shared").then_some(path)
}

/// The message of the error that a result must be.
#[track_caller]
pub fn message<T: std::fmt::Debug>(result: cellmill::Result<T>) -> String {
    result.unwrap_err().to_string()
}

/// Asserts that a text has this part, and shows the text if not.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

/// An empty folder to run the command in.
pub struct Folder(tempfile::TempDir);

/// How a run of the command ended.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut std::process::Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Waits for another process to make something so.
#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !is_so() {
        assert!(started.elapsed().as_secs() < 300, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder within this one, in order.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// The command, with arguments split at spaces.
    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cellmill"));
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace());
        command
    }

    pub fn cellmill(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// As [`Self::cellmill`], for a run that must succeed.
    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> Ran {
        let ran = self.cellmill(arguments);
        assert_eq!(ran.status, Some(0), "cellmill {arguments}\n{}", ran.stderr);
        ran
    }
}

/// A model at its own size, on an engine.
pub fn start(source: &str, engine: EngineKind) -> Simulation {
    let model = Model::from_source(source).unwrap();
    let builder = Simulation::builder(&model).engine(engine);
    builder.tuning(false).build().unwrap()
}

/// Whether there is a GPU adapter, a software one included.
pub fn has_gpu() -> bool {
    require(!cellmill::adapters().is_empty(), "a GPU adapter")
}

/// Whether MPI's launcher is there.
#[cfg(unix)]
pub fn has_mpirun() -> bool {
    let version = std::process::Command::new("mpirun")
        .arg("--version")
        .output();
    require(version.is_ok(), "mpirun")
}

/// Each engine that this machine can run.
pub fn engines() -> Vec<EngineKind> {
    use cellmill::EngineKind::{Cpu, Events, Gpu, Reference};
    [Reference, Cpu, Events]
        .into_iter()
        .chain(has_gpu().then_some(Gpu))
        .collect()
}

/// The mean of independent samples, and its standard error: their deviation over √n.
pub fn mean_and_error(samples: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let samples: Vec<_> = samples.into_iter().collect();
    let n = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / n;
    let squares: f64 = samples.iter().map(|it| (it - mean).powi(2)).sum();
    (mean, (squares / (n - 1.0) / n).sqrt())
}

/// A builder for a run on one thread of the CPU, which suits many small runs.
pub fn on_cpu(model: &Model) -> cellmill::Builder {
    let builder = Simulation::builder(model);
    builder.engine(EngineKind::Cpu).threads(1)
}

/// Some measures, as reals.
pub fn measures<const N: usize>(simulation: &mut Simulation, names: [&str; N]) -> [f64; N] {
    names.map(|name| simulation.measure(name).unwrap().as_f64())
}
