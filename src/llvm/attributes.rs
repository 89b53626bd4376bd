//! The attributes that change the code. The readers drop all others.

use crate::error::{Error, Result, printable};
use crate::ir::{Align, Convention, Extension, FramePointer, Interrupt};
use crate::table::{Run, bit_set, id};

id!(AttributesId, "#");

bit_set! {
    /// What is true of a function, or of one call.
    Traits(u32);
    NO_RETURN = 0,
    NO_UNWIND = 1,
    COLD = 2,
    RETURNS_TWICE = 3,
    OPTIMIZE_NONE = 4,
    OPTIMIZE_SIZE = 5,
    MINIMUM_SIZE = 6,
    NAKED = 7,
    UNWIND_TABLE = 8,
    NO_IMPLICIT_FLOAT = 9,
    NO_JUMP_TABLES = 10,
    NO_TAIL_CALLS = 11,
    PROBES_STACK = 12,
    REALIGNS_STACK = 13,
    SOFT_FLOAT = 14,
    PROTECT_BUFFERS = 15,
    PROTECT_STRONG = 16,
    PROTECT_ALWAYS = 17,
}

/// The attributes that are plain words, with their numbers in bitcode.
pub const TRAITS: [(u64, &str, Traits); 14] = [
    (6, "minsize", Traits::MINIMUM_SIZE),
    (7, "naked", Traits::NAKED),
    (13, "noimplicitfloat", Traits::NO_IMPLICIT_FLOAT),
    (17, "noreturn", Traits::NO_RETURN),
    (18, "nounwind", Traits::NO_UNWIND),
    (19, "optsize", Traits::OPTIMIZE_SIZE),
    (23, "returns_twice", Traits::RETURNS_TWICE),
    (25, "alignstack", Traits::REALIGNS_STACK),
    (26, "ssp", Traits::PROTECT_BUFFERS),
    (27, "sspreq", Traits::PROTECT_ALWAYS),
    (28, "sspstrong", Traits::PROTECT_STRONG),
    (33, "uwtable", Traits::UNWIND_TABLE),
    (36, "cold", Traits::COLD),
    (37, "optnone", Traits::OPTIMIZE_NONE),
];

/// The attributes that ask for code that armlet cannot make, with their numbers in bitcode.
pub const REFUSED: [(u64, &str); 7] = [
    (8, "nest"),
    (38, "inalloca"),
    (44, "safestack"),
    (46, "swiftself"),
    (47, "swifterror"),
    (65, "preallocated"),
    (75, "swiftasync"),
];

/// The same, for attributes that are strings. `false`, `none`, `0` and `xray-never` turn one off.
const REFUSED_STRINGS: [&str; 20] = [
    "branch-target-enforcement",
    "bss-section",
    "cmse_nonsecure_call",
    "cmse_nonsecure_entry",
    "data-section",
    "function-instrument",
    "implicit-section-name",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "patchable-function-entry",
    "patchable-function-prefix",
    "relro-section",
    "rodata-section",
    "save-fp",
    "sign-return-address",
    "split-stack",
    "trap-func-name",
    "xray-instruction-threshold",
];

#[cold]
pub fn refusal(name: &str) -> Error {
    Error::unsupported(format_args!("the attribute `{name}`"))
}

/// How one parameter or result is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passing {
    pub extension: Extension,
    /// Of what a pointer points to.
    pub align: Option<Align>,
    /// Of the argument itself.
    pub stack_align: Option<Align>,
    /// For `byval`: the size and alignment of the type.
    pub by_value: Option<(u32, Align)>,
    /// The width of an `elementtype` of up to 64 bits, or 0.
    pub element_bits: u8,
}

impl Passing {
    pub fn set_element_type(&mut self, ty: super::types::Ty) {
        self.element_bits = ty.as_single().and_then(|ty| ty.bits().try_into().ok()).unwrap_or(0);
    }

    /// What a call says, completed by what its callee's declaration says.
    #[inline]
    pub fn or(self, declared: Self) -> Self {
        let is_extended = self.extension != Extension::Unspecified;
        Self {
            extension: if is_extended { self.extension } else { declared.extension },
            align: self.align.or(declared.align),
            stack_align: self.stack_align.or(declared.stack_align),
            by_value: self.by_value.or(declared.by_value),
            element_bits: self.element_bits,
        }
    }
}

