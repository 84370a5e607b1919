//! Reads the control flow of a kernel's PTX.

use kernel_runtime::Kernel;

/// A run of instructions that only its last can leave.
#[derive(Default)]
struct Block {
    label: String,
    text: String,
    next: Vec<usize>,
}

pub struct Flow {
    pub text: &'static str,
    blocks: Vec<Block>,
    /// For each block, whether a thread in it can still end without a panic.
    can_return: Vec<bool>,
}

fn fast_entries(kernel: &'static Kernel) -> Vec<&'static str> {
    let fast = kernel.variants().last().unwrap().fast_ptx();
    let fast = fast.unwrap_or_else(|| panic!("`{}` has no fast module", kernel.name()));
    fast.split(".visible .entry").skip(1).collect()
}

impl Flow {
    /// Of the highest variant.
    pub fn of(kernel: &'static Kernel) -> Flow {
        Flow::new(kernel.variants().last().unwrap().ptx())
    }

    /// Of that variant's fast module.
    pub fn of_fast(kernel: &'static Kernel) -> Flow {
        Flow::new(fast_entries(kernel)[0])
    }

    /// Of the fast module's second entry, if it has one.
    pub fn of_coarse(kernel: &'static Kernel) -> Option<Flow> {
        fast_entries(kernel).get(1).map(|text| Flow::new(text))
    }

    fn new(text: &'static str) -> Flow {
        let mut blocks = vec![Block::default()];
        for line in text.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                blocks.push(Block { label: label.to_owned(), ..Block::default() });
            }
            blocks.last_mut().unwrap().text += &format!("{line}\n");
            if line.contains("bra") || line == "ret;" || line.ends_with("; exit; }") {
                blocks.push(Block::default());
            }
        }
        for at in 0..blocks.len() - 1 {
            let last = blocks[at].text.lines().last().unwrap_or_default();
            let target =
                last.trim_end_matches(';').rsplit([' ', '\t']).next().filter(|_| last.contains("bra"));
            let ends = last.starts_with("bra") || last == "ret;" || last.ends_with("; exit; }");
            let target = target.map(|label| blocks.iter().position(|block| block.label == label).unwrap());
            blocks[at].next = target.into_iter().chain((!ends).then_some(at + 1)).collect();
        }
        let mut flow = Flow { text, blocks, can_return: Vec::new() };
        let returns = |block: &usize| flow.blocks[*block].text.ends_with("ret;\n");
        let can_return = (0..flow.blocks.len()).map(|at| returns(&at) || flow.after(at).iter().any(returns));
        flow.can_return = can_return.collect();
        flow
    }

    /// The blocks that `start` leads to.
    fn after(&self, start: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        while let Some(block) = pending.pop() {
            for &next in &self.blocks[block].next {
                if !found.contains(&next) {
                    found.push(next);
                    pending.push(next);
                }
            }
        }
        found
    }

    pub fn has_loop(&self, instruction: &str) -> bool {
        (0..self.blocks.len())
            .any(|at| self.blocks[at].text.contains(instruction) && self.after(at).contains(&at))
    }

    /// Whether some loop has `instruction` and no branch to a panic.
    pub fn has_unchecked_loop(&self, instruction: &str) -> bool {
        let is_unchecked = |block: usize| self.blocks[block].next.iter().all(|&next| self.can_return[next]);
        (0..self.blocks.len()).any(|at| {
            let cycle = self.after(at).into_iter().filter(|&other| self.after(other).contains(&at));
            let cycle: Vec<usize> = cycle.collect();
            self.blocks[at].text.contains(instruction)
                && !cycle.is_empty()
                && cycle.into_iter().all(is_unchecked)
        })
    }

    /// For each stretch without a branch that has `instruction`, how often it has it.
    pub fn runs_of(&self, instruction: &str) -> Vec<usize> {
        self.blocks
            .iter()
            .map(|block| block.text.matches(instruction).count())
            .filter(|&count| count > 0)
            .collect()
    }
}
