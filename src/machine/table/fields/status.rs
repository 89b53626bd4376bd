//! Operands that are names: barrier options, status registers and interrupt masks.

use super::{is_thumb, number_of, require};
use crate::machine::{Detail, Field, Inst, ModifiedImm, Source, put};
use crate::target::{Features, Isa};

/// A number that is written as a name. Of two names for one number, the first is printed.
pub struct Named {
    pub names: &'static [(&'static str, u32)],
    pub at: u32,
    /// What it is when it is left out. If it may be, it may also be any number of four bits.
    pub default: Option<u32>,
}

impl Named {
    fn value(&self, inst: &Inst) -> Option<u32> {
        number_of(inst).or(self.default)
    }

    fn name(&self, value: u32) -> Option<&'static str> {
        self.names.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }
}

impl Field for Named {
    fn encode(&self, inst: &Inst, bits: u32, _: Features) -> Option<u32> {
        let value = self.value(inst)?;
        (self.default.is_some() && value < 16 || self.name(value).is_some())
            .then(|| bits | value << self.at)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let value = self.value(inst).unwrap_or(0);
        match self.name(value) {
            Some(name) => out.push_str(name),
            None => put!(out, "#{value}"),
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let named = self.names.iter().find(|entry| source.eat(entry.0)).map(|entry| entry.1);
        let unnamed = || {
            self.default
                .and_then(|default| if source.at_end() { Some(default) } else { source.bits() })
        };
        inst.detail = Detail::Number(named.or_else(unnamed)?);
        Some(())
    }
}

#[rustfmt::skip]
pub const BARRIER_OPTION: Named = Named {
    names: &[
        ("sy", 15), ("st", 14), ("ish", 11), ("ishst", 10), ("nsh", 7), ("nshst", 6), ("osh", 3),
        ("oshst", 2), ("ld", 13), ("ishld", 9), ("nshld", 5), ("oshld", 1), ("sh", 11), ("un", 7),
    ],
    at: 0,
    default: Some(15),
};

#[rustfmt::skip]
pub const VFP_STATUS: Named = Named {
    names: &[
        ("mvfr1", 6), ("mvfr0", 7), ("fpsid", 0), ("fpscr", 1), ("fpexc", 8), ("fpinst", 9),
        ("fpinst2", 10),
    ],
    at: 16,
    default: None,
};

/// Those of [`VFP_STATUS`] that can be written.
pub const VFP_CONTROL: Named = Named { names: VFP_STATUS.names.split_at(2).1, ..VFP_STATUS };

/// The special registers of M-profile cores, by their `SYSm`.
#[rustfmt::skip]
pub const SPECIAL_READ: Named = Named {
    names: &[
        ("apsr", 0), ("iapsr", 1), ("eapsr", 2), ("xpsr", 3), ("ipsr", 5), ("epsr", 6), ("iepsr", 7),
        ("msp", 8), ("psp", 9), ("msplim", 10), ("psplim", 11), ("primask", 16), ("basepri", 17),
        ("basepri_max", 18), ("faultmask", 19), ("control", 20), ("msp_ns", 0x88), ("psp_ns", 0x89),
        ("msplim_ns", 0x8a), ("psplim_ns", 0x8b), ("primask_ns", 0x90), ("basepri_ns", 0x91),
        ("faultmask_ns", 0x93), ("control_ns", 0x94), ("sp_ns", 0x98),
    ],
    at: 0,
    default: None,
};

/// One of [`SPECIAL_READ`], or the flags of the APSR by name. The number holds the mask as well.
pub struct SpecialWritten;

const APSR_PARTS: Named = Named {
    names: &[
        ("apsr_nzcvq", 0x800),
        ("apsr_g", 0x400),
        ("apsr_nzcvqg", 0xc00),
        ("xpsr_nzcvq", 0x803),
    ],
    at: 0,
    default: None,
};

impl Field for SpecialWritten {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        // Only the DSP extension has the GE bits.
        if number_of(inst)? & 0x400 != 0 && !cpu.has(Features::DSP) {
            return None;
        }
        APSR_PARTS.encode(inst, bits, cpu).or_else(|| SPECIAL_READ.encode(inst, bits | 0x800, cpu))
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        if number_of(inst) > Some(0xff) { APSR_PARTS } else { SPECIAL_READ }.print(inst, out);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        APSR_PARTS.parse(source, inst).or_else(|| SPECIAL_READ.parse(source, inst))
    }
}

/// `cpsr` or `spsr`, which is bit 4 of the number. When written, the low bits say which of its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Read,
    Written,
}

/// The bits of a set that is written as letters, the first of them the highest.
fn parse_letters(text: &str, letters: &str) -> Option<u32> {
    text.chars()
        .try_fold(0, |set, letter| Some(set | 1 << (letters.len() - 1 - letters.find(letter)?)))
}

fn print_letters(set: u32, letters: &str, out: &mut String) {
    let chosen = letters.char_indices().filter(|(at, _)| set >> (letters.len() - 1 - at) & 1 != 0);
    out.extend(chosen.map(|(_, letter)| letter));
}

