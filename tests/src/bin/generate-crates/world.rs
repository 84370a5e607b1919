//! The files of a generated tree of modules, from which lines can be dropped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The lines of each file, by its path in the crate's folder.
#[derive(Default)]
pub struct World {
    files: BTreeMap<PathBuf, Vec<Line>>,
}

struct Line {
    text: String,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It must stay.
    Structure,
    Item,
    /// It is the probe with this index, or its call. They go together.
    Probe(usize),
}

impl World {
    pub fn push(&mut self, file: &Path, role: Role, text: String) {
        self.files.entry(file.to_owned()).or_default().push(Line { text, role });
    }

    /// Blanks a line, which keeps the numbers of the others. False if it cannot go.
    pub fn drop_line(&mut self, file: &Path, number: usize) -> bool {
        let Some(lines) = self.files.get_mut(file) else { return false };
        let Line { text, role } = &mut lines[number - 1];
        match *role {
            _ if text.is_empty() => return false,
            Role::Structure => return false,
            Role::Item => text.clear(),
            probe => lines.iter_mut().filter(|line| line.role == probe).for_each(|line| line.text.clear()),
        }
        true
    }

    pub fn write(&self, folder: &Path) -> std::io::Result<()> {
        for (file, lines) in &self.files {
            let path = folder.join(file);
            std::fs::create_dir_all(path.parent().expect("it is in the folder"))?;
            std::fs::write(path, lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>())?;
        }
        Ok(())
    }
}
