//! The container of snapshots and of a sweep's progress: records that each prove themselves whole.
//!
//! ```text
//! file    "cellmill KIND\n", version: u32, records, and a last one with no label whose body is their number: u64
//! record  label's length: u32, body's length: u64, label, CRC-32 of all that, body, CRC-32 of the body
//! ```
//!
//! Numbers are little-endian. A reader can pass over a body, and several writers can each put
//! records in their own stretch of one file.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use flate2::Crc;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::deflate;
use crate::grid::ensure_memory;
use crate::{Error, Result};

const MAX_LABEL: u32 = 1 << 10;

/// What a file holds.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    /// As a person would call it.
    pub name: &'static str,
    /// The one that is written, and the latest that is read.
    pub version: u32,
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data always encodes")
}

impl Kind {
    fn magic(self) -> String {
        format!("cellmill {}\n", self.name)
    }

    /// Starts a file with its first record, which holds `head` and is compressed.
    pub fn begin(self, out: &mut impl Write, head: &impl Serialize) -> io::Result<()> {
        out.write_all(self.magic().as_bytes())?;
        out.write_all(&self.version.to_le_bytes())?;
        let head = encode(head);
        put(out, &encode(&head.len()), &deflate::pack(&head))
    }
}

/// Writes a record, whose label is not empty.
pub(crate) fn put(out: &mut impl Write, label: &[u8], body: &[u8]) -> io::Result<()> {
    let lengths = (label.len() as u32).to_le_bytes().into_iter();
    let lengths = lengths.chain((body.len() as u64).to_le_bytes());
    let front = Vec::from_iter(lengths.chain(label.iter().copied()));
    let parts = [&front[..], &checksum(&front), body, &checksum(body)];
    parts.iter().try_for_each(|part| out.write_all(part))
}

/// Ends a file that has this many records after its head.
pub(crate) fn end(out: &mut impl Write, records: u64) -> io::Result<()> {
    put(out, &[], &records.to_le_bytes())
}

pub(crate) struct Reader<R> {
    /// What errors call it.
    path: PathBuf,
    input: R,
    /// The bytes after what has been read.
    left: u64,
    /// The length of a body that comes next.
    unread: Option<u64>,
    records: u64,
}

impl Reader<io::BufReader<std::fs::File>> {
    pub fn open<H: DeserializeOwned>(kind: Kind, path: &Path) -> Result<(H, Self)> {
        super::length(path)?;
        let file = super::open(path)?;
        // A running job may replace the file at any time, so the length must be that of the one opened.
        let opened = file.get_ref().metadata();
        let length = opened.map_err(|cause| Error::reading(path, cause))?.len();
        Self::new(kind, path, file, length)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads as far as the end of the head.
    pub fn new<H: DeserializeOwned>(
        kind: Kind,
        path: &Path,
        input: R,
        length: u64,
    ) -> Result<(H, Self)> {
        let mut reader = Self {
            path: path.into(),
            input,
            left: length,
            unread: None,
            records: 0,
        };
        let (magic, name) = (kind.magic(), kind.name);
        let start = reader.take(length.min(magic.len() as u64))?;
        if length == 0 {
            return Err(Error::file(path, "it is empty"));
        } else if !magic.as_bytes().starts_with(&start) {
            return Err(Error::file(path, format!("it is not a cellmill {name}")));
        }
        let version = u32::from_le_bytes(reader.array()?);
        if version > kind.version {
            let known = kind.version;
            let problem = format!(
                "it is a {name} of version {version}, and this cellmill reads up to version \
                 {known}; use a newer cellmill"
            );
            return Err(Error::file(path, problem));
        }
        let label = reader.label()?.filter(|_| version > 0);
        let length: usize = label.ok_or_else(|| reader.damaged())?;
        let head = deflate::unpack(&reader.body()?, length)?;
        let head = head.and_then(|bytes| postcard::from_bytes(&bytes).ok());
        reader.records = 0;
        Ok((head.ok_or_else(|| reader.damaged())?, reader))
    }

    pub fn damaged(&self) -> Error {
        Error::file(&self.path, "it is damaged: its content fails a check")
    }

    fn consume(&mut self, bytes: u64) -> Result<()> {
        let short = || Error::file(&self.path, "it is cut short");
        self.left = self.left.checked_sub(bytes).ok_or_else(short)?;
        Ok(())
    }

    fn take(&mut self, length: u64) -> Result<Vec<u8>> {
        self.consume(length)?;
        ensure_memory(length, &format!("reading {}", self.path.display()))?;
        let mut bytes = vec![0; length as usize];
        let read = self.input.read_exact(&mut bytes);
        read.map_err(|cause| Error::reading(&self.path, cause))?;
        Ok(bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.take(N as u64)?;
        Ok(std::array::from_fn(|at| bytes[at]))
    }

    fn checked(&mut self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let is_whole = self.array()? == checksum(&bytes);
        is_whole.then_some(bytes).ok_or_else(|| self.damaged())
    }

    /// The label of the next record, or `None` at the end of a file that has them all.
    pub fn label<L: DeserializeOwned>(&mut self) -> Result<Option<L>> {
        if let Some(length) = self.unread.take().map(|it| it.saturating_add(4)) {
            self.consume(length)?;
            let skipped = self.input.seek_relative(length as i64);
            skipped.map_err(|cause| Error::reading(&self.path, cause))?;
        }
        let (label, body) = (self.array()?, self.array()?);
        if u32::from_le_bytes(label) > MAX_LABEL {
            return Err(self.damaged());
        }
        let rest = self.take(u32::from_le_bytes(label).into())?;
        self.checked([&label[..], &body, &rest].concat())?;
        self.unread = Some(u64::from_le_bytes(body));
        if rest.is_empty() {
            let is_all = self.body()? == self.records.to_le_bytes() && self.left == 0;
            return is_all.then_some(None).ok_or_else(|| self.damaged());
        }
        self.records += 1;
        let label = postcard::from_bytes(&rest).map_err(|_| self.damaged())?;
        Ok(Some(label))
    }

    /// The body of the record whose label was read last.
    pub fn body(&mut self) -> Result<Vec<u8>> {
        let length = self.unread.take().unwrap_or(0);
        let body = self.take(length)?;
        self.checked(body)
    }
}
