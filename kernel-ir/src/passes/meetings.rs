//! Takes a warpgroup's meetings out of the loops that no thread can leave by itself.
//!
//! A `tile_meet` comes before each product, so that none starts in a warpgroup that has lost a thread to a panic. One is
//! enough for a whole loop, if the loop must end and each of its checks fails in all threads or in none:
//!
//! ```text
//! loop l(i) {                        tile_meet()
//!   tile_meet(); multiply     =>     loop l(i) { multiply; check(lt(i, n)); continue l(i + 1) }
//!   check(lt(i, n))
//!   continue l(i + 1)
//! }
//! ```

use super::edit::effect;
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic::TileMeet;
use crate::ir::{Function, Inst, Label, Op, Region, walk};

const MEET: Op = Op::Intrinsic(TileMeet);

pub(super) fn hoist(function: &mut Function) {
    let (uniformity, mut whole) = (Uniformity::new(function), Vec::new());
    walk(&function.body, &mut |inst| {
        let Op::Loop { label, .. } = inst.op else { return };
        let (mut meets, mut loses) = (false, false);
        walk(std::slice::from_ref(inst), &mut |inst| {
            meets |= inst.op == MEET;
            loses |= may_end_some(inst, &uniformity);
        });
        whole.extend((meets && !loses && !uniformity.is_split_at(inst)).then_some(label));
    });
    move_out(&mut function.body, &whole);
}

fn may_end_some(inst: &Inst, uniformity: &Uniformity) -> bool {
    match &inst.op {
        // Each thread of such a loop watches for a panic by itself.
        Op::Loop { ends, .. } => !ends,
        Op::Check(_) => uniformity.is_split_at(inst) || !uniformity.is_uniform(inst.args[0]),
        // The analysis counts no split for a branch whose one side only ends.
        Op::Fault(_) => true,
        // Lanes that wait at different places panic.
        Op::Intrinsic(op) => op.is_meeting() && inst.op != MEET && uniformity.is_split_at(inst),
        op => matches!(op, Op::Foreign(_)),
    }
}

fn move_out(region: &mut Region, whole: &[Label]) {
    let mut before_loop = None;
    for inst in region.iter_mut() {
        match &mut inst.op {
            Op::Loop { label, body, .. } if whole.contains(label) => {
                remove(body);
                before_loop = Some(effect(MEET, Vec::new(), inst.loc));
            }
            op => op.region_mut().into_iter().for_each(|inner| move_out(inner, whole)),
        }
    }
    // A loop is the last of its region.
    let last = region.len() - 1;
    region.splice(last..last, before_loop);
}

fn remove(region: &mut Region) {
    region.retain(|inst| inst.op != MEET);
    region.iter_mut().filter_map(|inst| inst.op.region_mut()).for_each(remove);
}
