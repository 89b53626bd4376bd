//! 128-bit vectors. The builder makes NEON code of them where it can, and keeps floats exact.

use wasmparser::{MemArg, Operator};

use super::{Form, Translator};
use crate::{Binary, Cast, Condition, Type, Unary, Value};

const BYTES: Type = Type::I8X16;
const HALVES: Type = Type::I16X8;
const WORDS: Type = Type::I32X4;
const LONGS: Type = Type::I64X2;
const SINGLES: Type = Type::F32X4;
const DOUBLES: Type = Type::F64X2;

/// Which lanes of a narrower vector become those of a wider one.
#[derive(Clone, Copy)]
enum Part {
    Low,
    High,
    Even,
    Odd,
}

/// The vector of integers whose lanes are as wide as those of `ty`.
fn integers_like(ty: Type) -> Type {
    [BYTES, HALVES, WORDS, LONGS][ty.lane().bits().ilog2() as usize - 3]
}

/// The vector of integers whose lanes are half as wide.
fn narrower(ty: Type) -> Type {
    [BYTES, HALVES, WORDS][ty.lane().bits().ilog2() as usize - 4]
}

/// As many lanes as `ty`, and each half as wide.
fn narrowed(ty: Type) -> Type {
    [Type::I8X8, Type::I16X4, Type::I32X2][ty.lane().bits().ilog2() as usize - 4]
}

impl Translator<'_, '_> {
    pub(super) fn simd(&mut self, operator: &Operator<'_>) -> bool {
        self.vector_movement(operator)
            || self.vector_comparison(operator)
            || self.vector_arithmetic(operator)
            || self.vector_widths(operator)
            || self.vector_floats(operator)
    }

    fn vector_movement(&mut self, operator: &Operator<'_>) -> bool {
        use Cast::{SignExtend, ZeroExtend};
        use Operator::*;
        match *operator {
            V128Const { value } => {
                let (words, _) = value.bytes().as_chunks();
                let words: [_; 4] = std::array::from_fn(|n| {
                    self.b.constant(Type::I32, u32::from_le_bytes(words[n]))
                });
                let vector = self.b.vector(WORDS, &words);
                self.push(vector);
            }
            V128Load { ref memarg } => {
                let vector = self.load(memarg, WORDS);
                self.push(vector);
            }
            V128Store { ref memarg } => {
                let vector = self.pop();
                self.store(memarg, vector, WORDS);
            }
            V128Load8x8S { ref memarg } => self.load_extended(memarg, SignExtend, HALVES),
            V128Load8x8U { ref memarg } => self.load_extended(memarg, ZeroExtend, HALVES),
            V128Load16x4S { ref memarg } => self.load_extended(memarg, SignExtend, WORDS),
            V128Load16x4U { ref memarg } => self.load_extended(memarg, ZeroExtend, WORDS),
            V128Load32x2S { ref memarg } => self.load_extended(memarg, SignExtend, LONGS),
            V128Load32x2U { ref memarg } => self.load_extended(memarg, ZeroExtend, LONGS),
            V128Load8Splat { ref memarg } => self.load_splat(memarg, BYTES),
            V128Load16Splat { ref memarg } => self.load_splat(memarg, HALVES),
            V128Load32Splat { ref memarg } => self.load_splat(memarg, WORDS),
            V128Load64Splat { ref memarg } => self.load_splat(memarg, LONGS),
            V128Load32Zero { ref memarg } => self.load_first_lane(memarg, WORDS),
            V128Load64Zero { ref memarg } => self.load_first_lane(memarg, LONGS),
            V128Load8Lane { ref memarg, lane } => self.load_lane(memarg, BYTES, lane),
            V128Load16Lane { ref memarg, lane } => self.load_lane(memarg, HALVES, lane),
            V128Load32Lane { ref memarg, lane } => self.load_lane(memarg, WORDS, lane),
            V128Load64Lane { ref memarg, lane } => self.load_lane(memarg, LONGS, lane),
            V128Store8Lane { ref memarg, lane } => self.store_lane(memarg, BYTES, lane),
            V128Store16Lane { ref memarg, lane } => self.store_lane(memarg, HALVES, lane),
            V128Store32Lane { ref memarg, lane } => self.store_lane(memarg, WORDS, lane),
            V128Store64Lane { ref memarg, lane } => self.store_lane(memarg, LONGS, lane),

            I8x16Shuffle { lanes } => self.zip(BYTES, |this, a, b| this.b.shuffle(a, b, &lanes)),
            I8x16Swizzle => self.zip(BYTES, |this, table, indices| this.b.swizzle(table, indices)),
            I8x16Splat => self.splat(BYTES),
            I16x8Splat => self.splat(HALVES),
            I32x4Splat => self.splat(WORDS),
            I64x2Splat => self.splat(LONGS),
            F32x4Splat => self.splat(SINGLES),
            F64x2Splat => self.splat(DOUBLES),
            I8x16ExtractLaneS { lane } => self.extract(BYTES, lane, Some(SignExtend)),
            I8x16ExtractLaneU { lane } => self.extract(BYTES, lane, Some(ZeroExtend)),
            I16x8ExtractLaneS { lane } => self.extract(HALVES, lane, Some(SignExtend)),
            I16x8ExtractLaneU { lane } => self.extract(HALVES, lane, Some(ZeroExtend)),
            I32x4ExtractLane { lane } => self.extract(WORDS, lane, None),
            I64x2ExtractLane { lane } => self.extract(LONGS, lane, None),
            F32x4ExtractLane { lane } => self.extract(SINGLES, lane, None),
            F64x2ExtractLane { lane } => self.extract(DOUBLES, lane, None),
            I8x16ReplaceLane { lane } => self.replace(BYTES, lane),
            I16x8ReplaceLane { lane } => self.replace(HALVES, lane),
            I32x4ReplaceLane { lane } => self.replace(WORDS, lane),
            I64x2ReplaceLane { lane } => self.replace(LONGS, lane),
            F32x4ReplaceLane { lane } => self.replace(SINGLES, lane),
            F64x2ReplaceLane { lane } => self.replace(DOUBLES, lane),
            _ => return false,
        }
        true
    }

