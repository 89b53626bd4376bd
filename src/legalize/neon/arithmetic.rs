//! Arithmetic, comparisons, selects and reductions of vectors in registers.

use super::super::Legalizer;
use super::super::parts::usual_mask_lane;
use super::register_of;
use crate::ir::{
    BinaryOp, Element, Flags, FloatCond, Inst, IntCond, NeonOp, TernaryOp, Type, UnaryOp, Value,
};
use crate::target::Features;

impl Legalizer<'_> {
    pub(in super::super) fn in_neon(&mut self, inst: Inst, ty: Type) -> Option<Value> {
        if !self.in_registers(ty) {
            return None;
        }
        match inst {
            Inst::Unary { op, a, .. } => self.unary_in_neon(op, a),
            Inst::Binary { op, a, b, .. } if ty.lane() == Type::I1 => self.mask_logic(op, a, b),
            Inst::Binary { op, flags, a, b } if op.is_float() => {
                self.float_in_neon(op, flags, a, b)
            }
            Inst::Binary { op, a, b, .. } => self.binary_in_neon(op, a, b),
            Inst::Ternary { op, a, b, c, .. } => self.ternary_in_neon(op, a, b, c),
            Inst::Cast { op, a, .. } if self.in_registers(self.ty(a)) => {
                self.cast_in_neon(op, a, ty)
            }
            Inst::Compare { cond, a, b } if self.in_registers(self.ty(a)) => {
                let [a, b] = self.as_integers(a, b);
                let ones = self.zip_parts(a, b, |this, a, b| this.compare_registers(cond, a, b));
                Some(self.as_mask(ones))
            }
            Inst::FloatCompare { cond, a, b, .. } if self.ty(a).lane() == Type::F32 => {
                let pairs = self.parts(a).into_iter().zip(self.parts(b));
                let parts: Vec<_> = pairs.map(|(a, b)| self.compare_floats(cond, a, b)).collect();
                Some(self.whole(ty, &parts))
            }
            Inst::Select { cond, yes, no, .. } => Some(self.select_in_neon(cond, yes, no)),
            _ => None,
        }
    }

    fn each(&mut self, op: NeonOp, element: Element, a: Value) -> Value {
        self.map_parts(a, |this, a| this.neon(op, element, &[a]))
    }

    fn each_pair(&mut self, op: NeonOp, element: Element, a: Value, b: Value) -> Value {
        self.zip_parts(a, b, |this, a, b| this.neon(op, element, &[a, b]))
    }

    fn each_triple(
        &mut self,
        op: NeonOp,
        element: Element,
        number: u32,
        operands: [Value; 3],
    ) -> Value {
        let ty = self.ty(operands[0]);
        let [a, b, c] = operands.map(|operand| self.parts(operand));
        let register =
            |n: usize| self.neon_as(op, element, number, &[a[n], b[n], c[n]], self.ty(a[n]));
        let parts: Vec<_> = (0..a.len()).map(register).collect();
        self.whole(ty, &parts)
    }

    /// Two masks as integers of one width, the narrower of theirs. Other vectors stay as they are.
    pub(super) fn as_integers(&mut self, a: Value, b: Value) -> [Value; 2] {
        if self.ty(a).lane() != Type::I1 {
            return [a, b];
        }
        let computed =
            [a, b].map(|mask| (!self.function[mask].is_constant()).then(|| self.mask_lane(mask)));
        let lane = computed.into_iter().flatten().min_by_key(|lane| lane.bits());
        let lane = lane.unwrap_or(usual_mask_lane(self.ty(a)));
        [a, b].map(|mask| self.mask_as(mask, lane))
    }

    fn mask_logic(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let op = logic_for(op)?;
        let [a, b] = self.as_integers(a, b);
        let ones = self.binary(op, a, b);
        Some(self.as_mask(ones))
    }

    fn unary_in_neon(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        use UnaryOp::*;
        let ty = self.ty(a);
        if ty.lane() == Type::I1 || ty.lane().is_float() && ty.lane() != Type::F32 {
            return None;
        }
        let (bits, element) = (ty.lane_bits(), Element::of(ty, true));
        let rounds = self.target.has(Features::V8);
        let neon_op = match op {
            Abs if bits == 64 => return Some(self.absolute(a)),
            Abs | FAbs => NeonOp::Abs,
            FNeg => NeonOp::Neg,
            LeadingZeros if bits < 64 => NeonOp::Clz,
            TrailingZeros => {
                let (less, inverse) = (self.with(BinaryOp::Sub, a, 1u32), self.not(a));
                let below = self.binary(BinaryOp::And, less, inverse);
                return Some(self.unary(CountOnes, below));
            }
            CountOnes => {
                let in_bytes = self.each(NeonOp::Cnt, Element::U8, a);
                let widths = [8, 16, 32].into_iter().take_while(|&width| width < bits);
                return Some(widths.fold(in_bytes, |sums, width| {
                    self.each(NeonOp::Paddl, Element::int(width, false), sums)
                }));
            }
            SwapBytes if bits == 8 => return Some(a),
            SwapBytes => return Some(self.each(super::shuffle::reversal(bits), Element::U8, a)),
            ReverseBits => {
                let bytes = self.unary(SwapBytes, a);
                let steps = [(4u32, 0x0f), (2, 0x33), (1, 0x55)];
                return Some(steps.into_iter().fold(bytes, |a, (by, low)| {
                    let low = self.constant(ty, low * (u64::MAX / 255));
                    let moved = [BinaryOp::LShr, BinaryOp::Shl].map(|op| self.with(op, a, by));
                    self.each_triple(NeonOp::Bsl, Element::U8, 0, [moved[0], moved[1], low])
                }));
            }
            Floor if rounds => NeonOp::Rintm,
            Ceil if rounds => NeonOp::Rintp,
            FTrunc if rounds => NeonOp::Rintz,
            Round if rounds => NeonOp::Rinta,
            RoundEven if rounds => NeonOp::Rintn,
            Rint if rounds => NeonOp::Rintx,
            _ => return None,
        };
        Some(self.each(neon_op, element, a))
    }

    fn binary_in_neon(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let bits = self.ty(a).lane_bits();
        let element = Element::int(bits, matches!(op, AShr | SMin | SMax | SAddSat | SSubSat));
        let neon_op = match op {
            Add => NeonOp::Add,
            Sub => NeonOp::Sub,
            Mul if bits == 64 => return self.long_products(a, b),
            Mul => NeonOp::Mul,
            And => NeonOp::And,
            Or => NeonOp::Orr,
            Xor => NeonOp::Eor,
            Shl => NeonOp::Shl,
            LShr | AShr => {
                let back = self.map_parts(b, |this, by| match this.function[by].is_constant() {
                    true => {
                        let lanes = this.constant_lanes(by).into_iter();
                        let lanes: Vec<_> = lanes.map(|by| by.map(u64::wrapping_neg)).collect();
                        this.register_with(this.ty(by), &lanes)
                    }
                    // Only the low byte of each lane counts.
                    false => this.neon(NeonOp::Neg, Element::int(bits.min(32), true), &[by]),
                });
                return Some(self.each_pair(NeonOp::Shl, element, a, back));
            }
            SMin | SMax | UMin | UMax if bits == 64 => return Some(self.min_or_max(op, a, b)),
            SMin | UMin => NeonOp::Min,
            SMax | UMax => NeonOp::Max,
            SAddSat | UAddSat => NeonOp::Qadd,
            SSubSat | USubSat => NeonOp::Qsub,
            _ => return self.divide_in_neon(op, a, b),
        };
        Some(self.each_pair(neon_op, element, a, b))
    }

    /// NEON multiplies only the halves of 64-bit lanes.
    fn long_products(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.ty(a).lanes() == 1 {
            return None;
        }
        Some(self.zip_parts(a, b, |this, a, b| {
            let ty = this.ty(a);
            this.long_form(NeonOp::Mull, 64, a, b, ty).unwrap_or_else(|| {
                let words = register_of(Type::I32, 64);
                let [a_low, b_low] =
                    [a, b].map(|v| this.neon_as(NeonOp::Movn, Element::U64, 0, &[v], words));
                let swapped = this.neon(NeonOp::Rev64, Element::U32, &[b]);
                let crossed = this.neon(NeonOp::Mul, Element::U32, &[a, swapped]);
                let crossed = this.neon(NeonOp::Paddl, Element::U32, &[crossed]);
                let high = this.neon_as(NeonOp::ShlImm, Element::U64, 32, &[crossed], ty);
                this.neon_as(NeonOp::Mlal, Element::U32, 0, &[a_low, b_low, high], ty)
            })
        }))
    }

    fn float_in_neon(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(a);
        let neon_op = match op {
            _ if ty.lane() != Type::F32 || flags.has(Flags::KEEPS_SUBNORMALS) => return None,
            FAdd => NeonOp::Add,
            FSub => NeonOp::Sub,
            FMul => NeonOp::Mul,
            Minimum => NeonOp::Min,
            Maximum => NeonOp::Max,
            MinNum if self.target.has(Features::V8) => NeonOp::Minnm,
            MaxNum if self.target.has(Features::V8) => NeonOp::Maxnm,
            MinNum if flags.has(Flags::NO_NANS) => NeonOp::Min,
            MaxNum if flags.has(Flags::NO_NANS) => NeonOp::Max,
            CopySign => {
                let sign = self.sign_bit(ty.with_lane(Type::I32));
                return Some(self.each_triple(NeonOp::Bsl, Element::U8, 0, [b, a, sign]));
            }
            _ => return None,
        };
        Some(self.each_pair(neon_op, Element::F32, a, b))
    }

    fn ternary_in_neon(&mut self, op: TernaryOp, a: Value, b: Value, c: Value) -> Option<Value> {
        let lane = self.ty(a).lane();
        let neon_op = match op {
            TernaryOp::MulAdd if lane == Type::F32 => NeonOp::Mla,
            TernaryOp::Fma if lane == Type::F32 && self.target.has(Features::VFP4) => NeonOp::Fma,
            _ if lane.is_int() && lane != Type::I1 => return Some(self.funnel_shift(op, a, b, c)),
            _ => return None,
        };
        Some(self.each_triple(neon_op, Element::F32, 0, [a, b, c]))
    }

    fn compare_registers(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        use IntCond::*;
        let ty = self.ty(a);
        let element = Element::of(ty, cond.is_signed());
        match (cond, ty.lane_bits()) {
            (Ult | Ule | Slt | Sle, _) => self.compare_registers(cond.swapped(), b, a),
            (Ne, _) | (Sge | Ugt, 64) => {
                let inverse = self.compare_registers(cond.inverse(), a, b);
                self.neon(NeonOp::Mvn, Element::U8, &[inverse])
            }
            (Eq, 64) => {
                let words = self.neon(NeonOp::Ceq, Element::U32, &[a, b]);
                let swapped = self.neon(NeonOp::Rev64, Element::U32, &[words]);
                self.neon(NeonOp::And, Element::U8, &[words, swapped])
            }
            (Sgt, 64) => {
                let difference = self.neon(NeonOp::Qsub, element, &[b, a]);
                self.sign(difference)
            }
            (Uge, 64) => {
                let (excess, zero) =
                    (self.neon(NeonOp::Qsub, element, &[b, a]), self.constant(ty, 0));
                self.compare_registers(Eq, excess, zero)
            }
            (Eq, _) => self.neon(NeonOp::Ceq, element, &[a, b]),
            (Ugt | Sgt, _) => self.neon(NeonOp::Cgt, element, &[a, b]),
            (Uge | Sge, _) => self.neon(NeonOp::Cge, element, &[a, b]),
        }
    }

    fn compare_floats(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        use FloatCond::*;
        let ty = self.ty(a).with_lane(Type::I32);
        let op = match cond {
            False => return self.constant(ty, 0),
            Oeq => NeonOp::Ceq,
            Ogt => NeonOp::Cgt,
            Oge => NeonOp::Cge,
            Olt | Ole => return self.compare_floats(cond.swapped(), b, a),
            One | Ord => {
                let sides = [Olt, if cond == One { Ogt } else { Oge }];
                let sides = sides.map(|cond| self.compare_floats(cond, a, b));
                return self.neon(NeonOp::Orr, Element::U8, &sides);
            }
            _ => {
                let ordered = self.compare_floats(cond.inverse(), a, b);
                return self.neon(NeonOp::Mvn, Element::U8, &[ordered]);
            }
        };
        self.neon_as(op, Element::F32, 0, &[a, b], ty)
    }

    fn select_in_neon(&mut self, cond: Value, yes: Value, no: Value) -> Value {
        let is_mask = self.ty(yes).lane() == Type::I1;
        let [yes, no] = self.as_integers(yes, no);
        let result = if self.in_registers(self.ty(cond)) {
            let ones = self.mask_as(cond, Type::int(self.ty(yes).lane_bits()));
            self.each_triple(NeonOp::Bsl, Element::U8, 0, [yes, no, ones])
        } else {
            let cond = self.lane_or_scalar(cond, 0);
            let word = self.resize(cond, Type::I32, true);
            self.zip_parts(yes, no, |this, yes, no| {
                let ones = this.duplicate(word, register_of(Type::I32, this.ty(yes).bits()));
                this.neon(NeonOp::Bsl, Element::U8, &[yes, no, ones])
            })
        };
        if is_mask { self.as_mask(result) } else { result }
    }

    /// Folds the upper half of the lanes onto the lower until one is left.
    pub(in super::super) fn reduce_registers(
        &mut self,
        op: BinaryOp,
        mut vector: Value,
    ) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(vector);
        if !self.in_registers(ty) || !ty.lanes().is_power_of_two() || op.is_float() {
            return None;
        }
        if ty.lane() == Type::I1 {
            let (op, held) = (logic_for(op)?, self.mask_lane(vector));
            let ones = self.mask_as(vector, held);
            let result = self.reduce(op, &[ones]);
            return Some(self.fit(result, Type::I1));
        }
        let pairwise = match op {
            Add => Some(NeonOp::Padd),
            SMin | UMin => Some(NeonOp::Pmin),
            SMax | UMax => Some(NeonOp::Pmax),
            _ => None,
        };
        while self.ty(vector).lanes() > 1 {
            let half = self.ty(vector).lanes() / 2;
            vector = match pairwise.filter(|_| self.ty(vector).bits() <= 64) {
                Some(pairwise) => {
                    let register = self.part(vector, 0);
                    let element = Element::of(ty, matches!(op, SMin | SMax));
                    let folded = self.neon(pairwise, element, &[register, register]);
                    if half == 1 {
                        return Some(self.lane(folded, 0));
                    }
                    self.whole(ty.vector(half), &[folded])
                }
                None => {
                    let [low, high] =
                        [0, half].map(|start| self.run_of_lanes(vector, vector, start, half));
                    self.binary(op, low, high)
                }
            };
        }
        Some(self.lane(vector, 0))
    }
}

/// What an operation comes to on single bits.
fn logic_for(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    match op {
        And | Mul | UMin | SMax => Some(And),
        Or | UMax | SMin => Some(Or),
        Xor | Add | Sub => Some(Xor),
        _ => None,
    }
}
