//! Predicts the layout that rustc gives a type without a promised one, so that a kernel can read the host's bytes.
//!
//! Nothing here is trusted: `compile/twins.rs` has rustc confirm each offset and each tag.
//!
//! A *niche* is an integer with values that no valid value has, such as 2 to 255 in a `bool`. An enum keeps its tag in
//! a niche of its largest variant if the others fit around that, and otherwise before all fields:
//!
//! ```text
//! Option<(u32, bool)>    Some: [u32][0 or 1]    None: [   ][2]
//! Option<u32>            Some: [1][u32]         None: [0][   ]
//! ```
//!
//! Fields go by falling alignment, or by rising alignment behind a tag. The largest niche is moved towards an end.

use super::layout::{Layout, scalar_type};
use crate::syntax::ast::Adt;
use kernel_ir::ir::Type;
use std::cmp::Reverse;

/// Where an enum's tag is, and what it holds for each variant.
#[derive(Clone)]
pub struct Encoding {
    pub offset: u64,
    pub ty: Type,
    /// `None` for the variant whose niche it is, which has every other value.
    pub values: Vec<Option<u128>>,
}

/// An integer whose valid values run from `first` to `last`, and may wrap around.
#[derive(Clone, Copy)]
pub struct Niche {
    offset: u64,
    size: u64,
    first: u128,
    last: u128,
}

impl Niche {
    pub const BOOL: Niche = Niche { offset: 0, size: 1, first: 0, last: 1 };
    pub const CHAR: Niche = Niche { offset: 0, size: 4, first: 0, last: char::MAX as u128 };

    pub fn non_zero(size: u64) -> Niche {
        Niche { offset: 0, size, first: 1, last: largest(size) }
    }

    fn spare(self) -> u128 {
        self.first.wrapping_sub(self.last).wrapping_sub(1) & largest(self.size)
    }

    /// Takes `count` spare values, on the side that gets nearest to zero. Gives the first of them, and what is left.
    fn take(self, count: u128) -> Option<(u128, Niche)> {
        let max = largest(self.size);
        let (below, above) = (self.first.wrapping_sub(count) & max, self.last.wrapping_add(count) & max);
        let goes_below = if count == 1 && self.gives_the_value_nearest_to_zero() {
            let distance = |value: u128| value.min(value.wrapping_neg() & max);
            distance(below) <= distance(above)
        } else if self.first > self.last {
            false
        } else if self.first <= max - self.last {
            count <= self.first
        } else {
            (1..=self.first).contains(&above)
        };
        (count <= self.spare()).then_some(match goes_below {
            true => (below, Niche { first: below, ..self }),
            false => (self.last.wrapping_add(1) & max, Niche { last: above, ..self }),
        })
    }

    /// From Rust 1.97 `None` of a `char` is -1, though not that of a `bool`. The rustc that builds us shows its rule.
    fn gives_the_value_nearest_to_zero(self) -> bool {
        #[repr(u32)]
        enum WideBool {
            _False,
            _True,
        }
        // SAFETY: each `None` is a value in the niche of an integer of this size.
        let [wide_bool, char]: [i32; 2] = unsafe {
            [
                std::mem::transmute::<Option<WideBool>, i32>(None),
                std::mem::transmute::<Option<char>, i32>(None),
            ]
        };
        if (self.first, self.last) == (0, 1) { self.size > 1 && wide_bool == -1 } else { char == -1 }
    }
}

fn largest(size: u64) -> u128 {
    u128::MAX >> (128 - 8 * size)
}

fn spare(niche: Option<Niche>) -> u128 {
    niche.map_or(0, Niche::spare)
}

fn unsigned(size: u64) -> Type {
    let types = [Type::U8, Type::U16, Type::U32, Type::U64, Type::U128];
    types[size.ilog2() as usize]
}

#[derive(Clone)]
pub struct Arrangement {
    pub size: u64,
    pub align: u32,
    /// Of each field of each variant.
    pub offsets: Vec<Vec<u64>>,
    pub niche: Option<Niche>,
    pub encoding: Option<Encoding>,
}

