//! Runs kernels that are written as IR text.

mod checked;
mod errors;
mod fences;
mod generated;
mod intrinsics;
mod scattered;
mod threads;

use super::{Arg, Defect, Error, Launch, Program};
use crate::target::Target;
use crate::{Valid, compile, text};

fn valid(source: &str) -> Valid {
    compile(text::parse(source).unwrap()).unwrap()
}

/// A kernel whose parameters are all slices of one integer type.
struct Run {
    program: Program,
    launch: Launch<'static>,
}

fn kernel(source: &str, blocks: u32, threads: u32) -> Run {
    let (grid, block) = ([blocks, 1, 1], [threads, 1, 1]);
    let launch = Launch { grid, block, dynamic_shared_bytes: 0, args: &[], checked: false };
    Run { program: Program::new(&valid(source), Target::LOWEST), launch }
}

impl Run {
    fn checked(mut self) -> Self {
        self.launch.checked = true;
        self
    }

    fn on<T: Copy + Into<u128>>(&self, buffers: &mut [Vec<T>]) -> Result<(), Error> {
        let slice = |data: &mut Vec<T>| Arg::Slice { data: data.as_mut_ptr().cast(), len: data.len() as u64 };
        let args: Vec<Arg> = buffers.iter_mut().map(slice).collect();
        // SAFETY: the kernels of these tests take slices of `T`.
        unsafe { self.program.run(&Launch { args: &args, ..self.launch }) }
    }

    /// What the kernel leaves in its one buffer, which starts as zeros.
    fn output(&self, len: usize) -> Result<Vec<u32>, Error> {
        let mut buffers = [vec![0; len]];
        self.on(&mut buffers)?;
        let [output] = buffers;
        Ok(output)
    }

    /// The output, which must be the same in both modes.
    fn clean(self, len: usize) -> Vec<u32> {
        let plain = self.output(len).unwrap();
        assert_eq!(self.checked().output(len).unwrap_or_else(|error| panic!("{error}")), plain);
        plain
    }

    fn defect(&self, len: usize) -> Defect {
        match self.output(len) {
            Err(Error::Defect(defect)) => *defect,
            other => panic!("expected a defect, found {other:?}"),
        }
    }
}

/// A kernel that writes `out`. `t` is the thread's index and `mine` its element, and `body` starts on line 2.
fn with_output(body: &str) -> String {
    let start =
        "t = thread_idx_x() t64 = cast.u64(t) b = block_idx_x() mine = element(out, stride_start(), 4)";
    format!("kernel k(out: &mut [u32]) {{ {start}\n{body}\n}}")
}

fn run(body: &str, blocks: u32, threads: u32) -> Run {
    kernel(&with_output(body), blocks, threads)
}

fn table(len: u32, entry: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..len).map(entry).collect()
}
