//! rustc sees little of the built-in library, so this is where it is checked.

use crate::crates::{Arguments, Crates};
use crate::program::Program;

pub fn with_library(test: impl FnOnce(&Program)) {
    crate::compile::with_program(Crates::new(Arguments::default(), true), |program| test(program));
}

#[test]
fn every_body_of_the_library_has_types() {
    with_library(check_bodies);
}

fn check_bodies(program: &Program) {
    let bodies: Vec<_> = program
        .library_items()
        .filter(|&def| program.body(def).is_ok() && !program.name(def).is_empty())
        .collect();
    let describe = |def, failure: crate::failure::Failure| {
        let owner = program.parent(def).and_then(|parent| program.declared(parent).ok());
        let line = program.place(failure.site).line;
        format!(
            "{} {} at line {line}: {:?}",
            owner.map(|ty| program.show(&ty)).unwrap_or_default(),
            program.name(def),
            failure.kind
        )
    };
    let failures: Vec<String> =
        bodies.iter().filter_map(|&def| Some(describe(def, program.typed(def, None).err()?))).collect();
    assert!(bodies.len() > 1000, "only {} bodies", bodies.len());
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), bodies.len(), failures.join("\n"));
}
