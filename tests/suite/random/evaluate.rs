//! What a program means, by the builder's documentation. This shares no code with armlet.
//!
//! A value is its bits, with lane 0 lowest.

use armlet::{Binary, Cast, Condition, Overflow, Type, Unary};

use super::model::*;

/// Runs `program` on `memory`.
pub fn run(program: &Program, memory: &mut [u8]) {
    call(program, &program.main, Vec::new(), memory);
}

fn call(program: &Program, function: &Function, mut locals: Vec<u128>, memory: &mut [u8]) -> u128 {
    locals.resize(function.locals.len(), 0);
    let mut frame = Frame { program, locals, memory };
    let (mut at, mut fuel) = (0, FUEL);
    loop {
        function.blocks[at].statements.iter().for_each(|statement| frame.execute(statement));
        let next = match &function.blocks[at].exit {
            Exit::Jump(to) => *to,
            Exit::Branch(condition, yes, no) => *[no, yes][frame.value(condition) as usize],
            Exit::Switch(value, cases, default) => {
                let key = signed(frame.value(value), value.ty.bits());
                cases.iter().find(|case| i128::from(case.0) == key).map_or(*default, |case| case.1)
            }
            Exit::Return(value) => return frame.value(value),
        };
        fuel -= u32::from(next <= at);
        at = if fuel == 0 { function.blocks.len() - 1 } else { next };
    }
}

struct Frame<'a> {
    program: &'a Program,
    locals: Vec<u128>,
    memory: &'a mut [u8],
}

impl Frame<'_> {
    fn execute(&mut self, statement: &Statement) {
        match statement {
            Statement::Set(local, value) => self.locals[*local] = self.value(value),
            Statement::Store(place, args) => {
                let values: Vec<u128> = args.iter().map(|arg| self.value(arg)).collect();
                let bytes = self.bytes(*place, values.get(1), args[0].ty);
                bytes.copy_from_slice(&values[0].to_le_bytes()[..bytes.len()]);
            }
            Statement::Rotate(locals) => {
                locals.windows(2).for_each(|pair| self.locals.swap(pair[0], pair[1]));
            }
            Statement::Scramble => {}
        }
    }

    fn bytes(&mut self, place: Place, index: Option<&u128>, ty: Type) -> &mut [u8] {
        let start = place.offset as usize + index.map_or(0, |&index| index as usize);
        &mut self.memory[start..][..ty.bits() as usize / 8]
    }

    fn value(&mut self, Expression { ty, op, args }: &Expression) -> u128 {
        let values: Vec<u128> = args.iter().map(|arg| self.value(arg)).collect();
        let lane = |arg: usize, n: u32| {
            let (ty, width) = (args[arg].ty, args[arg].ty.lane().bits());
            values[arg] >> (n % ty.lanes() * width) & mask(width)
        };
        let (to, from) = (ty.lane(), args.first().map_or(*ty, |arg| arg.ty).lane());
        let each_lane = |compute: &dyn Fn(u32) -> u128| {
            (0..ty.lanes()).map(|n| (compute(n) & mask(to.bits())) << (n * to.bits())).sum()
        };
        match *op {
            Op::Local(local) => self.locals[local],
            Op::Constant(bits) => each_lane(&|_| bits.into()),
            Op::Unary(op) => each_lane(&|n| unary(op, lane(0, n), to)),
            Op::Binary(op) => each_lane(&|n| binary(op, lane(0, n), lane(1, n), to)),
            Op::FusedMulAdd => {
                let [a, b, c] = [0, 1, 2].map(|arg| float(values[arg], to));
                let single = (a as f32).mul_add(b as f32, c as f32).into();
                float_bits(if to == Type::F32 { single } else { a.mul_add(b, c) }, to)
            }
            Op::Wrapped(op) => overflow(op, values[0], values[1], from.bits()).0,
            Op::Overflowed(op) => overflow(op, values[0], values[1], from.bits()).1.into(),
            // A vector of them is only ever the condition of a selection, so its lanes stay wide.
            Op::Compare(condition) => {
                each_lane(&|n| compare(condition, lane(0, n), lane(1, n), from).into())
            }
            Op::Select => each_lane(&|n| lane(2 - lane(0, n) as usize, n)),
            Op::Cast(Cast::Bits) => values[0],
            Op::Cast(op) => each_lane(&|n| cast(op, lane(0, n), from, to)),
            Op::Settled => values[0] * u128::from(!float(values[0], to).is_nan()),
            Op::Load(place) => {
                let bytes = self.bytes(place, values.first(), *ty);
                bytes.iter().rev().fold(0, |high, &low| high << 8 | u128::from(low))
            }
            Op::Call { .. } => call(self.program, &self.program.helper, values, self.memory),
            Op::Splat => each_lane(&|_| values[0]),
            Op::Extract(n) => lane(0, n),
            Op::Insert(at) => each_lane(&|n| lane(usize::from(n == at), n)),
            Op::Shuffle(ref lanes) => each_lane(&|n| {
                let chosen = u32::from(lanes[n as usize]);
                lane((chosen / args[0].ty.lanes()) as usize, chosen)
            }),
            Op::Reduce(op) => (1..args[0].ty.lanes())
                .fold(lane(0, 0), |sum, n| binary(op, sum, lane(0, n), to) & mask(to.bits())),
        }
    }
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

