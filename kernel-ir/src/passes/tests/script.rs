//! What the writers of random kernels share.

use std::fmt::Write;

/// A kernel's text so far, and the draws that decide the rest.
pub struct Script<'a> {
    /// Zeros give the simplest choices, so a shorter list is a smaller program.
    draws: std::slice::Iter<'a, u32>,
    pub text: String,
    names: usize,
    /// The expressions that the next line may use.
    pub values: Vec<String>,
}

impl<'a> Script<'a> {
    pub fn new(draws: &'a [u32], values: &[&str]) -> Self {
        let values = values.iter().map(|&value| value.into()).collect();
        Script { draws: draws.iter(), text: String::new(), names: 0, values }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.draws.next().map_or(0, |&draw| draw as usize % bound)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Often one of the latest, and sometimes one of `constants`.
    pub fn value(&mut self, constants: &[&str]) -> String {
        let back = match self.below(6) {
            0 | 1 => self.below(2),
            2 => return self.pick(constants).into(),
            _ => self.below(self.values.len()),
        };
        self.values[self.values.len() - 1 - back].clone()
    }
}
