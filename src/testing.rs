//! What unit tests borrow from the integration tests.

#[cfg(feature = "mpi")]
#[path = "../tests/suite/synchronous/author.rs"]
pub(crate) mod random_cdpp;
#[path = "../tests/suite/random_model.rs"]
pub(crate) mod random_model;
#[cfg(feature = "gpu")]
#[path = "../tests/suite/skip.rs"]
pub(crate) mod skip;