fn clamp(number: i128, width: u32, is_signed: bool) -> u128 {
    let least = if is_signed { -1 << (width - 1) } else { 0 };
    number.clamp(least, least + mask(width) as i128) as u128
}

fn float(bits: u128, ty: Type) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

fn float_bits(number: f64, ty: Type) -> u128 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits().into() }
}

fn unary(op: Unary, a: u128, ty: Type) -> u128 {
    let (unused, x) = (128 - ty.bits(), float(a, ty));
    let rounded = |number| float_bits(number, ty);
    match op {
        Unary::Neg if is_float(ty) => rounded(-x),
        Unary::Abs if is_float(ty) => rounded(x.abs()),
        Unary::Neg => a.wrapping_neg(),
        Unary::Abs => signed(a, ty.bits()).unsigned_abs(),
        Unary::Not => !a,
        Unary::LeadingZeros => (a.leading_zeros() - unused).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::CountOnes => a.count_ones().into(),
        Unary::SwapBytes => a.swap_bytes() >> unused,
        Unary::ReverseBits => a.reverse_bits() >> unused,
        Unary::Sqrt => rounded(x.sqrt()),
        Unary::Floor => rounded(x.floor()),
        Unary::Ceil => rounded(x.ceil()),
        Unary::Trunc => rounded(x.trunc()),
        Unary::Round => rounded(x.round()),
        Unary::RoundEven => rounded(x.round_ties_even()),
        _ => unreachable!("{op:?} is not generated"),
    }
}

fn float_binary(op: Binary, x: f64, y: f64) -> f64 {
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::Rem => x % y,
        Binary::Min | Binary::Max if x.is_nan() || y.is_nan() => f64::NAN,
        Binary::Min => std::cmp::min_by(x, y, f64::total_cmp),
        Binary::Max => std::cmp::max_by(x, y, f64::total_cmp),
        Binary::MinNumber => x.min(y),
        Binary::MaxNumber => x.max(y),
        Binary::CopySign => x.copysign(y),
        _ => unreachable!("{op:?} is not generated"),
    }
}

