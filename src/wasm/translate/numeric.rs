//! Arithmetic, comparisons and conversions on scalars.
//!
//! Nothing here calls libm, so that firmware need not have it.

use wasmparser::Operator;

use super::{Form, Item, Translator};
use crate::wasm::abi::{Helper, Trap};
use crate::{Binary, Capability, Cast, Condition, Type, Unary, Value};

const I32: Type = Type::I32;
const I64: Type = Type::I64;
const F32: Type = Type::F32;
const F64: Type = Type::F64;

impl Translator<'_, '_> {
    #[inline]
    pub(super) fn numeric(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        match *operator {
            F32Const { value } => {
                let value = self.b.constant(F32, f32::from_bits(value.bits()));
                self.push(value);
            }
            F64Const { value } => {
                let value = self.b.constant(F64, f64::from_bits(value.bits()));
                self.push(value);
            }

            I32Eqz | I64Eqz => self.is_zero(),
            I32Eq | I64Eq | F32Eq | F64Eq => self.compare(Condition::Equal),
            I32Ne | I64Ne | F32Ne | F64Ne => self.compare(Condition::NotEqual),
            I32LtS | I64LtS => self.compare(Condition::LessSigned),
            I32LtU | I64LtU => self.compare(Condition::LessUnsigned),
            I32GtS | I64GtS => self.compare(Condition::GreaterSigned),
            I32GtU | I64GtU => self.compare(Condition::GreaterUnsigned),
            I32LeS | I64LeS => self.compare(Condition::AtMostSigned),
            I32LeU | I64LeU => self.compare(Condition::AtMostUnsigned),
            I32GeS | I64GeS => self.compare(Condition::AtLeastSigned),
            I32GeU | I64GeU => self.compare(Condition::AtLeastUnsigned),
            F32Lt | F64Lt => self.compare(Condition::Less),
            F32Gt | F64Gt => self.compare(Condition::Greater),
            F32Le | F64Le => self.compare(Condition::AtMost),
            F32Ge | F64Ge => self.compare(Condition::AtLeast),

            I32Add | I64Add | F32Add | F64Add => self.binary(Binary::Add),
            I32Sub | I64Sub | F32Sub | F64Sub => self.binary(Binary::Sub),
            I32Mul | I64Mul | F32Mul | F64Mul => self.binary(Binary::Mul),
            I32And | I64And => self.bitwise(Binary::And),
            I32Or | I64Or => self.bitwise(Binary::Or),
            I32Xor | I64Xor => self.bitwise(Binary::Xor),
            I32Shl | I64Shl => self.binary(Binary::ShiftLeft),
            I32ShrS | I64ShrS => self.binary(Binary::ShiftRightSigned),
            I32ShrU | I64ShrU => self.binary(Binary::ShiftRightUnsigned),
            I32Rotl | I64Rotl => self.binary(Binary::RotateLeft),
            I32Rotr | I64Rotr => self.binary(Binary::RotateRight),
            I32DivS => self.divide(Binary::DivSigned, I32),
            I64DivS => self.divide(Binary::DivSigned, I64),
            I32DivU => self.divide(Binary::DivUnsigned, I32),
            I64DivU => self.divide(Binary::DivUnsigned, I64),
            I32RemS => self.divide(Binary::RemSigned, I32),
            I64RemS => self.divide(Binary::RemSigned, I64),
            I32RemU => self.divide(Binary::RemUnsigned, I32),
            I64RemU => self.divide(Binary::RemUnsigned, I64),
            I32Clz | I64Clz => self.unary(Unary::LeadingZeros),
            I32Ctz | I64Ctz => self.unary(Unary::TrailingZeros),
            I32Popcnt | I64Popcnt => self.unary(Unary::CountOnes),

            F32Div | F64Div => self.binary(Binary::Div),
            F32Min | F64Min => self.binary(Binary::Min),
            F32Max | F64Max => self.binary(Binary::Max),
            F32Copysign | F64Copysign => self.binary(Binary::CopySign),
            F32Abs | F64Abs => self.unary(Unary::Abs),
            F32Neg | F64Neg => self.unary(Unary::Neg),
            F32Sqrt => self.map(|this, x| this.square_root(x, F32)),
            F64Sqrt => self.map(|this, x| this.square_root(x, F64)),
            F32Ceil => self.map(|this, x| this.round(Unary::Ceil, x, F32)),
            F64Ceil => self.map(|this, x| this.round(Unary::Ceil, x, F64)),
            F32Floor => self.map(|this, x| this.round(Unary::Floor, x, F32)),
            F64Floor => self.map(|this, x| this.round(Unary::Floor, x, F64)),
            F32Trunc => self.map(|this, x| this.round(Unary::Trunc, x, F32)),
            F64Trunc => self.map(|this, x| this.round(Unary::Trunc, x, F64)),
            F32Nearest => self.map(|this, x| this.round(Unary::RoundEven, x, F32)),
            F64Nearest => self.map(|this, x| this.round(Unary::RoundEven, x, F64)),

            I32WrapI64 => self.cast(Cast::Truncate, I32),
            I64ExtendI32S => self.cast(Cast::SignExtend, I64),
            I64ExtendI32U => self.cast(Cast::ZeroExtend, I64),
            I32Extend8S => self.extend_from(Type::I8, I32),
            I32Extend16S => self.extend_from(Type::I16, I32),
            I64Extend8S => self.extend_from(Type::I8, I64),
            I64Extend16S => self.extend_from(Type::I16, I64),
            I64Extend32S => self.extend_from(I32, I64),
            I32TruncF32S => self.truncate(F32, Cast::FloatToSigned, I32),
            I32TruncF64S => self.truncate(F64, Cast::FloatToSigned, I32),
            I64TruncF32S => self.truncate(F32, Cast::FloatToSigned, I64),
            I64TruncF64S => self.truncate(F64, Cast::FloatToSigned, I64),
            I32TruncF32U => self.truncate(F32, Cast::FloatToUnsigned, I32),
            I32TruncF64U => self.truncate(F64, Cast::FloatToUnsigned, I32),
            I64TruncF32U => self.truncate(F32, Cast::FloatToUnsigned, I64),
            I64TruncF64U => self.truncate(F64, Cast::FloatToUnsigned, I64),
            I32TruncSatF32S | I32TruncSatF64S => self.cast(Cast::FloatToSigned, I32),
            I32TruncSatF32U | I32TruncSatF64U => self.cast(Cast::FloatToUnsigned, I32),
            I64TruncSatF32S | I64TruncSatF64S => self.cast(Cast::FloatToSigned, I64),
            I64TruncSatF32U | I64TruncSatF64U => self.cast(Cast::FloatToUnsigned, I64),
            F32ConvertI32S | F32ConvertI64S => self.cast(Cast::SignedToFloat, F32),
            F32ConvertI32U | F32ConvertI64U => self.cast(Cast::UnsignedToFloat, F32),
            F64ConvertI32S | F64ConvertI64S => self.cast(Cast::SignedToFloat, F64),
            F64ConvertI32U | F64ConvertI64U => self.cast(Cast::UnsignedToFloat, F64),
            F32DemoteF64 => self.cast(Cast::Float, F32),
            F64PromoteF32 => self.cast(Cast::Float, F64),
            I32ReinterpretF32 => self.cast(Cast::Bits, I32),
            I64ReinterpretF64 => self.cast(Cast::Bits, I64),
            F32ReinterpretI32 => self.cast(Cast::Bits, F32),
            F64ReinterpretI64 => self.cast(Cast::Bits, F64),
            _ => return false,
        }
        true
    }

