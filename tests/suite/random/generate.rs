//! Random programs. Each seed leans on a few types, so that some register file overflows, and its
//! edges go anywhere, so that many loops are irreducible.

use armlet::{Binary, Cast, Condition, Overflow, Type, Unary};

use super::model::*;

const INTS: &[Type] = &[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64];
const FLOATS: &[Type] = &[Type::F32, Type::F64];
const VECTORS: &[Type] =
    &[Type::I8X8, Type::I8X16, Type::I16X4, Type::I16X8, Type::I32X2, Type::I32X4, Type::I64X2];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

struct Generator<'a> {
    random: &'a mut Random,
    /// The types to choose from, the favoured ones several times.
    palette: &'a [Type],
    locals: Vec<Local>,
    helper: Option<&'a Function>,
}

pub fn program(seed: u64) -> Program {
    let random = &mut Random(seed);
    let mut palette = vec![Type::I32, Type::I32, Type::BOOL];
    for _ in 0..1 + random.below(6) {
        let families = [INTS, INTS, FLOATS, if seed.is_multiple_of(4) { VECTORS } else { FLOATS }];
        let family = random.pick(&families);
        palette.extend([random.pick(family); 2]);
    }
    let helper =
        Generator { random, palette: &palette, locals: Vec::new(), helper: None }.function();
    let calls = (!random.one_in(3)).then_some(&helper);
    let main =
        Generator { random, palette: &palette, locals: Vec::new(), helper: calls }.function_with(0);
    Program { main, helper }
}

fn node<const N: usize>(ty: Type, op: Op, args: [Expression; N]) -> Expression {
    Expression { ty, op, args: args.into() }
}

fn with_constant(op: Binary, a: Expression, bits: u64) -> Expression {
    let ty = a.ty;
    node(ty, Op::Binary(op), [a, node(ty, Op::Constant(bits), [])])
}

fn settled(value: Expression) -> Expression {
    if is_float(value.ty) { node(value.ty, Op::Settled, [value]) } else { value }
}

