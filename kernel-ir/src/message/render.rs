//! Words a message as Rust's `format!` would.
//!
//! `format!` writes the digits. Signs and padding are added here, since it takes no flags at run time.

use super::{ArgKind, Message, Piece};
use crate::ir::Type;
use std::fmt::{Debug, Display, LowerExp, UpperExp};

impl Message {
    /// The text for the arguments in `words`, which are laid out as in [`FaultRecord`](super::FaultRecord).
    pub fn render(&self, words: &[u64], strings: &[String]) -> String {
        let mut words = words.iter();
        let mut word = || u128::from(words.next().copied().unwrap_or(0));
        let (mut text, mut width, mut precision) = (String::new(), None, None);
        for piece in &self.0 {
            match piece {
                Piece::Text(literal) => text += literal,
                Piece::Arg(ArgKind::Width, _) => width = Some(usize::from(word() as u16)),
                Piece::Arg(ArgKind::Precision, _) => precision = Some(usize::from(word() as u16)),
                Piece::Arg(kind, spec) => {
                    let bits = if kind.words() == 2 { word() | word() << 64 } else { word() };
                    let mut spec = Spec::parse(spec);
                    spec.width = width.take().or(spec.width);
                    spec.precision = precision.take().or(spec.precision);
                    text += &spec.format(*kind, bits, strings);
                }
            }
        }
        text
    }
}

/// Appends an argument of a message to the words that [`Message::render`] takes.
pub(crate) fn push_words(words: &mut Vec<u64>, size: u32, bits: u128) {
    words.push(bits as u64);
    if size == 16 {
        words.push((bits >> 64) as u64);
    }
}

#[derive(Clone, Copy)]
struct Spec<'a> {
    fill: char,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zero: bool,
    width: Option<usize>,
    precision: Option<usize>,
    /// What names the trait, such as `?` or `x`.
    style: &'a str,
}

trait Decimal: Display + Debug + LowerExp + UpperExp {}
impl<T: Display + Debug + LowerExp + UpperExp> Decimal for T {}

impl<'a> Spec<'a> {
    fn parse(text: &'a str) -> Self {
        let mut chars = text.chars();
        let (fill, align, mut rest) = match (chars.next(), chars.next()) {
            (Some(fill), Some(align @ ('<' | '^' | '>'))) => (fill, Some(align), chars.as_str()),
            (Some(align @ ('<' | '^' | '>')), _) => (' ', Some(align), &text[1..]),
            _ => (' ', None, text),
        };
        let [plus, _minus, alternate, zero] = ['+', '-', '#', '0'].map(|flag| take_flag(&mut rest, flag));
        let width = take_count(&mut rest);
        let precision = if take_flag(&mut rest, '.') { take_count(&mut rest) } else { None };
        Spec { fill, align, plus, alternate, zero, width, precision, style: rest.trim() }
    }

    fn format(self, kind: ArgKind, bits: u128, strings: &[String]) -> String {
        let debug = self.style.ends_with('?');
        match kind {
            ArgKind::Str => {
                let text = strings.get(bits as usize).map_or("<invalid string>", String::as_str);
                if debug { format!("{text:?}") } else { self.text(text) }
            }
            ArgKind::Char => {
                let char = char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                if debug { format!("{char:?}") } else { self.text(&char.to_string()) }
            }
            ArgKind::Scalar(Type::Bool) => self.text(&(bits != 0).to_string()),
            ArgKind::Scalar(Type::F32) => self.decimal(&f32::from_bits(bits as u32)),
            ArgKind::Scalar(Type::F64) => self.decimal(&f64::from_bits(bits as u64)),
            ArgKind::Scalar(Type::Ptr) => {
                let width = self.width.or(self.alternate.then_some(18));
                let spec = Spec { alternate: true, zero: self.zero || self.alternate, width, ..self };
                spec.number("0x", &format!("{bits:x}"))
            }
            ArgKind::Scalar(ty) => self.integer(ty, ty.truncate(bits)),
            ArgKind::Width | ArgKind::Precision => String::new(),
        }
    }

    fn integer(self, ty: Type, bits: u128) -> String {
        match self.style {
            "x" | "x?" => self.number("0x", &format!("{bits:x}")),
            "X" | "X?" => self.number("0x", &format!("{bits:X}")),
            "o" => self.number("0o", &format!("{bits:o}")),
            "b" => self.number("0b", &format!("{bits:b}")),
            _ if ty.is_signed() => self.decimal(&ty.sign_extend(bits)),
            _ => self.decimal(&bits),
        }
    }

