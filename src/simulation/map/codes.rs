//! Starts fields from a map of codes, such as land cover, and a table of what each code means.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use rustc_hash::FxHashMap;

use crate::formats::sheet::{Sheet, unreadable};
use crate::program::{Field, Program};
use crate::simulation::Builder;
use crate::simulation::start::{Content, File, Opened, words};
use crate::value::{held, misfit};
use crate::{Error, Result};

/// The headers of a column of codes, best first. With none of them, it is the first column.
const CODE_HEADERS: [&str; 5] = ["code", "value", "gridcode", "grid_code", "id"];

/// The most missing codes that a message lists.
const MAX_MISSING: usize = 30;

/// What a table says of one field.
pub(in crate::simulation) struct Column {
    /// The map and the table.
    paths: [PathBuf; 2],
    values: FxHashMap<i64, f64>,
    /// The value for any code that has no row.
    other: Option<f64>,
    missing: BTreeSet<i64>,
    fraction: Option<f64>,
    line: Vec<f64>,
}

impl Builder {
    /// Starts fields from a map of whole-number codes, in any format that a start may have.
    ///
    /// The table is a CSV file with a column of codes, and a column named for each field to start.
    /// A code of `*` stands for all that have no row, and a value of `NA` is outside the world.
    pub fn start_codes(mut self, map: impl Into<PathBuf>, table: impl Into<PathBuf>) -> Self {
        self.maps.coded.push([map.into(), table.into()]);
        self
    }

    pub(in crate::simulation) fn open_coded(
        &self,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(usize, Opened<'static>)>> {
        let (program, mut opened) = (self.model.program(), Vec::new());
        for paths in &self.maps.coded {
            for (field, column) in read_table(paths, program, notes)? {
                let mut start = File::open(&paths[0], program, &[])?.suiting(program)?;
                let Content::File(file) = &mut start.content else {
                    return Err(Error::file(&paths[0], "a pattern holds no codes"));
                };
                file.column = Some(column);
                opened.push((field, start));
            }
        }
        Ok(opened)
    }
}

impl Column {
    /// The values of a line of codes. One with no row is nodata until [`Self::finish`] names it.
    pub fn look_up(&mut self, codes: &[f64]) -> &[f64] {
        self.line.clear();
        for run in codes.chunk_by(|a, b| a == b) {
            let (code, whole) = (run[0], run[0] as i64);
            let value = if code.is_nan() {
                None
            } else if whole as f64 != code {
                self.fraction.get_or_insert(code);
                None
            } else {
                let value = self.values.get(&whole).copied().or(self.other);
                if value.is_none() && self.missing.len() <= MAX_MISSING {
                    self.missing.insert(whole);
                }
                value
            };
            self.line
                .extend(run.iter().map(|_| value.unwrap_or(f64::NAN)));
        }
        &self.line
    }

