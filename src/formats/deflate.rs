//! Compression for what the library keeps for itself, where speed counts for more than size.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use crate::Result;
use crate::grid::ensure_memory;

/// No stream grows by more than this.
const MAX_GROWTH: usize = 1032;

pub(crate) fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let read = DeflateEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed);
    read.expect("memory can always be read");
    packed.shrink_to_fit();
    packed
}

/// The bytes that were packed, unless they are damaged or more than `most`.
pub(crate) fn unpack(packed: &[u8], most: usize) -> Result<Option<Vec<u8>>> {
    let (most, mut bytes) = (most.min(MAX_GROWTH * packed.len()), Vec::new());
    ensure_memory(most as u64, "unpacking it")?;
    let mut stream = DeflateDecoder::new(packed).take(most as u64 + 1);
    let is_whole = stream.read_to_end(&mut bytes).is_ok_and(|it| it <= most);
    Ok(is_whole.then_some(bytes))
}