impl Field for Status {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let number = number_of(inst)?;
        let (saved, bytes) = (number >> 4, number & 15);
        require(saved <= 1 && (bytes == 0) == (*self == Self::Read))?;
        Some(
            bits | if is_thumb(cpu) { saved << 20 | bytes << 8 } else { saved << 22 | bytes << 16 },
        )
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let number = number_of(inst).unwrap_or(0);
        out.push_str(if number & 16 == 0 { "cpsr" } else { "spsr" });
        if *self == Self::Written {
            out.push('_');
            print_letters(number, "fsxc", out);
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let word = source.word()?;
        let (register, parts) = word.split_once('_').unwrap_or((&word, ""));
        let bytes = match (register, parts) {
            (_, "") if *self == Self::Read => 0,
            ("apsr", "" | "nzcvq") => 8,
            ("apsr", "g") => 4,
            ("apsr", "nzcvqg") => 12,
            (_, "" | "all") => 9,
            _ => parse_letters(parts, "fsxc")?,
        };
        let saved = ["apsr", "cpsr", "spsr"].iter().position(|&name| name == register)? == 2;
        inst.detail = Detail::Number(u32::from(saved) << 4 | bytes);
        Some(())
    }
}

/// [`Status::Written`] and a constant, whose 12-bit field is above the number's lowest byte.
pub struct StatusConstant;

impl StatusConstant {
    fn value(field: u32) -> u32 {
        (field & 0xff).rotate_right(2 * (field >> 8))
    }

    fn field(value: u32) -> Option<u32> {
        ModifiedImm::new(value, Isa::A32)?.bits(Isa::A32)
    }
}

impl Field for StatusConstant {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let number = number_of(inst).filter(|number| number >> 20 == 0)?;
        let status = Inst { detail: Detail::Number(number & 0xff), ..*inst };
        Status::Written.encode(&status, bits | Self::field(Self::value(number >> 8))?, cpu)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        Status::Written.print(inst, out);
        put!(out, ", #{:#x}", Self::value(number_of(inst).unwrap_or(0) >> 8));
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        Status::Written.parse(source, inst)?;
        source.expect(",")?;
        inst.detail = Detail::Number(Self::field(source.bits()?)? << 8 | number_of(inst)?);
        Some(())
    }
}

/// The `aif` of `cpsid` and `cpsie`, in the number's low bits, and perhaps a mode above them.
pub struct InterruptMask;

impl Field for InterruptMask {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let number = number_of(inst)?;
        let (mask, mode) = (number & 7, number >> 3);
        require(mask != 0 && mode < 32 && !cpu.has(Features::M_PROFILE))?;
        let (mask_at, change_at) = if is_thumb(cpu) { (5, 8) } else { (6, 17) };
        Some(bits | mask << mask_at | u32::from(mode != 0) << change_at | mode)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        let number = number_of(inst).unwrap_or(0);
        print_letters(number, "aif", out);
        if number >> 3 != 0 {
            put!(out, ", #{}", number >> 3);
        }
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        let mask = parse_letters(&source.word()?, "aif")?;
        let mode =
            if source.eat(",") { source.bits().filter(|mode| (1..32).contains(mode))? } else { 0 };
        inst.detail = Detail::Number(mode << 3 | mask);
        Some(())
    }
}

/// A register of another mode, by its `R:SYSm`.
pub struct Banked {
    /// Where T32 has the low four bits.
    pub t32_at: u32,
}

#[rustfmt::skip]
const BANKED: Named = Named {
    names: &[
        ("r8_usr", 0), ("r9_usr", 1), ("r10_usr", 2), ("r11_usr", 3), ("r12_usr", 4), ("sp_usr", 5),
        ("lr_usr", 6), ("r8_fiq", 8), ("r9_fiq", 9), ("r10_fiq", 10), ("r11_fiq", 11), ("r12_fiq", 12),
        ("sp_fiq", 13), ("lr_fiq", 14), ("lr_irq", 16), ("sp_irq", 17), ("lr_svc", 18), ("sp_svc", 19),
        ("lr_abt", 20), ("sp_abt", 21), ("lr_und", 22), ("sp_und", 23), ("lr_mon", 28), ("sp_mon", 29),
        ("elr_hyp", 30), ("sp_hyp", 31), ("spsr_fiq", 46), ("spsr_irq", 48), ("spsr_svc", 50),
        ("spsr_abt", 52), ("spsr_und", 54), ("spsr_mon", 60), ("spsr_hyp", 62),
    ],
    at: 0,
    default: None,
};

impl Field for Banked {
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32> {
        let number = BANKED.encode(inst, 0, cpu)?;
        let [low, high, saved] = if is_thumb(cpu) { [self.t32_at, 4, 20] } else { [16, 8, 22] };
        Some(bits | (number & 15) << low | (number >> 4 & 1) << high | number >> 5 << saved)
    }

    fn print(&self, inst: &Inst, out: &mut String) {
        BANKED.print(inst, out);
    }

    fn parse(&self, source: &mut dyn Source, inst: &mut Inst) -> Option<()> {
        BANKED.parse(source, inst)
    }
}
