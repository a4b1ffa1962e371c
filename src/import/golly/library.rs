//! Finds the file of a rule by its name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::colors::{Colors, RED, YELLOW};
use super::file::{RuleFile, Tabulated};
use super::{Family, Law, Rule, Void, shown};
use crate::{Error, Result};

/// The environment variable that lists more folders, as `PATH` does.
const VARIABLE: &str = "CELLMILL_RULES";

/// The last two are older files, each of which is just that section.
const EXTENSIONS: [&str; 3] = ["rule", "table", "tree"];

/// These folders, and then those of the environment.
pub(crate) fn folders(first: &[PathBuf]) -> Vec<PathBuf> {
    let listed = std::env::var_os(VARIABLE).unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|it| !it.as_os_str().is_empty());
    // The folder of a file that was named without one is empty.
    let own = |it: &PathBuf| {
        if it.as_os_str().is_empty() {
            ".".into()
        } else {
            it.clone()
        }
    };
    let mut folders = Vec::new();
    for folder in first.iter().map(own).chain(listed) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

/// Whether a name can be that of a file within a folder, and of a rule in a pattern's header.
fn is_plain(name: &str) -> bool {
    let is_odd = |c: char| c.is_control() || "/\\:".contains(c);
    !(name.is_empty() || name.starts_with('.') || name.contains(is_odd))
}

/// The files of this name, in the order of the search. Patterns are shared between systems that
/// ignore case and those that do not, so other cases are tried last.
fn files<'a>(name: &'a str, folders: &'a [PathBuf]) -> impl Iterator<Item = PathBuf> + 'a {
    let folders = if is_plain(name) { folders } else { &[] };
    let file = move |extension| format!("{name}.{extension}");
    let exact = (EXTENSIONS.into_iter())
        .flat_map(move |extension| folders.iter().map(move |it| it.join(file(extension))));
    let alike = folders.iter().flat_map(move |folder| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let alike = entries.filter(|it| it.file_name().eq_ignore_ascii_case(file("rule")));
        alike.map(|it| it.path()).min()
    });
    exact.chain(alike).filter(|path| path.is_file())
}

/// The rule in the first file of this name that has one. A file before it may give its colors.
pub(super) fn find(name: &str, folders: &[PathBuf]) -> Result<Option<Rule>> {
    let mut before = Vec::<RuleFile>::new();
    for path in files(name, folders) {
        let file = RuleFile::read(&path)?;
        if file.has_rule() {
            return rule(file, before, folders).map(Some);
        }
        before.push(file);
    }
    before.first().map_or(Ok(None), |it| Err(it.lacks_rule()))
}

pub(super) fn open(path: &Path) -> Result<Rule> {
    let beside = path.parent().map(Path::to_path_buf);
    rule(
        RuleFile::read(path)?,
        Vec::new(),
        &folders(beside.as_slice()),
    )
}

fn rule(file: RuleFile, before: Vec<RuleFile>, folders: &[PathBuf]) -> Result<Rule> {
    // Golly finds a rule by the name of its file.
    let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
    if !is_plain(&name) {
        let problem =
            "a rule is named after its file, so that cannot start with a dot or hold a colon";
        return Err(Error::file(&file.path, problem));
    }
    let (diagram, hex) = file.diagram()?;
    let states = diagram.states as u32;
    let mut colors = Colors::new(states, RED, YELLOW);
    if let Some(colored) = before.iter().chain([&file]).find(|it| it.has_colors()) {
        colored.paint(&mut colors)?;
    } else if let Some((family, _)) = name.rsplit_once('-')
        && let Some(shared) = files(&format!("{family}-shared"), folders).next()
    {
        RuleFile::read(&shared)?.paint(&mut colors)?;
    }
    Ok(Rule {
        name: name.into(),
        states,
        range: 1,
        hex,
        family: Family::File,
        void: if diagram.in_void() == 0 {
            Void::Stays
        } else {
            Void::Fills
        },
        law: Arc::new(Law::File(Tabulated {
            diagram,
            colors,
            doc: file.doc(),
            text: file.text,
        })),
    })
}

/// Why there is no rule of this name, as the rest of a sentence that starts with it.
pub(super) fn absence(name: &str, folders: &[PathBuf]) -> String {
    if !is_plain(name) {
        return "is neither a rule string nor the plain name of a .rule file, whose folder goes in --rules".into();
    }
    let place = |folder: &PathBuf| match folder.is_dir() {
        true => folder.display().to_string(),
        false => format!("{} (which is not a folder)", folder.display()),
    };
    let looked = match Vec::from_iter(folders.iter().map(place)).join(", ") {
        places if places.is_empty() => "no folder was given to look in".into(),
        places => format!("it was looked for in {places}"),
    };
    format!(
        "needs the file {}.rule, and {looked}; name its folder with `--rules DIR` or in {VARIABLE}",
        shown(name)
    )
}