    fn vector_comparison(&mut self, operator: &Operator<'_>) -> bool {
        use {Condition::*, Operator::*};
        let condition = match operator {
            I8x16Eq | I16x8Eq | I32x4Eq | I64x2Eq | F32x4Eq | F64x2Eq => Equal,
            I8x16Ne | I16x8Ne | I32x4Ne | I64x2Ne | F32x4Ne | F64x2Ne => NotEqual,
            I8x16LtS | I16x8LtS | I32x4LtS | I64x2LtS => LessSigned,
            I8x16GtS | I16x8GtS | I32x4GtS | I64x2GtS => GreaterSigned,
            I8x16LeS | I16x8LeS | I32x4LeS | I64x2LeS => AtMostSigned,
            I8x16GeS | I16x8GeS | I32x4GeS | I64x2GeS => AtLeastSigned,
            I8x16LtU | I16x8LtU | I32x4LtU => LessUnsigned,
            I8x16GtU | I16x8GtU | I32x4GtU => GreaterUnsigned,
            I8x16LeU | I16x8LeU | I32x4LeU => AtMostUnsigned,
            I8x16GeU | I16x8GeU | I32x4GeU => AtLeastUnsigned,
            F32x4Lt | F64x2Lt => Less,
            F32x4Gt | F64x2Gt => Greater,
            F32x4Le | F64x2Le => AtMost,
            F32x4Ge | F64x2Ge => AtLeast,
            _ => return false,
        };
        let ty = match operator {
            I8x16Eq | I8x16Ne | I8x16LtS | I8x16GtS | I8x16LeS | I8x16GeS => BYTES,
            I8x16LtU | I8x16GtU | I8x16LeU | I8x16GeU => BYTES,
            I16x8Eq | I16x8Ne | I16x8LtS | I16x8GtS | I16x8LeS | I16x8GeS => HALVES,
            I16x8LtU | I16x8GtU | I16x8LeU | I16x8GeU => HALVES,
            I64x2Eq | I64x2Ne | I64x2LtS | I64x2GtS | I64x2LeS | I64x2GeS => LONGS,
            F32x4Eq | F32x4Ne | F32x4Lt | F32x4Gt | F32x4Le | F32x4Ge => SINGLES,
            F64x2Eq | F64x2Ne | F64x2Lt | F64x2Gt | F64x2Le | F64x2Ge => DOUBLES,
            _ => WORDS,
        };
        self.zip(ty, |this, a, b| {
            let holds = this.b.compare(condition, a, b);
            this.b.cast(Cast::SignExtend, holds, integers_like(ty))
        });
        true
    }