fn binary(op: Binary, a: u128, b: u128, ty: Type) -> u128 {
    if is_float(ty) {
        return float_bits(float_binary(op, float(a, ty), float(b, ty)), ty);
    }
    let width = ty.bits();
    let (x, y, amount) = (signed(a, width), signed(b, width), b as u32 % width);
    match op {
        Binary::Add => a + b,
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a * b,
        Binary::DivSigned => (x / y) as u128,
        Binary::DivUnsigned => a / b,
        Binary::RemSigned => (x % y) as u128,
        Binary::RemUnsigned => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a << amount,
        Binary::ShiftRightSigned => (x >> amount) as u128,
        Binary::ShiftRightUnsigned => a >> amount,
        Binary::RotateLeft => a << amount | a >> (width - amount),
        Binary::RotateRight => a >> amount | a << (width - amount),
        Binary::MinSigned => x.min(y) as u128,
        Binary::MinUnsigned => a.min(b),
        Binary::MaxSigned => x.max(y) as u128,
        Binary::MaxUnsigned => a.max(b),
        Binary::SaturatingAddSigned => clamp(x + y, width, true),
        Binary::SaturatingAddUnsigned => (a + b).min(mask(width)),
        Binary::SaturatingSubSigned => clamp(x - y, width, true),
        Binary::SaturatingSubUnsigned => a.saturating_sub(b),
        _ => unreachable!("{op:?} is not generated"),
    }
}

fn overflow(op: Overflow, a: u128, b: u128, width: u32) -> (u128, bool) {
    let (x, y) = (signed(a, width), signed(b, width));
    let of_signed = |exact: i128| (exact as u128, signed(exact as u128, width) != exact);
    let (bits, overflowed) = match op {
        Overflow::AddSigned => of_signed(x + y),
        Overflow::SubSigned => of_signed(x - y),
        Overflow::MulSigned => of_signed(x * y),
        Overflow::AddUnsigned => (a + b, a + b > mask(width)),
        Overflow::SubUnsigned => a.overflowing_sub(b),
        Overflow::MulUnsigned => (a * b, a * b > mask(width)),
        _ => unreachable!("{op:?} is not generated"),
    };
    (bits & mask(width), overflowed)
}

fn compare(condition: Condition, a: u128, b: u128, ty: Type) -> bool {
    let (x, y, p, q) = (signed(a, ty.bits()), signed(b, ty.bits()), float(a, ty), float(b, ty));
    match condition {
        Condition::Equal if is_float(ty) => p == q,
        Condition::NotEqual if is_float(ty) => p != q,
        Condition::Equal => a == b,
        Condition::NotEqual => a != b,
        Condition::Less => p < q,
        Condition::LessSigned => x < y,
        Condition::LessUnsigned => a < b,
        Condition::AtMost => p <= q,
        Condition::AtMostSigned => x <= y,
        Condition::AtMostUnsigned => a <= b,
        Condition::Greater => p > q,
        Condition::GreaterSigned => x > y,
        Condition::GreaterUnsigned => a > b,
        Condition::AtLeast => p >= q,
        Condition::AtLeastSigned => x >= y,
        Condition::AtLeastUnsigned => a >= b,
        Condition::Unordered => p.is_nan() || q.is_nan(),
        _ => unreachable!("{condition:?} is not generated"),
    }
}

fn cast(op: Cast, a: u128, from: Type, to: Type) -> u128 {
    let x = signed(a, from.bits());
    let nearest = |number: i128| match to {
        Type::F32 => (number as f32).to_bits().into(),
        _ => (number as f64).to_bits().into(),
    };
    match op {
        Cast::Truncate | Cast::ZeroExtend => a,
        Cast::SignExtend => x as u128,
        Cast::SaturateSigned => clamp(x, to.bits(), true),
        Cast::SaturateUnsigned => a.min(mask(to.bits())),
        Cast::SaturateSignedToUnsigned => clamp(x, to.bits(), false),
        Cast::Float => float_bits(float(a, from), to),
        Cast::SignedToFloat => nearest(x),
        Cast::UnsignedToFloat => nearest(a as i128),
        Cast::FloatToSigned => clamp(float(a, from) as i128, to.bits(), true),
        Cast::FloatToUnsigned => clamp(float(a, from) as i128, to.bits(), false),
        _ => unreachable!("{op:?} is not generated"),
    }
}
