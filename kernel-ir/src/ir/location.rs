//! Source locations, with the calls that were inlined on the way to them.

use serde::{Deserialize, Serialize};

/// An entry of [`Locations`], or [`Loc::CALLER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Loc(pub u32);

impl Loc {
    /// Code of the built-in library. Like `#[track_caller]`, it takes its call's location when inlined.
    pub const CALLER: Loc = Loc(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The file's path, as an index for [`Locations::name`].
    pub file: u32,
    /// The name of the function that holds this place, as an index for [`Locations::name`].
    pub function: u32,
    pub line: u32,
    /// Counts from 1.
    pub column: u32,
    /// The front end's own handle on this place, from which it finds the span for an error.
    pub origin: u32,
    /// The call that this code was inlined into.
    pub caller: Option<Loc>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Locations {
    names: Vec<String>,
    entries: Vec<Location>,
}

impl Locations {
    pub fn add(&mut self, location: Location) -> Loc {
        self.entries.push(location);
        Loc(self.entries.len() as u32)
    }

    /// What [`Locations::add`] gives next.
    pub fn next(&self) -> Loc {
        Loc(self.entries.len() as u32 + 1)
    }

    /// `None` for [`Loc::CALLER`].
    pub fn get(&self, loc: Loc) -> Option<&Location> {
        self.entries.get((loc.0 as usize).checked_sub(1)?)
    }

    pub fn intern(&mut self, name: &str) -> u32 {
        let index = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        });
        index as u32
    }

    pub fn name(&self, index: u32) -> &str {
        &self.names[index as usize]
    }

    /// `loc`, then each call that leads to it, the kernel's own last.
    pub fn chain(&self, loc: Loc) -> impl Iterator<Item = &Location> {
        std::iter::successors(self.get(loc), |location| self.get(location.caller?))
    }
}