    fn vector_arithmetic(&mut self, operator: &Operator<'_>) -> bool {
        use {Binary::*, Operator::*};
        match operator {
            V128Not => self.lanewise_unary(Unary::Not, WORDS),
            V128And => self.lanewise(And, WORDS),
            V128Or => self.lanewise(Or, WORDS),
            V128Xor => self.lanewise(Xor, WORDS),
            V128AndNot => {
                self.lanewise_unary(Unary::Not, WORDS);
                self.lanewise(And, WORDS);
            }
            V128Bitselect => {
                let [ones, zeros, mask] = self.pop_many();
                let differences = self.b.binary(Xor, ones, zeros);
                let chosen = self.b.binary(And, differences, mask);
                let result = self.b.binary(Xor, zeros, chosen);
                self.push(result);
            }
            V128AnyTrue => self.test_lanes(Or, WORDS),
            I8x16AllTrue => self.test_lanes(And, BYTES),
            I16x8AllTrue => self.test_lanes(And, HALVES),
            I32x4AllTrue => self.test_lanes(And, WORDS),
            I64x2AllTrue => self.test_lanes(And, LONGS),
            I8x16Bitmask => self.signs(BYTES),
            I16x8Bitmask => self.signs(HALVES),
            I32x4Bitmask => self.signs(WORDS),
            I64x2Bitmask => self.signs(LONGS),

            I8x16Popcnt => self.lanewise_unary(Unary::CountOnes, BYTES),
            I8x16Abs => self.lanewise_unary(Unary::Abs, BYTES),
            I16x8Abs => self.lanewise_unary(Unary::Abs, HALVES),
            I32x4Abs => self.lanewise_unary(Unary::Abs, WORDS),
            I64x2Abs => self.lanewise_unary(Unary::Abs, LONGS),
            I8x16Neg => self.lanewise_unary(Unary::Neg, BYTES),
            I16x8Neg => self.lanewise_unary(Unary::Neg, HALVES),
            I32x4Neg => self.lanewise_unary(Unary::Neg, WORDS),
            I64x2Neg => self.lanewise_unary(Unary::Neg, LONGS),
            I8x16Shl => self.shift(ShiftLeft, BYTES),
            I16x8Shl => self.shift(ShiftLeft, HALVES),
            I32x4Shl => self.shift(ShiftLeft, WORDS),
            I64x2Shl => self.shift(ShiftLeft, LONGS),
            I8x16ShrS => self.shift(ShiftRightSigned, BYTES),
            I16x8ShrS => self.shift(ShiftRightSigned, HALVES),
            I32x4ShrS => self.shift(ShiftRightSigned, WORDS),
            I64x2ShrS => self.shift(ShiftRightSigned, LONGS),
            I8x16ShrU => self.shift(ShiftRightUnsigned, BYTES),
            I16x8ShrU => self.shift(ShiftRightUnsigned, HALVES),
            I32x4ShrU => self.shift(ShiftRightUnsigned, WORDS),
            I64x2ShrU => self.shift(ShiftRightUnsigned, LONGS),
            I8x16Add => self.lanewise(Add, BYTES),
            I16x8Add => self.lanewise(Add, HALVES),
            I32x4Add => self.lanewise(Add, WORDS),
            I64x2Add => self.lanewise(Add, LONGS),
            I8x16Sub => self.lanewise(Sub, BYTES),
            I16x8Sub => self.lanewise(Sub, HALVES),
            I32x4Sub => self.lanewise(Sub, WORDS),
            I64x2Sub => self.lanewise(Sub, LONGS),
            I16x8Mul => self.lanewise(Mul, HALVES),
            I32x4Mul => self.lanewise(Mul, WORDS),
            I64x2Mul => self.lanewise(Mul, LONGS),
            I8x16AddSatS => self.lanewise(SaturatingAddSigned, BYTES),
            I16x8AddSatS => self.lanewise(SaturatingAddSigned, HALVES),
            I8x16AddSatU => self.lanewise(SaturatingAddUnsigned, BYTES),
            I16x8AddSatU => self.lanewise(SaturatingAddUnsigned, HALVES),
            I8x16SubSatS => self.lanewise(SaturatingSubSigned, BYTES),
            I16x8SubSatS => self.lanewise(SaturatingSubSigned, HALVES),
            I8x16SubSatU => self.lanewise(SaturatingSubUnsigned, BYTES),
            I16x8SubSatU => self.lanewise(SaturatingSubUnsigned, HALVES),
            I8x16MinS => self.lanewise(MinSigned, BYTES),
            I16x8MinS => self.lanewise(MinSigned, HALVES),
            I32x4MinS => self.lanewise(MinSigned, WORDS),
            I8x16MinU => self.lanewise(MinUnsigned, BYTES),
            I16x8MinU => self.lanewise(MinUnsigned, HALVES),
            I32x4MinU => self.lanewise(MinUnsigned, WORDS),
            I8x16MaxS => self.lanewise(MaxSigned, BYTES),
            I16x8MaxS => self.lanewise(MaxSigned, HALVES),
            I32x4MaxS => self.lanewise(MaxSigned, WORDS),
            I8x16MaxU => self.lanewise(MaxUnsigned, BYTES),
            I16x8MaxU => self.lanewise(MaxUnsigned, HALVES),
            I32x4MaxU => self.lanewise(MaxUnsigned, WORDS),
            I8x16AvgrU => self.zip(BYTES, Self::rounded_average),
            I16x8AvgrU => self.zip(HALVES, Self::rounded_average),
            _ => return false,
        }
        true
    }

