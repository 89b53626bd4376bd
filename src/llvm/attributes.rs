//! What is kept of the attributes that [`vocabulary`] classes as honoured.

use super::limits::object_size;
use super::types::{Ty, Types};
use super::vocabulary::{self, Class, Keyword, Setting, refusal};
use crate::error::{Error, Result};
use crate::ir::{
    Align, Convention, DefaultSections, Extension, FramePointer, Hook, Hooks, Interrupt,
};
use crate::table::{Run, bit_set, id};

id!(AttributesId, "#");

bit_set! {
    /// What is true of a function, or of one call.
    Traits(u64);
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
    ALWAYS_INLINE = 18,
    NO_INLINE = 19,
    INLINE_HINT = 20,
    NO_DUPLICATE = 21,
    NO_MERGE = 22,
    CONVERGENT = 23,
    WILL_RETURN = 24,
    MUST_PROGRESS = 25,
    /// The callee is not the C library's function of that name, unless the call has `BUILTIN`.
    NO_BUILTIN = 26,
    BUILTIN = 27,
    /// No call in this function is known by its name. See also [`Group::no_builtins`].
    NO_BUILTINS = 28,
    NULL_IS_VALID = 29,
    STRICT_FLOAT = 30,
    HOT = 31,
    OPTIMIZE_FOR_DEBUGGING = 32,
    // What `memory(...)` rules out. As each bit is a promise, a call's and its callee's combine by `|`.
    /// Through its pointer arguments.
    NO_ARGUMENT_READS = 33,
    NO_ARGUMENT_WRITES = 34,
    /// Of memory that the module cannot reach.
    NO_INACCESSIBLE_READS = 35,
    NO_INACCESSIBLE_WRITES = 36,
    /// Of all the rest, `errno` included.
    NO_OTHER_READS = 37,
    NO_OTHER_WRITES = 38,
    SAVES_FLOAT_STATE = 39,
    /// A trap is a call of [`Group::trap_function`].
    CALLS_TO_TRAP = 40,
    /// TrustZone: non-secure code may call the function, or the call goes to such code.
    SECURE_ENTRY = 41,
    NON_SECURE_CALL = 42,
}

impl Traits {
    pub const NO_READS: Self =
        Self::NO_ARGUMENT_READS.with(Self::NO_INACCESSIBLE_READS).with(Self::NO_OTHER_READS);
    pub const NO_WRITES: Self =
        Self::NO_ARGUMENT_WRITES.with(Self::NO_INACCESSIBLE_WRITES).with(Self::NO_OTHER_WRITES);
    pub const NO_ACCESS: Self = Self::NO_READS.with(Self::NO_WRITES);
    pub const NO_OTHER_ACCESS: Self = Self::NO_OTHER_READS.with(Self::NO_OTHER_WRITES);
    pub const ONLY_ARGUMENTS: Self =
        Self::NO_ACCESS.without(Self::NO_ARGUMENT_READS.with(Self::NO_ARGUMENT_WRITES));
    pub const ONLY_INACCESSIBLE: Self =
        Self::NO_ACCESS.without(Self::NO_INACCESSIBLE_READS.with(Self::NO_INACCESSIBLE_WRITES));

    /// From the number of `memory(...)`, which has a bit for reading and one for writing each of
    /// argument memory, inaccessible memory, `errno` (from LLVM 21 on) and the rest.
    fn of_memory(effects: u64) -> Self {
        let unless = |mask: u64, promise: Self| promise.when(effects & mask == 0);
        unless(0b01, Self::NO_ARGUMENT_READS)
            | unless(0b10, Self::NO_ARGUMENT_WRITES)
            | unless(0b01 << 2, Self::NO_INACCESSIBLE_READS)
            | unless(0b10 << 2, Self::NO_INACCESSIBLE_WRITES)
            | unless(0b0101 << 4, Self::NO_OTHER_READS)
            | unless(0b1010 << 4, Self::NO_OTHER_WRITES)
    }
}

