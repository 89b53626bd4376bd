//! The `llvm.arm.*` intrinsics: those of `arm_acle.h` here, and NEON's in [`super::neon`].

use super::intrinsic::Lowered;
use super::{CallSite, Entry, Translator};
use crate::error::{Error, Result, printable};
use crate::ir::{
    ArmForm, ArmOp, BinaryOp, CastOp, Inst, Intrinsic, REGISTER, Type, UnaryOp, Value,
};
use crate::llvm::builtin::Builtin;
use crate::llvm::types::Ty;
use crate::target::Features;

/// Why an intrinsic cannot be translated.
pub(super) enum Refusal {
    Unknown,
    Misused,
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub(super) fn ensure(holds: bool) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::Misused) }
}

impl Translator<'_> {
    pub(super) fn arm_intrinsic(&mut self, site: &CallSite, name: &[u8]) -> Result<Entry> {
        let stem = str::from_utf8(name).ok().and_then(|name| name.strip_prefix("llvm.arm."));
        let stem = stem.unwrap_or_default();
        let mut args = Vec::new();
        self.argument_values(&mut args)?;
        let translated = match stem.strip_prefix("neon.") {
            Some(_) if !self.function.attributes.target.has_vectors() => {
                let is_big_endian = self.function.attributes.target.is_big_endian();
                let cause = if is_big_endian { "on big-endian" } else { "on a core without NEON" };
                return Err(Error::unsupported(format_args!("`{}` {cause}", printable(name))));
            }
            Some("vrintn.f32") if site.result.as_single() == Some(Type::F32) => {
                self.lower(Builtin::Unary(UnaryOp::RoundEven), site, &args)?.ok_or(Refusal::Misused)
            }
            Some(rest) => self.neon_intrinsic(site, rest.split('.').next().unwrap_or(rest), &args),
            None => self.acle_intrinsic(site, stem, &args),
        };
        translated.map_err(|refusal| match refusal {
            Refusal::Unknown => {
                Error::unsupported(format_args!("the intrinsic `{}`", printable(name)))
            }
            Refusal::Misused => {
                Error::invalid(format!("`{}` is called with the wrong arguments", printable(name)))
            }
            Refusal::Other(error) => error,
        })
    }

    /// Pushes an intrinsic, and gives it with the types of its results.
    pub(super) fn push_listed(
        &mut self,
        site: &CallSite,
        op: Intrinsic,
        args: &[Value],
    ) -> Result<(Entry, Vec<Type>)> {
        let inst = Inst::Intrinsic { op, args: self.function.lists.add(args.iter().copied()) };
        let first = self.function.insts.next_id();
        let entry = self.push_results(inst, site.result)?;
        let results = (0..self.function.result_count(first)).map(|n| self.ty(first.nth(n)));
        Ok((entry, results.collect()))
    }

    fn acle_intrinsic(
        &mut self,
        site: &CallSite,
        stem: &str,
        mut args: &[Value],
    ) -> Result<Entry, Refusal> {
        let first = stem.split('.').next().unwrap_or(stem);
        let name = match (first, args) {
            ("cls" | "cls64", &[a]) => return self.leading_sign_bits(site, a),
            ("ldc" | "ldcl" | "ldc2" | "ldc2l" | "stc" | "stcl" | "stc2" | "stc2l", _) => {
                return self.coprocessor_transfer(site, first, args);
            }
            ("hint", &[number]) => {
                args = &[];
                format!("hint{}", self.function.as_constant(number).ok_or(Refusal::Misused)?)
            }
            ("ldrex" | "ldaex" | "strex" | "stlex", [_, ..]) => {
                match self.state.arguments[args.len() - 1].passing.element_bits {
                    8 => format!("{first}b"),
                    16 => format!("{first}h"),
                    32 => first.into(),
                    _ => return Err(Refusal::Misused),
                }
            }
            ("get" | "set", _) => stem.into(),
            ("cmse", _) => stem.split('.').take(2).collect::<Vec<_>>().join("."),
            _ => first.into(),
        };
        let op = ArmOp::named(&name).ok_or(Refusal::Unknown)?;
        let (entry, results) = self.push_listed(site, Intrinsic::Arm(op), args)?;
        let types: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
        let words =
            |given, taken| types == vec![Type::I32; given] && results == vec![Type::I32; taken];
        let is_within = |n: usize, range: std::ops::RangeInclusive<u64>| {
            self.function.as_constant(args[n]).is_some_and(|number| range.contains(&number))
        };
        ensure(match op.form() {
            ArmForm::Words(count) => words(count, 1),
            ArmForm::Unary if name.starts_with("vcvt") => {
                matches!(types[..], [Type::F32 | Type::F64]) && results == [Type::F32]
            }
            ArmForm::Unary => words(1, 1),
            ArmForm::Saturate => {
                let (least, bits) =
                    (u64::from(name.starts_with('s')), if name.ends_with("16") { 16 } else { 32 });
                words(2, 1) && is_within(1, least..=bits - 1 + least)
            }
            ArmForm::Accumulate => {
                types == [Type::I32, Type::I32, Type::I64] && results == [Type::I64]
            }
            ArmForm::Options(count) => {
                words(count, 0)
                    && (count == 0 || is_within(0, 0..=if op == ArmOp::Udf { 0xffff } else { 15 }))
            }
            ArmForm::ReadStatus => words(0, 1),
            ArmForm::WriteStatus => words(1, 0),
            ArmForm::LoadExclusive(count) => words(1, count),
            ArmForm::StoreExclusive(count) => words(count + 1, 1),
            ArmForm::Coprocessor(digits, count) => {
                words(digits.len(), count)
                    && (0..digits.len()).all(|n| digits[n] == REGISTER || is_within(n, 0..=15))
            }
        })?;
        Ok(entry)
    }

    /// `ldc`, `stc` and their kin, which only the assembler makes.
    fn coprocessor_transfer(
        &mut self,
        site: &CallSite,
        name: &str,
        args: &[Value],
    ) -> Result<Entry, Refusal> {
        let &[coprocessor, register, address] = args else { return Err(Refusal::Misused) };
        let digit = |value| self.function.as_constant(value).filter(|&digit| digit < 16);
        let digits = digit(coprocessor).zip(digit(register));
        let (coprocessor, register) = digits.ok_or(Refusal::Misused)?;
        ensure(self.ty(address) == Type::PTR && matches!(site.result, Ty::Void))?;
        // ARMv8 keeps only the transfers to and from the debug channel.
        let is_debug_channel = name.len() == 3 && (coprocessor, register) == (14, 5);
        if self.function.attributes.target.has(Features::V8) && !is_debug_channel {
            return Err(Error::unsupported(format_args!("this `{name}` on ARMv8")).into());
        }
        let text = format!("{name} p{coprocessor}, c{register}, [$0]");
        self.push_asm(text, "r,~{memory}", &[address], Type::VOID);
        Ok(Entry::Nothing)
    }

    /// Reads the register that the call names, or writes `args` to it: `__arm_rsr` and `__arm_wsr`.
    pub(super) fn named_register(&mut self, site: &CallSite, args: &[Value]) -> Lowered {
        let moved = args.first().map(|&value| self.ty(value)).or(site.result.as_single());
        let Some(ty @ (Type::I32 | Type::I64)) = moved else { return Ok(None) };
        // LLVM reads it as a C string.
        let given = site.metadata.strip_suffix(b"\0").unwrap_or(site.metadata);
        let name = String::from_utf8_lossy(given).to_ascii_lowercase();
        let Some([read, write]) = register_moves(&name, ty) else {
            let name = printable(given);
            return Err(Error::unsupported(format_args!("access to the register `{name}`")));
        };
        if args.is_empty() {
            return Ok(Some(self.push_asm(read, "=r,~{memory}", args, ty).into()));
        }
        self.push_asm(write, "r,~{memory},~{cc}", args, Type::VOID);
        Ok(Some(Entry::Nothing))
    }

    fn leading_sign_bits(&mut self, site: &CallSite, a: Value) -> Result<Entry, Refusal> {
        let ty = self.ty(a);
        ensure(matches!(ty, Type::I32 | Type::I64) && site.result.as_single() == Some(Type::I32))?;
        let (top, one) = (self.number(ty, u64::from(ty.bits() - 1)), self.number(ty, 1));
        let sign = self.push(Inst::binary(BinaryOp::AShr, a, top), ty);
        let magnitude = self.push(Inst::binary(BinaryOp::Xor, a, sign), ty);
        let zeros = self.push(Inst::unary(UnaryOp::LeadingZeros, magnitude), ty);
        let count = self.push(Inst::binary(BinaryOp::Sub, zeros, one), ty);
        Ok(if ty == Type::I32 {
            count
        } else {
            self.push(Inst::cast(CastOp::Trunc, count), Type::I32)
        }
        .into())
    }
}

