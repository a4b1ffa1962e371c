//! An X server of a test's own, with the command on it. Nothing here waits for a length of time,
//! only for something to be seen, so a slow machine takes longer and gives the same result.

use std::fmt::Debug;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, has_gpu, require};

/// The time after which something is taken never to happen.
const DEADLINE: Duration = Duration::from_secs(300);

/// A process that ends with the test, however that ends.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        // Asked to end, and not killed, an X server removes its socket.
        if let Ok(None) = self.0.try_wait() {
            let asked = Command::new("sh")
                .args(["-c", &format!("kill {}", self.0.id())])
                .status();
            if !asked.is_ok_and(|status| status.success()) {
                _ = self.0.kill();
            }
        }
        _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Option<Owned>,
    _server: Owned,
    display: String,
    pub folder: Folder,
}

/// The screen's pixels, as `0xRRGGBB`, row by row.
pub struct Shot(pub Vec<Vec<u32>>);

impl Desktop {
    /// Gives none if the machine lacks what it takes.
    pub fn new() -> Option<Self> {
        let has = |tool| Command::new(tool).arg("-help").output().is_ok();
        let has_tools = ["Xvfb", "xdotool", "xwd"].into_iter().all(has);
        if !require(has_tools, "Xvfb, xdotool and xwd") || !has_gpu() {
            return None;
        }
        // The server finds a free number, and prints it when it is ready.
        let options = "-displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset";
        let mut command = Command::new("Xvfb");
        command.args(options.split(' ')).stdout(Stdio::piped());
        let mut server = Owned(command.stderr(Stdio::null()).spawn().unwrap());
        let mut number = String::new();
        let mut said = BufReader::new(server.0.stdout.as_mut().unwrap());
        said.read_line(&mut number).unwrap();
        assert!(!number.trim().is_empty(), "Xvfb did not start");
        Some(Self {
            viewer: None,
            _server: server,
            display: format!(":{}", number.trim()),
            folder: Folder::new(),
        })
    }

    /// The command, on this desktop alone.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command(arguments);
        command
            .env("DISPLAY", &self.display)
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .env("CELLMILL_CACHE", self.folder.path("cache"))
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        command
    }

    /// Starts the command, and gives its window the keyboard once it has this title.
    pub fn open(&mut self, arguments: &str, title: &str) {
        self.open_until(arguments, |seen| seen == title);
    }

    /// The same, for any title of some kind.
    pub fn open_until(&mut self, arguments: &str, is_ready: impl Fn(&str) -> bool) {
        self.viewer = Some(Owned(self.command(arguments).spawn().unwrap()));
        self.await_eq(None, |it| Some(it.title()).filter(|title| !is_ready(title)));
        self.xdotool("search --sync --onlyvisible --name cellmill windowfocus --sync");
    }

    fn tool(&self, name: &str, arguments: &str) -> std::process::Output {
        let mut command = Command::new(name);
        command.env("DISPLAY", &self.display);
        command.args(arguments.split(' ')).output().unwrap()
    }

    #[track_caller]
    pub fn xdotool(&self, arguments: &str) {
        let output = self.tool("xdotool", arguments);
        assert!(output.status.success(), "xdotool {arguments}: {output:?}");
    }

    /// Types a word, and presses Enter.
    pub fn enter(&self, word: &str) {
        self.xdotool(&format!("type {word}"));
        self.xdotool("key Return");
    }

    /// Looks again and again until it sees what is expected.
    #[track_caller]
    pub fn await_eq<T: PartialEq + Debug>(&mut self, expected: T, look: impl Fn(&Self) -> T) {
        let started = Instant::now();
        loop {
            let seen = look(self);
            if seen == expected {
                return;
            }
            let ended = self.viewer.as_mut().unwrap().0.try_wait().unwrap();
            assert!(
                ended.is_none() && started.elapsed() < DEADLINE,
                "waited for {expected:?}, but saw {seen:?}; the viewer's status is {ended:?}"
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    pub fn title(&self) -> String {
        let named = self.tool("xdotool", "search --name cellmill getwindowname");
        let title = String::from_utf8_lossy(&named.stdout);
        title.trim().trim_end_matches(" - cellmill").to_owned()
    }

    #[track_caller]
    pub fn await_title(&mut self, title: &str) {
        self.await_eq(title.to_owned(), Self::title);
    }

    pub fn shot(&self) -> Shot {
        let dump = self.tool("xwd", "-root -silent").stdout;
        let header = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]) as usize;
        let [length, width, order, bits, stride, colors] = [0, 4, 7, 11, 12, 19].map(header);
        assert_eq!((order, bits), (0, 32), "pixels are little-endian words");
        let row = |row: &[u8]| {
            let pixels = row.as_chunks().0[..width].iter();
            Vec::from_iter(pixels.map(|&pixel| u32::from_le_bytes(pixel) & 0xff_ffff))
        };
        Shot(
            dump[length + 12 * colors..]
                .chunks(stride)
                .map(row)
                .collect(),
        )
    }

    /// Quits by the keyboard, which must be a success.
    pub fn quit(mut self) {
        self.xdotool("key ctrl+q");
        let (viewer, started) = (&mut self.viewer.as_mut().unwrap().0, Instant::now());
        while viewer.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < DEADLINE, "the viewer did not quit");
            std::thread::sleep(Duration::from_millis(100));
        }
        assert_eq!(viewer.wait().unwrap().code(), Some(0));
    }
}

impl Shot {
    /// The first and the last pixel of the box around all that have one of these colors.
    pub fn find(&self, colors: &[u32]) -> Option<[[usize; 2]; 2]> {
        let mut found: Option<[[usize; 2]; 2]> = None;
        for (y, row) in self.0.iter().enumerate() {
            for x in (0..row.len()).filter(|&x| colors.contains(&row[x])) {
                let [first, last] = found.get_or_insert([[x, y]; 2]);
                (first[0], *last) = (first[0].min(x), [last[0].max(x), y]);
            }
        }
        found
    }
}