bit_set! {
    /// What an optimiser may assume of a parameter or a result.
    Promises(u8);
    NO_ALIAS = 0,
    /// No part of the pointer outlives the call, not even in its result.
    NO_CAPTURE = 1,
    NO_READS = 2,
    NO_WRITES = 3,
    NON_NULL = 4,
    /// It points to where the result goes.
    STRUCT_RETURN = 5,
    /// The function returns this argument.
    RETURNED = 6,
}

impl Promises {
    pub const NO_ACCESS: Self = Self::NO_READS.with(Self::NO_WRITES);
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
    pub promises: Promises,
    /// How many bytes can be read through it.
    pub dereferenceable: u32,
}

impl Passing {
    /// Takes in a keyword, with its argument as bitcode has it: a number, or 0.
    #[inline]
    pub fn add(&mut self, keyword: Keyword, number: u64) {
        match keyword {
            Keyword::Promise(promises) | Keyword::Either(_, promises) => self.promises |= promises,
            Keyword::Extend(extension) => self.extension = extension,
            Keyword::Align => self.align = Align::from_bytes(number),
            Keyword::AlignStack => self.stack_align = Align::from_bytes(number),
            Keyword::Captures => self.promises |= Promises::NO_CAPTURE.when(number == 0),
            Keyword::Dereferenceable => self.dereferenceable = number.min(u32::MAX.into()) as u32,
            Keyword::Trait(_)
            | Keyword::Memory
            | Keyword::AllocationSize
            | Keyword::ByValue
            | Keyword::ElementType => {}
        }
    }

    /// Takes in `byval` or `elementtype`, whose argument is a type.
    pub fn add_typed(&mut self, keyword: Keyword, ty: Ty, types: &Types) -> Result<()> {
        if keyword == Keyword::ByValue {
            self.by_value = Some((object_size(types.size(ty))?, types.align(ty)));
        } else {
            let bits = ty.as_single().and_then(|ty| ty.bits().try_into().ok());
            self.element_bits = bits.unwrap_or(0);
        }
        Ok(())
    }

    /// Whether it changes how a word is passed.
    #[inline]
    pub fn shapes_a_word(&self) -> bool {
        self.extension != Extension::Unspecified || self.by_value.is_some()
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
            promises: self.promises | declared.promises,
            dereferenceable: self.dereferenceable.max(declared.dereferenceable),
        }
    }
}

/// A group of attributes for a function, a call or a variable.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub traits: Traits,
    pub cpu: String,
    pub tuned_cpu: String,
    pub features: String,
    pub frame_pointer: Option<FramePointer>,
    pub interrupt: Option<Interrupt>,
    /// How long an array of bytes must be for `ssp` to protect it.
    pub buffer_size: Option<u32>,
    /// The library functions that `no-builtin-NAME` names.
    pub no_builtins: Vec<Vec<u8>>,
    /// The parameter that is the size of what it allocates, and another that multiplies that.
    pub allocation_size: Option<(u8, Option<u8>)>,
    /// What a profiler wants called in the function as it is written, and in what inlining leaves.
    pub early_hooks: Hooks,
    pub late_hooks: Hooks,
    pub call_error: Option<Vec<u8>>,
    pub call_warning: Option<Vec<u8>>,
    pub frame_limit: Option<u32>,
    pub trap_function: Option<Vec<u8>>,
    pub sections: DefaultSections,
}

impl Group {
    /// This group, completed by another.
    pub fn or(self, other: &Self) -> Self {
        fn or_default<T: Clone + Default + PartialEq>(own: T, other: &T) -> T {
            if own == T::default() { other.clone() } else { own }
        }
        Self {
            traits: self.traits | other.traits,
            cpu: or_default(self.cpu, &other.cpu),
            tuned_cpu: or_default(self.tuned_cpu, &other.tuned_cpu),
            features: or_default(self.features, &other.features),
            frame_pointer: self.frame_pointer.or(other.frame_pointer),
            interrupt: self.interrupt.or(other.interrupt),
            buffer_size: self.buffer_size.or(other.buffer_size),
            early_hooks: or_default(self.early_hooks, &other.early_hooks),
            late_hooks: or_default(self.late_hooks, &other.late_hooks),
            call_error: or_default(self.call_error, &other.call_error),
            call_warning: or_default(self.call_warning, &other.call_warning),
            frame_limit: self.frame_limit.or(other.frame_limit),
            trap_function: or_default(self.trap_function, &other.trap_function),
            sections: or_default(self.sections, &other.sections),
            allocation_size: self.allocation_size.or(other.allocation_size),
            no_builtins: [&self.no_builtins[..], &other.no_builtins].concat(),
        }
    }

