//! Checks that a kernel's block can hold its tiles, and that its threads agree on them.

use super::kernel::{MAX_SHARED_BYTES, static_shared_bytes};
use super::outcome;
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic::{DynamicShared, DynamicSharedBytes, TileCollective};
use crate::invalid::{InvalidIr, Violation};
use crate::ir::{Loc, Module, Op, walk};
use crate::tiles::MAX_STAGES;

pub(crate) fn before_allocation(module: &Module) -> Result<(), InvalidIr> {
    let (entry, mut violations) = (&module.functions[0], Vec::new());
    let mut refuse = |loc: Loc, message: String, help: &str| {
        violations.push(Violation::at(module, loc, message, help.to_owned()));
    };
    let Some([threads, 1, 1]) = module.options.block.filter(|block| block[0] % 32 == 0) else {
        let message = "a kernel with tiles needs a fixed block: one row of whole warps";
        refuse(module.loc, message.to_owned(), "write `#[kernel(block = 128)]`, or another multiple of 32");
        return outcome(violations);
    };
    let mut highest = (0, module.loc);
    walk(&entry.body, &mut |inst| match inst.op {
        Op::Intrinsic(DynamicShared | DynamicSharedBytes) => {
            let message = "a kernel with tiles cannot use dynamic shared memory, since the tiles take it";
            refuse(inst.loc, message.to_owned(), "use `shared()`");
        }
        Op::Intrinsic(TileCollective) if entry.constant(inst.args[1]) > Some(highest.0) => {
            highest = (entry.constant(inst.args[1]).unwrap_or(0), inst.loc);
        }
        _ => {}
    });
    let (rows, loc) = highest;
    if rows > threads.into() {
        let message =
            format!("a `Tile` has at most a row for each of the block's {threads} threads, not {rows}");
        refuse(
            loc,
            message,
            "use a larger block or fewer rows; two threads for each row are usually fastest",
        );
    }
    outcome(violations)
}

pub(super) fn violations(module: &Module, uniformity: &Uniformity) -> Vec<Violation> {
    let Some(tiles) = &module.tiles else { return Vec::new() };
    let mut violations = Vec::new();
    let mut refuse = |loc: Loc, message: String, help: &str| {
        violations.push(Violation::at(module, loc, message, help.to_owned()));
    };
    let stages: u64 = tiles.sites.iter().map(|site| u64::from(site.stages)).sum();
    if stages > MAX_STAGES.into() {
        let message =
            format!("this kernel's tiles have {stages} stages in all, but the limit is {MAX_STAGES}");
        refuse(module.loc, message, "use fewer; each call that puts a tile in shared memory counts as one");
    }
    if tiles.sites.iter().filter(|site| site.has_pair).count() > 1 {
        let message = "this kernel calls `common_tiles` in more than one place";
        refuse(
            module.loc,
            message.to_owned(),
            "keep it for the largest tiles, and use `tiles` for the others",
        );
    }
    let bytes = static_shared_bytes(module) + tiles.bytes(1);
    if bytes > MAX_SHARED_BYTES {
        let message = format!(
            "this kernel needs {bytes} bytes of shared memory with one stage of each tile, but the limit is \
             {MAX_SHARED_BYTES}"
        );
        refuse(module.loc, message, "use smaller tiles");
    }
    // What follows from a split block has its own error.
    let is_whole = uniformity.divergent_barriers().is_empty();
    walk(&module.functions[0].body, &mut |inst| {
        if is_whole && inst.op == Op::Intrinsic(TileCollective) && !uniformity.is_uniform(inst.args[0]) {
            let message = "the whole block moves a tile, but its view or its corner depends on the thread";
            refuse(inst.loc, message.to_owned(), "compute them from arguments and `block_idx()`");
        }
    });
    violations
}
