//! What a plan asks of a world before anything is done to it.

use super::{Builder, Setup, Simulation};
use crate::error::find_name;
use crate::{Model, Result, Snapshot, Value, ValueType};

impl Model {
    /// Fails unless a parameter takes a value, whatever the others may be.
    pub(crate) fn check_param(&self, name: &str, value: &Value) -> Result<()> {
        let program = self.program();
        Setup::new(program.clone(), program.domain, 0).set(name, value)
    }
}

impl Simulation {
    pub(crate) fn field_type(&self, name: &str) -> Result<ValueType> {
        Ok(ValueType::new(
            &self.setup.program.fields[self.setup.field(name)?].ty,
        ))
    }

    /// The number that a field would hold for a value.
    #[cfg(feature = "formats")]
    pub(crate) fn field_number(&self, name: &str, value: &Value) -> Result<f64> {
        value.number(name, &self.setup.program.fields[self.setup.field(name)?].ty)
    }

    /// Fails if the grid is too vast for every cell to be visited.
    #[cfg(feature = "formats")]
    pub(crate) fn ensure_whole(&mut self) -> Result<()> {
        self.scene(None).ensure_whole()
    }

    /// Fails unless a cell is within the grid.
    #[cfg(feature = "scenarios")]
    pub(crate) fn region_at(&self, cell: &[i64]) -> Result<()> {
        self.rect_at(cell, crate::Size::try_from(&vec![1; cell.len()][..])?)
            .map(drop)
    }

    /// Text that is the same for two worlds only if all their runs would be.
    #[cfg(feature = "scenarios")]
    pub(crate) fn fingerprint(&mut self) -> Result<String> {
        let (hash, head) = (self.state_hash()?, super::snapshot::Head::of(self)?);
        Ok(format!("{hash} {head:?}"))
    }

    /// Fails unless the world is timed, and has this input port.
    pub(crate) fn check_port(&mut self, port: &str) -> Result<()> {
        self.next_time()?;
        find_name(
            "input port",
            port,
            self.model.inputs().iter().map(String::as_str),
        )
        .map(drop)
    }

    /// Another simulation that is run as this one is, at a snapshot.
    pub(crate) fn twin(&self, snapshot: &Snapshot) -> Result<Self> {
        let mut builder = Builder::new(&self.model).resume(snapshot);
        builder.wishes = self.wishes.clone();
        builder.build()
    }
}