    pub fn finish(self) -> Result<()> {
        let [map, table] = &self.paths;
        if let Some(number) = self.fraction {
            let problem = format!("it holds {number}, but codes are whole numbers");
            return Err(Error::file(map, problem));
        }
        let mut codes: Vec<_> = self.missing.iter().map(i64::to_string).collect();
        if let Some(last) = codes.get_mut(MAX_MISSING) {
            *last = "and more".into();
        }
        let (noun, each) = match codes.len() {
            0 => return Ok(()),
            1 => ("code", "it"),
            _ => ("codes", "each"),
        };
        let problem = format!(
            "it lacks the {noun} {}, which {} has; add a row for {each}, or one with the code * \
             for all others",
            codes.join(", "),
            map.display()
        );
        Err(Error::file(table, problem))
    }
}

/// The columns of a table, each with the field that it names.
fn read_table(
    paths: &[PathBuf; 2],
    program: &Program,
    notes: &mut Vec<String>,
) -> Result<Vec<(usize, Column)>> {
    let (path, fields) = (&paths[1], &program.fields);
    let all_words: Vec<_> = fields.iter().flat_map(|it| words(&it.ty)).collect();
    let sheet = Sheet::open(path, &all_words)?;
    let mut rows = sheet.rows()?;
    let is_header = |row: &StringRecord| {
        filled(row).count() > 1 && row.iter().any(|name| field_named(fields, name).is_some())
    };
    let header = rows
        .find(|row| row.as_ref().map_or(true, is_header))
        .ok_or_else(|| no_header(path, fields))??;
    let headed = |name| header.iter().position(|it| it.eq_ignore_ascii_case(name));
    let named = CODE_HEADERS.into_iter().filter_map(headed);
    let mut named = named.filter(|&at| field_named(fields, &header[at]).is_none());
    let key = named.next().or(filled(&header).next()).unwrap_or(0);

    let (mut columns, mut unused) = (Vec::new(), Vec::new());
    for at in filled(&header).filter(|&at| at != key) {
        let Some(field) = field_named(fields, &header[at]) else {
            unused.push(format!("`{}`", header[at].escape_debug()));
            continue;
        };
        let column = Column {
            paths: paths.clone(),
            values: FxHashMap::default(),
            other: None,
            missing: BTreeSet::new(),
            fraction: None,
            line: Vec::new(),
        };
        columns.push((at, field, words(&fields[field].ty), column));
    }
    if columns.is_empty() {
        return Err(no_header(path, fields));
    }
    if !unused.is_empty() {
        let text = format!(
            "no field is called {}, so it is left out",
            unused.join(" or ")
        );
        notes.push(Error::file(path, text).to_string());
    }

    for row in rows {
        let row = row?;
        let text = row.get(key).unwrap_or_default();
        let code = match sheet.value(text, &[]) {
            Some(code) if code.fract() == 0.0 => Some(code as i64),
            _ if text == "*" => None,
            // A remark, or a heading among the rows.
            None if filled(&row).count() == 1 || row == header => continue,
            _ => {
                let problem = format!("`{}` is not a whole number, or *", text.escape_debug());
                return Err(sheet.refuse(&row, key, problem));
            }
        };
        for (at, field, words, column) in &mut columns {
            let (cell, Field { name, ty, .. }) =
                (row.get(*at).unwrap_or_default(), &fields[*field]);
            let value = sheet.value(cell, words);
            let value = value.ok_or_else(|| sheet.refuse(&row, *at, unreadable(cell, words)))?;
            if !value.is_nan() && held(ty, value).is_none() {
                return Err(sheet.refuse(&row, *at, misfit(cell, name, ty)));
            }
            let earlier = match code {
                Some(code) => column.values.insert(code, value),
                None => column.other.replace(value),
            };
            if earlier.is_some_and(|earlier| earlier.to_bits() != value.to_bits()) {
                let problem = format!("an earlier row gives the code {text} another `{name}`");
                return Err(sheet.refuse(&row, *at, problem));
            }
        }
    }
    Ok(columns.into_iter().map(|it| (it.1, it.3)).collect())
}

fn filled(row: &StringRecord) -> impl Iterator<Item = usize> {
    (0..row.len()).filter(|&at| !row[at].is_empty())
}

/// `Fuel load` names `fuel_load`, unless a field has the very letters.
fn field_named(fields: &[Field], header: &str) -> Option<usize> {
    let name = header.replace([' ', '-'], "_");
    let exact = fields.iter().position(|it| it.name == name);
    exact.or(fields
        .iter()
        .position(|it| it.name.eq_ignore_ascii_case(&name)))
}

fn no_header(path: &Path, fields: &[Field]) -> Error {
    let names: Vec<_> = fields.iter().map(|it| &it.name[..]).collect();
    let problem = format!(
        "a table needs a header, with `code` and then the fields to start, from {}",
        names.join(", ")
    );
    Error::file(path, problem)
}