    fn vector_widths(&mut self, operator: &Operator<'_>) -> bool {
        use Cast::{SaturateSigned, SaturateSignedToUnsigned, SignExtend, ZeroExtend};
        use {Operator::*, Part::*};
        match operator {
            I16x8ExtendLowI8x16S => self.extend(Low, SignExtend, HALVES),
            I16x8ExtendLowI8x16U => self.extend(Low, ZeroExtend, HALVES),
            I16x8ExtendHighI8x16S => self.extend(High, SignExtend, HALVES),
            I16x8ExtendHighI8x16U => self.extend(High, ZeroExtend, HALVES),
            I32x4ExtendLowI16x8S => self.extend(Low, SignExtend, WORDS),
            I32x4ExtendLowI16x8U => self.extend(Low, ZeroExtend, WORDS),
            I32x4ExtendHighI16x8S => self.extend(High, SignExtend, WORDS),
            I32x4ExtendHighI16x8U => self.extend(High, ZeroExtend, WORDS),
            I64x2ExtendLowI32x4S => self.extend(Low, SignExtend, LONGS),
            I64x2ExtendLowI32x4U => self.extend(Low, ZeroExtend, LONGS),
            I64x2ExtendHighI32x4S => self.extend(High, SignExtend, LONGS),
            I64x2ExtendHighI32x4U => self.extend(High, ZeroExtend, LONGS),
            F64x2ConvertLowI32x4S => self.extend(Low, Cast::SignedToFloat, DOUBLES),
            F64x2ConvertLowI32x4U => self.extend(Low, Cast::UnsignedToFloat, DOUBLES),
            I16x8ExtMulLowI8x16S => self.multiply_wide(Low, SignExtend, HALVES),
            I16x8ExtMulLowI8x16U => self.multiply_wide(Low, ZeroExtend, HALVES),
            I16x8ExtMulHighI8x16S => self.multiply_wide(High, SignExtend, HALVES),
            I16x8ExtMulHighI8x16U => self.multiply_wide(High, ZeroExtend, HALVES),
            I32x4ExtMulLowI16x8S => self.multiply_wide(Low, SignExtend, WORDS),
            I32x4ExtMulLowI16x8U => self.multiply_wide(Low, ZeroExtend, WORDS),
            I32x4ExtMulHighI16x8S => self.multiply_wide(High, SignExtend, WORDS),
            I32x4ExtMulHighI16x8U => self.multiply_wide(High, ZeroExtend, WORDS),
            I64x2ExtMulLowI32x4S => self.multiply_wide(Low, SignExtend, LONGS),
            I64x2ExtMulLowI32x4U => self.multiply_wide(Low, ZeroExtend, LONGS),
            I64x2ExtMulHighI32x4S => self.multiply_wide(High, SignExtend, LONGS),
            I64x2ExtMulHighI32x4U => self.multiply_wide(High, ZeroExtend, LONGS),
            I16x8ExtAddPairwiseI8x16S => self.add_pairs(SignExtend, HALVES),
            I16x8ExtAddPairwiseI8x16U => self.add_pairs(ZeroExtend, HALVES),
            I32x4ExtAddPairwiseI16x8S => self.add_pairs(SignExtend, WORDS),
            I32x4ExtAddPairwiseI16x8U => self.add_pairs(ZeroExtend, WORDS),
            I8x16NarrowI16x8S => self.narrow(SaturateSigned, HALVES),
            I8x16NarrowI16x8U => self.narrow(SaturateSignedToUnsigned, HALVES),
            I16x8NarrowI32x4S => self.narrow(SaturateSigned, WORDS),
            I16x8NarrowI32x4U => self.narrow(SaturateSignedToUnsigned, WORDS),
            I32x4DotI16x8S => self.zip(HALVES, |this, a, b| {
                let [even, odd] =
                    [Even, Odd].map(|part| this.wide_product(a, b, part, SignExtend, WORDS));
                this.b.add(even, odd)
            }),
            I16x8Q15MulrSatS => self.zip(HALVES, |this, a, b| {
                let [low, high] = [Low, High].map(|part| {
                    let product = this.wide_product(a, b, part, SignExtend, WORDS);
                    let rounded = this.b.add(product, 1 << 14);
                    let scaled = this.b.binary(Binary::ShiftRightSigned, rounded, 15);
                    this.b.cast(SaturateSigned, scaled, Type::I16X4)
                });
                this.join(low, high, HALVES)
            }),
            _ => return false,
        }
        true
    }

