//! Other names for instructions, most of them from before unified syntax.

#[rustfmt::skip]
pub const SYNONYMS: &[(&str, &str)] = &[
    ("ldmia", "ldm"), ("ldmfd", "ldm"), ("ldmea", "ldmdb"), ("ldmfa", "ldmda"), ("ldmed", "ldmib"),
    ("stmia", "stm"), ("stmea", "stm"), ("stmfd", "stmdb"), ("stmed", "stmda"), ("stmfa", "stmib"),
    ("vldm", "vldmia"), ("vstm", "vstmia"), ("swi", "svc"), ("cpy", "mov"), ("asl", "lsl"), ("smi", "smc"),
    ("srs", "srsia"), ("srsea", "srsia"), ("srsfd", "srsdb"), ("srsfa", "srsib"), ("srsed", "srsda"),
    ("rfe", "rfeia"), ("rfefd", "rfeia"), ("rfeea", "rfedb"), ("rfefa", "rfeda"), ("rfeed", "rfeib"),
    ("qaddsubx", "qasx"), ("qsubaddx", "qsax"), ("saddsubx", "sasx"), ("ssubaddx", "ssax"),
    ("shaddsubx", "shasx"), ("shsubaddx", "shsax"), ("uaddsubx", "uasx"), ("usubaddx", "usax"),
    ("uhaddsubx", "uhasx"), ("uhsubaddx", "uhsax"), ("uqaddsubx", "uqasx"), ("uqsubaddx", "uqsax"),
    ("fmrx", "vmrs"), ("fmxr", "vmsr"), ("flds", "vldr"), ("fldd", "vldr"), ("fsts", "vstr"), ("fstd", "vstr"),
    ("fmrs", "vmov"), ("fmsr", "vmov"), ("fmrrd", "vmov"), ("fmdrr", "vmov"), ("fmrrs", "vmov"), ("fmsrr", "vmov"),
];

/// Old VFP operations that end in `s` or `d`, for their precision. In the new name, `*` stands for that type.
#[rustfmt::skip]
const BY_PRECISION: &[(&str, &str)] = &[
    ("fadd", "vadd.*"), ("fsub", "vsub.*"), ("fmul", "vmul.*"), ("fnmul", "vnmul.*"), ("fdiv", "vdiv.*"),
    ("fmac", "vmla.*"), ("fnmac", "vmls.*"), ("fmsc", "vnmls.*"), ("fnmsc", "vnmla.*"),
    ("ffma", "vfma.*"), ("ffnma", "vfms.*"),
    ("fabs", "vabs.*"), ("fneg", "vneg.*"), ("fsqrt", "vsqrt.*"), ("fcpy", "vmov.*"), ("fconst", "vmov.*"),
    ("fcmp", "vcmp.*"), ("fcmpe", "vcmpe.*"), ("fcmpz", "vcmp.*"), ("fcmpez", "vcmpe.*"),
    ("fsito", "vcvt.*.s32"), ("fuito", "vcvt.*.u32"),
    ("ftosi", "vcvtr.s32.*"), ("ftoui", "vcvtr.u32.*"), ("ftosiz", "vcvt.s32.*"), ("ftouiz", "vcvt.u32.*"),
    ("fshto", "vcvt.*.s16"), ("fslto", "vcvt.*.s32"), ("fuhto", "vcvt.*.u16"), ("fulto", "vcvt.*.u32"),
    ("ftosh", "vcvt.s16.*"), ("ftosl", "vcvt.s32.*"), ("ftouh", "vcvt.u16.*"), ("ftoul", "vcvt.u32.*"),
    ("fldmia", "vldmia"), ("fldmfd", "vldmia"), ("fldmdb", "vldmdb"), ("fldmea", "vldmdb"),
    ("fstmia", "vstmia"), ("fstmea", "vstmia"), ("fstmdb", "vstmdb"), ("fstmfd", "vstmdb"),
];

/// An old VFP instruction in today's words.
pub struct Modern {
    /// With its data type, but with no condition.
    pub mnemonic: String,
    pub operands: String,
    /// It is `fldmx` or `fstmx`, which take one word more than their registers.
    pub has_format_word: bool,
}

/// `name` has no condition. `number` evaluates a constant.
pub fn modern_vfp(
    name: &str,
    list: &[&str],
    number: impl Fn(&str) -> Option<i64>,
) -> Option<Modern> {
    let modern = |mnemonic: &str, operands| {
        Some(Modern { mnemonic: mnemonic.to_owned(), operands, has_format_word: false })
    };
    let written = list.join(", ");
    match (name, list) {
        ("fmstat", []) => return modern("vmrs", "apsr_nzcv, fpscr".to_owned()),
        ("fcvtds", _) => return modern("vcvt.f64.f32", written),
        ("fcvtsd", _) => return modern("vcvt.f32.f64", written),
        ("fmdlr", [to, from]) => return modern("vmov.32", format!("{to}[0], {from}")),
        ("fmdhr", [to, from]) => return modern("vmov.32", format!("{to}[1], {from}")),
        ("fmrdl", [to, from]) => return modern("vmov.32", format!("{to}, {from}[0]")),
        ("fmrdh", [to, from]) => return modern("vmov.32", format!("{to}, {from}[1]")),
        _ => {}
    }
    let (stem, precision) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let pattern = BY_PRECISION.iter().find(|row| row.0 == stem)?.1;
    let mnemonic = match precision {
        "s" => pattern.replace('*', "f32"),
        "d" => pattern.replace('*', "f64"),
        "x" if !pattern.contains('*') => {
            return Some(Modern { has_format_word: true, ..modern(pattern, written)? });
        }
        _ => return None,
    };
    let is_fixed_point = stem.contains(['h', 'l']) && pattern.starts_with("vcvt");
    match (stem, list) {
        ("fcmpz" | "fcmpez", [a]) => modern(&mnemonic, format!("{a}, #0")),
        ("fconst", [to, bits]) => {
            let value = expanded_float(number(bits)?.try_into().ok()?);
            modern(&mnemonic, format!("{to}, #{value:?}"))
        }
        (_, [reg, bits]) if is_fixed_point => modern(&mnemonic, format!("{reg}, {reg}, {bits}")),
        _ => modern(&mnemonic, written),
    }
}

/// The number that eight bits stand for: `VFPExpandImm` in the Architecture Reference Manual.
fn expanded_float(bits: u8) -> f64 {
    let exponent = i32::from((bits >> 4 & 7) ^ 4) - 3;
    let magnitude = f64::from(16 + (bits & 15)) / 16.0 * 2f64.powi(exponent);
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}
