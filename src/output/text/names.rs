//! Names, numbers and strings as GNU as reads them. Whatever a name holds, it stays a name.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::encode::write_string;
use crate::error::{Error, Result, printable};
use crate::ir::{Definition, Libcall, Linkage, Module, Place, SymbolId};
use crate::output::attributes;
use crate::table::{Pool, Run, Table};
use crate::target::{Features, Target};

/// Appends each of its arguments to a `Vec<u8>`.
macro_rules! put {
    ($out:expr, $($item:expr),+) => {{
        let out: &mut Vec<u8> = $out;
        $($crate::output::text::names::Item::append($item, out);)+
    }};
}
pub(crate) use put;

/// What [`put`] takes.
pub trait Item {
    fn append(self, out: &mut Vec<u8>);
}

impl Item for &str {
    #[inline]
    fn append(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Item for u32 {
    fn append(mut self, out: &mut Vec<u8>) {
        let (mut digits, mut start) = ([0; 10], 10);
        while start == 10 || self > 0 {
            start -= 1;
            digits[start] = b'0' + (self % 10) as u8;
            self /= 10;
        }
        out.extend_from_slice(&digits[start..]);
    }
}

impl<F: FnOnce(&mut Vec<u8>)> Item for F {
    #[inline]
    fn append(self, out: &mut Vec<u8>) {
        self(out);
    }
}

/// `+4`, `-4` or nothing.
pub fn addend(value: i32) -> impl Item {
    move |out: &mut Vec<u8>| {
        if value != 0 {
            put!(out, if value < 0 { "-" } else { "+" }, value.unsigned_abs());
        }
    }
}

pub fn string(bytes: &[u8]) -> impl Item {
    move |out: &mut Vec<u8>| write_string(bytes, out)
}

fn is_plain(name: &[u8]) -> bool {
    matches!(name, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] | [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
        && name.iter().all(|&c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.' | b'$'))
}

/// The name of a section or group.
pub fn section_name(name: &[u8]) -> impl Item {
    move |out: &mut Vec<u8>| if is_plain(name) { out.extend(name) } else { put!(out, string(name)) }
}

/// How each of a module's symbols is spelled. The workers share it.
pub struct Names {
    spellings: Table<SymbolId, Run<u8>>,
    bytes: Pool<u8>,
    /// An undefined symbol is declared only if it is named.
    is_used: Table<SymbolId, AtomicBool>,
    /// The start of every label, and of no symbol.
    prefix: String,
    /// The module's.
    target: Target,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let underscores = |id| {
            let rest = module.name(id).strip_prefix(b".LF")?;
            Some(1 + rest.iter().take_while(|&&letter| letter == b'_').count())
        };
        let underscores = module.symbols.ids().filter_map(underscores).max().unwrap_or(0);
        let prefix = format!(".LF{}", "_".repeat(underscores));
        let (mut spellings, mut bytes) = (Table::default(), Pool::default());
        for id in module.symbols.ids() {
            let (name, start) = (module.name(id), bytes.len());
            // Within quotes, a symbol has no escapes that every assembler reads alike.
            let is_quotable = |&c: &u8| c >= b' ' && !matches!(c, b'"' | b'\\' | 0x7f);
            let symbol = &module.symbols[id];
            if is_plain(name) {
                bytes.extend_from_slice(name);
            } else if name.iter().all(is_quotable) && name != b"." {
                bytes.extend([b"\"", name, b"\""].concat());
            } else if matches!(symbol.linkage, Linkage::Internal | Linkage::Private)
                && symbol.definition != Definition::Elsewhere
            {
                put!(&mut bytes, &*prefix, "local", id.0);
            }
            spellings.push(bytes.since(start));
        }
        let mut is_used = Table::default();
        is_used.resize_with(module.symbols.len(), AtomicBool::default);
        Self { spellings, bytes, is_used, prefix, target: module.target }
    }

    /// Refuses a module whose text would have to hold a name that cannot be spelled.
    pub fn check(&self, module: &Module) -> Result<()> {
        match module.symbols.ids().find(|&id| self.spellings[id].is_empty()) {
            None => Ok(()),
            Some(id) => Err(Error::unsupported(format_args!(
                "the global name `{}` in assembly text (an object can hold it)",
                printable(module.name(id))
            ))),
        }
    }

    pub fn is_used(&self, id: SymbolId) -> bool {
        self.is_used[id].load(Ordering::Relaxed)
    }

    pub fn mark_used(&self, id: SymbolId) {
        if !self.is_used(id) {
            self.is_used[id].store(true, Ordering::Relaxed);
        }
    }

    /// Appends the directives that allow the instructions of `cpu`, or else of the whole module.
    pub fn target(&self, cpu: Option<Features>, out: &mut Vec<u8>) {
        let target = &Target { features: cpu.unwrap_or(self.target.features), ..self.target };
        match attributes::stand_in_cpu(target) {
            Some(cpu) => put!(out, "\t.cpu\t", cpu, "\n"),
            None => put!(out, "\t.arch\t", attributes::architecture(target).0, "\n"),
        }
        attributes::extensions(target)
            .for_each(|name| put!(out, "\t.arch_extension\t", name, "\n"));
        put!(out, "\t.fpu\t", attributes::float_unit(target).0, "\n");
    }

    pub fn symbol(&self, id: SymbolId) -> impl Item + Copy {
        move |out: &mut Vec<u8>| match Libcall::from_id(id) {
            Some(helper) => put!(out, helper.name()),
            None => {
                self.mark_used(id);
                out.extend_from_slice(&self.bytes[self.spellings[id]]);
            }
        }
    }

    /// A label that belongs to `function`.
    pub fn label(&self, function: SymbolId, rest: impl Item + Copy) -> impl Item + Copy {
        move |out: &mut Vec<u8>| put!(out, &*self.prefix, function.0, "_", rest)
    }

    /// A label that belongs to no function.
    pub fn shared_label(&self, name: impl Item + Copy) -> impl Item + Copy {
        move |out: &mut Vec<u8>| put!(out, &*self.prefix, name)
    }

    pub fn place(&self, place: Place) -> impl Item + Copy {
        move |out: &mut Vec<u8>| match place {
            Place::Symbol(id) => put!(out, self.symbol(id)),
            Place::Block(block) => put!(out, self.label(block.function, "block"), block.number),
        }
    }
}