/// A group of attributes for a function, a call or a variable.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub traits: Traits,
    pub cpu: String,
    pub features: String,
    pub frame_pointer: Option<FramePointer>,
    pub interrupt: Option<Interrupt>,
    /// How long an array of bytes must be for `ssp` to protect it.
    pub buffer_size: Option<u32>,
}

impl Group {
    /// This group, completed by another.
    pub fn or(self, other: &Self) -> Self {
        let either = |own: String, other: &String| if own.is_empty() { other.clone() } else { own };
        Self {
            traits: self.traits | other.traits,
            cpu: either(self.cpu, &other.cpu),
            features: either(self.features, &other.features),
            frame_pointer: self.frame_pointer.or(other.frame_pointer),
            interrupt: self.interrupt.or(other.interrupt),
            buffer_size: self.buffer_size.or(other.buffer_size),
        }
    }

    /// Takes in `"key"="value"`.
    pub fn add_string(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let text = || String::from_utf8_lossy(value).into_owned();
        let is_on = !matches!(value, b"false" | b"none" | b"0" | b"xray-never");
        let unknown = || refusal(&format!("{}={}", printable(key), printable(value)));
        match key {
            b"target-cpu" => self.cpu = text(),
            b"target-features" => self.features = text(),
            b"use-soft-float" => self.traits |= Traits::SOFT_FLOAT.when(is_on),
            b"no-jump-tables" => self.traits |= Traits::NO_JUMP_TABLES.when(is_on),
            b"disable-tail-calls" => self.traits |= Traits::NO_TAIL_CALLS.when(is_on),
            b"probe-stack" => self.traits |= Traits::PROBES_STACK,
            b"stackrealign" => self.traits |= Traits::REALIGNS_STACK,
            b"stack-protector-buffer-size" => self.buffer_size = text().parse().ok(),
            b"frame-pointer" => {
                self.frame_pointer = Some(match value {
                    b"none" => FramePointer::WhenNeeded,
                    b"non-leaf" | b"non-leaf-no-reserve" => FramePointer::NonLeaf,
                    b"all" | b"reserved" => FramePointer::Always,
                    _ => return Err(unknown()),
                });
            }
            b"interrupt" => {
                self.interrupt = Some(match value {
                    b"" | b"IRQ" => Interrupt::Irq,
                    b"FIQ" => Interrupt::Fiq,
                    b"SWI" => Interrupt::Supervisor,
                    b"ABORT" => Interrupt::Abort,
                    b"UNDEF" => Interrupt::Undefined,
                    _ => return Err(unknown()),
                });
            }
            _ => match REFUSED_STRINGS.iter().find(|name| name.as_bytes() == key) {
                Some(name) if is_on => return Err(refusal(name)),
                _ => {}
            },
        }
        Ok(())
    }
}

/// All the attributes of a function, or of a call.
#[derive(Clone, Copy, Debug)]
pub struct AttributeList {
    /// The empty group is number 0.
    pub group: AttributesId,
    /// Those of the group.
    pub traits: Traits,
    pub result: Passing,
    /// It stops after the last parameter that has something to say.
    pub params: Run<Passing>,
}

impl Default for AttributeList {
    fn default() -> Self {
        let (traits, result, params) = Default::default();
        Self { group: AttributesId(0), traits, result, params }
    }
}

/// A calling convention, from LLVM's number for it.
#[inline]
pub fn convention(number: u64) -> Result<Convention> {
    if number == 0 { Ok(Convention::C) } else { other_convention(number) }
}

fn other_convention(number: u64) -> Result<Convention> {
    match number {
        9 => Ok(Convention::C),
        8 | 17 => Ok(Convention::Fast),
        67 => Ok(Convention::Base),
        68 => Ok(Convention::Vfp),
        _ => Err(match CONVENTIONS.iter().find(|&&(known, _)| known == number) {
            Some((_, name)) => Error::unsupported(format_args!("the calling convention `{name}`")),
            None => Error::unsupported(format_args!("calling convention number {number}")),
        }),
    }
}

/// The conventions that LLVM has on ARM.
pub const CONVENTIONS: [(u64, &str); 13] = [
    (0, "ccc"),
    (8, "fastcc"),
    (9, "coldcc"),
    (10, "ghccc"),
    (14, "preserve_mostcc"),
    (15, "preserve_allcc"),
    (16, "swiftcc"),
    (17, "cxx_fast_tlscc"),
    (18, "tailcc"),
    (20, "swifttailcc"),
    (66, "arm_apcscc"),
    (67, "arm_aapcscc"),
    (68, "arm_aapcs_vfpcc"),
];
