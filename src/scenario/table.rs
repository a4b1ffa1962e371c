//! Tables of text and numbers, written as CSV, as HTML or for a terminal. Text stays text in each.

use std::fmt::{self, Display};
use std::path::Path;

use html_escape::encode_text;

use crate::formats::atomic::AtomicFile;
use crate::{Result, Value};

#[derive(Clone)]
pub(super) enum Item {
    Text(String),
    /// One that is not finite is left blank.
    Number(f64),
    Whole(u64),
}

pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Item>>,
}

impl<T: Into<String>> From<T> for Item {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// A spreadsheet would run text that starts like a formula, but not after an apostrophe.
pub fn inert(text: &str) -> String {
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}

impl Item {
    pub fn of(value: &Value) -> Self {
        match *value {
            Value::Int(int) => Self::Number(int as f64),
            Value::Real(real) => Self::Number(real),
            _ => Self::Text(value.to_string()),
        }
    }

    fn in_csv(&self) -> String {
        match self {
            Self::Text(text) => inert(text),
            Self::Number(number) if number.is_finite() => number.to_string(),
            other => other.to_string(),
        }
    }
}

/// A number has as many digits as a person would read.
impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.pad(&text.replace(char::is_control, " ")),
            Self::Whole(whole) => whole.fmt(f),
            Self::Number(number) if !number.is_finite() => f.pad(""),
            Self::Number(number) if number.abs() >= 1e4 => number.round().fmt(f),
            Self::Number(number) => format!("{number:.4e}").parse().unwrap_or(number).fmt(f),
        }
    }
}

/// Writes a CSV file, whole or not at all.
pub(super) fn save_csv(
    path: &Path,
    header: &[String],
    rows: impl IntoIterator<Item = Vec<Item>>,
) -> Result<()> {
    let written = AtomicFile::holding(path, |file| {
        let mut csv = csv::Writer::from_writer(file);
        let header = Vec::from_iter(header.iter().map(Item::from));
        for row in [header].into_iter().chain(rows) {
            csv.write_record(row.iter().map(Item::in_csv))?;
        }
        csv.flush()
    });
    written?.commit()
}

impl Table {
    pub fn new<S: Into<String>>(
        header: impl IntoIterator<Item = S>,
        rows: impl IntoIterator<Item = Vec<Item>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn save_csv(self, path: &Path) -> Result<()> {
        save_csv(path, &self.header, self.rows)
    }

    /// `last` gives the markup of one more cell for each row.
    pub fn html(&self, last: impl Fn(usize) -> Option<String>) -> String {
        let header = self
            .header
            .iter()
            .map(|it| format!("<th>{}</th>", encode_text(it)));
        let mut html = format!("<table>\n<tr>{}</tr>\n", String::from_iter(header));
        for (index, row) in self.rows.iter().enumerate() {
            let items = row
                .iter()
                .map(|it| encode_text(&it.to_string()).into_owned());
            let items = items.chain(last(index)).map(|it| format!("<td>{it}</td>"));
            html += &format!("<tr>{}</tr>\n", String::from_iter(items));
        }
        html + "</table>\n"
    }
}

/// In columns.
impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(Item::to_string).collect());
        let rows: Vec<Vec<_>> = [self.header.clone()].into_iter().chain(rows).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths = Vec::from_iter((0..self.header.len()).filter_map(width));
        rows.iter().try_for_each(|row| {
            let items = row
                .iter()
                .zip(&widths)
                .map(|(item, width)| format!("{item:width$}  "));
            writeln!(f, "{}", String::from_iter(items).trim_end())
        })
    }
}
