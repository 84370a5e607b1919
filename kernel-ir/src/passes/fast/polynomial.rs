//! Polynomials with whole coefficients. Nothing here wraps: what does not fit gives `None`.
//!
//! They live in arrays, and the loops are plain, because users build this crate unoptimised.

/// An unknown. Those from [`FIRST_VARIABLE`] on differ within a launch. The host knows the others, which are never
/// negative. 0 stands for no atom.
pub type Atom = u8;
pub const FIRST_VARIABLE: Atom = 128;

const MAX_TERMS: usize = 16;

/// A product of up to eight atoms, a byte each, with the highest atom in the highest byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Product(u64);

impl Product {
    pub const ONE: Product = Product(0);

    pub fn first(self) -> Atom {
        (self.0 >> 56) as Atom
    }

    pub fn rest(self) -> Product {
        Product(self.0 << 8)
    }

    pub fn is_variable(self) -> bool {
        self.first() >= FIRST_VARIABLE
    }

    fn times(self, other: Product) -> Option<Product> {
        let (mut a, mut b, mut merged, mut shift) = (self.0, other.0, 0, 64);
        while a | b != 0 {
            if shift == 0 {
                return None;
            }
            let larger = if a > b { &mut a } else { &mut b };
            shift -= 8;
            merged |= *larger >> 56 << shift;
            *larger <<= 8;
        }
        Some(Product(merged))
    }

    fn over(self, divisor: Product) -> Option<Product> {
        let (mut a, mut b, mut left, mut shift) = (self.0, divisor.0, 0, 64);
        while a != 0 {
            if a >> 56 == b >> 56 {
                b <<= 8;
            } else {
                shift -= 8;
                left |= a >> 56 << shift;
            }
            a <<= 8;
        }
        if b == 0 { Some(Product(left)) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term {
    pub product: Product,
    pub times: i64,
}

/// Its terms are in descending order, and none is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Poly {
    terms: [Term; MAX_TERMS],
    len: usize,
}

impl Poly {
    pub const ZERO: Poly = Poly { terms: [Term { product: Product::ONE, times: 0 }; MAX_TERMS], len: 0 };
    pub const ONE: Poly = Poly::constant(1);

    const fn term(product: Product, times: i64) -> Poly {
        let mut poly = Poly::ZERO;
        if times != 0 {
            (poly.terms[0], poly.len) = (Term { product, times }, 1);
        }
        poly
    }

    pub const fn constant(number: i64) -> Poly {
        Poly::term(Product::ONE, number)
    }

    pub fn atom(atom: Atom) -> Poly {
        Poly::term(Product((atom as u64) << 56), 1)
    }

    pub fn terms(&self) -> &[Term] {
        self.terms.split_at(self.len).0
    }

    pub fn is_zero(&self) -> bool {
        self.len == 0
    }

    pub fn lead(&self) -> Product {
        self.terms[0].product
    }

    pub fn is_variable(&self) -> bool {
        self.lead().is_variable()
    }

    pub fn as_constant(&self) -> Option<i64> {
        if self.lead().0 == 0 { Some(self.terms[0].times) } else { None }
    }

    /// Whether no coefficient is negative.
    pub fn only_adds(&self) -> bool {
        let mut at = 0;
        while at < self.len && self.terms[at].times > 0 {
            at += 1;
        }
        at == self.len
    }

    /// The caller keeps the order.
    fn push(&mut self, term: Term) {
        self.terms[self.len] = term;
        self.len += 1;
    }

    /// The terms that are `wanted`, and the others.
    pub fn partition(&self, wanted: impl Fn(Term) -> bool) -> (Poly, Poly) {
        let (mut chosen, mut others, mut at) = (Poly::ZERO, Poly::ZERO, 0);
        while at < self.len {
            if wanted(self.terms[at]) { &mut chosen } else { &mut others }.push(self.terms[at]);
            at += 1;
        }
        (chosen, others)
    }

    /// `(a, b)` such that this is `a * atom + b`, with no `atom` in `b`.
    pub fn around(&self, atom: Atom) -> (Poly, Poly) {
        let (mut with, mut without, mut at) = (Poly::ZERO, Poly::ZERO, 0);
        while at < self.len {
            match self.terms[at].product.over(Product((atom as u64) << 56)) {
                Some(product) => with.push(Term { product, times: self.terms[at].times }),
                None => without.push(self.terms[at]),
            }
            at += 1;
        }
        (with, without)
    }

    /// Combines the coefficients of each product in this and in `other * by`.
    fn merge(&self, other: &Poly, by: Product, combine: impl Fn(i128, i128) -> i128) -> Option<Poly> {
        let (mut merged, mut i, mut j) = (Poly::ZERO, 0, 0);
        while i < self.len || j < other.len {
            let mut product = Product::ONE;
            if j < other.len {
                product =
                    if by.0 == 0 { other.terms[j].product } else { other.terms[j].product.times(by)? };
            }
            let (mut a, mut b) = (0, 0);
            if j < other.len && (i == self.len || product.0 >= self.terms[i].product.0) {
                (b, j) = (other.terms[j].times, j + 1);
            } else {
                product = self.terms[i].product;
            }
            if i < self.len && self.terms[i].product.0 == product.0 {
                (a, i) = (self.terms[i].times, i + 1);
            }
            let times = combine(a as i128, b as i128);
            if times != 0 {
                if merged.len == MAX_TERMS || times != times as i64 as i128 {
                    return None;
                }
                merged.push(Term { product, times: times as i64 });
            }
        }
        Some(merged)
    }

    pub fn plus(&self, other: &Poly) -> Option<Poly> {
        self.merge(other, Product::ONE, |a, b| a + b)
    }

    pub fn minus(&self, other: &Poly) -> Option<Poly> {
        self.merge(other, Product::ONE, |a, b| a - b)
    }

    pub fn negated(&self) -> Option<Poly> {
        Poly::ZERO.minus(self)
    }

    pub fn offset(&self, by: i64) -> Option<Poly> {
        self.plus(&Poly::constant(by))
    }

    /// The larger coefficient of each product, which bounds both if no atom is negative.
    pub fn join(&self, other: &Poly) -> Option<Poly> {
        self.merge(other, Product::ONE, |a, b| if a > b { a } else { b })
    }

    /// `self + a * b`.
    pub fn plus_product(&self, a: &Poly, b: &Poly) -> Option<Poly> {
        let (mut sum, mut at) = (*self, 0);
        while at < a.len {
            let Term { product, times } = a.terms[at];
            sum = sum.merge(b, product, |sum, b| sum + b * times as i128)?;
            at += 1;
        }
        Some(sum)
    }

    pub fn times(&self, other: &Poly) -> Option<Poly> {
        Poly::ZERO.plus_product(self, other)
    }

    /// The quotient, if nothing remains.
    pub fn over(&self, divisor: &Poly) -> Option<Poly> {
        let (mut left, mut quotient, by) = (*self, Poly::ZERO, divisor.terms[0]);
        while !left.is_zero() {
            let lead = left.terms[0];
            if lead.times.checked_rem(by.times)? != 0 {
                return None;
            }
            let part = Poly::term(lead.product.over(by.product)?, lead.times / by.times);
            (left, quotient) = (left.minus(&part.times(divisor)?)?, quotient.plus(&part)?);
        }
        Some(quotient)
    }
}
