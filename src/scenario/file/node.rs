//! The values of a TOML file, each of which knows its line.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::devs::Time;
use crate::error::find_name;
use crate::{Error, Result, Value};

const MAX_NAME: usize = 200;

/// A file that has been parsed.
pub(super) struct Document<'a> {
    path: &'a Path,
    /// Where each line ends.
    ends: Vec<usize>,
    root: Spanned<DeTable<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    /// That of the table entry which it is, or is within.
    pub key: &'a str,
    start: usize,
    value: &'a DeValue<'a>,
}

/// A table whose keys are ours. Their letter case does not matter, and `-` is `_`.
pub(super) struct Table<'a> {
    entries: Vec<(String, Node<'a>)>,
    /// What it is, as in "an action", and where.
    what: &'static str,
    at: (&'a Document<'a>, usize),
}

/// A time as it is written.
#[derive(Clone, Copy, Debug)]
pub(super) enum Span {
    Number(f64),
    Time(Duration),
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let ends = Vec::from_iter(text.match_indices('\n').map(|it| it.0));
        let root = DeTable::parse(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = ends.partition_point(|&end| end < start) + 1;
            Error::file(
                path,
                format!("line {line}: this is not TOML: {}", error.message()),
            )
        })?;
        Ok(Self { path, ends, root })
    }

    fn line(&self, start: usize) -> usize {
        self.ends.partition_point(|&end| end < start) + 1
    }

    fn error(&self, start: usize, problem: impl Display) -> Error {
        // What is quoted must not drive the user's terminal.
        let problem = problem
            .to_string()
            .replace(|it: char| it.is_control() && it != '\n', "\u{fffd}");
        Error::file(self.path, format!("line {}: {problem}", self.line(start)))
    }

    fn entries(&'a self, table: &'a DeTable<'a>) -> impl Iterator<Item = Node<'a>> {
        table.iter().map(|(key, value)| Node {
            document: self,
            key: key.get_ref(),
            start: key.span().start,
            value: value.get_ref(),
        })
    }

    /// One entry at the top, whatever the others are.
    pub fn root_entry(&'a self, key: &str) -> Option<Node<'a>> {
        Table::new(self.entries(self.root.get_ref()), "", (self, 0)).get(key)
    }

    pub fn root(&'a self, keys: &[&str]) -> Result<Table<'a>> {
        Table::new(self.entries(self.root.get_ref()), "a scenario", (self, 0)).within(keys)
    }
}

impl<'a> Table<'a> {
    fn new(
        nodes: impl Iterator<Item = Node<'a>>,
        what: &'static str,
        at: (&'a Document<'a>, usize),
    ) -> Self {
        let entries = nodes.map(|node| (node.key.to_lowercase().replace('-', "_"), node));
        Self {
            entries: entries.collect(),
            what,
            at,
        }
    }

    /// Itself, unless it has any other key, or one twice.
    pub fn within(self, keys: &[&str]) -> Result<Self> {
        for (index, (key, node)) in self.entries.iter().enumerate() {
            node.blame(find_name(
                &format!("key of {} called", self.what),
                key,
                keys.iter().copied(),
            ))?;
            if self.entries[..index].iter().any(|it| it.0 == *key) {
                return Err(node.error(format!("`{key}` is given twice")));
            }
        }
        Ok(self)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Node<'a>)> {
        self.entries.iter().map(|(key, node)| (&key[..], *node))
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries().find(|it| it.0 == key).map(|it| it.1)
    }

    pub fn need(&self, key: &str) -> Result<Node<'a>> {
        let lacks = || {
            self.at
                .0
                .error(self.at.1, format!("{} needs `{key}`", self.what))
        };
        self.get(key).ok_or_else(lacks)
    }

    /// What `read` makes of a key's value, if it has the key.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The items of a key's list, or its one value; or none.
    pub fn all(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map_or(Vec::new(), Node::items)
    }

    /// The entries of a key's table, whose own keys are the model's names.
    pub fn named(&self, key: &str) -> Result<Vec<Node<'a>>> {
        Ok(self.read(key, Node::entries)?.unwrap_or_default())
    }
}

