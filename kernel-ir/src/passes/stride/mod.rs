//! Gives `grid_stride` loops accesses of 16 bytes, by handing each thread *chunks* of adjacent indices.
//!
//! The indices below a loop's *bulk* go to the threads chunk by chunk, in a wide copy of the loop. The loop itself
//! then takes the rest, one by one. The bulk is 0 unless every slice is aligned and long enough, so such a launch
//! runs as written, and faults as written.
//!
//! All of a kernel's loops are widened or none is, and the bulk depends only on the number of indices and on the
//! launch. So loops over equally many indices give each to the same thread.

mod bulk;
mod code;
mod invariants;
mod loops;
mod streams;
mod widen;

pub use loops::constant_turns;

use crate::analysis::roots::Roots;
use crate::ir::{Module, Unroll};
use invariants::Invariants;
use loops::Shape;
use streams::Body;

/// The widest access of a GPU.
const ACCESS_BYTES: u64 = 16;
/// The most operations in a turn of a wide loop, once its elements are spelt out.
const MAX_TURN: u64 = 1300;
/// A thread should have this many bytes of loads in flight, in at most so many chunks.
const BYTES_IN_FLIGHT: u64 = 64;
const MAX_CHUNKS: u64 = 4;
/// Several chunks to a turn are worth this many operations. A longer turn hides its loads by itself.
const MAX_REPEATED: u64 = 400;
const LIGHT_TURN: u64 = 150;
const REDUCED_CHUNKS: u64 = 256;

struct Plan {
    /// The indices in a chunk: a power of two, and at least 2.
    width: u64,
    loops: Vec<(Shape, Body)>,
}

/// Gives whether anything changed.
pub fn widen(module: &mut Module) -> bool {
    let Some(plan) = plan(module) else { return false };
    let function = &mut module.functions[0];
    let mut body = std::mem::take(&mut function.body);
    let invariants = Invariants::new(&module.params, function, &body);
    let mut code = code::Code { function, out: Vec::new(), loc: module.loc };
    let launch = bulk::Launch::new(&mut code, &plan, invariants);
    widen::region(&mut code, &mut body, &plan, &launch);
    code.out.append(&mut body);
    code.function.body = code.out;
    true
}

/// How many indices a thread should get in a large launch, or 1 if the kernel is not widened.
pub fn indices_per_thread(module: &Module) -> u32 {
    let Some(plan) = plan(module) else { return 1 };
    let chunks = plan.loops.iter().map(|(shape, body)| match shape.params.len() {
        // What a thread has gathered usually ends in an atomic, for which all threads queue.
        2.. => REDUCED_CHUNKS,
        // A second chunk halves the cost of starting a thread, which shows once arithmetic is plentiful.
        _ => plan.chunks(shape, body).max(1 + u64::from(body.size * plan.width > LIGHT_TURN)),
    });
    (plan.width * chunks.max().unwrap_or(1)) as u32
}

fn plan(module: &Module) -> Option<Plan> {
    let function = &module.functions[0];
    let shapes = loops::find(function)?;
    let (roots, invariants) =
        (Roots::new(function), Invariants::new(&module.params, function, &function.body));
    let study = |shape: Shape| streams::study(module, &roots, &invariants, &shape).map(|body| (shape, body));
    let loops: Vec<_> = shapes.into_iter().map(study).collect::<Option<_>>()?;
    let element = loops.iter().flat_map(|(_, body)| &body.streams).map(|stream| stream.stride).max()?;
    let size = loops.iter().map(|(_, body)| body.size).max()?;
    let width = (ACCESS_BYTES / element).min(1 << (MAX_TURN / size).ilog2());
    Some(Plan { width, loops })
}

impl Plan {
    /// How many chunks a turn loads before it uses the first.
    fn chunks(&self, shape: &Shape, body: &Body) -> u64 {
        let loaded = body.streams.iter().filter(|stream| stream.is_loaded);
        let bytes: u64 = loaded.map(|stream| stream.stride * self.width).sum();
        match shape.unroll {
            Unroll::By(count) => MAX_CHUNKS.min(count.into()),
            // A kernel that stores gets a thread for each chunk, and so has its loads in flight side by side.
            _ if bytes == 0 || body.streams.iter().any(|stream| stream.stored != 0) => 1,
            _ => (BYTES_IN_FLIGHT / bytes).min(MAX_REPEATED / (body.size * self.width)).clamp(1, MAX_CHUNKS),
        }
    }
}