    fn vector_floats(&mut self, operator: &Operator<'_>) -> bool {
        use {Binary::*, Operator::*};
        match operator {
            F32x4Abs => self.lanewise_unary(Unary::Abs, SINGLES),
            F64x2Abs => self.lanewise_unary(Unary::Abs, DOUBLES),
            F32x4Neg => self.lanewise_unary(Unary::Neg, SINGLES),
            F64x2Neg => self.lanewise_unary(Unary::Neg, DOUBLES),
            F32x4Add => self.lanewise(Add, SINGLES),
            F64x2Add => self.lanewise(Add, DOUBLES),
            F32x4Sub => self.lanewise(Sub, SINGLES),
            F64x2Sub => self.lanewise(Sub, DOUBLES),
            F32x4Mul => self.lanewise(Mul, SINGLES),
            F64x2Mul => self.lanewise(Mul, DOUBLES),
            F32x4Div => self.lanewise(Div, SINGLES),
            F64x2Div => self.lanewise(Div, DOUBLES),
            F32x4Min => self.lanewise(Min, SINGLES),
            F64x2Min => self.lanewise(Min, DOUBLES),
            F32x4Max => self.lanewise(Max, SINGLES),
            F64x2Max => self.lanewise(Max, DOUBLES),
            F32x4PMin => self.second_if(Condition::Less, SINGLES),
            F64x2PMin => self.second_if(Condition::Less, DOUBLES),
            F32x4PMax => self.second_if(Condition::Greater, SINGLES),
            F64x2PMax => self.second_if(Condition::Greater, DOUBLES),
            F32x4Sqrt => self.each_lane(SINGLES, Self::square_root),
            F64x2Sqrt => self.each_lane(DOUBLES, Self::square_root),
            F32x4Ceil => self.round_lanes(Unary::Ceil, SINGLES),
            F64x2Ceil => self.round_lanes(Unary::Ceil, DOUBLES),
            F32x4Floor => self.round_lanes(Unary::Floor, SINGLES),
            F64x2Floor => self.round_lanes(Unary::Floor, DOUBLES),
            F32x4Trunc => self.round_lanes(Unary::Trunc, SINGLES),
            F64x2Trunc => self.round_lanes(Unary::Trunc, DOUBLES),
            F32x4Nearest => self.round_lanes(Unary::RoundEven, SINGLES),
            F64x2Nearest => self.round_lanes(Unary::RoundEven, DOUBLES),
            I32x4TruncSatF32x4S => self.convert(SINGLES, Cast::FloatToSigned, WORDS),
            I32x4TruncSatF32x4U => self.convert(SINGLES, Cast::FloatToUnsigned, WORDS),
            F32x4ConvertI32x4S => self.convert(WORDS, Cast::SignedToFloat, SINGLES),
            F32x4ConvertI32x4U => self.convert(WORDS, Cast::UnsignedToFloat, SINGLES),
            I32x4TruncSatF64x2SZero => self.convert_doubles(Cast::FloatToSigned, Type::I32X2),
            I32x4TruncSatF64x2UZero => self.convert_doubles(Cast::FloatToUnsigned, Type::I32X2),
            F32x4DemoteF64x2Zero => self.convert_doubles(Cast::Float, Type::F32X2),
            F64x2PromoteLowF32x4 => self.map_vector(SINGLES, |this, a| {
                let low = this.b.shuffle(a, a, &[0, 1]);
                this.b.cast(Cast::Float, low, DOUBLES)
            }),
            _ => return false,
        }
        true
    }
}

