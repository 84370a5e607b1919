//! Panics and `kprintln!`.

use super::describe::{Draft, Style};
use super::place::Place;
use super::{Lowerer, position_or_push};
use crate::failure::Result;
use crate::infer::tree::{Expr, Kind};
use crate::syntax::expand::format;
use crate::types::Head;
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{MessageId, Op, Type, Value};
use kernel_ir::message::{ArgKind, Message};

/// A part of a template, with its argument evaluated.
enum Part {
    Text(String),
    Value(Place, Style),
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// Emits what `draft` holds, and empties it.
    pub(super) fn report(&mut self, op: impl FnOnce(MessageId) -> Op, draft: &mut Draft) {
        let (pieces, args) = draft.take();
        let message = MessageId(position_or_push(&mut self.output.module.messages, Message(pieces)));
        self.b().effect(op(message), args);
    }

    pub(super) fn check_index(&mut self, within: Value, len: Value, index: Value) {
        if self.builder.function().constant(within) == Some(1) {
            return;
        }
        let mut draft = Draft { args: vec![within], ..Draft::default() };
        for (text, value) in [("index out of bounds: the len is ", len), (" but the index is ", index)] {
            draft.text(text);
            draft.arg(ArgKind::Scalar(Type::U64), "", value);
        }
        self.report(Op::Check, &mut draft);
    }

    pub(super) fn fault(&mut self, template: &str, args: &[Expr<'a>]) -> Result<()> {
        let parts = self.parts(template, args)?;
        self.fault_with(&parts, &[], 1)
    }

    pub(super) fn print(&mut self, template: &str, args: &[Expr<'a>]) -> Result<()> {
        let (parts, mut draft) = (self.parts(template, args)?, Draft { prints: true, ..Draft::default() });
        self.describe_parts(&parts, &mut draft)?;
        self.report(|message| Op::Print { message, last: true }, &mut draft);
        Ok(())
    }

    /// Does all that can panic, so that no line is left half printed.
    fn parts(&mut self, template: &str, args: &[Expr<'a>]) -> Result<Vec<Part>> {
        let place = |arg: &Expr<'a>| {
            self.place(if let Kind::Borrow(_, place) = &arg.kind { place } else { arg }, false)
        };
        let places = args.iter().map(place).collect::<Result<Vec<Place>>>()?;
        // What follows an argument that never ends has no values to describe.
        let pieces = if self.builder.is_live() { format::pieces(template) } else { Vec::new() };
        let part = |piece| match piece {
            format::Piece::Text(text) => Ok(Part::Text(text)),
            format::Piece::Arg(index, spec) => {
                let (spec, counts) = format::without_counts(&spec);
                let [width, precision] = counts.map(|count| count.map(|index| self.count(&places[index])));
                let style = Style::new(spec, width.transpose()?, precision.transpose()?);
                Ok(Part::Value(places[index].clone(), style))
            }
        };
        pieces.into_iter().map(part).collect()
    }

    /// A width or a precision, which Rust limits to 16 bits.
    fn count(&mut self, place: &Place) -> Result<Value> {
        let value = self.read(place)?;
        if let Head::Ref(_) = place.ty.head {
            return self.count(&Place::behind(place.ty.args[0].clone(), &value));
        }
        let (count, most) = (value.values()[0], self.usize(u16::MAX.into()));
        let fits = self.op(Intrinsic::Le, &[count, most], Type::Bool);
        let mut draft = Draft { args: vec![fits], ..Draft::default() };
        draft.text("Formatting argument out of range");
        self.report(Op::Check, &mut draft);
        Ok(count)
    }

    fn describe_parts(&mut self, parts: &[Part], draft: &mut Draft) -> Result<()> {
        for part in parts {
            match part {
                Part::Text(text) => draft.text(text),
                Part::Value(place, style) => self.describe(place, style, draft)?,
            }
        }
        Ok(())
    }

    /// A panic's text is fixed, so this branches to one for each variant of an enum that holds data.
    fn fault_with(&mut self, parts: &[Part], known: &[u32], wordings: usize) -> Result<()> {
        let mut draft =
            Draft { variants: known.iter().rev().copied().collect(), wordings, ..Draft::default() };
        self.describe_parts(parts, &mut draft)?;
        let Some((tag, count)) = draft.undecided else {
            self.report(Op::Fault, &mut draft);
            return Ok(());
        };
        let wordings = wordings * count as usize;
        for variant in 1..count {
            let is_it = self.is_variant(tag, variant);
            self.b().begin_if(is_it);
            self.fault_with(parts, &[known, &[variant]].concat(), wordings)?;
            self.builder.end();
        }
        self.fault_with(parts, &[known, &[0]].concat(), wordings)
    }
}