impl<'a> Node<'a> {
    pub fn error(&self, problem: impl Display) -> Error {
        self.document.error(self.start, problem)
    }

    /// Its file and line, as an error starts.
    pub fn place(&self) -> String {
        format!(
            "{}: line {}",
            self.document.path.display(),
            self.document.line(self.start)
        )
    }

    /// Gives an error this place.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.error(error))
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.value {
            DeValue::String(text) => format!("\"{}\"", text.chars().take(40).collect::<String>()),
            DeValue::Array(_) => "this list".into(),
            other => format!("this {}", other.type_str()),
        };
        self.error(format!("`{}` is {what}, and not {found}", self.key))
    }

    /// The items of a list, or else itself.
    pub fn items(self) -> Vec<Self> {
        let item = |it: &'a Spanned<DeValue<'a>>| Self {
            start: it.span().start,
            value: it.get_ref(),
            ..self
        };
        (self.value.as_array()).map_or(vec![self], |items| items.iter().map(item).collect())
    }

    pub fn entries(self) -> Result<Vec<Self>> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        Ok(self.document.entries(table).collect())
    }

    pub fn table(self, what: &'static str) -> Result<Table<'a>> {
        Ok(Table::new(
            self.entries()?.into_iter(),
            what,
            (self.document, self.start),
        ))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value
            .as_str()
            .ok_or_else(|| self.expected("text in quotes"))
    }

    /// Text that can stand in a line of a report.
    pub fn name(self) -> Result<&'a str> {
        let name = self.text()?.trim();
        match (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
            true => Ok(name),
            false => Err(self.error(format!(
                "`{}` is one line of 1 to {MAX_NAME} characters",
                self.key
            ))),
        }
    }

    pub fn parse<T: std::str::FromStr<Err = Error>>(self) -> Result<T> {
        self.blame(self.text()?.parse())
    }

    pub fn whole<T: TryFrom<i128>>(self) -> Result<T> {
        let int = self.value.as_integer();
        let int = int.and_then(|it| i128::from_str_radix(it.as_str(), it.radix()).ok());
        let fitting = int.and_then(|it| it.try_into().ok());
        fitting.ok_or_else(|| match int {
            Some(int) => self.error(format!("`{}` cannot be {int}", self.key)),
            None => self.expected("a whole number"),
        })
    }

    pub fn number(self) -> Result<f64> {
        let number = match self.value {
            DeValue::Integer(_) => Some(self.whole::<i64>()? as f64),
            DeValue::Float(real) => real.as_str().parse().ok(),
            _ => None,
        };
        (number.filter(|it: &f64| it.is_finite())).ok_or_else(|| self.expected("a finite number"))
    }

    /// A number from 0 to a billion.
    pub fn amount(self) -> Result<f64> {
        match self.number()? {
            amount @ 0.0..=1e9 => Ok(amount),
            other => Err(self.error(format!("`{}` is from 0 to 10^9, and not {other}", self.key))),
        }
    }

    pub fn value(self) -> Result<Value> {
        match self.value {
            DeValue::Boolean(bool) => Ok((*bool).into()),
            DeValue::Integer(_) => self.whole().map(Value::Int),
            DeValue::Float(_) => self.number().map(Value::Real),
            DeValue::String(_) => self.name().map(Value::from),
            _ => Err(self.expected("a number, `true`, `false` or a name in quotes")),
        }
    }

    /// A list of one to three items.
    pub fn point<T>(self, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.value.as_array().map(|it| it.len()) {
            Some(1..=3) => self.items().into_iter().map(read).collect(),
            _ => Err(self.expected("a list of coordinates, as in [12, 30]")),
        }
    }

    /// A point, or each of a list of points.
    pub fn points(self) -> Vec<Self> {
        let items = self.items();
        match items.first().is_none_or(|it| it.value.is_array()) {
            true => items,
            false => vec![self],
        }
    }

    pub fn span(self) -> Result<Span> {
        match self.value {
            DeValue::String(_) => self.parse().map(|Time(time)| Span::Time(time)),
            DeValue::Integer(_) | DeValue::Float(_) => self.number().map(Span::Number),
            _ => Err(self.expected("a number, or a time in quotes such as \"90s\" or \"20min\"")),
        }
    }
}