impl Generator<'_> {
    fn any_type(&mut self) -> Type {
        self.random.pick(self.palette)
    }

    /// One of the palette's that passes `test`, if any does.
    fn type_that(&mut self, test: impl Fn(Type) -> bool) -> Option<Type> {
        let all = if self.random.one_in(4) { &[INTS, FLOATS].concat() } else { self.palette };
        let fit: Vec<Type> = all.iter().copied().filter(|&ty| test(ty)).collect();
        (!fit.is_empty()).then(|| self.random.pick(&fit))
    }

    fn passable_type(&mut self) -> Type {
        self.type_that(|ty| ty != Type::I8 && ty != Type::I16).unwrap_or(Type::I32)
    }

    fn function(self) -> Function {
        let param_count = self.random.below(14);
        self.function_with(param_count)
    }

    fn function_with(mut self, param_count: usize) -> Function {
        let (most_locals, most_blocks) =
            (self.random.pick(&[4, 12, 24, 48]), self.random.pick(&[1, 5, 14]));
        let mut statements = Vec::new();
        for local in 0..param_count + 1 + self.random.below(most_locals) {
            let ty = if local < param_count { self.passable_type() } else { self.any_type() };
            if local >= param_count && !self.random.one_in(10) {
                let first =
                    if ty == Type::BOOL { self.expression(ty, 2) } else { self.load(ty, 0) };
                statements.push(Statement::Set(local, first));
            }
            self.locals.push(Local { ty, is_slot: ty != Type::BOOL && self.random.one_in(8) });
        }

        let last = 2 + self.random.below(most_blocks);
        let mut blocks = vec![Block { statements, exit: Exit::Jump(1) }];
        for at in 1..last {
            let statements = (0..self.random.below(7)).map(|_| self.statement()).collect();
            blocks.push(Block { statements, exit: self.exit(at, last) });
        }
        // The helper's results lie beyond those of `main`, which has no parameters.
        let start = if param_count == 0 { 256 } else { 1024 };
        let mut statements = Vec::new();
        for local in 0..self.locals.len() {
            let place = Place { offset: start + 16 * local as u32, is_aligned: true };
            let value = match node(self.locals[local].ty, Op::Local(local), []) {
                value if value.ty == Type::BOOL => {
                    node(Type::I8, Op::Cast(Cast::ZeroExtend), [value])
                }
                value => settled(value),
            };
            statements
                .extend((!self.random.one_in(6)).then(|| Statement::Store(place, vec![value])));
        }
        let result = if param_count == 0 { Type::I32 } else { self.passable_type() };
        blocks.push(Block { statements, exit: Exit::Return(self.expression(result, 2)) });
        Function { param_count, result, locals: self.locals, blocks }
    }

    fn exit(&mut self, at: usize, last: usize) -> Exit {
        let anywhere = |random: &mut Random| 1 + random.below(last);
        match self.random.below(8) {
            0 => Exit::Jump(anywhere(self.random)),
            1 => Exit::Jump(at + 1),
            2 => {
                let (ty, step) = (self.random.pick(INTS), self.random.pick(&[1, 1, 2, 9]));
                let value =
                    with_constant(Binary::And, self.expression(ty, 1), 0x8000_0000_0000_000f);
                let first = self.random.below(8) as i64 - 4;
                let keys = (0..self.random.below(12) as i64).map(|n| first + n * step);
                Exit::Switch(value, keys.map(|key| (key, anywhere(self.random))).collect(), at + 1)
            }
            3 => Exit::Branch(self.expression(Type::BOOL, 2), at + 1, anywhere(self.random)),
            _ => Exit::Branch(self.expression(Type::BOOL, 2), anywhere(self.random), at + 1),
        }
    }

    fn locals_of(&self, ty: Type) -> Vec<usize> {
        (0..self.locals.len()).filter(|&local| self.locals[local].ty == ty).collect()
    }

    fn statement(&mut self) -> Statement {
        let (local, depth) = (self.random.below(self.locals.len()), 1 + self.random.below(3));
        let ty = self.locals[local].ty;
        match self.random.below(14) {
            0 | 1 => Statement::Rotate(
                self.locals_of(ty).into_iter().filter(|_| !self.random.one_in(3)).collect(),
            ),
            2 if self.helper.is_some() => Statement::Scramble,
            3 | 4 if ty != Type::BOOL => {
                let value = settled(self.expression(ty, depth - 1));
                let (place, index) = self.place(ty, 1);
                Statement::Store(place, [value].into_iter().chain(index).collect())
            }
            _ => Statement::Set(local, self.expression(ty, depth)),
        }
    }

    fn place(&mut self, ty: Type, depth: usize) -> (Place, Option<Expression>) {
        let is_aligned = !self.random.one_in(5);
        let step = if is_aligned { ty.lane().bits() / 8 } else { 1 };
        let index = (depth > 0 && self.random.one_in(2)).then(|| {
            let index = with_constant(Binary::And, self.expression(Type::I32, depth - 1), 7);
            with_constant(Binary::Mul, index, step.into())
        });
        (Place { offset: self.random.below(176) as u32 / step * step, is_aligned }, index)
    }

    fn load(&mut self, ty: Type, depth: usize) -> Expression {
        if is_float(ty) && !self.random.one_in(3) {
            // Most bit patterns are too large or too small to make interesting sums.
            return node(ty, Op::Cast(Cast::SignedToFloat), [self.load(Type::I16, depth)]);
        }
        let (place, index) = self.place(ty, depth);
        settled(Expression { ty, op: Op::Load(place), args: index.into_iter().collect() })
    }

    fn constant(&mut self, ty: Type) -> Expression {
        let (bits, amount) = (self.random.bits(), self.random.below(ty.lane().bits() as usize));
        let number = self.random.pick(&[
            0.0,
            -0.0,
            1.0,
            -2.5,
            0.1,
            3e9,
            -1e19,
            f64::INFINITY,
            (bits % 999) as f64,
        ]);
        let bits = match ty {
            Type::F32 => (number as f32).to_bits().into(),
            Type::F64 => number.to_bits(),
            _ => {
                let (one, byte) = (1_u64 << amount, bits & 0xff);
                self.random.pick(&[
                    0,
                    1,
                    !0,
                    bits % 40,
                    byte << amount,
                    !byte,
                    one,
                    one - 1,
                    one + 1,
                    !(one - 1),
                    bits,
                ])
            }
        };
        node(ty, Op::Constant(bits), [])
    }

    fn expression(&mut self, ty: Type, depth: usize) -> Expression {
        if depth > 0
            && let Some(made) = (0..4).find_map(|_| self.operation(ty, depth - 1))
        {
            return made;
        }
        match self.locals_of(ty).as_slice() {
            _ if self.random.one_in(5) => self.constant(ty),
            [] if ty == Type::BOOL => self.comparison(Type::I32, 0),
            [] => self.load(ty, 0),
            locals => node(ty, Op::Local(self.random.pick(locals)), []),
        }
    }

    fn operand(&mut self, ty: Type, most: usize) -> Expression {
        let depth = self.random.below(most + 1);
        self.expression(ty, depth)
    }

    fn of_like_operands<const N: usize>(
        &mut self,
        ty: Type,
        op: Op,
        like: Type,
        depth: usize,
    ) -> Expression {
        node::<N>(ty, op, std::array::from_fn(|_| self.operand(like, depth)))
    }

    fn operation(&mut self, ty: Type, depth: usize) -> Option<Expression> {
        use Overflow::*;
        let is_int = |ty: Type| INTS.contains(&ty);
        let overflow = self.random.pick(&[
            AddSigned,
            AddUnsigned,
            SubSigned,
            SubUnsigned,
            MulSigned,
            MulUnsigned,
        ]);
        Some(match self.random.below(20) {
            0..=9 if ty == Type::BOOL => {
                let compared = self.type_that(|ty| ty.lanes() == 1)?;
                self.comparison(compared, depth)
            }
            10 if ty == Type::BOOL => {
                let like = self.type_that(is_int)?;
                self.of_like_operands::<2>(ty, Op::Overflowed(overflow), like, depth)
            }
            10 if is_int(ty) => self.of_like_operands::<2>(ty, Op::Wrapped(overflow), ty, depth),
            10 if is_float(ty) => self.of_like_operands::<3>(ty, Op::FusedMulAdd, ty, depth),
            0 => self.load(ty, depth),
            1 | 2 => self.unary(ty, depth),
            11 | 12 => self.cast(ty, depth)?,
            13 => {
                let by_lane = ty.lanes() > 1 && !self.random.one_in(3);
                let condition = if by_lane {
                    self.comparison(ty, depth)
                } else {
                    self.expression(Type::BOOL, 1)
                };
                node(ty, Op::Select, [condition, self.operand(ty, depth), self.operand(ty, depth)])
            }
            14 => {
                let helper = self.helper.filter(|helper| helper.result == ty)?;
                let params = helper.locals[..helper.param_count].iter();
                let args = params.map(|param| self.operand(param.ty, depth.min(1))).collect();
                Expression { ty, op: Op::Call { is_indirect: self.random.one_in(3) }, args }
            }
            15 | 16 => self.between_lanes(ty, depth)?,
            _ => self.binary(ty, depth),
        })
    }

    fn unary(&mut self, ty: Type, depth: usize) -> Expression {
        use Unary::*;
        let op = match is_float(ty) {
            true => {
                self.random.pick(&[Neg, Neg, Abs, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundEven])
            }
            false => self.random.pick(&[
                Neg,
                Not,
                Not,
                Abs,
                LeadingZeros,
                TrailingZeros,
                CountOnes,
                SwapBytes,
                ReverseBits,
            ]),
        };
        self.of_like_operands::<1>(ty, Op::Unary(op), ty, depth)
    }

    fn binary(&mut self, ty: Type, depth: usize) -> Expression {
        use Binary::*;
        let choices: &[Binary] = match (is_float(ty), self.random.below(4)) {
            _ if ty == Type::BOOL => &[And, Or, Xor],
            (true, 0) => &[Div, Div, Rem, Min, Max, MinNumber, MaxNumber, CopySign],
            (true, _) => &[Add, Sub, Mul],
            (false, 0) => &[
                DivSigned,
                DivUnsigned,
                RemSigned,
                RemUnsigned,
                RotateLeft,
                RotateRight,
                MinSigned,
                MinUnsigned,
                MaxSigned,
                MaxUnsigned,
                SaturatingAddSigned,
                SaturatingAddUnsigned,
                SaturatingSubSigned,
                SaturatingSubUnsigned,
            ],
            (false, 1) => &[ShiftLeft, ShiftRightSigned, ShiftRightUnsigned, And],
            (false, _) => &[Add, Add, Sub, Mul, And, Or, Xor],
        };
        let (op, a) = (self.random.pick(choices), self.operand(ty, depth));
        let b = if self.random.one_in(4) { self.constant(ty) } else { self.operand(ty, depth) };
        let b = match op {
            // Neither 0 nor -1.
            DivSigned | DivUnsigned | RemSigned | RemUnsigned => {
                with_constant(Or, with_constant(And, b, !2), self.random.pick(&[1, 4, 8]))
            }
            CopySign => settled(b),
            _ => b,
        };
        let result = node(ty, Op::Binary(op), [a, b]);
        // Either zero may be chosen, and adding one makes them alike.
        if matches!(op, MinNumber | MaxNumber) { with_constant(Add, result, 0) } else { result }
    }

    fn comparison(&mut self, compared: Type, depth: usize) -> Expression {
        use Condition::*;
        let choices: &[Condition] = match compared {
            Type::BOOL => &[Equal, NotEqual],
            Type::F32 | Type::F64 => &[Equal, NotEqual, Less, AtMost, Greater, AtLeast, Unordered],
            _ => &[
                Equal,
                NotEqual,
                LessSigned,
                LessUnsigned,
                AtMostSigned,
                AtMostUnsigned,
                GreaterSigned,
                GreaterUnsigned,
                AtLeastSigned,
                AtLeastUnsigned,
            ],
        };
        let ty = if compared.lanes() > 1 { compared } else { Type::BOOL };
        let op = Op::Compare(self.random.pick(choices));
        self.of_like_operands::<2>(ty, op, compared, depth)
    }

    fn cast(&mut self, to: Type, depth: usize) -> Option<Expression> {
        use Cast::*;
        let from = match to.lanes() {
            1 => self
                .type_that(|from| from != to && (from.lanes() == 1 || from.bits() == to.bits()))?,
            _ => Some(self.random.pick(VECTORS)).filter(|&from| from != to)?,
        };
        let choices: &[Cast] = match (is_float(from), is_float(to)) {
            _ if from.bits() == to.bits()
                && (from.lanes() != to.lanes() || self.random.one_in(3)) =>
            {
                &[Bits]
            }
            _ if from.lanes() != to.lanes() => return None,
            (true, true) => &[Float],
            (true, false) if to != Type::BOOL => &[FloatToSigned, FloatToUnsigned],
            (false, true) if from != Type::BOOL => &[SignedToFloat, UnsignedToFloat],
            (false, false) if from.bits() < to.bits() => &[ZeroExtend, SignExtend],
            (false, false) if to == Type::BOOL => &[Truncate],
            (false, false) => &[
                Truncate,
                Truncate,
                Truncate,
                SaturateSigned,
                SaturateUnsigned,
                SaturateSignedToUnsigned,
            ],
            _ => return None,
        };
        let (op, a) = (self.random.pick(choices), self.operand(from, depth));
        Some(if op == Bits {
            settled(node(to, Op::Cast(op), [settled(a)]))
        } else {
            node(to, Op::Cast(op), [a])
        })
    }

    fn between_lanes(&mut self, ty: Type, depth: usize) -> Option<Expression> {
        use Binary::*;
        let vector = self.type_that(|vector| vector.lanes() > 1 && vector.lane() == ty.lane())?;
        let count = vector.lanes() as usize;
        let op = match (ty.lanes(), self.random.below(4)) {
            (1, 0) => {
                Op::Reduce(self.random.pick(&[Add, Mul, And, Or, Xor, MinSigned, MaxUnsigned]))
            }
            (1, _) => Op::Extract(self.random.below(count) as u32),
            (_, 0) => return Some(self.of_like_operands::<1>(ty, Op::Splat, ty.lane(), depth)),
            (lanes, 1) => {
                let op = Op::Insert(self.random.below(lanes as usize) as u32);
                return Some(node(
                    ty,
                    op,
                    [self.operand(ty, depth), self.operand(ty.lane(), depth)],
                ));
            }
            (lanes, _) => {
                let (first, step) =
                    (self.random.below(2 * count), self.random.pick(&[0, 1, 2, 2 * count - 1, 5]));
                let lanes = (0..lanes as usize).map(|n| ((first + n * step) % (2 * count)) as u8);
                return Some(self.of_like_operands::<2>(
                    ty,
                    Op::Shuffle(lanes.collect()),
                    vector,
                    depth,
                ));
            }
        };
        Some(self.of_like_operands::<1>(ty, op, vector, depth))
    }
}
