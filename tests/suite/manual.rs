//! The commands in the docs and the help have only options that there are.

use std::path::Path;

use crate::support::{Folder, Ran, assert_has};

const SUBCOMMANDS: [&str; 8] = [
    "run", "play", "sweep", "check", "describe", "compile", "bench", "man",
];

/// The words of each command in a text, up to any comment, pipe or redirection.
fn commands(text: &str) -> Vec<Vec<String>> {
    let words = |line: &str| {
        let pieces = line.split(['\'', '"']).enumerate();
        let words = pieces.flat_map(|(index, it)| {
            if index % 2 == 1 {
                vec![it]
            } else {
                it.split_whitespace().collect()
            }
        });
        Vec::from_iter(
            words
                .take_while(|it| !["#", "|", ">", "&&"].contains(it))
                .map(String::from),
        )
    };
    let text = text.replace("\\\n", " ");
    let lines = text
        .lines()
        .filter_map(|it| it.trim().strip_prefix("cellmill "));
    lines
        .map(words)
        .filter(|it| SUBCOMMANDS.contains(&&it[0][..]))
        .collect()
}

#[test]
fn every_command_that_is_shown_parses() {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), Folder::new());
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let pages = pages
        .chain([root.join("README.md")])
        .filter(|it| it.extension().is_some_and(|it| it == "md"));
    let helps = SUBCOMMANDS.map(|it| folder.succeed(&format!("{it} --help")).stdout);
    let texts = pages
        .map(|it| std::fs::read_to_string(it).unwrap())
        .chain(helps);
    let all = Vec::from_iter(texts.flat_map(|it| commands(&it)));
    assert!(all.len() > 100, "only {} were found", all.len());
    for words in all {
        // The help is reached only if all before it is understood.
        let ran = Ran::of(folder.command("").args(&words).arg("--help"));
        assert_eq!(ran.status, Some(0), "{words:?}\n{}", ran.stderr);
    }
}

#[test]
fn the_scenario_of_the_docs_plays() {
    let page = include_str!("../../docs/scenarios.md");
    let folder = Folder::new();
    folder.write(
        "bay.toml",
        page.split("```toml")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap(),
    );
    assert_has(
        &folder.succeed("play bay.toml --until 12min").stdout,
        "Gannet: skim",
    );
}

#[test]
fn there_are_completions_and_manual_pages() {
    let folder = Folder::new();
    assert_has(&folder.succeed("completions bash").stdout, "--until-stable");
    assert_has(&folder.succeed("man").stdout, ".TH cellmill 1");
    assert_has(&folder.succeed("man sweep").stdout, "probability");
    assert_eq!(folder.cellmill("man walk").status, Some(2));
}