    fn decimal(self, value: &dyn Decimal) -> String {
        // With an exponent, `format!` itself panics at the highest precision.
        let precision = self.precision.map(|digits| digits.min(usize::from(u16::MAX) - 1));
        let digits = match (self.style, precision) {
            ("e", None) => format!("{value:e}"),
            ("e", Some(digits)) => format!("{value:.digits$e}"),
            ("E", None) => format!("{value:E}"),
            ("E", Some(digits)) => format!("{value:.digits$E}"),
            (_, Some(digits)) => format!("{value:.digits$}"),
            ("", None) => format!("{value}"),
            (_, None) => format!("{value:?}"),
        };
        self.number("", &digits)
    }

    fn number(self, prefix: &str, digits: &str) -> String {
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(magnitude) => ("-", magnitude),
            None => (if self.plus && digits != "NaN" { "+" } else { "" }, digits),
        };
        let prefix = if self.alternate { prefix } else { "" };
        let length = sign.len() + prefix.len() + digits.len();
        let zeros = if self.zero { self.width.unwrap_or(0).saturating_sub(length) } else { 0 };
        self.pad(&[sign, prefix, &"0".repeat(zeros), digits].concat(), '>')
    }

    fn text(self, text: &str) -> String {
        self.pad(&text.chars().take(self.precision.unwrap_or(usize::MAX)).collect::<String>(), '<')
    }

    fn pad(self, text: &str, default_align: char) -> String {
        let spare = self.width.unwrap_or(0).saturating_sub(text.chars().count());
        let before = match self.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => spare / 2,
            _ => spare,
        };
        let fill = self.fill.to_string();
        fill.repeat(before) + text + &fill.repeat(spare - before)
    }
}

fn take_flag(rest: &mut &str, flag: char) -> bool {
    rest.strip_prefix(flag).map(|after| *rest = after).is_some()
}

fn take_count(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse::<u16>().ok().map(usize::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with `format!` for every combination of some flags with the given styles.
    macro_rules! compare {
        ($kind:expr, $value:expr, $bits:expr, [$($style:literal),*]) => {$(
            compare!(@flags $kind, $value, $bits, $style, ["", "+", "-", "#", "0", "1", "9", "09", "+#012", "<9", "^10",
                ">9", "é^+#11", "0<7", "<<7", "*<07", ".0", ".2", "12.3", "+012.1", "_>#30.20"]);
        )*};
        (@flags $kind:expr, $value:expr, $bits:expr, $style:literal, [$($flags:literal),*]) => {$(
            check($kind, concat!($flags, $style), $bits as u128, format!(concat!("{:", $flags, $style, "}"), $value));
        )*};
    }

    fn check(kind: ArgKind, spec: &str, bits: u128, expected: String) {
        let message = Message(vec![Piece::Arg(kind, spec.into())]);
        let rendered = message.render(&[bits as u64, (bits >> 64) as u64], &["aé\"'\n".into()]);
        assert_eq!(rendered, expected, "{kind:?} with `{spec}`");
    }

    #[test]
    fn integers_read_as_in_rust() {
        for n in [0, 7, -1, 125, i8::MIN] {
            compare!(
                ArgKind::Scalar(Type::I8),
                n,
                n as u8,
                ["", "?", "x", "X", "x?", "X?", "b", "o", "e", "E"]
            );
        }
        for n in [0, 1_250_000, u128::MAX] {
            compare!(ArgKind::Scalar(Type::U128), n, n, ["", "?", "x", "e"]);
        }
    }

    #[test]
    fn floats_read_as_in_rust() {
        for x in [0.0, -0.0, 0.1, 2.5, -1234.567, 1e-7, 1e20, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            compare!(ArgKind::Scalar(Type::F64), x, x.to_bits(), ["", "?", "x?", "e", "E"]);
            compare!(ArgKind::Scalar(Type::F32), x as f32, (x as f32).to_bits(), ["", "?", "e"]);
        }
    }

    #[test]
    fn other_values_read_as_in_rust() {
        compare!(ArgKind::Scalar(Type::Bool), true, 1, ["", "?"]);
        compare!(ArgKind::Str, "aé\"'\n", 0, ["", "?"]);
        compare!(ArgKind::Scalar(Type::Ptr), std::ptr::without_provenance::<u8>(0xab0), 0xab0, ["p", "?"]);
        for char in ['é', '\'', '\n'] {
            compare!(ArgKind::Char, char, char, ["", "?"]);
        }
    }

    #[test]
    fn a_wide_argument_takes_two_words() {
        let arg = |ty| Piece::Arg(ArgKind::Scalar(ty), String::new());
        let message = Message(vec![arg(Type::I128), Piece::Text(" and ".into()), arg(Type::U8)]);
        assert_eq!(message.render(&[u64::MAX - 1, u64::MAX, 3], &[]), "-2 and 3");
    }
}
