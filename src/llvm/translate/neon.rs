//! The `llvm.arm.neon.*` intrinsics. Most are a row of one table; the rest work on lists of registers.

use super::arm::{Refusal, ensure};
use super::{CallSite, Entry, Translator};
use crate::ir::{Align, Element, Inst, Intrinsic, ListOp, NeonOp, Spread, Type, Value};

/// How to read the lanes, when they are not floats.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Signed,
    Unsigned,
    Polynomial,
}

/// An intrinsic's arguments, with the registers of its result and of its arguments: `=` for ones
/// that are all D or all Q.
#[derive(Clone, Copy, PartialEq)]
enum Args {
    /// In the instruction's order.
    Plain(&'static str),
    /// The old value first.
    OldFirst(&'static str),
    /// A vector, and a constant vector of shifts: negative for a shift to the right.
    Shift(&'static str),
    /// A vector, and how many bits are the fraction.
    Fixed,
}

/// A name that ends in `?` stands for two, which end in `s` and `u`.
#[rustfmt::skip]
const ROWS: &[(&str, NeonOp, Sign, Args)] = {
    use {Args::*, NeonOp::*, Sign::*};
    const ONE: Args = Plain("==");
    const TWO: Args = Plain("===");
    const HASH: Args = OldFirst("QQQQ");
    &[
        ("vhadd?", Hadd, Signed, TWO), ("vrhadd?", Rhadd, Signed, TWO),
        ("vhsub?", Hsub, Signed, TWO), ("vmulp", Mul, Polynomial, TWO),
        ("vqdmulh", Qdmulh, Signed, TWO), ("vqrdmulh", Qrdmulh, Signed, TWO),
        ("vmax?", Max, Signed, TWO), ("vmin?", Min, Signed, TWO),
        ("vmaxnm", Maxnm, Signed, TWO), ("vminnm", Minnm, Signed, TWO),
        ("vrecps", Recps, Signed, TWO), ("vrsqrts", Rsqrts, Signed, TWO),
        ("vacge", Acge, Signed, TWO), ("vacgt", Acgt, Signed, TWO),
        ("vabd?", Abd, Signed, TWO), ("vshift?", Shl, Signed, TWO),
        ("vrshift?", Rshl, Signed, TWO), ("vqshift?", Qshl, Signed, TWO),
        ("vqrshift?", Qrshl, Signed, TWO),
        ("vpadd", Padd, Signed, Plain("DDD")), ("vpmax?", Pmax, Signed, Plain("DDD")),
        ("vpmin?", Pmin, Signed, Plain("DDD")),
        ("vraddhn", Raddhn, Signed, Plain("DQQ")), ("vrsubhn", Rsubhn, Signed, Plain("DQQ")),
        ("vmull?", Mull, Signed, Plain("QDD")), ("vmullp", Mull, Polynomial, Plain("QDD")),
        ("vqdmull", Qdmull, Signed, Plain("QDD")),
        ("vpaddl?", Paddl, Signed, ONE), ("vabs", Abs, Signed, ONE),
        ("vqabs", Qabs, Signed, ONE), ("vqneg", Qneg, Signed, ONE),
        ("vcls", Cls, Signed, ONE), ("vrecpe", Recpe, Unsigned, ONE),
        ("vrsqrte", Rsqrte, Unsigned, ONE), ("vcvta?", Cvta, Signed, ONE),
        ("vcvtn?", Cvtn, Signed, ONE), ("vcvtp?", Cvtp, Signed, ONE),
        ("vcvtm?", Cvtm, Signed, ONE), ("vrinta", Rinta, Signed, ONE),
        ("vrintn", Rintn, Signed, ONE), ("vrintp", Rintp, Signed, ONE),
        ("vrintm", Rintm, Signed, ONE), ("vrintx", Rintx, Signed, ONE),
        ("vrintz", Rintz, Signed, ONE),
        ("vqmovn?", Qmovn, Signed, Plain("DQ")), ("vqmovnsu", Qmovun, Signed, Plain("DQ")),
        ("vcvtfp2hf", FloatToHalf, Signed, Plain("DQ")),
        ("vcvthf2fp", HalfToFloat, Signed, Plain("QD")),
        ("vpadal?", Padal, Signed, OldFirst("===")),
        ("vbsl", Bsl, Signed, OldFirst("====")),
        ("vqshiftsu", Qshlu, Signed, Shift("==")),
        ("vshiftins", Sli, Signed, Shift("===")),
        ("vrshiftn", Rshrn, Signed, Shift("DQ")), ("vqshiftn?", Qshrn, Signed, Shift("DQ")),
        ("vqshiftnsu", Qshrun, Signed, Shift("DQ")), ("vqrshiftn?", Qrshrn, Signed, Shift("DQ")),
        ("vqrshiftnsu", Qrshrun, Signed, Shift("DQ")),
        ("vcvtfp2fx?", FloatToFixed, Signed, Fixed), ("vcvtfxs2fp", FixedToFloat, Signed, Fixed),
        ("vcvtfxu2fp", FixedToFloat, Unsigned, Fixed),
        ("aesmc", Aesmc, Signed, Plain("QQ")), ("aesimc", Aesimc, Signed, Plain("QQ")),
        ("sha1h", Sha1h, Signed, Plain("QQ")),
        ("aese", Aese, Signed, OldFirst("QQQ")), ("aesd", Aesd, Signed, OldFirst("QQQ")),
        ("sha1su1", Sha1su1, Signed, OldFirst("QQQ")), ("sha256su0", Sha256su0, Signed, OldFirst("QQQ")),
        ("sha1c", Sha1c, Signed, HASH), ("sha1p", Sha1p, Signed, HASH),
        ("sha1m", Sha1m, Signed, HASH), ("sha1su0", Sha1su0, Signed, HASH),
        ("sha256h", Sha256h, Signed, HASH), ("sha256h2", Sha256h2, Signed, HASH),
        ("sha256su1", Sha256su1, Signed, HASH),
    ]
};

fn find(name: &str) -> Option<(NeonOp, Sign, Args)> {
    ROWS.iter().find_map(|&(pattern, op, sign, args)| match pattern.strip_suffix('?') {
        None => (pattern == name).then_some((op, sign, args)),
        Some(stem) => match name.strip_prefix(stem)? {
            "s" => Some((op, Sign::Signed, args)),
            "u" => Some((op, Sign::Unsigned, args)),
            _ => None,
        },
    })
}

fn is_register(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.bits(), 64 | 128) && matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
}

impl Translator<'_> {
    pub(super) fn neon_intrinsic(
        &mut self,
        site: &CallSite,
        name: &str,
        args: &[Value],
    ) -> Result<Entry, Refusal> {
        if let Some((verb @ ("vld" | "vst" | "vtb"), rest)) = name.split_at_checked(3) {
            return match verb {
                "vtb" => self.table_lookup(site, rest, args),
                _ => self.structure_access(site, verb == "vld", rest, args),
            };
        }
        let (mut op, sign, form) = find(name).ok_or(Refusal::Unknown)?;
        let result = site.result.as_single().ok_or(Refusal::Misused)?;
        let (mut operands, mut ty) = (args.to_vec(), result);
        // SHA-1 keeps its fifth word in the first lane of a Q register.
        if name.starts_with("sha1") {
            ty = Type::I32.vector(4);
            for operand in &mut operands {
                if self.ty(*operand) == Type::I32 {
                    *operand = self.push_neon(NeonOp::Dup, Element::U32, 0, &[*operand], ty);
                }
            }
        }
        let mut number = 0;
        let registers = match form {
            Args::Plain(registers) | Args::OldFirst(registers) => registers,
            Args::Shift(_) | Args::Fixed => {
                let amount = operands.pop().ok_or(Refusal::Misused)?;
                let bits =
                    self.function.as_constant(amount).filter(|_| self.ty(amount).lane_bits() <= 64);
                number = self.ty(amount).signed(bits.ok_or(Refusal::Misused)?);
                if let Args::Shift(registers) = form { registers } else { "==" }
            }
        };
        let types: Vec<_> = [ty].into_iter().chain(operands.iter().map(|&v| self.ty(v))).collect();
        let fits = |(&given, register): (&Type, u8)| {
            is_register(given)
                && given.bits()
                    == match register {
                        b'D' => 64,
                        b'Q' => 128,
                        _ => ty.bits(),
                    }
        };
        ensure(types.len() == registers.len() && types.iter().zip(registers.bytes()).all(fits))?;
        if op == NeonOp::Sli && number < 0 {
            op = NeonOp::Sri;
        }
        if matches!(form, Args::OldFirst(_)) || matches!(op, NeonOp::Sli | NeonOp::Sri) {
            operands.rotate_left(1);
        }
        let lanes = self.ty(operands[0]);
        let element = match (sign, lanes.lane_bits()) {
            (Sign::Polynomial, bits) => {
                if bits == 8 {
                    Element::P8
                } else {
                    Element::P64
                }
            }
            // A conversion is named for its integers.
            _ if name.starts_with("vcvt") => Element::int(32, sign == Sign::Signed),
            _ if lanes.lane().is_float() && lanes.lane() != Type::F32 && op != NeonOp::Bsl => {
                return Err(Refusal::Unknown);
            }
            _ => Element::of(lanes, sign == Sign::Signed),
        };
        ensure(number.unsigned_abs() <= element.bits().into())?;
        let vector = self.push_neon(op, element, number.unsigned_abs() as u8, &operands, ty);
        if ty == result {
            return Ok(vector.into());
        }
        ensure(result == Type::I32)?;
        let lane = self.word(0);
        Ok(self.push(Inst::ExtractLane { vector, lane }, result).into())
    }

    fn push_neon(
        &mut self,
        op: NeonOp,
        element: Element,
        number: u8,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let operands = std::array::from_fn(|n| operands.get(n).copied().unwrap_or(Value::NONE));
        self.push(Inst::Neon { op, element, number, operands }, ty)
    }

    /// `rest` follows `vtb`.
    fn table_lookup(
        &mut self,
        site: &CallSite,
        rest: &str,
        args: &[Value],
    ) -> Result<Entry, Refusal> {
        let (op, count) = match *rest.as_bytes() {
            [b'l', count @ b'1'..=b'4'] => (ListOp::Lookup, count - b'0' + 1),
            [b'x', count @ b'1'..=b'4'] => (ListOp::LookupOrKeep, count - b'0' + 2),
            _ => return Err(Refusal::Unknown),
        };
        let bytes = Type::I8.vector(8);
        ensure(args.len() == count.into() && args.iter().all(|&arg| self.ty(arg) == bytes))?;
        let (entry, results) = self.push_listed(site, Intrinsic::List(op), args)?;
        ensure(results == [bytes]).map(|()| entry)
    }

    /// `rest` follows `vld` or `vst`. The arguments end with the lane and the alignment, if any.
    fn structure_access(
        &mut self,
        site: &CallSite,
        is_load: bool,
        rest: &str,
        args: &[Value],
    ) -> Result<Entry, Refusal> {
        let (count, kind) = match *rest.as_bytes() {
            [b'1', b'x', count @ b'2'..=b'4'] => (count - b'0', "x"),
            [count @ b'1'..=b'4', ..] => (count - b'0', &rest[1..]),
            _ => return Err(Refusal::Unknown),
        };
        let constants = match kind {
            "x" => 0,
            "" => 1,
            "dup" if is_load => 1,
            "lane" => 2,
            _ => return Err(Refusal::Unknown),
        };
        let given = if is_load && kind != "lane" { 0 } else { count.into() };
        ensure(args.len() == 1 + given + constants && self.ty(args[0]) == Type::PTR)?;
        let (args, constants) = args.split_at(1 + given);
        let constants: Option<Vec<_>> =
            constants.iter().map(|&v| self.function.as_constant(v)).collect();
        let constants = constants.ok_or(Refusal::Misused)?;
        let align =
            constants.last().and_then(|&bytes| Align::from_bytes(bytes)).unwrap_or(Align::BYTE);

        // The lanes' type may be known only once the results are.
        let first = self.function.insts.next_id();
        let (entry, results) = self.push_listed(site, Intrinsic::List(ListOp::Lookup), args)?;
        let types: Vec<_> =
            args[1..].iter().map(|&arg| self.ty(arg)).chain(results.iter().copied()).collect();
        ensure(results.len() == if is_load { count.into() } else { 0 })?;
        let ty = types[0];
        ensure(is_register(ty) && types.iter().all(|&other| other == ty))?;
        let spread = match kind {
            "lane" if constants[0] >= ty.lanes().into() => return Err(Refusal::Misused),
            _ if kind == "x" || count == 1 && kind.is_empty() || ty.lanes() == 1 => Spread::Whole,
            _ if ty.lane_bits() == 64 || kind == "lane" && ty.lanes() == 16 => {
                return Err(Refusal::Unknown);
            }
            "lane" => Spread::Lane(constants[0] as u8),
            "dup" => Spread::Repeated,
            _ => Spread::Interleaved,
        };
        let access = if is_load { ListOp::Load } else { ListOp::Store };
        if let Inst::Intrinsic { op, .. } = &mut self.function[first] {
            *op = Intrinsic::List(access(spread, Element::of(ty, false), align));
        }
        Ok(entry)
    }
}
