//! What a user is told about a GPU.

use std::fmt;

/// A GPU, as one back end sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Adapter {
    /// What its driver calls it.
    pub name: String,
    /// The API that reaches it, such as `vulkan`.
    pub backend: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a program that runs on the CPU.
    pub is_software: bool,
    /// The most texels along a side of a texture. A texel is 4 cells, or 128 when bit-sliced.
    pub max_texture_side: u32,
    /// The most layers of a texture.
    pub max_texture_layers: u32,
    /// The fewest lanes of a subgroup, if it has subgroups.
    pub subgroup_lanes: Option<u32>,
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let software = if self.is_software { ", software" } else { "" };
        write!(f, "{} ({}{software})", self.name, self.backend)
    }
}