/// How to place the fields of one struct or variant.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    in_order: bool,
    keeps_last: bool,
    packed: Option<u32>,
    /// The bytes of the tag that comes first.
    prefix: u64,
    align: u32,
}

impl Rules {
    pub const TUPLE: Rules = Rules { in_order: false, keeps_last: true, packed: None, prefix: 0, align: 1 };

    pub fn of(adt: &Adt) -> Rules {
        Rules {
            in_order: adt.repr_c || adt.discriminant.is_some(),
            keeps_last: adt.may_be_unsized,
            packed: adt.packed,
            prefix: 0,
            align: adt.align,
        }
    }

    pub fn arrange(self, fields: &[&Layout]) -> Arrangement {
        let early = self.with_niche_at(fields, false);
        let Some(niche) = early.niche.filter(|_| !self.keeps_last) else { return early };
        let after = early.size - niche.offset - niche.size;
        if niche.offset == 0 || after == 0 {
            return early;
        }
        let late = self.with_niche_at(fields, true);
        if late.niche.is_some_and(|moved| moved.offset > niche.offset.max(after)) { late } else { early }
    }

    fn with_niche_at(self, fields: &[&Layout], end: bool) -> Arrangement {
        let mut offsets = vec![0; fields.len()];
        let (mut size, mut align, mut niche) = (self.prefix, self.align.max(1), None);
        for index in self.order(fields, end) {
            let field = fields[index];
            let own_align = field.align.min(self.packed.unwrap_or(u32::MAX));
            offsets[index] = size.next_multiple_of(own_align.into());
            size = offsets[index] + field.size;
            align = align.max(own_align);
            if let Some(own) = field.niche.filter(|own| own.spare() + u128::from(end) > spare(niche)) {
                niche = Some(Niche { offset: offsets[index] + own.offset, ..own });
            }
        }
        let size = size.next_multiple_of(align.into());
        Arrangement { size, align, offsets: vec![offsets], niche, encoding: None }
    }

    fn order(self, fields: &[&Layout], niche_at_end: bool) -> Vec<usize> {
        let mut order: Vec<usize> = (0..fields.len()).collect();
        let movable = if self.in_order { 0 } else { fields.len().saturating_sub(self.keeps_last.into()) };
        let strictest = fields[..movable].iter().map(|field| field.align).max().unwrap_or(1);
        let most_spare = fields[..movable].iter().map(|field| spare(field.niche)).max().unwrap_or(0);
        // A field counts as aligned to what its size is a multiple of, unless that would displace the niche.
        let class = |field: &Layout| {
            let by_size = 1 << field.size.max(field.align.into()).trailing_zeros();
            match self.packed {
                Some(packed) => u64::from(field.align.min(packed)),
                None if most_spare == 0 => by_size,
                None if !niche_at_end => by_size.min(strictest.into()),
                None if spare(field.niche) == most_spare => field.align.into(),
                None => by_size,
            }
        };
        if self.prefix > 0 {
            order[..movable].sort_by_key(|&at| (class(fields[at]), spare(fields[at].niche)));
            return order;
        }
        order[..movable].sort_by_key(|&at| {
            let (field, spare) = (fields[at], spare(fields[at].niche));
            let to_its_end = |niche: Niche| !(field.size - niche.offset - niche.size);
            match niche_at_end {
                true => (Reverse(class(field)), spare, field.niche.map_or(0, to_its_end)),
                false => (Reverse(class(field)), !spare, field.niche.map_or(0, |niche| niche.offset)),
            }
        });
        order
    }
}

/// An enum with at least one variant.
pub fn arrange_enum(adt: &Adt, discriminants: &[i128], variants: &[Vec<&Layout>]) -> Arrangement {
    let rules = Rules::of(adt);
    if let ([only], true) = (variants, adt.transparent || !rules.in_order) {
        return rules.arrange(only);
    }
    let tagged = with_tag(adt, discriminants, variants);
    let cost = |it: &Arrangement| (it.size, Reverse(spare(it.niche)));
    let filled = if rules.in_order { None } else { in_niche(rules, variants) };
    filled.filter(|filled| cost(filled) < cost(&tagged)).unwrap_or(tagged)
}

