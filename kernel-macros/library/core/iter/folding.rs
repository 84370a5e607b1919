//! The steps that adapters pass to the `fold` of their inner iterator.
//!
//! A closure's type holds the generic arguments of its function. Written in an adapter's own method, each step would
//! hold the inner iterator's type, and the last step of a chain of `n` adapters would have `n²` parts.

pub fn mapped<Total, A, B>(
    mut f: impl FnMut(A) -> B,
    mut step: impl FnMut(Total, B) -> Total,
) -> impl FnMut(Total, A) -> Total {
    move |total, item| step(total, f(item))
}

pub fn filtered<Total, A>(
    mut keeps: impl FnMut(&A) -> bool,
    mut step: impl FnMut(Total, A) -> Total,
) -> impl FnMut(Total, A) -> Total {
    move |total, item| if keeps(&item) { step(total, item) } else { total }
}

pub fn if_some<Total, A>(mut step: impl FnMut(Total, A) -> Total) -> impl FnMut(Total, Option<A>) -> Total {
    move |total, item| if let Some(item) = item { step(total, item) } else { total }
}

pub fn enumerated<Total, A>(
    mut count: usize,
    mut step: impl FnMut(Total, (usize, A)) -> Total,
) -> impl FnMut(Total, A) -> Total {
    move |total, item| {
        count += 1;
        step(total, (count - 1, item))
    }
}

pub fn inspected<A>(mut look: impl FnMut(&A)) -> impl FnMut(A) -> A {
    move |item| {
        look(&item);
        item
    }
}

pub fn copied<T>(item: &T) -> T {
    *item
}
