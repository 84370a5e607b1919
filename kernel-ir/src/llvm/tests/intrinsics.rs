//! Every intrinsic at every type, so that a new entry of the table is compiled and assembled at once.

use super::{Ptx, emit};
use crate::intrinsic::{Class, Effect, Intrinsic, Operand, meaning};
use crate::ir::Type::{self, *};
use crate::llvm::{lower, machine};

const TYPES: [Type; 14] = [Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64, Ptr];

/// The pairs of `T` and `U` that an intrinsic takes.
fn instances(intrinsic: Intrinsic) -> Vec<(Type, Type)> {
    let class = intrinsic.info().class;
    let number = |ty| Class::Number.contains(ty);
    let allowed = |&(t, u): &(Type, Type)| match intrinsic {
        Intrinsic::Cast if t.is_float() != u.is_float() && t.size().max(u.size()) == 16 => false,
        Intrinsic::Cast => {
            (number(t) && number(u))
                || (t == Bool && u.is_int())
                || [(Ptr, U64), (U64, Ptr)].contains(&(t, u))
        }
        Intrinsic::Bitcast => number(t) && number(u) && t.size() == u.size(),
        Intrinsic::MulHigh if t.size() == 16 => false,
        _ => t == u && if class == Class::Fixed { t == U32 } else { class.contains(t) },
    };
    TYPES.iter().flat_map(|&t| TYPES.map(|u| (t, u))).filter(allowed).collect()
}

/// Statements that apply each instance to values from `x` and store the results in `y`.
fn statements(intrinsic: Intrinsic, memory: &str, offset: &mut usize) -> String {
    let (info, mut text) = (intrinsic.info(), String::new());
    for (t, u) in instances(intrinsic) {
        let mut args = Vec::new();
        for &operand in info.params {
            *offset += 16;
            args.push(match operand {
                Operand::Is(Ptr) => memory.to_owned(),
                Operand::Is(ty) => format!("load.{}(field(x, {offset}))", ty.name()),
                Operand::T | Operand::U => format!("load.{}(field(x, {offset}))", t.name()),
            });
        }
        let suffix = if info.result == Some(Operand::U) { format!(".{}", u.name()) } else { String::new() };
        let call = format!("{}{suffix}({})", info.name, args.join(", "));
        let loads = info.result == Some(Operand::T) && !info.params.contains(&Operand::T);
        let call = if loads { call.replacen('(', &format!(".{}(", t.name()), 1) } else { call };
        *offset += 16;
        text +=
            &if info.result.is_some() { format!("store(field(y, {offset}), {call})\n") } else { call + "\n" };
    }
    text
}

fn approximates(intrinsic: Intrinsic) -> bool {
    intrinsic.info().name.ends_with("_approx")
}

fn compile_all(wanted: fn(Effect) -> bool, memory: &str) -> Ptx {
    let (mut body, mut offset) = (String::new(), 0);
    for &intrinsic in Intrinsic::ALL.iter().filter(|intrinsic| wanted(intrinsic.info().effect)) {
        let is_special = matches!(
            intrinsic,
            Intrinsic::InlinePtx | Intrinsic::ParamAddress | Intrinsic::MapAddress | Intrinsic::TileMeet
        );
        if !approximates(intrinsic) && !is_special && !intrinsic.is_for_passes() {
            body += &statements(intrinsic, memory, &mut offset);
        }
    }
    let head =
        "kernel k(x: &[u128], y: &mut [u128], n: u64, c: bool) {\nslot own: [u64; 8]\nshared tile: [u64; 8]";
    let variants = emit(&format!("{head}\n{body}}}"));
    for variant in &variants {
        Ptx::from(variant)
            .lacks("call")
            .lacks("@@")
            .lacks("$0")
            .lacks(".approx")
            .lacks(".ftz")
            .has("st.global");
    }
    variants.last().unwrap().into()
}

#[test]
fn arithmetic_needs_no_library() {
    compile_all(|effect| matches!(effect, Effect::Pure | Effect::Partial), "y");
}

#[test]
fn approximations_are_the_hardware_s() {
    let wanted = Intrinsic::ALL.iter().filter(|&&intrinsic| approximates(intrinsic));
    let mut offset = 0;
    let body: String = wanted.map(|&intrinsic| statements(intrinsic, "y", &mut offset)).collect();
    let variants = emit(&format!("kernel k(x: &[u128], y: &mut [u128]) {{\n{body}}}"));
    Ptx::from(&variants[0]).has("ex2.approx.ftz.f32").has("rcp.approx.ftz.f64").has("tanh.approx.f32");
}

