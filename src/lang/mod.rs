//! The rule language: from the text of a `.ca` file to a checked [`Program`].
//!
//! Text becomes tokens, tokens become a tree, and one walk of the tree both checks types and emits
//! code. Compiling stops at the first mistake, since later ones so often follow from it.

mod ast;
mod check;
mod limits;
mod mistake;
mod parse;
mod token;

use crate::program::Program;
use crate::{Error, Result};

/// Compiles a model. `name` is the file name that errors show.
pub(crate) fn compile(name: &str, source: &str) -> Result<Program> {
    if source.len() > limits::SOURCE_BYTES {
        return Err(Error::model(format!(
            "{name} is too long: a model may have at most {} bytes",
            limits::SOURCE_BYTES
        )));
    }
    let source = source.trim_start_matches('\u{feff}');
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut program = parse::parse(&source)
        .and_then(|model| check::check(&source, &model))
        .map_err(|mistake| Error::model(mistake.render(name, &source)))?;
    program.timing.file = name.into();
    Ok(program)
}
