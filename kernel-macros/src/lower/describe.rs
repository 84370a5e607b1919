//! Turns a value into the pieces of a message, as Rust's formatting traits would word it.
//!
//! A panic has one message, so it abridges what does not fit. A printed line can have many, so it loops and
//! branches, and refuses what it cannot word exactly.

use super::layout::{length, scalar_type};
use super::place::{At, Place};
use super::{Lowerer, position_or_push};
use crate::failure::Result;
use crate::syntax::ast::{Adt, Scalar};
use crate::syntax::expand::format;
use crate::types::Head;
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Op, Type, Value};
use kernel_ir::message::{ArgKind, MAX_WORDS, Piece};

/// A panic does not show a longer array, and a line loops over it.
const MAX_ELEMENTS: u64 = 8;
/// How many messages one panic may have, for the variants of the enums that it prints.
const MAX_WORDINGS: usize = 32;
/// How many values, and parts of values, a panic describes, and a line.
const MAX_PARTS: usize = 200;
const MAX_PRINTED_PARTS: usize = 2000;

/// A message in the making, and its arguments.
#[derive(Default)]
pub(super) struct Draft {
    pub prints: bool,
    pub pieces: Vec<Piece>,
    pub args: Vec<Value>,
    pub words: usize,
    pub parts: usize,
    /// How many brackets are open.
    pub depth: usize,
    /// The variant that each enum still to be met is known to have, the next one last.
    pub variants: Vec<u32>,
    /// The first enum whose variant is not known: its tag, and how many variants it has.
    pub undecided: Option<(Value, u32)>,
    /// Among how many messages the known variants choose.
    pub wordings: usize,
}

impl Draft {
    pub fn text(&mut self, text: &str) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Text(before)) => before.push_str(text),
            _ => self.pieces.push(Piece::Text(text.to_owned())),
        }
    }

    pub fn arg(&mut self, kind: ArgKind, spec: &str, value: Value) {
        self.words += kind.words();
        self.pieces.push(Piece::Arg(kind, spec.to_owned()));
        self.args.push(value);
    }

    pub fn take(&mut self) -> (Vec<Piece>, Vec<Value>) {
        self.words = 0;
        (std::mem::take(&mut self.pieces), std::mem::take(&mut self.args))
    }

    fn new_line(&self) -> String {
        format!("\n{}", "    ".repeat(self.depth))
    }
}

/// What follows the colon of a placeholder.
#[derive(Clone, Default)]
pub(super) struct Style {
    /// Without a width or precision that comes from an argument.
    spec: String,
    width: Option<Value>,
    precision: Option<Value>,
}

impl Style {
    pub fn new(spec: String, width: Option<Value>, precision: Option<Value>) -> Style {
        Style { spec, width, precision }
    }

    fn is_debug(&self) -> bool {
        self.spec.ends_with('?')
    }

    fn is_pretty(&self) -> bool {
        format::is_alternate(&self.spec)
    }
}

/// The parts of a value, each with what stands before it.
type Fields = Vec<(String, Place)>;

