//! CSV as spreadsheets save it, whose separator and decimal mark depend on where they are used.
//!
//! A sheet is never held: each pass over it reads the file again.

mod grid;

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use csv::{ByteRecord, StringRecord};

pub(crate) use grid::{Grid, unreadable};

use crate::{Error, Result};

/// The words, besides numbers, that a column may hold, with the number of each.
pub(crate) type Words = [(String, f64)];

/// What R, pandas, spreadsheets and databases write for a missing value.
const NODATA: [&str; 6] = ["na", "nan", "#n/a", "n/a", "nodata", "null"];

/// The most bytes in a row.
const LONGEST: u64 = 64 << 20;

/// A file whose separator and decimal mark are known.
pub(crate) struct Sheet {
    path: PathBuf,
    separator: u8,
    mark: char,
}

impl Sheet {
    pub fn open(path: &Path, words: &Words) -> Result<Self> {
        super::length(path)?;
        let mut sheet = Self {
            path: path.into(),
            separator: b',',
            mark: '.',
        };
        let is_value = |cell: &&str| {
            let is_number = ['.', ','].iter().any(|&it| number(cell, it).is_some());
            is_number || word(cell, words).is_some()
        };
        let parts_values = |&separator: &u8| {
            // The next pass comes to any error again.
            let rows = sheet.split(separator).into_iter().flatten();
            let mut rows = rows.map_while(Result::ok).take(200);
            rows.any(|row| row.iter().map(str::trim).filter(is_value).count() > 1)
        };
        sheet.separator = b"\t;, ".iter().copied().find(parts_values).unwrap_or(b',');
        sheet.mark = sheet.decimal_mark()?;
        Ok(sheet)
    }

    /// The rows that are not blank, with their cells trimmed.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        self.split(self.separator)
    }

    fn split(&self, separator: u8) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        let mut reader = csv::ReaderBuilder::new();
        reader
            .delimiter(separator)
            .has_headers(false)
            .flexible(true);
        let mut reader = reader.from_reader(super::open(&self.path)?.take(LONGEST));
        let mut next = move || {
            let mut bytes = ByteRecord::new();
            reader.get_mut().set_limit(LONGEST);
            let read = reader.read_byte_record(&mut bytes);
            if !read.map_err(|cause| Error::reading(&self.path, cause.into()))? {
                return Ok(None);
            } else if bytes.as_slice().contains(&0) {
                return Err(Error::file(
                    &self.path,
                    "it is not UTF-8 text; save it as CSV UTF-8",
                ));
            }
            let position = bytes.position().cloned();
            let mut row = StringRecord::from_byte_record_lossy(bytes);
            row.trim();
            if separator == b' ' {
                row = row.iter().filter(|it| !it.is_empty()).collect();
            }
            row.set_position(position);
            if reader.get_ref().limit() == 0 {
                let problem = format!(
                    "a row may have up to {} MiB; is a quote not closed?",
                    LONGEST >> 20
                );
                return Err(self.refuse(&row, row.len().saturating_sub(1), problem));
            }
            Ok(Some(row))
        };
        let rows = std::iter::from_fn(move || next().transpose());
        Ok(rows.filter(|row| !row.as_ref().is_ok_and(|it| it.as_slice().is_empty())))
    }

    /// What a cell holds: a number, one of `words`, or NaN for nodata.
    pub fn value(&self, cell: &str, words: &Words) -> Option<f64> {
        // Quotes are still there if a space came before them.
        let cell = cell.trim_matches('"');
        number(cell, self.mark).or_else(|| word(cell, words))
    }

    /// An error that names a cell, whose column counts from 0.
    pub fn refuse(&self, row: &StringRecord, column: usize, problem: impl Display) -> Error {
        let start = row.position().map_or(0, |it| it.byte() as usize);
        let file = super::open(&self.path).into_iter().flat_map(Read::bytes);
        // A row's position is before any blank lines, and before a byte-order mark.
        let is_before =
            |&(at, byte): &(usize, u8)| at < start || b"\r\n\xef\xbb\xbf".contains(&byte);
        let (mut line, mut last) = (1, 0);
        for (_, byte) in file.map_while(Result::ok).enumerate().take_while(is_before) {
            line += u64::from(byte == b'\r' || byte == b'\n' && last != b'\r');
            last = byte;
        }
        let problem = format!("line {line}, column {}: {problem}", column + 1);
        Error::file(&self.path, problem)
    }

    /// The mark of the first number that can be read in only one way.
    fn decimal_mark(&self) -> Result<char> {
        let usual = if self.separator == b';' { ',' } else { '.' };
        let mut doubt = None;
        for row in self.rows()? {
            let row = row?;
            for (column, cell) in row
                .iter()
                .enumerate()
                .filter(|it| it.1.contains(['.', ',']))
            {
                match (number(cell, '.'), number(cell, ',')) {
                    (Some(_), None) => return Ok('.'),
                    (None, Some(_)) => return Ok(','),
                    (Some(a), Some(b)) if doubt.is_none() && !cell.contains(usual) => {
                        let problem = format!(
                            "`{cell}` may be {a} or {b}; save the numbers with no thousands \
                             separator, and with other than three decimals"
                        );
                        doubt = Some(self.refuse(&row, column, problem));
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(Ok(usual), Err)
    }
}

/// A word in the very letters given is preferred, since two variants may differ only in case.
fn word(cell: &str, words: &Words) -> Option<f64> {
    let exact = words.iter().find(|(word, _)| word == cell);
    let loose = || words.iter().find(|it| it.0.eq_ignore_ascii_case(cell));
    let is_nodata = || NODATA.iter().any(|it| it.eq_ignore_ascii_case(cell));
    let known = exact.or_else(loose).map(|(_, number)| *number);
    known.or_else(|| is_nodata().then_some(f64::NAN))
}

/// A number with this decimal mark, and perhaps with its thousands set apart.
fn number(cell: &str, mark: char) -> Option<f64> {
    if !cell.ends_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    if let Ok(number) = cell.parse()
        && (mark == '.' || !cell.contains('.'))
    {
        return Some(number);
    }
    let cell = cell.replace('−', "-");
    let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, ""));
    let groups: Vec<_> = (whole.split(['.', ',', ' ', '\'', '’', '\u{a0}', '\u{202f}'])).collect();
    let lead = groups[0].trim_start_matches(['-', '+']);
    let is_grouped = (1..=3).contains(&lead.len())
        && !lead.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let plain = format!("{}.{fraction}", groups.concat());
    let number = plain.trim_end_matches('.').parse().ok();
    number.filter(|_| groups.len() == 1 || is_grouped)
}