    /// Replaces the last operand.
    #[inline]
    fn map(&mut self, result: impl FnOnce(&mut Self, Value) -> Value) {
        let operand = self.pop();
        let result = result(self, operand);
        self.push(result);
    }

    fn unary(&mut self, op: Unary) {
        self.map(|this, a| this.b.unary(op, a));
    }

    fn cast(&mut self, op: Cast, to: Type) {
        self.map(|this, a| this.b.cast(op, a, to));
    }

    fn extend_from(&mut self, narrow: Type, ty: Type) {
        self.cast(Cast::Truncate, narrow);
        self.cast(Cast::SignExtend, ty);
    }

    fn binary(&mut self, op: Binary) {
        let [a, b] = self.pop_many();
        let result = self.b.binary(op, a, b);
        self.push(result);
    }

    /// Two conditions stay one, so that a branch can test them in the flags.
    fn bitwise(&mut self, op: Binary) {
        match self.scratch.stack[..] {
            [.., Item { value: a, form: Form::Bool }, Item { value: b, form: Form::Bool }] => {
                self.scratch.stack.truncate(self.scratch.stack.len() - 2);
                let result = self.b.binary(op, a, b);
                self.push_as(result, Form::Bool);
            }
            _ => self.binary(op),
        }
    }

    fn compare(&mut self, condition: Condition) {
        let [a, b] = self.pop_many();
        let holds = self.b.compare(condition, a, b);
        self.push_as(holds, Form::Bool);
    }

