//! Lays out a kernel's tiles in shared memory, and finds the tensor maps that its launch must make.
//!
//! ```text
//! kernel "k"(a: &[..], rows, columns, stride) {             slot s0: 32 bytes
//!   loop {                                                  store(&s0, dynamic_shared() + 1024), ..
//!     site = tile_site(8192, 4)                      =>     loop {
//!     map = tile_map(a, rows, columns, stride, ..)            site = &s0
//!                                                             map = map_address(0)
//! ```
//!
//! A site's state is a local that is set up once, so it outlasts each use of the site, and folds where there is only one.
//! The library's `Site` has the same fields. [`crate::tiles`] has the layout.

use super::edit::{Emitter, Renaming, effect, walk_mut};
use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{
    Function, Inst, MessageId, Module, Op, Region, Slot, SlotId, SlotSpace, Type, Value, has, walk,
};
use crate::message::{Message, Piece};
use crate::tiles::{self, Map, Product, Site, Tiles};

/// The state is a pointer to the buffers, one to a word that all sites share, and then words: how many buffers, the number
/// of the first among all stages, the site's number, whether it has a pair, whether it is in use, and the library's own.
const WORDS: u64 = 16;
const STATE_BYTES: u64 = WORDS + 4 * 14;
const IN_USE: u64 = WORDS + 4 * 4;

const FORGOTTEN: &str = "a tile or a pipeline was never dropped, so its copies may be in flight";

pub fn has_tiles(function: &Function) -> bool {
    has(function, |op| matches!(op, Op::Intrinsic(op) if op.is_for_tiles()))
}

/// Leaves only `tile_collective`, for the validator.
pub(super) fn allocate(module: &mut Module) {
    let maps = resolve_maps(module);
    let has_neighbour = module.options.cluster.is_some_and(|sides| sides.iter().product::<u32>() % 2 == 0);
    let function = &mut module.functions[0];
    let mut calls = Vec::new();
    walk(&function.body, &mut |inst| {
        if inst.op == Op::Intrinsic(TileSite) {
            let [bytes, stages, wants_pair] =
                [0, 1, 2].map(|at| function.constant(inst.args[at]).unwrap_or(1) as u32);
            let has_pair = has_neighbour && wants_pair == 1;
            calls.push((
                inst.results[0],
                Site { bytes: bytes.next_multiple_of(tiles::ALIGN), stages, has_pair },
            ));
        }
    });
    let tiles = Tiles { sites: calls.iter().map(|call| call.1).collect(), maps, has_producer: false };

    let (mut code, mut renaming) = (Vec::new(), Renaming::default());
    let mut emitter = Emitter { function, out: &mut code, loc: module.loc };
    let control = emitter.intrinsic(DynamicShared, &[], Type::Ptr);
    let warp = warp_number(&mut emitter);
    let states = set_up(&mut emitter, &tiles, control);
    calls.iter().zip(&states).for_each(|(call, &state)| renaming.set(call.0, state));
    walk(&function.body, &mut |inst| match inst.op {
        Op::Intrinsic(TileControl) => renaming.set(inst.results[0], control),
        Op::Intrinsic(TileWarp) => renaming.set(inst.results[0], warp),
        _ => {}
    });
    walk_mut(&mut function.body, &mut |inst| renaming.rename(&mut inst.args));

    let forgotten = MessageId(module.messages.len() as u32);
    module.messages.push(Message(vec![Piece::Text(FORGOTTEN.to_owned())]));
    code.append(&mut function.body);
    function.body = rewrite(function, code, &mut |emitter, inst| match inst.op {
        Op::Intrinsic(TileSite | TileControl | TileWarp) => {}
        Op::Return => {
            states.iter().for_each(|&state| check_unused(emitter, state, forgotten));
            emitter.out.push(inst);
        }
        _ => emitter.out.push(inst),
    });
    module.tiles = Some(tiles);
}

/// Removes what only the validator needed.
pub(super) fn drop_collectives(function: &mut Function) {
    let body = std::mem::take(&mut function.body);
    function.body = rewrite(function, body, &mut |emitter, inst| {
        emitter.out.extend((inst.op != Op::Intrinsic(TileCollective)).then_some(inst));
    });
}

/// `region` with what `replace` emits for each instruction.
pub(super) fn rewrite(
    function: &mut Function,
    region: Region,
    replace: &mut dyn FnMut(&mut Emitter, Inst),
) -> Region {
    let mut out = Vec::with_capacity(region.len());
    for mut inst in region {
        if let Some(inner) = inst.op.region_mut() {
            *inner = rewrite(function, std::mem::take(inner), replace);
        }
        replace(&mut Emitter { function, out: &mut out, loc: inst.loc }, inst);
    }
    out
}