impl Translator<'_, '_> {
    fn pop_vector(&mut self, ty: Type) -> Value {
        let vector = self.pop_item().value;
        self.b.cast(Cast::Bits, vector, ty)
    }

    fn push_vector(&mut self, vector: Value) {
        self.push_as(vector, Form::Vector);
    }

    /// A scalar, as a lane of `ty`.
    fn pop_lane(&mut self, ty: Type) -> Value {
        let scalar = self.pop();
        if ty.lane().bits() < 32 { self.b.cast(Cast::Truncate, scalar, ty.lane()) } else { scalar }
    }

    fn map_vector(&mut self, ty: Type, result: impl FnOnce(&mut Self, Value) -> Value) {
        let a = self.pop_vector(ty);
        let result = result(self, a);
        self.push_vector(result);
    }

    fn zip(&mut self, ty: Type, result: impl FnOnce(&mut Self, Value, Value) -> Value) {
        let b = self.pop_vector(ty);
        self.map_vector(ty, |this, a| result(this, a, b));
    }

    fn lanewise_unary(&mut self, op: Unary, ty: Type) {
        self.map_vector(ty, |this, a| this.b.unary(op, a));
    }

    fn lanewise(&mut self, op: Binary, ty: Type) {
        self.zip(ty, |this, a, b| this.b.binary(op, a, b));
    }

    fn convert(&mut self, from: Type, op: Cast, to: Type) {
        self.map_vector(from, |this, a| this.b.cast(op, a, to));
    }