    fn is_zero(&mut self) {
        let holds = match self.pop_item() {
            Item { value, form: Form::Bool } => self.b.unary(Unary::Not, value),
            Item { value, .. } => self.b.compare(Condition::Equal, value, 0),
        };
        self.push_as(holds, Form::Bool);
    }

    fn divide(&mut self, op: Binary, ty: Type) {
        let item = self.pop_item();
        let (mut divisor, dividend) = (self.plain(item), self.pop());
        let may_be = |number| !matches!(item.form, Form::Constant(known) if known != number);
        if may_be(0) {
            self.trap_if(Condition::Equal, divisor, 0, Trap::IntegerDivisionByZero);
        }
        if may_be(-1) && matches!(op, Binary::DivSigned | Binary::RemSigned) {
            let is_minus_one = self.b.compare(Condition::Equal, divisor, -1);
            if op == Binary::RemSigned {
                // The remainder is 0 either way, and this cannot overflow.
                divisor = self.b.select(is_minus_one, 1, divisor);
            } else {
                let is_least =
                    self.b.compare(Condition::Equal, dividend, i64::MIN >> (64 - ty.bits()));
                let overflows = self.b.binary(Binary::And, is_minus_one, is_least);
                self.mark_position();
                self.b.trap_if(overflows, Trap::IntegerOverflow as u32);
            }
        }
        let result = self.b.binary(op, dividend, divisor);
        self.push(result);
    }

    /// Converts a float to an integer, and traps if that cannot hold its whole part.
    fn truncate(&mut self, from: Type, op: Cast, to: Type) {
        let (x, span) = (self.pop(), (1_u128 << to.bits()) as f64);
        let (condition, low, high) = match op {
            Cast::FloatToUnsigned => (Condition::AtMost, -1.0, span),
            _ if (from, to) == (F64, I32) => (Condition::AtMost, -span / 2.0 - 1.0, span / 2.0),
            // No float lies between the least integer and one less.
            _ => (Condition::Less, -span / 2.0, span / 2.0),
        };
        self.trap_if(Condition::Unordered, x, x, Trap::BadConversionToInteger);
        self.trap_if(condition, x, low, Trap::IntegerOverflow);
        self.trap_if(Condition::AtLeast, x, high, Trap::IntegerOverflow);
        let whole = self.b.cast(op, x, to);
        self.push(whole);
    }

    pub(super) fn has_fpu_for(&self, ty: Type) -> bool {
        self.plan.target.supports(if ty.lane() == F32 {
            Capability::Single
        } else {
            Capability::Double
        })
    }

    /// A double has enough bits that the root of a single, rounded twice, is still right.
    pub(super) fn square_root(&mut self, x: Value, ty: Type) -> Value {
        if self.has_fpu_for(ty) {
            return self.b.unary(Unary::Sqrt, x);
        }
        let double = if ty == F64 { x } else { self.b.cast(Cast::Float, x, F64) };
        let bits = self.b.cast(Cast::Bits, double, I64);
        let bits = self.b.call(self.plan.helper(Helper::Sqrt), &[bits]);
        let root = self.b.cast(Cast::Bits, bits, F64);
        if ty == F64 { root } else { self.b.cast(Cast::Float, root, F32) }
    }

    /// A sum with the least float that has no fraction rounds to the nearest whole number.
    pub(super) fn round(&mut self, op: Unary, x: Value, ty: Type) -> Value {
        if self.has_fpu_for(ty) && self.plan.target.supports(Capability::Rounding) {
            return self.b.unary(op, x);
        }
        let (b, least_whole) = (&mut self.b, if ty == F32 { 1_i64 << 23 } else { 1 << 52 });
        let size = b.unary(Unary::Abs, x);
        let sum = b.add(size, least_whole);
        let mut whole = b.sub(sum, least_whole);
        if matches!(op, Unary::Floor | Unary::Ceil) {
            whole = b.binary(Binary::CopySign, whole, x);
        }
        let correction = match op {
            Unary::Floor => Some((Condition::Greater, x, -1)),
            Unary::Ceil => Some((Condition::Less, x, 1)),
            Unary::Trunc => Some((Condition::Greater, size, -1)),
            _ => None,
        };
        if let Some((condition, exact, step)) = correction {
            let (has_passed, neighbour) = (b.compare(condition, whole, exact), b.add(whole, step));
            whole = b.select(has_passed, neighbour, whole);
        }
        let whole = b.binary(Binary::CopySign, whole, x);
        let is_whole_already = b.compare(Condition::AtLeast, size, least_whole);
        b.select(is_whole_already, x, whole)
    }
}