/// The shuffle shows ptxas that the lanes agree, and it then keeps what follows from it in uniform registers.
fn warp_number(emitter: &mut Emitter) -> Value {
    let thread = emitter.intrinsic(ThreadIdxX, &[], Type::U32);
    let [five, zero] = [5, 0].map(|number| emitter.constant(Type::U32, number));
    let own = emitter.intrinsic(Shr, &[thread, five], Type::U32);
    let first = emitter.intrinsic(Shuffle, &[own, zero], Type::U32);
    emitter.intrinsic(SameInWarp, &[first], Type::U32)
}

/// Gives the address of each site's state.
fn set_up(emitter: &mut Emitter, tiles: &Tiles, control: Value) -> Vec<Value> {
    let given = emitter.intrinsic(DynamicSharedBytes, &[], Type::U32);
    let mut depth = emitter.constant(Type::U32, 1);
    for (deeper, bytes) in (1..).zip(tiles.sizes().take(tiles::MAX_STAGES as usize)).skip(1) {
        let [deeper, bytes] =
            [deeper, bytes.min(u32::MAX.into())].map(|it| emitter.constant(Type::U32, it.into()));
        let fits = emitter.intrinsic(Le, &[bytes, given], Type::Bool);
        depth = emitter.intrinsic(Select, &[fits, deeper, depth], Type::U32);
    }
    let (mut offset, mut first_stage) = (emitter.constant(Type::U32, tiles::ALIGN.into()), 0u32);
    let (shared_word, zero) = (local(emitter, 8), emitter.constant(Type::U32, 0));
    store(emitter, shared_word, 0, zero);
    let state_of = |(number, site): (u32, &Site)| {
        let state = local(emitter, STATE_BYTES);
        let [bytes, stages, first, number, has_pair] =
            [site.bytes, site.stages, first_stage, number, site.has_pair.into()]
                .map(|it| emitter.constant(Type::U32, it.into()));
        let buffers =
            if site.stages == 1 { stages } else { emitter.intrinsic(Min, &[depth, stages], Type::U32) };
        let index = emitter.intrinsic(Cast, &[offset], Type::U64);
        let memory = emitter.value(Op::Element { stride: 1 }, &[control, index], Type::Ptr);
        store(emitter, state, 0, memory);
        store(emitter, state, 8, shared_word);
        let words = [buffers, first, number, has_pair].into_iter().chain(std::iter::repeat(zero));
        (WORDS..STATE_BYTES)
            .step_by(4)
            .zip(words)
            .for_each(|(offset, word)| store(emitter, state, offset, word));
        let ring = emitter.intrinsic(Mul, &[buffers, bytes], Type::U32);
        offset = emitter.intrinsic(Add, &[offset, ring], Type::U32);
        first_stage = first_stage.saturating_add(site.stages);
        state
    };
    (0..).zip(&tiles.sites).map(state_of).collect()
}

fn local(emitter: &mut Emitter, size: u64) -> Value {
    let slot = SlotId(emitter.function.slots.len() as u32);
    emitter.function.slots.push(Slot { size, align: 8, space: SlotSpace::Local, cleared: false });
    emitter.value(Op::Slot(slot), &[], Type::Ptr)
}

fn store(emitter: &mut Emitter, state: Value, offset: u64, value: Value) {
    let (field, align) =
        (emitter.value(Op::Field(offset), &[state], Type::Ptr), emitter.function.ty(value).size());
    emitter.out.push(effect(Op::Store { align }, vec![field, value], emitter.loc));
}

fn check_unused(emitter: &mut Emitter, state: Value, message: MessageId) {
    let field = emitter.value(Op::Field(IN_USE), &[state], Type::Ptr);
    let in_use = emitter.value(Op::Load { align: 4 }, &[field], Type::U32);
    let zero = emitter.constant(Type::U32, 0);
    let is_unused = emitter.intrinsic(Eq, &[in_use, zero], Type::Bool);
    emitter.out.push(effect(Op::Check(message), vec![is_unused], emitter.loc));
}

