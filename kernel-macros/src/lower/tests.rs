//! Lowers every generic function of the library at types that it does not take.

use super::{Lowerer, Output, Val};
use crate::failure::{Kind, Result};
use crate::program::{Def, Program};
use crate::syntax::ast::Scalar;
use crate::types::{Head, Ty};
use kernel_ir::ir::{Builder, FuncId, Module};
use kernel_ir::verify::verify;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// For each bound in the library, one of these does not meet it.
fn odd_types(program: &Program) -> [Ty; 6] {
    let word = Ty::scalar(Scalar::U32);
    [
        Ty::scalar(Scalar::U8),
        Ty::scalar(Scalar::F32),
        Ty::scalar(Scalar::Bool),
        Ty::new(Head::Array, vec![word.clone(), Ty::leaf(Head::Value(4))]),
        word.wrap(Head::Adt(program.library("core::option::Option"))),
        word.wrap(Head::Slice).wrap(Head::Ref(false)),
    ]
}

/// `ty` for each type parameter, except that one that must be callable gets a function pointer.
fn arguments(program: &Program, def: Def, ty: &Ty) -> Result<Vec<Ty>> {
    let is_product = matches!(program.name(def), "dot" | "add_dot");
    let is_side = |name: &str| matches!(name, "R" | "C") || is_product && matches!(name, "M" | "K" | "N");
    let argument = |index| match program.param(def, index) {
        Some((_, param)) if param.name == "ROWS" => Ty::leaf(Head::Value(8)),
        Some((_, param)) if param.const_type.is_some() && is_side(&param.name) => Ty::leaf(Head::Value(32)),
        Some((_, param)) if param.const_type.is_some() => Ty::leaf(Head::Value(1)),
        _ => ty.clone(),
    };
    let mut args: Vec<Ty> = (0..program.arity(def) as u32).map(argument).collect();
    for bound in program.requirements(def)? {
        if let (Head::Equals, [output, result]) = (bound.head, &bound.args[..])
            && let [callee, params] = &output.args[..]
            && let (Head::Param(index), Head::Tuple) = (callee.head, params.head)
        {
            args[index as usize] = Ty::new(Head::FnPtr, vec![params.subst(&args), result.subst(&args)]);
        }
    }
    Ok(args)
}

/// Lowers a call, as a user's would be.
fn lower_call(program: &Program, def: Def, args: &[Ty]) -> Result<Module> {
    let (typed, site) = (program.typed(def, None)?, program.site(def));
    let signature = program.signature(def)?;
    let concrete = |ty: &Ty| program.normal(&ty.subst(args), site);
    let instance = Ty::new(Head::Fn(def), args.to_vec());
    let output = Output::build(program, Ty::unit(), |output| {
        let mut lowerer =
            Lowerer::new(output, FuncId(0), def, &typed, args, Builder::new("caller", &[], &[]));
        let value = |ty| Ok(lowerer.undefined(&*program.layout(&concrete(ty)?, site)?));
        let values = signature.params.iter().map(value).collect::<Result<Vec<Val>>>()?;
        lowerer.call_instance(instance, &values, &concrete(&signature.result)?)?;
        Ok(lowerer.finish(Vec::new()))
    })?;
    Ok(output.module)
}

/// Inference takes every type for `Plain`, so that is asked of the layout.
fn meets_bounds(program: &Program, def: Def, args: &[Ty]) -> bool {
    let site = program.site(def);
    program.requirements(def).unwrap().iter().map(|bound| bound.subst(args)).all(|bound| match bound.head {
        Head::Trait(of) if program.name(of) == "Plain" => {
            program.layout(&bound.args[0], site).is_ok_and(|layout| layout.is_plain())
        }
        _ => program.holds(&bound, site),
    })
}

/// Only a doubt, which malformed IR also becomes, waits for rustc's verdict on the kernel. With any other failure, rustc's error would not be alone.
#[test]
fn an_unmet_bound_is_left_to_rustc() {
    crate::tests::with_library(check_unmet_bounds);
}

fn check_unmet_bounds(program: &Program) {
    let is_generic_function =
        |&def: &Def| program.function(def).is_some() && program.body(def).is_ok() && program.arity(def) > 0;
    // A private function is only ever reached through one that has the bounds.
    let functions = program
        .library_items()
        .filter(is_generic_function)
        .filter(|&def| program.item(def).visibility.is_none());
    let (mut unmet, mut faults) = (0, Vec::new());
    for def in functions {
        for ty in odd_types(program) {
            let args = arguments(program, def, &ty).unwrap();
            let is_met = meets_bounds(program, def, &args);
            // Where the type is taken, the library's bound may still be laxer than the one that rustc checks.
            if is_met && program.requirements(def).unwrap().is_empty() {
                continue;
            }
            unmet += usize::from(!is_met);
            let fault = match catch_unwind(AssertUnwindSafe(|| lower_call(program, def, &args))) {
                Err(_) => "crashes".to_owned(),
                Ok(Err(failure)) if !is_met && !matches!(*failure.kind, Kind::Doubt { .. }) => {
                    format!("{:?}", failure.kind)
                }
                Ok(Ok(module)) if is_met && verify(&module).is_err() => "its IR is malformed".to_owned(),
                Ok(_) => continue,
            };
            let line = program.place(program.site(def)).line;
            faults.push(format!(
                "`{}` of line {line} at `{}`: {fault}",
                program.name(def),
                program.show(&ty)
            ));
        }
    }
    assert!(unmet > 2000, "only {unmet} instances have an unmet bound");
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
