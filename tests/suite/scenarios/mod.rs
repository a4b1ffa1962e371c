//! Timelines, recordings, agents, scenario files and sweeps.

mod files;
mod missions;
mod recording;
mod sweeps;
mod timelines;