#[test]
fn positions_and_collectives() {
    use Effect::*;
    compile_all(|effect| matches!(effect, PerLaunch | PerBlock | PerThread | Warp | Block), "y");
}

#[test]
fn atomics_name_their_space() {
    let atomics = |memory| compile_all(|effect| effect == Effect::Memory, memory);
    atomics("y").has("atom.global.min.s64").lacks("atom.shared").lacks("isspacep");
    atomics("&tile").has("atom.shared.max.u32").lacks("atom.global").lacks("isspacep");
    atomics("select(c, y, &tile)").has("atom.exch.b64").lacks("isspacep");
}

#[test]
fn atomics_on_locals_are_plain() {
    let atomics = |memory| compile_all(|effect| effect == Effect::Memory, memory);
    atomics("element(&own, n, 8)").lacks("atom.").lacks("relaxed");
    atomics("select(c, y, &own)").has("isspacep.local").has("atom.add.u32");
}

/// The bits of a few values at which operations tend to differ.
fn edges(ty: Type) -> [u128; 7] {
    let floats = [-0.0, 2.5, -1.5, 1e-40, f64::NAN, 3e38, 0.1];
    let sign = 1 << (ty.bits() - 1);
    match ty {
        F32 => floats.map(|float| (float as f32).to_bits().into()),
        F64 => floats.map(|float| float.to_bits().into()),
        _ => [0, 3, sign, sign - 1, u128::MAX, 131, 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835]
            .map(|bits| ty.truncate(bits)),
    }
}

/// Whether LLVM, given the arguments through memory so that our passes cannot fold them, finds each result
/// to be what the CPU device gives, with `error` added.
fn llvm_agrees(intrinsic: Intrinsic, instances: &[(Type, Type)], error: u128) -> bool {
    let (info, mut body) = (intrinsic.info(), String::new());
    for (&(t, u), case) in instances.iter().flat_map(|pair| (0..10).map(move |case| (pair, case))) {
        let resolve = |operand| match operand {
            Operand::T => t,
            Operand::U => u,
            Operand::Is(ty) => ty,
        };
        let pick = |(index, &operand): (usize, _)| {
            let ty = resolve(operand);
            (ty, edges(ty)[(case + index * if case < 7 { 2 } else { 7 }) % 7])
        };
        let args: Vec<_> = info.params.iter().enumerate().map(pick).collect();
        let result = resolve(info.result.unwrap());
        let Some(expected) = meaning::eval(intrinsic, &args, result) else { continue };
        let is_nan = meaning::eval(Intrinsic::Ne, &[(result, expected); 2], Bool) == Some(1);
        if is_nan {
            continue;
        }
        let mut loads = Vec::new();
        for (index, (ty, bits)) in args.iter().enumerate() {
            body += &format!("store(field(y, {}), {}({bits:#x}))\n", 16 * index, ty.name());
            loads.push(format!("load.{}(field(y, {}))", ty.name(), 16 * index));
        }
        let suffix = if info.result == Some(Operand::U) { format!(".{}", u.name()) } else { String::new() };
        let bits = format!("u{}", 8 * result.size());
        let expected = result.truncate(expected.wrapping_add(error));
        body += &format!("store(y, {}{suffix}({}))\n", info.name, loads.join(", "));
        body += &format!("if ne(load.{bits}(y), {bits}({expected:#x})) {{ return }}\n");
    }
    let source = format!("kernel k(y: &mut [u128]) {{\n{body}barrier()\n}}");
    let valid = crate::compile(crate::text::parse(&source).unwrap()).unwrap();
    let lowered = lower::lower(&valid).unwrap();
    let ptx = machine::compile(&lowered.text).unwrap().fill(machine::BASE, &lowered.uses);
    ptx.contains("bar.sync") && !ptx.contains("bra")
}

#[test]
fn llvm_computes_what_the_cpu_device_does() {
    use Intrinsic::*;
    for &intrinsic in Intrinsic::ALL {
        let info = intrinsic.info();
        let mut instances = instances(intrinsic);
        // LLVM cannot fold what is written as PTX.
        let as_ptx =
            |t: Type, u: Type| matches!(intrinsic, Min | Max) || (intrinsic == Cast && t != u && u.is_int());
        instances.retain(|&(t, u)| t != Ptr && u != Ptr && !(t.is_float() && as_ptx(t, u)));
        if matches!(info.effect, Effect::Pure | Effect::Partial) && info.ptx.is_none() {
            assert!(llvm_agrees(intrinsic, &instances, 0), "{}", info.name);
        }
    }
    assert!(!llvm_agrees(Add, &[(U32, U32)], 1));
}
