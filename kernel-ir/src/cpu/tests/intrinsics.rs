//! Each intrinsic gives what `meaning` says, in every lane and as a uniform value.

use super::{Arg, Launch, Program, Run, Target, kernel, run, table, valid, with_output};
use crate::cpu::{atomic::Atomic, inputs::is_geometry};
use crate::intrinsic::meaning::eval;
use crate::intrinsic::{Effect, Intrinsic, Operand};
use crate::ir::Type::{self, *};
use crate::{text, verify::verify};

const TYPES: [Type; 14] = [Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64, Ptr];

fn edges(ty: Type) -> Vec<u128> {
    let floats =
        [0.0, -0.0, 1.0, -2.5, 0.5, 1e-40, 5e-324, 3e9, -1e19, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    let top = 1u128 << (ty.bits() - 1);
    match ty {
        Bool => vec![0, 1],
        F32 => floats.map(|x| (x as f32).to_bits().into()).into(),
        F64 => floats.map(|x| x.to_bits().into()).into(),
        _ => [0, 1, 7, 32, 65, top - 1, top, u128::MAX, u128::MAX / 7].map(|n| ty.truncate(n)).into(),
    }
}

fn is_nan(ty: Type, bits: u128) -> bool {
    (ty == F32 && f32::from_bits(bits as u32).is_nan()) || (ty == F64 && f64::from_bits(bits as u64).is_nan())
}

/// Every way to fill in the types that the verifier accepts.
fn signatures(intrinsic: Intrinsic) -> Vec<(Vec<Type>, Type)> {
    let info = intrinsic.info();
    let mut found = Vec::new();
    for (t, u) in TYPES.into_iter().flat_map(|t| TYPES.map(|u| (t, u))) {
        let ty = |operand: &Operand| match *operand {
            Operand::T => t,
            Operand::U => u,
            Operand::Is(ty) => ty,
        };
        let signature = (info.params.iter().map(ty).collect::<Vec<_>>(), ty(&info.result.unwrap()));
        let args: Vec<_> = signature.0.iter().map(|ty| format!("any({})", ty.name())).collect();
        let source = format!("kernel k() {{ {}.{}({}) }}", info.name, signature.1.name(), args.join(","));
        if !found.contains(&signature) && verify(&text::parse(&source).unwrap()).is_ok() {
            found.push(signature);
        }
    }
    found
}

/// A kernel that applies the intrinsic to `operands`. Pointers go through memory as integers.
fn apply(intrinsic: Intrinsic, params: &[Type], result: Type, operands: &[String]) -> String {
    let args = params.iter().zip(operands).map(|(&ty, operand)| match ty {
        Ptr => format!("cast.ptr({operand})"),
        _ => operand.clone(),
    });
    let value =
        format!("{}.{}({})", intrinsic.info().name, result.name(), args.collect::<Vec<_>>().join(", "));
    if result == Ptr { format!("cast.u64({value})") } else { value }
}

#[test]
fn pure_intrinsics_agree_with_their_meaning() {
    let pure = Intrinsic::ALL.iter().filter(|it| matches!(it.info().effect, Effect::Pure | Effect::Partial));
    for &intrinsic in pure {
        let signatures = signatures(intrinsic);
        assert!(!signatures.is_empty(), "{intrinsic:?}");
        for (params, result) in signatures {
            let mut cases = vec![Vec::new()];
            for &ty in &params {
                let extend = |case: &Vec<_>| {
                    edges(ty).into_iter().map(|n| [&case[..], &[(ty, n)]].concat()).collect::<Vec<_>>()
                };
                cases = cases.iter().flat_map(extend).collect();
            }
            cases.retain(|case| {
                intrinsic.info().effect == Effect::Pure || eval(intrinsic, case, result).is_some()
            });
            let wide = in_lanes(intrinsic, &params, result, &cases);
            let uniform = as_uniform(intrinsic, &params, result, &cases);
            for (index, case) in cases.iter().enumerate() {
                let expected = eval(intrinsic, case, result).unwrap();
                // Rust leaves the sign and payload of a computed NaN open.
                let agrees = |found| found == expected || (is_nan(result, found) && is_nan(result, expected));
                assert!(
                    agrees(wide[index]) && agrees(uniform[index]),
                    "{intrinsic:?}{case:x?} -> {result:?}"
                );
            }
        }
    }
}

fn stored(ty: &Type) -> &'static str {
    if *ty == Ptr { "u64" } else { ty.name() }
}

type Case = Vec<(Type, u128)>;

fn in_lanes(intrinsic: Intrinsic, params: &[Type], result: Type, cases: &[Case]) -> Vec<u128> {
    let loads = params
        .iter()
        .map(stored)
        .enumerate()
        .map(|(n, ty)| format!("load.{ty}(field(element(args, i, 48), {}))", 16 * n));
    let value = apply(intrinsic, params, result, &loads.collect::<Vec<_>>());
    let source = format!(
        "kernel k(args: &[u128], out: &mut [u128]) {{
            i = stride_start() if le(out.len, i) {{ return }} store(element(out, i, 16), {value}) }}"
    );
    let args = cases.iter().flat_map(|case| [0, 1, 2].map(|n| case.get(n).map_or(0, |arg| arg.1)));
    let mut buffers = [args.collect(), vec![0u128; cases.len()]];
    kernel(&source, cases.len().div_ceil(64) as u32, 64).on(&mut buffers).unwrap();
    buffers[1].clone()
}

