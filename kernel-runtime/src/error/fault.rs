//! A kernel's panic, put into words.

use kernel_ir::cpu::Defect;
use kernel_ir::ir::{Loc, Module};
use kernel_ir::message::FaultRecord;
use std::fmt::Write;

/// A panic in a kernel, or a defect that the checked device found.
///
/// If several threads of a launch panic, this describes one of them.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.text)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    text: String,
    kernel: String,
    message: String,
    file: String,
    line: u32,
    column: u32,
    block: [u32; 3],
    thread: [u32; 3],
}

impl Details {
    fn headline(&self) -> String {
        let Details { kernel, message, file, line, column, .. } = self;
        let [block, thread] = [self.block, self.thread].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        format!(
            "kernel `{kernel}` panicked at {file}:{line}:{column} in block {block}, thread {thread}:\n{message}"
        )
    }
}

#[cfg(feature = "nccl")]
impl Fault {
    /// The fields on one line each, for another process. The message comes last, so a cut harms it alone.
    pub(crate) fn to_lines(&self) -> String {
        let Details { kernel, message, file, line, column, block, thread, .. } = &*self.0;
        let numbers = [*line, *column].into_iter().chain(*block).chain(*thread);
        let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
        let last =
            |text: &str| text.chars().skip(text.chars().count().saturating_sub(40)).collect::<String>();
        format!("{}\n{kernel:.40}\n{}\n{message}", numbers.join(" "), last(file))
    }

    /// The fault whose `to_lines` gave `text`, which came from `rank`.
    pub(crate) fn from_lines(text: &str, rank: usize) -> Option<Fault> {
        let mut lines = text.splitn(4, '\n').map(str::to_owned);
        let numbers: Vec<u32> =
            lines.next()?.split(' ').map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let [line, column, block @ .., x, y, z]: [u32; 8] = numbers.try_into().ok()?;
        let [kernel, file, message] = [(); 3].map(|()| lines.next().unwrap_or_default());
        let mut details =
            Details { text: String::new(), kernel, message, file, line, column, block, thread: [x, y, z] };
        details.text = format!("{}\nnote: this came with the data of rank {rank}", details.headline());
        Some(Fault(Box::new(details)))
    }
}

impl Fault {
    fn new(module: &Module, loc: Loc, message: String, block: [u32; 3], thread: [u32; 3]) -> Fault {
        let locations = &module.locations;
        let place = locations.get(loc).or(locations.get(module.loc));
        let (file, line, column) =
            place.map_or(("<unknown>", 0, 0), |place| (locations.name(place.file), place.line, place.column));
        let (kernel, file) = (module.name.clone(), file.to_owned());
        Fault(Box::new(Details { text: String::new(), kernel, message, file, line, column, block, thread }))
    }

    pub(crate) fn panic(module: &Module, record: &FaultRecord) -> Fault {
        let message = match module.messages.get((record.message as usize).wrapping_sub(1)) {
            Some(message) => message.render(&record.words, &module.strings),
            None => "the panic's message was overwritten, which only `unsafe` code can do".to_owned(),
        };
        let loc = Loc(record.loc);
        let mut fault = Fault::new(module, loc, message, record.block, record.thread);
        fault.0.text = fault.0.headline();
        let text = &mut fault.0.text;
        let locations = &module.locations;
        for (callee, call) in locations.chain(loc).zip(locations.chain(loc).skip(1)) {
            let (function, file) = (locations.name(callee.function), locations.name(call.file));
            let _ = write!(text, "\n  in `{function}`, called at {file}:{}:{}", call.line, call.column);
        }
        fault
    }

    pub(crate) fn defect(module: &Module, defect: &Defect) -> Fault {
        let mut fault = Fault::new(module, defect.loc, defect.message.clone(), defect.block, defect.thread);
        fault.0.text = defect.to_string();
        fault
    }

    /// The kernel's name, with its generic arguments.
    pub fn kernel(&self) -> &str {
        &self.0.kernel
    }

    /// The panic's message alone, such as `attempt to divide by zero`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The source file of the code that panicked.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line in [`file`](Self::file), from 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// The column in that line, from 1.
    pub fn column(&self) -> u32 {
        self.0.column
    }

    /// The thread's `block_idx()`, as `[x, y, z]`.
    pub fn block(&self) -> [usize; 3] {
        self.0.block.map(|index| index as usize)
    }

    /// The thread's `thread_idx()`, as `[x, y, z]`.
    pub fn thread(&self) -> [usize; 3] {
        self.0.thread.map(|index| index as usize)
    }
}