/// The assembly that reads a register, and that writes it. The assembler knows which ones a core has.
fn register_moves(name: &str, ty: Type) -> Option<[String; 2]> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte)) {
        return None;
    }
    let fields: Vec<_> = name.strip_prefix("cp").unwrap_or(name).split(':').collect();
    let coprocessor = fields[0].trim_start_matches('p');
    let is_core = matches!(name.as_bytes(), [b'r', ..] | b"fp" | b"ip" | b"lr" | b"pc");
    let is_vfp = name.starts_with("fp") || name.starts_with("mvfr");
    let moves =
        |[read, write]: [&str; 2]| [format!("{read} $0, {name}"), format!("{write} {name}, $0")];
    Some(match (&fields[1..], ty) {
        ([op1, crn, crm, op2], Type::I32) => {
            ["mrc", "mcr"].map(|op| format!("{op} p{coprocessor}, {op1}, $0, {crn}, {crm}, {op2}"))
        }
        ([op1, crm], Type::I64) => ["mrrc", "mcrr"]
            .map(|op| format!("{op} p{coprocessor}, {op1}, ${{0:Q}}, ${{0:R}}, {crm}")),
        ([], Type::I32) if matches!(name, "sp" | "r13") => moves(["mov"; 2]),
        ([], Type::I32) if !is_core => {
            moves(if is_vfp { ["vmrs", "vmsr"] } else { ["mrs", "msr"] })
        }
        _ => return None,
    })
}
