//! Scenario files with mistakes or odd names, and what `cellmill play` writes.

use cellmill::scenario::Scenario;
use serde_json::Value;

use crate::support::{Folder, assert_has};

const BAY: &str = "model = 'oil-spill'\n[[agent]]\nname = 'A'\nkind = 'boat'\nat = [60, 60]\n[[action]]\nname = 'act'\n";

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let folder = Folder::new();
    for (rest, line, words) in [
        (
            "spill = { at = [159, 0], litres = 5 }",
            8,
            "the spill at (159, 0) is on land",
        ),
        (
            "[action.order]\nto = 'A'\ndo = 'go'\npath = [\n[61, 60],\n[158, 3]]",
            13,
            "the waypoint at (158, 3) is on land",
        ),
        ("duraton = 5", 8, "`duration`"),
        ("set = { wnd = 5 }", 8, "`wind`"),
        ("order = { to = 'B', do = 'go' }", 8, "`B`"),
        ("order = { to = 'A', do = 'fly' }", 8, "`fly`"),
        ("at = -3", 8, "below 0"),
        ("at = ", 8, ""),
        ("after = 'nobody'", 6, "`nobody`"),
        ("when = 'oil > 3'", 6, "`oil`"),
    ] {
        folder.write("bay.toml", format!("{BAY}{rest}\n"));
        let ran = folder.cellmill("play bay.toml");
        assert_eq!(ran.status, Some(1), "{rest}");
        assert_has(&ran.stderr, &format!("bay.toml: line {line}"));
        assert_has(&ran.stderr, words);
    }
    assert_eq!(folder.names("."), ["bay.toml"]);
    assert_has(
        &Scenario::from_source("version = 2\nfuture = 1")
            .unwrap_err()
            .to_string(),
        "use a newer one",
    );
}

#[test]
fn a_file_from_windows_plays_the_same() {
    let folder = Folder::new();
    let source = folder.succeed("play fire-contained --source").stdout;
    folder.write(
        "own.toml",
        format!(
            "\u{feff}{}",
            source.replace('\n', "\r\n").replace(" = ", "\t=\t")
        ),
    );
    assert_eq!(
        folder.succeed("play own.toml").stdout,
        folder.succeed("play fire-contained").stdout
    );
    let page = folder.text("own-report.html");
    ["<svg", "the fire is out", "data:image/png"]
        .iter()
        .for_each(|it| assert_has(&page, it));
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    folder.write(
        "=odd.toml",
        "title = '</title><script>'\nmodel = 'fire-crisis'\nuntil = 3\n\
         agent = [{ name = '<img src=x>', kind = 'firefighter', at = [1, 1] }]\n\
         action = [{ name = '=SUM(A1),\"<b>' }]",
    );
    folder.succeed("play =odd.toml --report r.html --report r.csv");
    let page = folder.text("r.html");
    assert!(
        ["<script", "<img src=x", "<b>"]
            .iter()
            .all(|it| !page.contains(it))
    );
    assert_has(&page, "&lt;img src=x&gt;");
    assert_has(&folder.text("r.csv"), "\"'=SUM(A1),\"\"<b>\"");
    folder.succeed("sweep =odd.toml --seeds 1 --out out");
    assert_has(&folder.text("out/runs.csv"), "\n1,'=odd,");
}

#[test]
fn a_history_replays_to_the_last_cells() {
    let folder = Folder::new();
    let ran = folder.succeed(
        "play fire-crisis --history h.jsonl --follow heat,state --out heat=heat.csv --json",
    );
    let text = folder.text("h.jsonl");
    let mut lines = text
        .lines()
        .map(|it| serde_json::from_str::<Value>(it).unwrap());
    assert_eq!(lines.next().unwrap()["version"], 1);
    let (mut heat, mut events) = (vec![vec!["0".to_owned(); 25]; 25], 0);
    for line in lines {
        for change in line["cells"]["heat"].as_array().into_iter().flatten() {
            let [x, y] = [0, 1].map(|it| change[it].as_u64().unwrap() as usize);
            heat[y][x] = change[2].to_string();
        }
        events += line["events"].as_array().map_or(0, Vec::len);
    }
    assert_eq!(
        Vec::from_iter(folder.text("heat.csv").lines()),
        Vec::from_iter(heat.iter().map(|it| it.join(",")))
    );
    let summary: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(summary["log"].as_array().unwrap().len(), events);
}