impl Lowerer<'_, '_, '_> {
    pub(super) fn describe(&mut self, place: &Place, style: &Style, draft: &mut Draft) -> Result<()> {
        draft.parts += 1;
        if draft.prints && draft.parts > MAX_PRINTED_PARTS {
            let message = format!("`kprintln!` cannot print more than {MAX_PRINTED_PARTS} parts of values");
            return Err(self
                .site
                .refuse(message, "print a few fields at a time, and a recursive type in a loop"));
        }
        // Rust would indent such padding.
        if draft.depth > 0 && style.is_pretty() && style.spec.starts_with('\n') {
            return self.describe_opaque(place, draft);
        }
        if let At::Unaligned(..) = place.at {
            let copy = Place::holding(place.ty.clone(), self.read(place)?);
            return self.describe(&copy, style, draft);
        }
        let is_address = style.spec.ends_with('p');
        match place.ty.head {
            _ if !draft.prints && draft.parts > MAX_PARTS => draft.text(".."),
            Head::Scalar(scalar) => {
                let kind =
                    if scalar == Scalar::Char { ArgKind::Char } else { ArgKind::Scalar(scalar_type(scalar)) };
                let value = self.read(place)?.values()[0];
                self.show(kind, value, style, draft);
            }
            Head::Str => {
                let index = self.borrow(place)?.values()[0];
                self.show(ArgKind::Str, index, style, draft);
            }
            Head::Ref(_) if !is_address => {
                let target = Place::behind(place.ty.args[0].clone(), &self.read(place)?);
                self.describe(&target, style, draft)?;
            }
            Head::Ref(_) | Head::Ptr(_) if !place.ty.args[0].is_unsized() => {
                let address = self.read(place)?.values()[0];
                self.show(ArgKind::Scalar(Type::Ptr), address, style, draft);
            }
            // It is padded as a string is.
            Head::Tuple if place.ty.args.is_empty() => {
                let spec = style.spec.trim_end_matches(['x', 'X', '?']).to_owned();
                let text = self.string("()");
                self.show(ArgKind::Str, text, &Style { spec, ..style.clone() }, draft);
            }
            Head::Tuple => {
                let fields = (0..place.ty.args.len() as u32).map(|index| self.field(place, 0, index));
                let fields = fields.map(|field| Ok((String::new(), field?))).collect::<Result<Fields>>()?;
                let close = if fields.len() == 1 && !style.is_pretty() { ",)" } else { ")" };
                self.describe_list(["(", close], &fields, style, draft)?;
            }
            Head::Array if length(&place.ty) <= MAX_ELEMENTS => {
                let ((first, _), element) = (self.elements(place), &place.ty.args[0]);
                let stride = self.layout(element)?.size;
                let field = |index| {
                    let at = At::Memory(self.offset(first, index * stride));
                    (String::new(), Place::new(element.clone(), at))
                };
                let fields: Fields = (0..length(&place.ty)).map(field).collect();
                self.describe_list(["[", "]"], &fields, style, draft)?;
            }
            Head::Array | Head::Slice if draft.prints => self.describe_elements(place, style, draft)?,
            Head::Adt(def) => match (self.program.built_in(def), self.program.adt(def)) {
                (name @ ("f16" | "bf16"), _) => self.describe_half(place, name, style, draft)?,
                ("Wrapping" | "Saturating" | "NonZero" | "NonNull", _) => {
                    let inner = self.field(place, 0, 0)?;
                    self.describe(&inner, style, draft)?;
                }
                (name @ ("Range" | "RangeFrom" | "RangeTo" | "RangeToInclusive" | "RangeFull"), adt) => {
                    self.describe_range(place, adt, name == "RangeToInclusive", style, draft)?;
                }
                (_, adt) if adt.derives_debug && style.is_debug() => {
                    self.describe_adt(place, adt, style, draft)?
                }
                _ => self.describe_opaque(place, draft)?,
            },
            _ => self.describe_opaque(place, draft)?,
        }
        Ok(())
    }

    fn describe_opaque(&mut self, place: &Place, draft: &mut Draft) -> Result<()> {
        let ty = self.program.show(&place.ty);
        if draft.prints {
            let message = format!("`kprintln!` cannot format `{ty}` as the host would");
            let help = "a kernel cannot run an impl of `Display` or `Debug`: print the value's parts, or derive \
                        `Debug` and use `{:?}`";
            return Err(self.site.refuse(message, help));
        }
        draft.text(&format!("<{ty}>"));
        Ok(())
    }

    fn show(&mut self, kind: ArgKind, value: Value, style: &Style, draft: &mut Draft) {
        let counts = [(ArgKind::Width, style.width), (ArgKind::Precision, style.precision)];
        let counts = counts.into_iter().filter_map(|(kind, count)| Some((kind, count?)));
        if draft.words + counts.clone().count() + kind.words() > MAX_WORDS {
            if !draft.prints {
                return draft.text("..");
            }
            self.flush(draft);
        }
        counts.for_each(|(kind, count)| draft.arg(kind, "", count));
        draft.arg(kind, &style.spec, value);
    }

    /// Prints what the line has so far, as it must before a region begins or ends.
    fn flush(&mut self, draft: &mut Draft) {
        if !draft.pieces.is_empty() {
            self.report(|message| Op::Print { message, last: false }, draft);
        }
    }

    fn string(&mut self, text: &str) -> Value {
        let index = position_or_push(&mut self.output.module.strings, text.to_owned());
        self.builder.constant(Type::U32, index.into())
    }

    /// Shows `text` unless `count` is 0.
    fn show_unless_zero(&mut self, count: Value, text: &str, draft: &mut Draft) {
        let (zero, nothing, text) = (self.usize(0), self.string(""), self.string(text));
        let is_zero = self.op(Intrinsic::Eq, &[count, zero], Type::Bool);
        let chosen = self.op(Intrinsic::Select, &[is_zero, nothing, text], Type::U32);
        self.show(ArgKind::Str, chosen, &Style::default(), draft);
    }

    pub(super) fn is_variant(&mut self, tag: Value, variant: u32) -> Value {
        let variant = self.builder.constant(self.builder.function().ty(tag), variant.into());
        self.op(Intrinsic::Eq, &[tag, variant], Type::Bool)
    }

    fn describe_list(
        &mut self,
        [open, close]: [&str; 2],
        fields: &[(String, Place)],
        style: &Style,
        draft: &mut Draft,
    ) -> Result<()> {
        let pretty = style.is_pretty() && !fields.is_empty();
        draft.text(if pretty { open.trim_end() } else { open });
        draft.depth += 1;
        for (index, (label, field)) in fields.iter().enumerate() {
            draft.text(&if pretty { draft.new_line() } else { ", ".repeat(index.min(1)) });
            draft.text(label);
            self.describe(field, style, draft)?;
            draft.text(if pretty { "," } else { "" });
        }
        draft.depth -= 1;
        draft.text(&if pretty { draft.new_line() + close.trim_start() } else { close.to_owned() });
        Ok(())
    }

    fn describe_elements(&mut self, place: &Place, style: &Style, draft: &mut Draft) -> Result<()> {
        let ((first, len), element, pretty) = (self.elements(place), &place.ty.args[0], style.is_pretty());
        draft.text("[");
        self.flush(draft);
        draft.depth += 1;
        self.for_each_index(len, &mut |this, index| {
            match pretty {
                true => draft.text(&draft.new_line()),
                false => this.show_unless_zero(index, ", ", draft),
            }
            let at = At::Memory(this.element(first, index, element)?);
            this.describe(&Place::new(element.clone(), at), style, draft)?;
            draft.text(if pretty { "," } else { "" });
            this.flush(draft);
            Ok(())
        })?;
        draft.depth -= 1;
        if pretty {
            self.show_unless_zero(len, &draft.new_line(), draft);
        }
        draft.text("]");
        Ok(())
    }

    /// As `half` does, which passes the flags on only for `Display` and `Debug`.
    fn describe_half(&mut self, place: &Place, name: &str, style: &Style, draft: &mut Draft) -> Result<()> {
        let bits = self.read(place)?.values()[0];
        let value = if name == "f16" {
            self.op(Intrinsic::F16ToF32, &[bits], Type::F32)
        } else {
            let (wide, by) =
                (self.op(Intrinsic::Cast, &[bits], Type::U32), self.builder.constant(Type::U32, 16));
            let high = self.op(Intrinsic::Shl, &[wide, by], Type::U32);
            self.op(Intrinsic::Bitcast, &[high], Type::F32)
        };
        let bare = |letter: char| Style { spec: letter.into(), ..Style::default() };
        let (ty, value, style) = match style.spec.chars().last() {
            Some(letter @ ('e' | 'E')) => (Type::F32, value, bare(letter)),
            Some(letter @ ('x' | 'X' | 'o' | 'b')) => (Type::U16, bits, bare(letter)),
            _ => (Type::F32, value, style.clone()),
        };
        self.show(ArgKind::Scalar(ty), value, &style, draft);
        Ok(())
    }

    fn describe_range(
        &mut self,
        place: &Place,
        adt: &Adt,
        inclusive: bool,
        style: &Style,
        draft: &mut Draft,
    ) -> Result<()> {
        for (name, after) in [("start", if inclusive { "..=" } else { ".." }), ("end", "")] {
            if let Some(index) = adt.variants[0].fields.iter().position(|field| field.0 == name) {
                let bound = self.field(place, 0, index as u32)?;
                self.describe(&bound, style, draft)?;
            }
            draft.text(after);
        }
        Ok(())
    }

    /// As `#[derive(Debug)]` does.
    fn describe_adt(&mut self, place: &Place, adt: &Adt, style: &Style, draft: &mut Draft) -> Result<()> {
        let Some(tag_type) = self.layout(&place.ty)?.tag else {
            return self.describe_variant(place, adt, 0, style, draft);
        };
        let (tag, count) = (self.tag(place, tag_type), adt.variants.len());
        if adt.variants.iter().all(|variant| variant.fields.is_empty()) {
            let mut chosen = self.builder.any(Type::U32);
            for (index, variant) in (0..).zip(&adt.variants) {
                let (name, is_it) = (self.string(&variant.name), self.is_variant(tag, index));
                chosen = self.op(Intrinsic::Select, &[is_it, name, chosen], Type::U32);
            }
            self.show(ArgKind::Str, chosen, &Style::default(), draft);
            return Ok(());
        }
        if draft.prints {
            self.flush(draft);
            let done = self.b().begin_block(&[]);
            for index in 0..count as u32 {
                let is_it = self.is_variant(tag, index);
                self.b().begin_if(is_it);
                self.describe_variant(place, adt, index, style, draft)?;
                self.flush(draft);
                self.b().effect(Op::Break(done), Vec::new());
                self.builder.end();
            }
            self.b().effect(Op::Break(done), Vec::new());
            self.builder.end();
            return Ok(());
        }
        if let Some(known) = draft.variants.pop() {
            return self.describe_variant(place, adt, known, style, draft);
        }
        if draft.wordings * count <= MAX_WORDINGS {
            draft.undecided.get_or_insert((tag, count as u32));
        } else {
            // Keeps later enums from taking this one's place in the order.
            draft.wordings = MAX_WORDINGS;
        }
        self.describe_opaque(place, draft)
    }

    fn describe_variant(
        &mut self,
        place: &Place,
        adt: &Adt,
        index: u32,
        style: &Style,
        draft: &mut Draft,
    ) -> Result<()> {
        let Some(variant) = adt.variants.get(index as usize) else { return Ok(()) };
        draft.text(&variant.name);
        let field = |(at, (name, _)): (u32, &(String, _))| {
            let label = if variant.is_tuple { String::new() } else { format!("{name}: ") };
            Ok((label, self.field(place, index, at)?))
        };
        let fields = (0..).zip(&variant.fields).map(field).collect::<Result<Fields>>()?;
        let brackets = match variant.is_tuple {
            _ if fields.is_empty() => ["", ""],
            true => ["(", ")"],
            false => [" { ", " }"],
        };
        self.describe_list(brackets, &fields, style, draft)
    }
}