    /// `result` gets each lane and its type.
    fn each_lane(&mut self, ty: Type, result: impl Fn(&mut Self, Value, Type) -> Value) {
        self.map_vector(ty, |this, a| {
            let lane = |n| {
                let lane = this.b.extract_lane(a, n);
                result(this, lane, ty.lane())
            };
            let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
            this.b.vector(ty, &lanes)
        });
    }

    fn round_lanes(&mut self, op: Unary, ty: Type) {
        self.each_lane(ty, |this, x, ty| this.round(op, x, ty));
    }

    /// Takes the lanes of the second operand that compare so with those of the first.
    fn second_if(&mut self, condition: Condition, ty: Type) {
        self.zip(ty, |this, a, b| {
            let holds = this.b.compare(condition, b, a);
            this.b.select(holds, b, a)
        });
    }

    fn load_extended(&mut self, memarg: &MemArg, extension: Cast, ty: Type) {
        let narrow = self.load(memarg, narrowed(ty));
        let vector = self.b.cast(extension, narrow, ty);
        self.push_vector(vector);
    }

    fn load_splat(&mut self, memarg: &MemArg, ty: Type) {
        let lane = self.load(memarg, ty.lane());
        let vector = self.b.splat(ty, lane);
        self.push_vector(vector);
    }

    fn load_first_lane(&mut self, memarg: &MemArg, ty: Type) {
        let zeros = self.b.constant(ty, 0);
        self.push_vector(zeros);
        self.load_lane(memarg, ty, 0);
    }

    fn load_lane(&mut self, memarg: &MemArg, ty: Type, lane: u8) {
        self.map_vector(ty, |this, vector| {
            let element = this.load(memarg, ty.lane());
            this.b.insert_lane(vector, lane.into(), element)
        });
    }

    fn store_lane(&mut self, memarg: &MemArg, ty: Type, lane: u8) {
        let vector = self.pop_vector(ty);
        let element = self.b.extract_lane(vector, lane.into());
        self.store(memarg, element, ty.lane());
    }

    fn splat(&mut self, ty: Type) {
        let lane = self.pop_lane(ty);
        let vector = self.b.splat(ty, lane);
        self.push_vector(vector);
    }

    fn extract(&mut self, ty: Type, lane: u8, extension: Option<Cast>) {
        let vector = self.pop_vector(ty);
        let element = self.b.extract_lane(vector, lane.into());
        let scalar = extension.map_or(element, |op| self.b.cast(op, element, Type::I32));
        self.push(scalar);
    }

    fn replace(&mut self, ty: Type, lane: u8) {
        let element = self.pop_lane(ty);
        self.map_vector(ty, |this, vector| this.b.insert_lane(vector, lane.into(), element));
    }

    /// Whether any lane, or every lane, is not zero.
    fn test_lanes(&mut self, join: Binary, ty: Type) {
        let vector = self.pop_vector(ty);
        let lanes = self.b.compare(Condition::NotEqual, vector, 0);
        let holds = self.b.reduce(join, lanes);
        self.push_as(holds, Form::Bool);
    }

    /// An `i32` with the sign of each lane in the bit of that number. Each half of the vector has at
    /// most eight lanes, so its bits can be gathered within a lane.
    fn signs(&mut self, ty: Type) {
        let (vector, half) = (self.pop_vector(ty), ty.lanes() / 2);
        let filled = self.b.binary(Binary::ShiftRightSigned, vector, ty.lane().bits() - 1);
        let period = if ty == BYTES { half } else { ty.lanes() };
        let weights: Vec<_> =
            (0..ty.lanes()).map(|n| self.b.constant(ty.lane(), 1 << (n % period))).collect();
        let weights = self.b.vector(ty, &weights);
        let mut bits = self.b.binary(Binary::And, filled, weights);
        if ty == BYTES {
            // The two halves become the two bytes of 16-bit lanes.
            let interleaved: [u8; 16] = std::array::from_fn(|n| (n / 2 + n % 2 * 8) as u8);
            bits = self.b.shuffle(bits, bits, &interleaved);
            bits = self.b.cast(Cast::Bits, bits, HALVES);
        }
        let sum = self.b.reduce(Binary::Add, bits);
        let resize = match ty {
            WORDS => Cast::Bits,
            LONGS => Cast::Truncate,
            _ => Cast::ZeroExtend,
        };
        let mask = self.b.cast(resize, sum, Type::I32);
        self.push(mask);
    }

