//! Types that are known only by their bounds: `impl Trait` from a trait's method, and `Item: Bound`.

use crate::prelude::*;
use graphs::{Graph, Line, Ring, Twice};

same_as_host! {
    results_of_trait_methods(u8, u8) -> [usize; 4];
}

#[device]
mod graphs {
    pub trait Graph {
        fn neighbours(&self, node: usize) -> impl Iterator<Item = usize>;

        fn two_away(&self, node: usize) -> impl Iterator<Item = usize> {
            self.neighbours(node).flat_map(|next| self.neighbours(next))
        }

        fn later<T: Copy>(value: T) -> Option<(impl Fn() -> T, usize)> {
            Some((move || value, 1))
        }
    }

    pub struct Ring(pub usize);

    impl Graph for Ring {
        fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
            [node + 1, node + self.0 - 1].into_iter().map(|next| next % self.0)
        }
    }

    pub struct Line<const REACH: usize>;

    #[allow(refining_impl_trait, reason = "an impl may name the type")]
    impl<const REACH: usize> Graph for Line<REACH> {
        fn neighbours(&self, node: usize) -> core::ops::Range<usize> {
            node..node + REACH
        }

        fn later<T: Copy>(value: T) -> Option<(impl Fn() -> T, usize)> {
            let both = [value; 2];
            Some((move || both[1], REACH))
        }
    }

    pub struct Twice<G>(pub G);

    impl<G: Graph> Graph for Twice<G> {
        fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
            self.0.two_away(node).skip(1)
        }
    }
}

#[device]
fn results_of_trait_methods(node: u8, count: u8) -> [usize; 4] {
    fn walk<G: Graph>(graph: G, node: u8) -> usize {
        let (later, extra) = G::later(node).unwrap();
        graph.two_away(later().into()).sum::<usize>() + extra
    }
    fn small(count: u8) -> impl Iterator<Item: Into<usize>> {
        0..count % 5
    }
    fn total<I: IntoIterator<Item: Into<usize>>>(items: I) -> usize {
        items.into_iter().map(|item| item.into()).sum()
    }
    [walk(Ring(7), node), walk(Line::<3>, node), walk(Twice(Ring(5)), node), total(small(count))]
}
