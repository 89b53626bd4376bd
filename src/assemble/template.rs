//! The operands in a template of inline assembly, as LLVM spells them.

use crate::error::{Error, Result, printable};
use crate::machine::{PReg, Part, RegKind};

/// An operand after allocation.
pub enum Filled {
    Register(PReg),
    /// In the order of memory.
    Pair([PReg; 2]),
    Memory(PReg),
    Constant(i64),
    /// A name, with its offset.
    Address(String),
}

impl Filled {
    /// Its text under one of GCC's modifiers, or under none.
    fn text(&self, modifier: &str, is_big_endian: bool) -> Option<String> {
        let name = |reg: PReg| format!("{reg:?}");
        Some(match (self, modifier) {
            (&Self::Register(reg), "" | "P" | "q" | "p") => name(reg),
            (&(Self::Register(reg) | Self::Memory(reg)), "a") | (&Self::Memory(reg), "" | "A") => {
                format!("[{reg:?}]")
            }
            (&Self::Memory(reg), "m") => name(reg),
            (&Self::Register(reg), "M") => format!("{{{reg:?}}}"),
            (&Self::Register(reg), "y") if reg.kind() == RegKind::Single => {
                format!("d{}[{}]", reg.number() / 2, reg.number() % 2)
            }
            (&Self::Register(reg), "e") if reg.kind() == RegKind::Quad => name(reg.part(Part::D0)),
            (&Self::Register(reg), "f") if reg.kind() == RegKind::Quad => name(reg.part(Part::D1)),
            (&Self::Register(reg), "h") if reg.kind() == RegKind::Quad => {
                format!("{{{:?}-{:?}}}", reg.part(Part::D0), reg.part(Part::D1))
            }
            (Self::Pair(regs), "") => name(regs[0]),
            (Self::Pair(regs), "H") => name(regs[1]),
            (Self::Pair(regs), "Q" | "R") => {
                name(regs[usize::from((modifier == "R") != is_big_endian)])
            }
            (Self::Pair([first, second]), "M") => format!("{{{first:?}, {second:?}}}"),
            (Self::Constant(value), "") => format!("#{value}"),
            (Self::Constant(value), "c" | "a" | "P") => value.to_string(),
            (Self::Constant(value), "n") => value.wrapping_neg().to_string(),
            (Self::Constant(value), "B") => (!value).to_string(),
            (Self::Constant(value), "L") => (value & 0xffff).to_string(),
            (Self::Address(text), "" | "c" | "a" | "l" | "P") => text.clone(),
            _ => return None,
        })
    }
}

/// `template` with its operands written in. `unique` is for `%=`.
pub fn fill(
    template: &[u8],
    operands: &[Filled],
    unique: &str,
    is_big_endian: bool,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    // Of `$(a$|b$)`, the first is for ARM.
    let mut is_skipping = false;
    let mut rest = template;
    while let Some(&byte) = rest.split_off_first() {
        let start = out.len();
        match (byte, rest.first()) {
            (b'$', Some(&next @ (b'$' | b'(' | b'|' | b')'))) => {
                rest = &rest[1..];
                match next {
                    b'$' => out.push(b'$'),
                    _ => is_skipping = next == b'|',
                }
            }
            (b'$', _) => {
                let length = match rest.first() {
                    Some(b'{') => {
                        rest.iter().position(|&byte| byte == b'}').map_or(rest.len(), |end| end + 1)
                    }
                    _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
                };
                let written = printable(&rest[..length]);
                let inner = written.trim_matches(['{', '}']);
                let text = match inner.split_once(':').unwrap_or((inner, "")) {
                    ("", "uid") => Some(unique.to_owned()),
                    ("", "comment") => Some("@".to_owned()),
                    ("", "private") => Some(".L".to_owned()),
                    (number, modifier) => number.parse().ok().and_then(|index: usize| {
                        operands.get(index)?.text(modifier, is_big_endian)
                    }),
                };
                let fault = || {
                    let before = &template[..template.len() - rest.len()];
                    let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
                    Error::invalid(format!(
                        "line {line} of the assembly: `${written}` names no operand, or has a modifier that does not suit it"
                    ))
                };
                out.extend(text.ok_or_else(fault)?.bytes());
                rest = &rest[length..];
            }
            _ => out.push(byte),
        }
        if is_skipping {
            out.truncate(start);
        }
    }
    Ok(out)
}
