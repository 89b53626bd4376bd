//! What LLVM's integer operations mean. `None` stands for poison or undefined behaviour.

pub const BINARY: &[&str] = &[
    "add", "add", "add", "sub", "sub", "mul", "mul", "and", "and", "and", "or", "or", "xor", "shl",
    "shl", "lshr", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
];
pub const BINARY_INTRINSICS: &[&str] =
    &["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
pub const UNARY_INTRINSICS: &[&str] = &["abs", "ctlz", "cttz", "ctpop", "bswap", "bitreverse"];
pub const CHECKED: &[&str] = &["sadd", "uadd", "ssub", "usub", "smul", "umul"];
pub const PREDICATES: &[&str] =
    &["eq", "ne", "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub fn signed(bits: u32, a: u64) -> i128 {
    ((a << (64 - bits)) as i64 >> (64 - bits)).into()
}

/// The wrapped result of one of [`CHECKED`], and the nearest result that fits.
pub fn checked(op: &str, bits: u32, a: u64, b: u64) -> (u64, u64) {
    let is_signed = op.starts_with('s');
    let [a, b] = [a, b].map(|x| if is_signed { signed(bits, x) } else { x.into() });
    let (wrapped, exact) = match &op[1..4] {
        "add" => (a + b, a + b),
        "sub" => (a - b, a - b),
        _ => (a.wrapping_mul(b), a.saturating_mul(b)),
    };
    let least = if is_signed { -1 << (bits - 1) } else { 0 };
    let nearest = exact.clamp(least, least + i128::from(mask(bits)));
    (wrapped as u64 & mask(bits), nearest as u64 & mask(bits))
}

pub fn overflows(op: &str, bits: u32, a: u64, b: u64) -> bool {
    let wrapped = checked(op, bits, a, b).0;
    let [a, b, wrapped] =
        [a, b, wrapped].map(|x| if op.starts_with('s') { signed(bits, x) } else { x.into() });
    let exact = match &op[1..4] {
        "add" => a + b,
        "sub" => a - b,
        _ => a.saturating_mul(b),
    };
    exact != wrapped
}

pub fn binary(op: &str, bits: u32, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (signed(bits, a), signed(bits, b));
    let amount = (b < bits.into()).then_some(b);
    let quotient = x.checked_div(y).filter(|&quotient| quotient < 1 << (bits - 1));
    let result = match op {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << amount?,
        "lshr" => a >> amount?,
        "ashr" => (x >> amount?) as u64,
        "udiv" => a.checked_div(b)?,
        "urem" => a.checked_rem(b)?,
        "sdiv" => quotient? as u64,
        "srem" => (x - quotient? * y) as u64,
        "smin" => x.min(y) as u64,
        "smax" => x.max(y) as u64,
        "umin" => a.min(b),
        "umax" => a.max(b),
        _ => checked(op, bits, a, b).1,
    };
    Some(result & mask(bits))
}

pub fn unary(op: &str, bits: u32, a: u64) -> Option<u64> {
    let unused = 64 - bits;
    Some(match op {
        "abs" => signed(bits, a).unsigned_abs() as u64 & mask(bits),
        "ctlz" => (a.leading_zeros() - unused).into(),
        "cttz" => a.trailing_zeros().min(bits).into(),
        "ctpop" => a.count_ones().into(),
        "bswap" => (bits >= 16).then(|| a.swap_bytes() >> unused)?,
        _ => a.reverse_bits() >> unused,
    })
}

pub fn funnel(op: &str, bits: u32, a: u64, b: u64, amount: u64) -> u64 {
    let (both, amount) = (u128::from(a) << bits | u128::from(b), (amount % u64::from(bits)) as u32);
    (both >> if op == "fshl" { bits - amount } else { amount }) as u64 & mask(bits)
}

pub fn compare(predicate: &str, bits: u32, a: u64, b: u64) -> bool {
    let order =
        if predicate.starts_with('s') { signed(bits, a).cmp(&signed(bits, b)) } else { a.cmp(&b) };
    match &predicate[predicate.len() - 2..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        "lt" => order.is_lt(),
        _ => order.is_le(),
    }
}
