//! Finds the model or the scenario that an argument names.

use std::path::{Path, PathBuf};

use cellmill::scenario::Scenario;
use cellmill::{Error, Model};

/// Where Golly's rules are.
#[derive(Clone, Default, clap::Args)]
pub struct Rules {
    /// Look for Golly's .rule files in this folder too; repeatable [default: beside the pattern, and
    /// in CELLMILL_RULES]
    #[arg(long = "rules", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl Rules {
    /// A model in the catalogue, else a file, else a rule string or the name of a `.rule` file.
    pub fn load(&self, text: &str) -> Result<Model, Error> {
        if let Some(folder) = self.folders.iter().find(|folder| !folder.is_dir()) {
            let shown = folder.display();
            return Err(Error::Argument(format!(
                "--rules {shown}: there is no such folder"
            )));
        }
        let path = Path::new(text);
        let extension = path.extension().and_then(|extension| extension.to_str());
        let has_extension = extension.is_some_and(|it| it.chars().all(char::is_alphabetic));
        let unlisted = match Model::builtin(&text.to_lowercase()) {
            Ok(_) if self.has_rule(text) => return Model::from_rule_with(text, &self.folders),
            Ok(model) => return Ok(model),
            Err(error) => error,
        };
        if is_scenario(text) {
            return Err(Error::Argument(format!(
                "`{text}` is a scenario, which `cellmill play` runs"
            )));
        } else if extension.is_some_and(|it| it.starts_with("snap")) {
            return Err(Error::Argument(format!(
                "`{text}` is a snapshot; name its model, and add `--resume {text}`"
            )));
        } else if has_extension || path.is_file() {
            return Model::open_with(path, &self.folders);
        }
        let mut files = ["ca", "ma", "rle", "rule"]
            .into_iter()
            .map(|it| format!("{text}.{it}"));
        match Model::from_rule_with(text, &self.folders) {
            Err(Error::Model {
                message: unknown, ..
            }) if !looks_like_rule(text) => Err(Error::Argument(
                match files.find(|it| Path::new(it).is_file()) {
                    Some(file) => {
                        format!("there is no model `{text}`; did you mean the file `{file}`?")
                    }
                    // Golly's names have capitals, and the catalogue's have none.
                    None if text.contains(char::is_uppercase) => format!("{unknown}\n  {unlisted}"),
                    None => format!("{unlisted}\n  {unknown}"),
                },
            )),
            found => found,
        }
    }

    /// Whether there is a `.rule` file of just this name, which the catalogue then gives way to.
    fn has_rule(&self, name: &str) -> bool {
        let mut folders = Model::rule_folders(&self.folders).into_iter();
        name != name.to_lowercase() && folders.any(|it| it.join(format!("{name}.rule")).is_file())
    }
}

/// Rule strings have a digit at once or after one letter, or a suffix; a misspelt name does not.
fn looks_like_rule(text: &str) -> bool {
    let mut start = text.trim().chars().take(2);
    start.any(|c| c.is_ascii_digit() || c == '/') || text.starts_with("MAP") || text.contains(':')
}

/// Whether it names a scenario, and no model.
pub fn is_scenario(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_listed = Scenario::catalogue().any(|it| it == text);
    text.ends_with(".toml") || is_listed && Model::catalogue().all(|it| it != text)
}

/// A scenario in the catalogue, else a file.
pub fn scenario(text: &str) -> Result<Scenario, Error> {
    match Scenario::builtin(&text.to_lowercase()) {
        Err(_) if text.to_lowercase().ends_with(".ca") => Err(Error::Argument(format!(
            "`{text}` is a model, which `cellmill run` runs; a scenario is a .toml file that names one"
        ))),
        Err(_) if text.contains(['.', '/']) || Path::new(text).is_file() => Scenario::open(text),
        listed => listed,
    }
}