fn in_niche(rules: Rules, variants: &[Vec<&Layout>]) -> Option<Arrangement> {
    let each: Vec<Arrangement> = variants.iter().map(|fields| rules.arrange(fields)).collect();
    let host = (0..each.len()).max_by_key(|&at| each[at].size)?;
    let first = usize::from(host == 0);
    let last = each.len() - 1 - usize::from(host == each.len() - 1);
    let (start, niche) = each[host].niche?.take((last - first + 1) as u128)?;
    let align = each.iter().map(|it| it.align).max()?;
    let size = each[host].size.next_multiple_of(align.into());
    let place = |(at, own): (usize, &Arrangement)| {
        let stays = at == host || own.size <= niche.offset;
        let shift = if stays { 0 } else { (niche.offset + niche.size).next_multiple_of(own.align.into()) };
        (shift + own.size <= size).then(|| own.offsets[0].iter().map(|offset| offset + shift).collect())
    };
    let value = |at| (at != host).then(|| start.wrapping_add((at - first) as u128) & largest(niche.size));
    let values = (0..each.len()).map(value).collect();
    Some(Arrangement {
        size,
        align,
        offsets: each.iter().enumerate().map(place).collect::<Option<_>>()?,
        niche: Some(niche).filter(|niche| niche.spare() > 0),
        encoding: Some(Encoding { offset: niche.offset, ty: unsigned(niche.size), values }),
    })
}

fn with_tag(adt: &Adt, discriminants: &[i128], variants: &[Vec<&Layout>]) -> Arrangement {
    let (least, most) = discriminants.iter().fold((i128::MAX, i128::MIN), |(a, b), &x| (a.min(x), b.max(x)));
    let holds_all = |size: &u64| match least < 0 {
        true => most.max(!least) as u128 <= largest(*size) / 2,
        false => most as u128 <= largest(*size),
    };
    let smallest = [1, 2, 4, 8].into_iter().skip(if adt.repr_c { 2 } else { 0 }).find(holds_all).unwrap_or(8);
    let mut tag_size = adt.discriminant.map_or(smallest, |scalar| scalar_type(scalar).size().into());

    // With `repr(C)`, the variants are a union behind the tag.
    let strictest = variants.iter().flatten().map(|field| field.align).max().unwrap_or(1);
    let prefix = if adt.repr_c { tag_size.max(strictest.into()) } else { tag_size };
    let rules = Rules { prefix, align: adt.align.max(prefix as u32), ..Rules::of(adt) };
    let mut each: Vec<Arrangement> = variants.iter().map(|fields| rules.arrange(fields)).collect();

    // The tag grows into the padding that every variant has behind it.
    let first_align = |(fields, own): (&Vec<&Layout>, &Arrangement)| {
        let real = fields.iter().zip(&own.offsets[0]).filter(|(field, _)| field.size > 0 || field.align > 1);
        real.min_by_key(|(field, offset)| (**offset, field.size > 0)).map(|(field, _)| u64::from(field.align))
    };
    let room = variants.iter().zip(&each).filter_map(first_align).min();
    if let Some(room) = room.filter(|&room| !rules.in_order && room > tag_size && room <= 16) {
        each.iter_mut().flat_map(|own| &mut own.offsets[0]).for_each(|offset| *offset = room.max(*offset));
        tag_size = room;
    }

    let bits = |value: i128| value as u128 & largest(tag_size);
    let align = each.iter().map(|own| own.align).max().unwrap_or(1);
    let niche = Niche { offset: 0, size: tag_size, first: bits(least), last: bits(most) };
    let values = discriminants.iter().map(|&value| Some(bits(value))).collect();
    Arrangement {
        size: each.iter().map(|own| own.size).max().unwrap_or(0).next_multiple_of(align.into()),
        align,
        offsets: each.into_iter().flat_map(|own| own.offsets).collect(),
        niche: Some(niche).filter(|niche| niche.spare() > 0),
        encoding: Some(Encoding { offset: 0, ty: unsigned(tag_size), values }),
    }
}