    /// Takes in a keyword, with its argument as bitcode has it: a number, or 0.
    pub fn add(&mut self, keyword: Keyword, number: u64) {
        if keyword == Keyword::AllocationSize {
            let (size, count) = (u8::try_from(number >> 32).ok(), u8::try_from(number as u32).ok());
            let has_count = number as u32 != u32::MAX;
            self.allocation_size =
                size.filter(|_| has_count == count.is_some()).map(|size| (size, count));
        }
        self.traits |= match keyword {
            Keyword::Trait(traits) | Keyword::Either(traits, _) => traits,
            Keyword::AlignStack => Traits::REALIGNS_STACK,
            Keyword::Memory => Traits::of_memory(number),
            _ => Traits::NONE,
        };
    }

    /// Takes in `"key"="value"`.
    pub fn add_string(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let text = || String::from_utf8_lossy(value).into_owned();
        let is_on = !matches!(value, b"false" | b"none" | b"0" | b"xray-never");
        let unknown = || refusal("attribute", &[key, value].join(&b'='));
        let setting = match vocabulary::setting(key) {
            Some(Class::Honoured(setting)) => setting,
            Some(Class::Refused) if is_on => return Err(refusal("attribute", key)),
            _ => {
                self.no_builtins.extend(key.strip_prefix(b"no-builtin-").map(<[u8]>::to_vec));
                return Ok(());
            }
        };
        match setting {
            Setting::Cpu => self.cpu = text(),
            Setting::TunedCpu => self.tuned_cpu = text(),
            Setting::Features => self.features = text(),
            Setting::Switch(traits) => self.traits |= traits.when(is_on),
            Setting::BufferSize => self.buffer_size = text().parse().ok(),
            Setting::CallError => self.call_error = Some(value.to_vec()),
            Setting::CallWarning => self.call_warning = Some(value.to_vec()),
            Setting::FrameLimit => self.frame_limit = text().parse().ok(),
            Setting::TrapFunction => {
                self.traits |= Traits::CALLS_TO_TRAP;
                self.trap_function = Some(value.to_vec());
            }
            Setting::TextSection => self.sections.text = value.to_vec(),
            Setting::DataSection => self.sections.data = value.to_vec(),
            Setting::ZerosSection => self.sections.zeros = value.to_vec(),
            Setting::ReadOnlySection => self.sections.read_only = value.to_vec(),
            Setting::RelocatedSection => self.sections.relocated = value.to_vec(),
            Setting::Hook { is_exit, is_late } => {
                let hooks = if is_late { &mut self.late_hooks } else { &mut self.early_hooks };
                let hook = if is_exit { &mut hooks.exit } else { &mut hooks.entry };
                *hook = Some(Hook::named(value).ok_or_else(unknown)?);
            }
            Setting::FramePointer => {
                self.frame_pointer = Some(match value {
                    b"none" => FramePointer::WhenNeeded,
                    b"non-leaf" | b"non-leaf-no-reserve" => FramePointer::NonLeaf,
                    b"all" | b"reserved" => FramePointer::Always,
                    _ => return Err(unknown()),
                });
            }
            Setting::Interrupt => {
                self.interrupt = Some(match value {
                    b"" | b"IRQ" => Interrupt::Irq,
                    b"FIQ" => Interrupt::Fiq,
                    b"SWI" => Interrupt::Supervisor,
                    b"ABORT" => Interrupt::Abort,
                    b"UNDEF" => Interrupt::Undefined,
                    _ => return Err(unknown()),
                });
            }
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