fn as_uniform(intrinsic: Intrinsic, params: &[Type], result: Type, cases: &[Case]) -> Vec<u128> {
    let declared: String =
        params.iter().map(stored).enumerate().map(|(n, ty)| format!("a{n}: {ty}, ")).collect();
    let value = apply(intrinsic, params, result, &["a0".into(), "a1".into(), "a2".into()]);
    let Run { program, launch } =
        kernel(&format!("kernel k({declared} out: &mut [u128]) {{ store(out, {value}) }}"), 1, 1);
    let run = |case: &Case| {
        let mut out = 0u128;
        let mut args: Vec<_> = case.iter().map(|arg| Arg::Value((&raw const arg.1).cast())).collect();
        args.push(Arg::Slice { data: (&raw mut out).cast(), len: 1 });
        // SAFETY: each argument points to 16 bytes, which is enough for any scalar.
        unsafe { program.run(&Launch { args: &args, ..launch }) }.unwrap();
        out
    };
    cases.iter().map(run).collect()
}

#[test]
fn every_other_intrinsic_has_a_meaning_too() {
    let apart = [
        Intrinsic::InlinePtx,
        Intrinsic::ParamAddress,
        Intrinsic::MapAddress,
        Intrinsic::TileMeet,
        Intrinsic::IsLocal,
        Intrinsic::Prefetch,
    ];
    for &intrinsic in Intrinsic::ALL.iter().filter(|it| !apart.contains(it) && !it.is_for_passes()) {
        let answered = matches!(intrinsic.info().effect, Effect::Pure | Effect::Partial | Effect::Target);
        let known =
            is_geometry(intrinsic) || intrinsic.is_meeting() || Atomic::new(intrinsic, U32, true).is_some();
        let plain = intrinsic.is_fence() || intrinsic.is_hinted_access() || intrinsic.is_note_of_copy();
        assert!(answered || known || plain, "the CPU device lacks {intrinsic:?}");
    }
}

#[test]
fn indices_cover_all_three_axes() {
    let digits =
        ["thread_idx", "block_idx"].map(|name| ["x", "y", "z"].map(|axis| format!("{name}_{axis}()")));
    let number = digits
        .as_flattened()
        .iter()
        .fold("0u32".to_owned(), |sum, digit| format!("add(mul({sum}, 10), {digit})"));
    let mut run = run(&format!("store(mine, {number})"), 1, 1);
    (run.launch.block, run.launch.grid) = ([5, 3, 4], [2, 4, 3]);
    let expected = table(60 * 24, |rank| {
        let (t, b) = (rank % 60, rank / 60);
        [t % 5, t / 5 % 3, t / 15, b % 2, b / 2 % 4, b / 8].iter().fold(0, |sum, digit| sum * 10 + digit)
    });
    assert_eq!(run.clean(60 * 24), expected);
}

#[test]
fn ranks_go_beyond_32_bits() {
    let mut run = run("fault(\"{}\", stride_step())", 1, 1024);
    run.launch.grid = [1 << 30, 65535, 3];
    let Err(crate::cpu::Error::Fault(record)) = run.output(0) else { panic!("no fault") };
    assert_eq!(record.words[0], (3 * 65535) << 40);

    // Running up to such a block would take minutes.
    let source = "kernel k() { fault(\"{} {}\", stride_start(), block_idx_z()) }";
    let program = Program::new(&valid(source), Target::LOWEST);
    // SAFETY: there are no arguments.
    let inputs = unsafe { crate::cpu::inputs::Inputs::new(&program, &run.launch) }.unwrap();
    let mut block = crate::cpu::block::Block::new(&inputs).unwrap();
    block.start((2 * 65535 + 7) * (1 << 30) + 5);
    let Err(crate::cpu::Error::Fault(record)) = block.run() else { panic!("no fault") };
    assert_eq!((record.block, &record.words[..2]), ([5, 7, 2], &[((2 * 65535 + 7) << 40) + 5 * 1024, 2][..]));
}

#[test]
fn the_lowest_variant_answers_questions_about_the_target() {
    let questions = ["target_at_least(90)", "target_exactly(103)", "target_family(100)"];
    let stores = questions
        .iter()
        .enumerate()
        .map(|(n, ask)| format!("store(field(out, {}), cast.u32({ask}))\n", 4 * n));
    let source = with_output(&stores.collect::<String>());
    let answers =
        |target| Run { program: Program::new(&valid(&source), target), ..kernel(&source, 1, 1) }.clean(3);
    assert_eq!(answers(Target::LOWEST), [0, 0, 0]);
    assert_eq!(answers(Target::plain(103)), [1, 0, 0]);
    assert_eq!(answers(Target::family(103)), [1, 0, 1]);
    assert_eq!(answers(Target::arch(103)), [1, 1, 1]);
}
