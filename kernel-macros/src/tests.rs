//! rustc sees little of the built-in library, so this is where it is checked.

use crate::program::{LIBRARY, Program};

#[test]
fn every_body_of_the_library_has_types() {
    let program = Program::new([]);
    let bodies: Vec<_> = program
        .items(LIBRARY)
        .filter(|&def| program.body(def).is_some() && !program.name(def).is_empty())
        .collect();
    let describe = |def, failure: crate::failure::Failure| {
        let owner = program.parent(def).and_then(|parent| program.declared(parent).ok());
        let (_, line, column) = program.place(failure.site);
        format!(
            "{} {} at {line}:{column}: {:?}",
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
