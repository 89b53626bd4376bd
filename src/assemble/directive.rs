//! The directives that make data or padding, or that change what is assembled for.

use super::scan::{Scanner, split_list};
use super::stream::{Outcome, Stream, word};
use super::unwind::is_about_unwinding;
use crate::machine::{Detail, Inst, Marks, Op, Reference, Source};
use crate::target::{Endian, Features, Target};

/// What a byte of padding and one of a pattern take of the source's room, which counts zeros.
const PADDING_COST: i64 = 8;
const PATTERN_COST: i64 = 128;

/// The instruction set that a directive switches to, if it does.
pub fn switches_to_thumb(word: &str, operands: &str) -> Option<bool> {
    match (word, operands) {
        (".thumb" | ".thumb_func" | ".force_thumb", _) | (".code", "16") => Some(true),
        (".arm", _) | (".code", "32") => Some(false),
        _ => None,
    }
}

/// Directives that change neither code nor data.
fn is_ignored(word: &str) -> bool {
    let others = ".syntax .eabi_attribute .object_arch .file .loc .ident .warning .print .addrsig .addrsig_sym \
        .func .endfunc .end";
    word.starts_with(".cfi_") || others.split(' ').any(|other| other == word)
}

impl Stream<'_> {
    pub(super) fn directive(&mut self, word: &str, operands: &str) -> Outcome {
        let list = split_list(operands);
        let optional = |this: &Self, index: usize| {
            list.get(index).filter(|it| !it.is_empty()).map(|it| this.number(it)).transpose()
        };
        let first = |this: &Self| optional(this, 0)?.ok_or("expected a constant");
        if is_about_unwinding(word) {
            return self.unwind_directive(word, operands);
        }
        let is_harmless = || {
            is_ignored(word)
                || matches!(
                    word,
                    ".inst"
                        | ".inst.n"
                        | ".inst.w"
                        | ".unreq"
                        | ".arch"
                        | ".arch_extension"
                        | ".cpu"
                        | ".fpu"
                )
        };
        if self.state.is_in_it_block() && !is_harmless() {
            return Err("an IT block can hold only instructions");
        }
        if let Some(thumb) = switches_to_thumb(word, operands) {
            if !self.shared.cpu.has(Features::V6T2.when(thumb))
                || !thumb && self.shared.cpu.has(Features::M_PROFILE)
            {
                return Err("the target lacks this instruction set, or has only Thumb-1");
            }
            self.shared.cpu =
                self.shared.cpu.without(Features::THUMB) | Features::THUMB.when(thumb);
            self.retarget("");
            return Ok(());
        }
        match word {
            ".byte" => return list.iter().try_for_each(|item| self.datum(item, 1)),
            ".short" | ".hword" | ".2byte" => {
                return list.iter().try_for_each(|item| self.datum(item, 2));
            }
            ".word" | ".long" | ".int" | ".4byte" => {
                return list.iter().try_for_each(|item| self.datum(item, 4));
            }
            ".quad" | ".8byte" => return list.iter().try_for_each(|item| self.datum(item, 8)),
            ".float" | ".single" | ".double" => {
                for item in &list {
                    match (item.parse::<f32>(), item.parse::<f64>()) {
                        (_, Ok(value)) if word == ".double" => {
                            self.bits(value.to_bits() as i64, 8)?
                        }
                        (Ok(value), _) => self.bits(value.to_bits().into(), 4)?,
                        _ => return Err("expected a number"),
                    }
                }
            }
            ".ascii" | ".asciz" | ".string" => {
                for item in &list {
                    let mut scanner = self.scan(item);
                    let mut bytes =
                        std::iter::from_fn(|| scanner.string()).collect::<Vec<_>>().concat();
                    scanner.at_end().then_some(()).ok_or("expected a string")?;
                    bytes.extend((word != ".ascii").then_some(0));
                    self.bytes(bytes);
                }
            }
            ".uleb128" | ".sleb128" => {
                for item in &list {
                    self.bytes(leb128(self.number(item)?, word == ".sleb128"));
                }
            }
            ".zero" | ".space" | ".skip" => {
                self.fill(first(self)?, 1, optional(self, 1)?.unwrap_or(0))?
            }
            ".fill" => self.fill(
                first(self)?,
                optional(self, 1)?.unwrap_or(1),
                optional(self, 2)?.unwrap_or(0),
            )?,
            ".align" | ".p2align" | ".balign" => {
                let number = u32::try_from(optional(self, 0)?.unwrap_or(2)).ok();
                let bytes = number.and_then(|n| {
                    if word == ".balign" { Some(n.max(1)) } else { 1u32.checked_shl(n) }
                });
                let bytes = bytes
                    .filter(|bytes| bytes.is_power_of_two() && *bytes <= 1 << 24)
                    .ok_or("not an alignment")?;
                if optional(self, 1)?.is_some_and(|fill| fill != 0)
                    || optional(self, 2)?.is_some_and(|most| most < (bytes - 1).into())
                {
                    return Err("padding can have no value but 0, and no limit");
                }
                self.spend(bytes.into(), PADDING_COST)?;
                self.state.align = self.state.align.max(bytes);
                let wants_zeros = self.state.holds_data || optional(self, 1)?.is_some();
                if !wants_zeros {
                    // The `nop`s are those of the instruction set that is in force.
                    self.retarget("");
                }
                self.push(
                    if wants_zeros { Op::AlignData } else { Op::Align },
                    Detail::Number(bytes),
                );
            }
            ".ltorg" | ".pool" => self.push(Op::Pool, Detail::None),
            ".inst" | ".inst.n" | ".inst.w" => {
                return list.iter().try_for_each(|item| self.raw(item, word));
            }
            ".unreq" => _ = self.shared.names.registers.remove(operands),
            ".arch" | ".cpu" | ".fpu" | ".arch_extension" => {
                self.shared.cpu |=
                    added_features(word, &operands.to_ascii_lowercase()).ok_or("unknown name")?;
                self.retarget(&format!("{word} {operands}"));
            }
            _ if is_ignored(word) => {}
            _ => return Err("unknown or unsupported directive"),
        }
        Ok(())
    }

    fn raw(&mut self, item: &str, directive: &str) -> Outcome {
        self.retarget("");
        let bits = word(self.number(item)?)?;
        if bits > 0xffff && directive == ".inst.n" {
            return Err("this does not fit 16 bits");
        }
        let wide = Marks::WIDE.when(self.is_thumb() && (bits > 0xffff || directive == ".inst.w"));
        self.state.announced.pop();
        self.function.stream.push(Inst {
            loc: self.loc,
            ..Inst::new(Op::Raw, [], Detail::Number(bits)).marked(wide)
        });
        Ok(())
    }

    fn datum(&mut self, item: &str, size: u8) -> Outcome {
        let value = self
            .scan(item)
            .whole(Scanner::value)
            .ok_or("expected a constant, or a sum of it and addresses")?;
        if let Some(number) = value.as_number() {
            return self.bits(number, size.into());
        }
        let value = self.pin(value);
        let op = datum_op(size.into()).ok_or("an address has only 32 bits")?;
        if let Some(detail) = self.expression(&value)? {
            self.push(op, detail);
        } else {
            let place = self.here();
            self.state.distances.push((place, size, value));
            self.push(op, Detail::Number(0));
        }
        Ok(())
    }

    fn bits(&mut self, value: i64, size: i64) -> Outcome {
        if size == 8 {
            let halves = [value & 0xffff_ffff, value >> 32];
            let first = usize::from(self.function.attributes.target.endian == Endian::Big);
            return self.bits(halves[first], 4).and(self.bits(halves[1 - first], 4));
        }
        let op = datum_op(size).ok_or("the size must be 1, 2, 4 or 8")?;
        if !(-(1 << (8 * size - 1))..1 << (8 * size)).contains(&value) {
            return Err("the value does not fit");
        }
        self.push(op, Detail::Number((value & ((1 << (8 * size)) - 1)) as u32));
        Ok(())
    }

    fn bytes(&mut self, bytes: Vec<u8>) {
        let bytes = self.function.names.add(bytes);
        let detail = self.reference(Reference::Bytes(bytes));
        self.push(Op::Bytes, detail);
    }

    fn spend(&mut self, count: i64, cost: i64) -> Outcome {
        let cost = count.checked_mul(cost).filter(|&cost| cost <= self.shared.room);
        self.shared.room -= cost.ok_or("this makes too much data or padding")?;
        Ok(())
    }

    fn fill(&mut self, count: i64, size: i64, value: i64) -> Outcome {
        if count < 0 || size < 0 {
            return Err("the size is out of range");
        }
        let bytes = count.saturating_mul(size);
        self.spend(bytes, if value == 0 { 1 } else { PATTERN_COST })?;
        if value != 0 && bytes > 0 {
            return (0..count).try_for_each(|_| self.bits(value, size));
        }
        self.push(Op::Zeros, Detail::Number(bytes as u32));
        Ok(())
    }
}

