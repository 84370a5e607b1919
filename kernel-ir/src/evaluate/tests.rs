//! Evaluates functions that are written as IR text.

use super::{Error, ErrorKind, Evaluation, run};
use crate::ir::{FuncId, Type};
use crate::text::parse;

fn evaluate(source: &str) -> Result<Evaluation, Error> {
    run(&parse(source).unwrap(), FuncId(0))
}

#[test]
fn calls_recurse_and_loops_swap_their_parameters() {
    let source = "fn both() -> u64, u64 {
            loop next(n = 0u64, a = 0u64, b = 1u64) {
                if eq(n, 15) { return(a, call fib(n)) }
                continue next(add(n, 1), b, add(a, b))
            }
        }
        fn fib(n: u64) -> u64 { if lt(n, 2) { return(n) } return(add(call fib(sub(n, 1)), call fib(sub(n, 2)))) }";
    assert_eq!(evaluate(source).unwrap().results, [610, 610]);
}

#[test]
fn memory_outlives_a_call_that_gives_a_pointer_to_it() {
    let source = "table digits: u16 = [3, 1, 4]
        fn pair() -> ptr { slot both: [u64; 2]
            store(&both, call boxed(0)) store(field(&both, 8), call boxed(2)) return(&both) }
        fn boxed(i: u64) -> ptr { slot one: [u16; 1] copy(&one, element(&digits, i, 2), 2) return(&one) }";
    let evaluation = evaluate(source).unwrap();
    let boxed = |offset| evaluation.load(evaluation.results[0] + offset, Type::Ptr).unwrap();
    assert_eq!([0, 8].map(|offset| evaluation.load(boxed(offset), Type::U16)), [Some(3), Some(4)]);
    assert_eq!(evaluation.load(boxed(0), Type::U32), None);
}

#[test]
fn a_panic_in_the_library_is_placed_at_the_call() {
    let source = "fn f() {\n\n call g(7) }\n library fn g(n: u8) { check(lt(n, 4), \"{} is too large\", n) }";
    let error = evaluate(source).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Panic("7 is too large".into()));
    assert_eq!(parse(source).unwrap().locations.get(error.loc).unwrap().line, 3);
}

#[test]
fn what_has_no_value_at_compile_time_is_refused() {
    let cases = [
        ("thread_idx_x()", ErrorKind::KernelOnly("thread_idx_x")),
        ("runtime_call Heap \"vec!\"", ErrorKind::Internal("a runtime call")),
        ("slot a: [u8; 3] load.u32(&a)", ErrorKind::OutOfBounds),
        ("store(&constant, 1u8)", ErrorKind::Undefined("writes to a constant")),
        ("div(1u8, 0)", ErrorKind::Internal("an unchecked division")),
        ("call f()", ErrorKind::TooDeep),
        ("slot a: [u64; 1000000000]", ErrorKind::TooMuchMemory),
        (
            "slot a: [u8; 1000000] loop again() { copy(&a, &a, 1000000) continue again }",
            ErrorKind::TooManySteps,
        ),
    ];
    for (body, kind) in cases {
        let source = format!("table constant: u8 = [0] fn f() {{ {body} }}");
        assert_eq!(evaluate(&source).unwrap_err().kind, kind, "{body}");
    }
}