/// Answers `tile_map`, `tile_slice` and `tile_knows`, and gives the maps.
fn resolve_maps(module: &mut Module) -> Vec<Map> {
    let function = &mut module.functions[0];
    let launch = Launch::new(function, &module.params);
    let (mut maps, mut renaming) = (Vec::new(), Renaming::default());
    let body = std::mem::take(&mut function.body);
    function.body = rewrite(function, body, &mut |emitter, inst| {
        let answer = match inst.op {
            Op::Intrinsic(TileKnows) => {
                emitter.constant(Type::Bool, launch.product(emitter.function, inst.args[0]).is_some().into())
            }
            Op::Intrinsic(TileSlice) => match launch.slice(inst.args[0]) {
                Some(at) => emitter.intrinsic(Cast, &[emitter.function.params[at]], Type::U64),
                None => emitter.constant(Type::U64, 0),
            },
            Op::Intrinsic(TileMap) => {
                let number =
                    launch.map(emitter.function, &inst.args).and_then(|map| number_of(&mut maps, map));
                match number.map(|number| emitter.constant(Type::U32, number as u128)) {
                    Some(number) => emitter.intrinsic(MapAddress, &[number], Type::U64),
                    None => emitter.constant(Type::U64, 0),
                }
            }
            _ => return emitter.out.push(inst),
        };
        renaming.set(inst.results[0], answer);
    });
    walk_mut(&mut function.body, &mut |inst| renaming.rename(&mut inst.args));
    maps
}

/// `None` if there is no room for it.
fn number_of(maps: &mut Vec<Map>, map: Map) -> Option<usize> {
    let number = maps.iter().position(|known| *known == map).unwrap_or(maps.len());
    maps.extend((number == maps.len() && number < tiles::MAX_MAPS).then_some(map));
    (number < maps.len()).then_some(number)
}

/// What the host knows of the entry's values.
struct Launch {
    roots: Roots,
    /// For each of the entry's values, its parameter and the position of that.
    params: Vec<(usize, Param)>,
    /// The operation that gives each value, if that may be part of a product.
    operations: Vec<Option<(Intrinsic, [Value; 2])>>,
}

impl Launch {
    fn new(function: &Function, params: &[Param]) -> Launch {
        let mut operations = vec![None; function.values.len()];
        walk(&function.body, &mut |inst| {
            if let Op::Intrinsic(op @ (Mul | Shl | Cast)) = inst.op {
                operations[inst.results[0].index()] =
                    Some((op, [inst.args[0], inst.args[inst.args.len() - 1]]));
            }
        });
        let params =
            params.iter().enumerate().flat_map(|(at, &param)| param.types().map(move |_| (at, param)));
        Launch { roots: Roots::new(function), params: params.collect(), operations }
    }

    /// The position among the entry's values of the one slice that `pointer` is into. The copy engine would not see the
    /// kernel's own writes, so that is not a mutable one.
    fn slice(&self, pointer: Value) -> Option<usize> {
        let [Root::Param(at)] = *self.roots.of(pointer) else { return None };
        matches!(self.params[at].1, Param::Slice { mutable: false, .. }).then_some(at)
    }

    fn product(&self, function: &Function, value: Value) -> Option<Product> {
        let (mut product, mut pending) = (Product { factor: 1, params: Vec::new() }, vec![value]);
        // A value that is squared again and again has too many factors.
        for _ in 0..16 {
            let Some(value) = pending.pop() else { return Some(product) };
            let is_wide = function.ty(value) == Type::U64;
            if let Some(bits) = function.constant(value) {
                product.factor = product.factor.wrapping_mul(bits as u64);
            } else if let Some(at) = function.params.iter().position(|&param| param == value) {
                let (position, Param::Scalar(Type::U32 | Type::U64)) = self.params[at] else { return None };
                product.params.push(position);
            } else {
                match self.operations.get(value.index()).copied().flatten().filter(|_| is_wide)? {
                    (Mul, factors) => pending.extend(factors),
                    (Shl, [shifted, by]) => {
                        product.factor = product.factor.wrapping_shl(function.constant(by)? as u32);
                        pending.push(shifted);
                    }
                    (_, [narrow, _]) => pending.push(narrow),
                }
            }
        }
        None
    }

    fn map(&self, function: &Function, args: &[Value]) -> Option<Map> {
        let [pointer, rows, columns, stride, element_size, tile_rows, tile_columns] = *args else {
            return None;
        };
        let unbounded = || Product { factor: tiles::UNBOUNDED, params: Vec::new() };
        Some(Map {
            slice: self.params[self.slice(pointer)?].0,
            rows: self.product(function, rows).unwrap_or_else(unbounded),
            columns: self.product(function, columns).unwrap_or_else(unbounded),
            stride: self.product(function, stride)?,
            element_size: function.constant(element_size)? as u32,
            tile_rows: function.constant(tile_rows)? as u32,
            tile_columns: function.constant(tile_columns)? as u32,
        })
    }
}
