//! Tells whether two models are the same rule, though one was read by another process or version.

use super::{CATALOGUE, Model};
use crate::ValueType;
use crate::program::hash::key;

/// It is written to snapshots as it stands, so a change to it is a new version of that format.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Identity {
    pub name: String,
    /// What names the rule for good, where we wrote its text and a later version may reword it.
    label: Option<String>,
    /// A hash of its text, without comments or spaces.
    digest: u64,
    /// Each as it is declared: `alive: bool`.
    fields: Vec<String>,
}

impl Model {
    pub(crate) fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| {
            let is_listed = CATALOGUE.contains(&(&self.name, &self.source));
            let file = self.golly().and_then(|it| it.rule.file_text());
            let label = match self.golly().filter(|_| file.is_none()) {
                Some(golly) if golly.alternates() && golly.generation % 2 == 1 => {
                    Some(format!("rule {} from an odd generation", golly.rule.name))
                }
                Some(golly) => Some(format!("rule {}", golly.rule.name)),
                None => is_listed.then(|| format!("catalogue {}", self.name)),
            };
            let (text, comment) = match (&label, file, self.cdpp()) {
                (Some(label), ..) if !is_listed => (&label[..], "\n"),
                (_, Some(file), _) => (file, "#"),
                (.., Some(facade)) => (&*facade.expanded, "%"),
                _ => (self.source(), "//"),
            };
            let lines = text.lines().flat_map(|line| line.split(comment).next());
            let space = self.cdpp().map(|facade| &facade.space().name[..]);
            let letters = lines.chain(space).flat_map(str::chars);
            let letters = letters.filter(|&it| !it.is_whitespace() && it != '\u{feff}');
            let fields = self.program.fields.iter();
            Identity {
                name: self.name().into(),
                digest: key(letters.map(u64::from)),
                fields: Vec::from_iter(
                    fields.map(|it| format!("{}: {}", it.name, ValueType::new(&it.ty))),
                ),
                label,
            }
        })
    }
}

impl Identity {
    /// How the model that is wanted differs from this one, if it does. It completes "it is of …".
    pub fn unlike(&self, wanted: &Self) -> Option<String> {
        let is_same =
            self.digest == wanted.digest || (self.label.is_some() && self.label == wanted.label);
        let (name, other) = (self.name.escape_debug(), &wanted.name);
        if is_same && self.fields == wanted.fields {
            None
        } else if self.name != wanted.name {
            Some(format!("the model `{name}`, and not of `{other}`"))
        } else if self.fields != wanted.fields {
            let fields = self.fields.join(", ");
            let fields = fields.escape_debug();
            Some(format!("another `{name}`, whose fields are {fields}"))
        } else if let Some(rule) = self.label.as_ref().filter(|it| it.starts_with("rule ")) {
            Some(format!(
                "another `{name}`, with the {}",
                rule.escape_debug()
            ))
        } else {
            Some(format!("another `{name}`: the rule's text has changed"))
        }
    }
}