fn leb128(mut value: i64, is_signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !(if is_signed { -0x40..0x40 } else { 0..0x80 }).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value = if is_signed { value >> 7 } else { (value as u64 >> 7) as i64 };
    }
    bytes.push(value as u8 & 0x7f);
    bytes
}

fn datum_op(size: i64) -> Option<Op> {
    [(1, Op::Byte), (2, Op::Half), (4, Op::Word)].into_iter().find(|it| it.0 == size).map(|it| it.1)
}

/// What a directive lets the source use from here on. Nothing is ever taken away.
fn added_features(directive: &str, name: &str) -> Option<Features> {
    let of = |triple: &str, cpu: &str, features: &str| {
        Some(Target::new(triple, cpu, features).ok()?.features)
    };
    let floor = "armv5te-none-eabi";
    let features = match (directive, name) {
        (".arch", "armv4" | "armv4t" | "armv5t" | "armv6-m" | "armv6s-m") => Features::NONE,
        (".arch", _) => {
            of(&format!("{}-none-eabi", name.split('+').next()?.replace('-', "")), "", "")?
        }
        (".cpu", _) => of(floor, name, "")?,
        (".fpu", "softvfp" | "none") => Features::NONE,
        (".fpu", _) => {
            let parts = [
                ("vfp", "+vfp2"),
                ("v3", "+vfp3"),
                ("v4", "+vfp4"),
                ("fpv5", "+fp-armv8"),
                ("armv8", "+fp-armv8"),
                ("fp16", "+fp16"),
                ("neon", "+neon"),
                ("crypto", "+aes,+sha2"),
            ];
            let edits: Vec<&str> =
                parts.iter().filter(|part| name.contains(part.0)).map(|part| part.1).collect();
            of(floor, "", &edits.join(",")).filter(|_| !edits.is_empty())?
        }
        (_, "sec") => Features::TRUSTZONE,
        (_, "virt") => Features::VIRTUALIZATION | Features::DIV_A32 | Features::DIV_T32,
        (_, "idiv") => Features::DIV_A32 | Features::DIV_T32,
        (_, "mp") => Features::MULTIPROCESSING,
        (_, "crc") => Features::CRC,
        (_, "dsp") => Features::DSP,
        (_, "crypto" | "aes" | "sha2") => of(floor, "", "+aes,+sha2")?,
        (_, "simd") => of(floor, "", "+neon")?,
        (_, "fp") => of(floor, "", "+fp-armv8")?,
        _ => name.starts_with("no").then_some(Features::NONE)?,
    };
    Some(features.without(Features::THUMB | Features::M_PROFILE | Features::STRICT_ALIGN))
}
