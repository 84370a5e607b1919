//! Lowers the intrinsics that compute on values.

use super::{Writer, llvm_type};
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Inst, Type};
use crate::passes::Guarantee;

impl Writer<'_> {
    /// Gives the result, if the intrinsic has one.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, inst: &Inst) -> Result<Option<String>, String> {
        let result = match (&intrinsic.info().ptx, inst.args.first().map(|&arg| self.function.ty(arg))) {
            (Some(lowering), _) => return Ok(self.by_table(intrinsic, lowering, inst)),
            (None, None) => self.position(intrinsic),
            (None, Some(ty)) => {
                let name = |index| inst.args.get(index).map_or(String::new(), |&arg| self.name(arg));
                let (a, b, c) = (name(0), name(1), name(2));
                let to = inst.results.first().map_or(ty, |&result| self.function.ty(result));
                match intrinsic {
                    AssumeUniform | SameInWarp => Some(a),
                    Select => Some(temp!(self, "select i1 {a}, {0} {b}, {0} {c}", llvm_type(to))),
                    Cast => Some(self.cast(a, ty, to)),
                    Bitcast => Some(temp!(self, "bitcast {} {a} to {}", llvm_type(ty), llvm_type(to))),
                    FloatDiv if self.module.options.fast_math && ty == Type::F32 => {
                        Some(self.fast_division(&a, &b, self.function.constant(inst.args[1])))
                    }
                    _ if ty.is_float() => self.float(intrinsic, ty, &a, &b, &c),
                    Add | Sub | Mul => {
                        let flags = match self.guarantees.get(inst.results[0].index()) {
                            Some(Guarantee::NoWrap) => " nuw nsw",
                            Some(Guarantee::NoSignedWrap) => " nsw",
                            _ => "",
                        };
                        Some(temp!(self, "{}{flags} {} {a}, {b}", intrinsic.info().name, llvm_type(ty)))
                    }
                    _ => match self.guarantees.get(inst.results[0].index()) {
                        Some(&Guarantee::Divisor(index)) => {
                            Some(self.divide_by_reciprocal(intrinsic, &a, &b, index))
                        }
                        _ => self.integer(intrinsic, ty, a, b),
                    },
                }
            }
        };
        result.map(Some).ok_or_else(|| format!("`{}` has no lowering", intrinsic.info().name))
    }

    /// For `bool` and `ptr` too.
    /// `Div` or `Rem`, with the [`Reciprocal`](crate::guard::Reciprocal) at `index` of the entry's last parameter.
    fn divide_by_reciprocal(&mut self, op: Intrinsic, a: &str, b: &str, index: u8) -> String {
        let [multiplier, shift] = [0, 1].map(|field| {
            let place = temp!(self, "getelementptr [2 x i32], ptr %reciprocals, i32 {index}, i32 {field}");
            temp!(self, "load i32, ptr {place}, align 4, !invariant.load !{{}}")
        });
        // LLVM would make a 64-bit counter of the product in a loop.
        let text =
            "{ .reg .b64 wide; mul.wide.u32 wide, $1, $2; shr.u64 wide, wide, $3; cvt.u32.u64 $0, wide; }";
        let quotient = self.pure_ptx(text, Type::U32, Type::U32, &[a, &multiplier, &shift]);
        if op == Div {
            return quotient;
        }
        let whole = temp!(self, "mul nuw nsw i32 {quotient}, {b}");
        temp!(self, "sub nuw nsw i32 {a}, {whole}")
    }

    pub(super) fn integer(&mut self, intrinsic: Intrinsic, ty: Type, a: String, b: String) -> Option<String> {
        let (t, s) = (llvm_type(ty), if ty.is_signed() { 's' } else { 'u' });
        Some(match intrinsic {
            Add | Sub | Mul | And | Or | Xor => temp!(self, "{} {t} {a}, {b}", intrinsic.info().name),
            // LLVM writes out the loop for 128 bits.
            Div | Rem => temp!(self, "{s}{} {t} {a}, {b}", intrinsic.info().name),
            Min | Max => temp!(self, "call {t} @llvm.{s}{}.{t}({t} {a}, {t} {b})", intrinsic.info().name),
            Neg => temp!(self, "sub {t} 0, {a}"),
            Not => temp!(self, "xor {t} {a}, -1"),
            MulHigh => {
                let (extend, wide) = (if ty.is_signed() { "sext" } else { "zext" }, 2 * ty.bits());
                let a = temp!(self, "{extend} {t} {a} to i{wide}");
                let b = temp!(self, "{extend} {t} {b} to i{wide}");
                let product = temp!(self, "mul i{wide} {a}, {b}");
                let high = temp!(self, "lshr i{wide} {product}, {}", ty.bits());
                temp!(self, "trunc i{wide} {high} to {t}")
            }
            Shl | Shr | RotateLeft | RotateRight => {
                let amount = temp!(self, "and i32 {b}, {}", ty.bits() - 1);
                let by = self.resize(amount, Type::U32, ty);
                match intrinsic {
                    Shl => temp!(self, "shl {t} {a}, {by}"),
                    Shr => temp!(self, "{} {t} {a}, {by}", if ty.is_signed() { "ashr" } else { "lshr" }),
                    RotateLeft => temp!(self, "call {t} @llvm.fshl.{t}({t} {a}, {t} {a}, {t} {by})"),
                    _ => temp!(self, "call {t} @llvm.fshr.{t}({t} {a}, {t} {a}, {t} {by})"),
                }
            }
            CountOnes | LeadingZeros | TrailingZeros => {
                let count = match intrinsic {
                    CountOnes => temp!(self, "call {t} @llvm.ctpop.{t}({t} {a})"),
                    LeadingZeros => temp!(self, "call {t} @llvm.ctlz.{t}({t} {a}, i1 false)"),
                    _ => temp!(self, "call {t} @llvm.cttz.{t}({t} {a}, i1 false)"),
                };
                self.resize(count, ty, Type::U32)
            }
            ReverseBits => temp!(self, "call {t} @llvm.bitreverse.{t}({t} {a})"),
            SwapBytes if ty.size() == 1 => a,
            SwapBytes => temp!(self, "call {t} @llvm.bswap.{t}({t} {a})"),
            Eq | Ne => temp!(self, "icmp {} {t} {a}, {b}", intrinsic.info().name),
            Lt | Le => temp!(self, "icmp {s}{} {t} {a}, {b}", intrinsic.info().name),
            _ => return None,
        })
    }

    pub(super) fn float(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        a: &str,
        b: &str,
        c: &str,
    ) -> Option<String> {
        let (t, suffix, name) = (llvm_type(ty), ty.name(), intrinsic.info().name);
        let options = &self.module.options;
        let fuse = if options.fma || options.fast_math { " contract" } else { "" };
        Some(match intrinsic {
            Add | Sub | Mul => temp!(self, "f{name}{fuse} {t} {a}, {b}"),
            Neg => temp!(self, "fneg {t} {a}"),
            FloatDiv => temp!(self, "fdiv {t} {a}, {b}"),
            // LLVM's own leave the order of zeros open, and their rule for NaNs changes between versions.
            Min | Max => self.pure_ptx(&format!("{name}.{suffix} $0, $1, $2;"), ty, ty, &[a, b]),
            Sqrt if options.fast_math && ty == Type::F32 => {
                self.pure_ptx("sqrt.approx.f32 $0, $1;", ty, ty, &[a])
            }
            Sqrt | Floor | Ceil | Trunc => temp!(self, "call {t} @llvm.{name}.{suffix}({t} {a})"),
            Abs => temp!(self, "call {t} @llvm.fabs.{suffix}({t} {a})"),
            RoundTiesEven => temp!(self, "call {t} @llvm.roundeven.{suffix}({t} {a})"),
            MulAdd => temp!(self, "call {t} @llvm.fma.{suffix}({t} {a}, {t} {b}, {t} {c})"),
            Eq | Lt | Le => temp!(self, "fcmp o{name} {t} {a}, {b}"),
            Ne => temp!(self, "fcmp une {t} {a}, {b}"),
            _ => return None,
        })
    }

    /// Within 2 ulp, over the whole range.
    fn fast_division(&mut self, a: &str, b: &str, divisor: Option<u128>) -> String {
        match divisor.map(|bits| f32::from_bits(bits as u32).recip()).filter(|inverse| inverse.is_normal()) {
            Some(inverse) => {
                temp!(
                    self,
                    "fmul contract float {a}, {}",
                    super::constant(Type::F32, inverse.to_bits().into())
                )
            }
            None => self.pure_ptx("div.full.f32 $0, $1, $2;", Type::F32, Type::F32, &[a, b]),
        }
    }

    fn cast(&mut self, value: String, from: Type, to: Type) -> String {
        let operation = match (from, to) {
            _ if from == to => return value,
            (Type::Ptr, _) => "ptrtoint",
            (_, Type::Ptr) => "inttoptr",
            (Type::F32, Type::F64) => "fpext",
            (Type::F64, Type::F32) => "fptrunc",
            _ if from.is_float() => return self.saturate(&value, from, to),
            _ if to.is_float() && from.is_signed() => "sitofp",
            (Type::U64, Type::F32) => return self.float_of_wide(&value),
            _ if to.is_float() => "uitofp",
            _ => return self.resize(value, from, to),
        };
        temp!(self, "{operation} {} {value} to {}", llvm_type(from), llvm_type(to))
    }

    /// Converting 64 bits is slow, and LLVM does it even where it knows the high half to be 0, as in `(seed >> 40) as f32`.
    fn float_of_wide(&mut self, value: &str) -> String {
        let fits = temp!(self, "icmp ule i64 {value}, {}", u32::MAX);
        let is_known = temp!(self, "call i1 @llvm.is.constant.i1(i1 {fits})");
        let is_constant = temp!(self, "call i1 @llvm.is.constant.i64(i64 {value})");
        let is_bounded = temp!(self, "icmp ugt i1 {is_known}, {is_constant}");
        let is_narrow = temp!(self, "and i1 {is_bounded}, {fits}");
        let low = temp!(self, "trunc i64 {value} to i32");
        // The code generator would widen a `uitofp` again.
        let narrow = self.pure_ptx("cvt.rn.f32.u32 $0, $1;", Type::F32, Type::U32, &[&low]);
        let wide = temp!(self, "uitofp i64 {value} to float");
        temp!(self, "select i1 {is_narrow}, float {narrow}, float {wide}")
    }

    /// `cvt` saturates by itself, which LLVM does not know. It turns NaN into 0 only from `f32` to 32 bits.
    fn saturate(&mut self, value: &str, from: Type, to: Type) -> String {
        let wide = if to.size() == 8 { Type::U64 } else { Type::U32 };
        let (t, s) = (llvm_type(wide), if to.is_signed() { 's' } else { 'u' });
        let text = format!("cvt.rzi.{s}{}.{} $0, $1;", wide.bits(), from.name());
        if (from, to) == (Type::F32, Type::U64) {
            let number = self.pure_ptx("max.f32 $0, $1, 0f00000000;", from, from, &[value]);
            return self.pure_ptx(&text, wide, from, &[&number]);
        }
        let mut result = self.pure_ptx(&text, wide, from, &[value]);
        if from == Type::F64 || wide == Type::U64 {
            let is_nan = temp!(self, "fcmp uno {} {value}, 0.0", llvm_type(from));
            result = temp!(self, "select i1 {is_nan}, {t} 0, {t} {result}");
        }
        if to.size() < 4 {
            let max = (1 << (to.bits() - u32::from(to.is_signed()))) - 1;
            result = temp!(self, "call i32 @llvm.{s}min.i32(i32 {result}, i32 {max})");
            if to.is_signed() {
                result = temp!(self, "call i32 @llvm.smax.i32(i32 {result}, i32 {})", -max - 1);
            }
        }
        self.resize(result, wide, to)
    }
}
