//! Runs the passes on IR text. In these tests the module is verified after each pass.

mod blocks;
mod cases;
mod checks;
mod gathers;
mod guards;
mod indexing;
mod launch;
mod machines;
mod partition;
mod programs;
mod properties;
mod script;
#[cfg(feature = "cpu")]
mod strides;

use crate::ir::{Builder, FuncId, Module, Op, Slot, SlotSpace, Type};
use crate::{Valid, compile, evaluate, text};

fn compiled(source: &str) -> Valid {
    compile(text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"))).unwrap()
}

/// The words of a function's body, without its signature and layout.
fn body(module: &Module) -> String {
    let text = format!("{module:#}");
    let lines = text.lines().skip_while(|line| !line.starts_with("kernel")).skip(1);
    lines.map(str::trim).collect::<Vec<_>>().join("; ").trim_end_matches("; }").to_owned()
}

#[track_caller]
fn assert_body(module: &Module, expected: &str) {
    let expected = expected.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>();
    assert!(body(module) == expected.join("; "), "the kernel became\n{module:#}");
}

/// What a kernel leaves in its slice, or its panic and the line of that. It takes one slice of `u32`, then numbers.
fn outcome(module: &Module, slice: &[u32], numbers: &[u64]) -> Result<Vec<u128>, (String, u32)> {
    let mut builder = Builder::new("caller", &[], &[Type::Ptr]);
    let slot = builder.slot(Slot {
        size: 4 * slice.len() as u64,
        align: 16,
        space: SlotSpace::Local,
        cleared: false,
    });
    let first = builder.value(Op::Slot(slot), Vec::new(), Type::Ptr);
    for (offset, &element) in (0..).step_by(4).zip(slice) {
        let args = vec![
            builder.value(Op::Field(offset), vec![first], Type::Ptr),
            builder.constant(Type::U32, element.into()),
        ];
        builder.effect(Op::Store { align: 4 }, args);
    }
    let mut args = vec![first];
    args.extend(
        [slice.len() as u64].iter().chain(numbers).map(|&number| builder.constant(Type::U64, number.into())),
    );
    builder.effect(Op::Call(FuncId(0)), args);
    builder.effect(Op::Return, vec![first]);
    let mut module = module.clone();
    module.functions.push(builder.finish());
    match evaluate::run(&module, FuncId(module.functions.len() as u32 - 1)) {
        Ok(done) => Ok((0..slice.len() as u128)
            .map(|at| done.load(done.results[0] + 4 * at, Type::U32).unwrap())
            .collect()),
        Err(evaluate::Error { kind: evaluate::ErrorKind::Panic(message), loc }) => {
            Err((message, module.locations.get(loc).unwrap().line))
        }
        Err(error) => panic!("{error}\n{module:#}"),
    }
}