    fn shift(&mut self, op: Binary, ty: Type) {
        let item = self.pop_item();
        let amounts = match item.form {
            Form::Constant(amount) => self.b.constant(ty, amount as u32 % ty.lane().bits()),
            _ => {
                let resize = match ty {
                    WORDS => Cast::Bits,
                    LONGS => Cast::ZeroExtend,
                    _ => Cast::Truncate,
                };
                let amount = self.plain(item);
                let amount = self.b.cast(resize, amount, ty.lane());
                self.b.splat(ty, amount)
            }
        };
        self.map_vector(ty, |this, a| this.b.binary(op, a, amounts));
    }

    /// `(a + b + 1) / 2` is `(a | b) - (a ^ b) / 2`, which cannot overflow.
    fn rounded_average(&mut self, a: Value, b: Value) -> Value {
        let (either, one) = (self.b.binary(Binary::Or, a, b), self.b.binary(Binary::Xor, a, b));
        let half = self.b.binary(Binary::ShiftRightUnsigned, one, 1);
        self.b.sub(either, half)
    }

    /// Half of the lanes of `vector`, converted to those of `ty`.
    fn widened(&mut self, vector: Value, part: Part, extension: Cast, ty: Type) -> Value {
        let count = ty.lanes() as u8;
        let lanes: [u8; 8] = std::array::from_fn(|n| match part {
            Part::Low => n as u8,
            Part::High => n as u8 + count,
            Part::Even => 2 * n as u8,
            Part::Odd => 2 * n as u8 + 1,
        });
        let half = self.b.shuffle(vector, vector, &lanes[..count.into()]);
        self.b.cast(extension, half, ty)
    }

    fn wide_product(&mut self, a: Value, b: Value, part: Part, extension: Cast, ty: Type) -> Value {
        let [a, b] = [a, b].map(|vector| self.widened(vector, part, extension, ty));
        self.b.mul(a, b)
    }

    fn extend(&mut self, part: Part, extension: Cast, ty: Type) {
        self.map_vector(narrower(ty), |this, a| this.widened(a, part, extension, ty));
    }

    fn multiply_wide(&mut self, part: Part, extension: Cast, ty: Type) {
        self.zip(narrower(ty), |this, a, b| this.wide_product(a, b, part, extension, ty));
    }

    fn add_pairs(&mut self, extension: Cast, ty: Type) {
        self.map_vector(narrower(ty), |this, a| {
            let [even, odd] =
                [Part::Even, Part::Odd].map(|part| this.widened(a, part, extension, ty));
            this.b.add(even, odd)
        });
    }

    /// A vector of `ty` from its two halves.
    fn join(&mut self, low: Value, high: Value, ty: Type) -> Value {
        let lanes: [u8; 16] = std::array::from_fn(|n| n as u8);
        self.b.shuffle(low, high, &lanes[..ty.lanes() as usize])
    }

    fn narrow(&mut self, saturation: Cast, from: Type) {
        self.zip(from, |this, a, b| {
            let [low, high] = [a, b].map(|vector| this.b.cast(saturation, vector, narrowed(from)));
            this.join(low, high, narrower(from))
        });
    }

    /// The upper two lanes of the result are zero.
    fn convert_doubles(&mut self, op: Cast, to: Type) {
        self.map_vector(DOUBLES, |this, a| {
            let (low, zeros) = (this.b.cast(op, a, to), this.b.constant(to, 0));
            this.join(low, zeros, WORDS)
        });
    }
}
