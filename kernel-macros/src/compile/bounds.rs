//! Evaluates and checks a kernel's launch bounds.

use crate::failure::{Failure, Kind, Result, Site};
use crate::lower::Constant;
use crate::program::{Def, Program};
use crate::types::Ty;
use kernel_ir::ir::Options;
use std::rc::Rc;

/// The most that a multiprocessor of any GPU holds at once.
const RESIDENT_THREADS: u32 = 2048;
const RESIDENT_BLOCKS: u32 = 32;

/// Takes the items that hold `block`, `max_threads`, `min_blocks` and `cluster`. Those that are generic take `args`.
pub fn evaluate(
    program: &Program,
    [block, threads, blocks, cluster]: [Option<Def>; 4],
    args: &[Ty],
    options: &mut Options,
) -> Result<()> {
    options.block = block.map(|def| block_shape(program, def, args)).transpose()?;
    options.cluster = cluster.map(|def| cluster_shape(program, def, args)).transpose()?;
    let help = "a block has at most 1024 threads";
    options.max_threads =
        threads.map(|def| count(program, def, args, "max_threads", 1024, help)).transpose()?;
    if let Some(def) = blocks {
        let threads = options.block.map(|block| block.iter().product()).or(options.max_threads).unwrap_or(1);
        let most = RESIDENT_BLOCKS.min(RESIDENT_THREADS / threads.next_multiple_of(32));
        let help = format!("no GPU's multiprocessor holds more than {most} blocks of {threads} threads");
        options.min_blocks = Some(count(program, def, args, "min_blocks", most, &help)?);
    }
    Ok(())
}

/// rustc never sees an option, so a failure to evaluate one is ours to report, unless it lies in another const.
fn value(program: &Program, def: Def, args: &[Ty]) -> Result<Rc<Constant>> {
    program.constant(def, args[..program.arity(def)].to_vec()).map_err(|failure| match &*failure.kind {
        Kind::Unevaluable { message, help, .. } if failure.callers.is_empty() => {
            let callers = vec![program.site(def)];
            Failure { callers, ..failure.site.refuse(message, help) }
        }
        _ => failure,
    })
}

fn count(program: &Program, def: Def, args: &[Ty], option: &str, most: u32, help: &str) -> Result<u32> {
    match &*value(program, def, args)? {
        Constant::Scalars(sides) if (1..=most.into()).contains(&sides[0]) && sides[1..] == [1, 1] => {
            Ok(sides[0] as u32)
        }
        _ => Err(program.site(def).refuse(format!("`{option}` must be a number from 1 to {most}"), help)),
    }
}

fn cluster_shape(program: &Program, def: Def, args: &[Ty]) -> Result<[u32; 3]> {
    let fits = |side: &u128| (1..=8).contains(side);
    match &*value(program, def, args)? {
        Constant::Scalars(sides) if sides.iter().all(fits) && fits(&sides.iter().product()) => {
            Ok([0, 1, 2].map(|axis| sides[axis] as u32))
        }
        _ => Err(program.site(def).refuse("a cluster has from 1 to 8 blocks", "write `2` or `[2, 2]`")),
    }
}

fn block_shape(program: &Program, def: Def, args: &[Ty]) -> Result<[u32; 3]> {
    let site: Site = program.site(def);
    match &*value(program, def, args)? {
        Constant::Scalars(sides)
            if sides.iter().all(|side| (1..=1024).contains(side))
                && sides[2] <= 64
                && sides.iter().product::<u128>() <= 1024 =>
        {
            Ok([0, 1, 2].map(|axis| sides[axis] as u32))
        }
        _ => Err(site.refuse(
            "a block has from 1 to 1024 threads, and at most 64 in its third dimension",
            "choose a size in that range: the grid has as many blocks as a launch needs",
        )),
    }
}
