//! What the source assembles for, and what it says of the object's build attributes.

use super::output::Attribute;
use super::scan::Scanner;
use super::symbols::Symbols;
use super::text::{Outcome, split_list, unquoted};
use crate::machine::Source;
use crate::target::{Features, Target};

/// The features that `.fpu` chooses.
const FLOAT_UNIT: Features = Features::VFP2
    .with(Features::FP64)
    .with(Features::VFP3)
    .with(Features::D32)
    .with(Features::VFP4)
    .with(Features::FP_V8)
    .with(Features::FP16)
    .with(Features::NEON)
    .with(Features::AES)
    .with(Features::SHA2);

/// The features that say how a core is used, and not what it has.
const USAGE: Features = Features::THUMB
    .with(Features::STRICT_ALIGN)
    .with(Features::RESERVE_R9)
    .with(Features::LONG_CALLS)
    .with(Features::EXECUTE_ONLY)
    .with(Features::NO_MOVT)
    .with(Features::HARD_THREAD_POINTER);

/// The oldest core that instructions are described for.
const OLDEST: &str = "armv4t-none-eabi";

/// What `.arch`, `.cpu`, `.fpu` and `.arch_extension` have said so far. They hold from one piece of
/// assembly to the next, over the target of whichever function that is in.
#[derive(Default)]
pub struct Choices {
    core: Option<Features>,
    float_unit: Option<Features>,
    added: Features,
    removed: Features,
}

impl Choices {
    pub fn over(&self, base: Features) -> Features {
        let core = self.core.unwrap_or(base).without(FLOAT_UNIT | USAGE);
        let float_unit = self.float_unit.unwrap_or(base).common(FLOAT_UNIT);
        (core | float_unit | base.common(USAGE) | self.added).without(self.removed)
    }

    fn set_core(&mut self, features: Features) {
        self.core = Some(features);
        // llvm-mc gives an architecture its usual unit, and GNU as keeps the one that there was.
        (self.added, self.removed) = (features.common(FLOAT_UNIT), Features::NONE);
    }

    /// `.arch` and `.cpu`, with any extensions after a `+`.
    pub fn choose_core(&mut self, operand: &str, is_cpu: bool) -> Outcome {
        let mut parts = operand.split('+');
        let name = parts.next().unwrap_or_default();
        let features = if is_cpu { features_of(OLDEST, name, "") } else { architecture(name) };
        self.set_core(features.filter(|_| !name.is_empty()).ok_or("unknown name")?);
        parts.try_for_each(|name| match extension(name) {
            Some(_) => self.extend(name),
            None if name.starts_with("no") => self.extend(name),
            None => float_unit(name).map(|unit| self.added |= unit).ok_or("unknown name"),
        })
    }

    pub fn choose_float_unit(&mut self, name: &str) -> Outcome {
        self.float_unit = Some(float_unit(name).ok_or("unknown name")?);
        self.added = self.added.without(FLOAT_UNIT);
        self.removed = self.removed.without(FLOAT_UNIT);
        Ok(())
    }

    pub fn extend(&mut self, name: &str) -> Outcome {
        if let Some((added, _)) = extension(name) {
            (self.added, self.removed) = (self.added | added, self.removed.without(added));
        } else {
            self.removed |= name.strip_prefix("no").and_then(extension).ok_or("unknown name")?.1;
        }
        Ok(())
    }
}

/// What a function's own code can use, and so what its assembly may use whatever an earlier piece has said.
pub fn abilities(features: Features) -> Features {
    features.without(USAGE | Features::M_PROFILE)
}

fn features_of(triple: &str, cpu: &str, edits: &str) -> Option<Features> {
    Some(Target::new(triple, cpu, edits).ok()?.features)
}

fn architecture(name: &str) -> Option<Features> {
    let triple = match name {
        "armv4" => OLDEST.to_owned(),
        "xscale" | "iwmmxt" | "iwmmxt2" => "armv5te-none-eabi".to_owned(),
        _ => format!("{}-none-eabi", name.replace('-', "")),
    };
    match name {
        // What the three profiles have in common.
        "armv7" => features_of(&triple, "", "-neon,-vfp2sp"),
        _ => features_of(&triple, "", ""),
    }
}

fn float_unit(name: &str) -> Option<Features> {
    let edits = match name {
        "none" | "softvfp" => "",
        "vfp" | "vfpv2" | "vfp9" | "vfp10" | "softvfp+vfp" => "+vfp2",
        "vfpv3" | "vfp3" => "+vfp3",
        "vfpv3-fp16" => "+vfp3,+fp16",
        "vfpv3-d16" => "+vfp3d16",
        "vfpv3-d16-fp16" => "+vfp3d16,+fp16",
        "vfpv3xd" => "+vfp3d16sp",
        "vfpv3xd-fp16" => "+vfp3d16sp,+fp16",
        "vfpv4" => "+vfp4",
        "vfpv4-d16" => "+vfp4d16",
        "fpv4-sp-d16" => "+vfp4d16sp",
        "fpv5-d16" | "fp-armv8-fullfp16-d16" | "fp.dp" => "+fp-armv8d16",
        "fpv5-sp-d16" | "fp-armv8-fullfp16-sp-d16" => "+fp-armv8d16sp",
        "fp-armv8" => "+fp-armv8",
        "neon" | "neon-vfpv3" => "+neon",
        "neon-fp16" => "+neon,+fp16",
        "neon-vfpv4" => "+neon,+vfp4",
        "neon-fp-armv8" | "neon-fp-armv8.1" => "+neon,+fp-armv8",
        "crypto-neon-fp-armv8" | "crypto-neon-fp-armv8.1" => "+fp-armv8,+aes,+sha2",
        _ => return None,
    };
    Some(features_of(OLDEST, "", edits)?.common(FLOAT_UNIT))
}

/// What an extension adds, and what its name after `no` takes away.
fn extension(name: &str) -> Option<(Features, Features)> {
    let both = |features| Some((features, features));
    let (divides, crypto) = (Features::DIV_A32 | Features::DIV_T32, Features::AES | Features::SHA2);
    match name {
        "sec" => both(Features::TRUSTZONE),
        "virt" => Some((Features::VIRTUALIZATION | divides, Features::VIRTUALIZATION)),
        "idiv" => both(divides),
        "mp" => both(Features::MULTIPROCESSING),
        "crc" => both(Features::CRC),
        "dsp" => both(Features::DSP),
        "crypto" => Some((float_unit("crypto-neon-fp-armv8")?, crypto)),
        "aes" => Some((float_unit("neon-fp-armv8")? | Features::AES, Features::AES)),
        "sha2" => Some((float_unit("neon-fp-armv8")? | Features::SHA2, Features::SHA2)),
        "simd" => Some((float_unit("neon-fp-armv8")?, Features::NEON | crypto)),
        "fp" => Some((float_unit("fp-armv8")?, FLOAT_UNIT)),
        // armlet has none of their instructions, and says so when it meets one.
        "os" | "ras" | "sb" | "predres" | "fp16" | "fp16fml" | "dotprod" | "bf16" | "i8mm"
        | "lob" | "pacbti" | "mve" | "mve.fp" => both(Features::NONE),
        _ => None,
    }
}

const CPU_ARCH: u32 = 6;
const COMPATIBILITY: u32 = 32;

/// The names of the build attributes, in the Addenda to the ABI for the Arm Architecture.
#[rustfmt::skip]
const TAGS: &[(u32, &str)] = &[
    (4, "CPU_raw_name"), (5, "CPU_name"), (6, "CPU_arch"), (7, "CPU_arch_profile"), (8, "ARM_ISA_use"),
    (9, "THUMB_ISA_use"), (10, "FP_arch"), (10, "VFP_arch"), (11, "WMMX_arch"), (12, "Advanced_SIMD_arch"),
    (13, "PCS_config"), (14, "ABI_PCS_R9_use"), (15, "ABI_PCS_RW_data"), (16, "ABI_PCS_RO_data"),
    (17, "ABI_PCS_GOT_use"), (18, "ABI_PCS_wchar_t"), (19, "ABI_FP_rounding"), (20, "ABI_FP_denormal"),
    (21, "ABI_FP_exceptions"), (22, "ABI_FP_user_exceptions"), (23, "ABI_FP_number_model"),
    (24, "ABI_align_needed"), (24, "ABI_align8_needed"), (25, "ABI_align_preserved"), (25, "ABI_align8_preserved"),
    (26, "ABI_enum_size"), (27, "ABI_HardFP_use"), (28, "ABI_VFP_args"), (29, "ABI_WMMX_args"),
    (30, "ABI_optimization_goals"), (31, "ABI_FP_optimization_goals"), (32, "compatibility"),
    (34, "CPU_unaligned_access"), (36, "FP_HP_extension"), (36, "VFP_HP_extension"), (38, "ABI_FP_16bit_format"),
    (42, "MPextension_use"), (44, "DIV_use"), (46, "DSP_extension"), (48, "MVE_arch"), (50, "PAC_extension"),
    (52, "BTI_extension"), (64, "nodefaults"), (65, "also_compatible_with"), (66, "T2EE_use"), (67, "conformance"),
    (68, "Virtualization_use"), (74, "BTI_use"), (76, "PACRET_use"),
];

/// The tag and the value of an `.eabi_attribute`.
pub fn attribute(operands: &str, symbols: &Symbols) -> Outcome<(u32, Attribute)> {
    let number = |text: &str| {
        let number = Scanner::new(text, symbols).whole(Scanner::number);
        number.and_then(|number| u32::try_from(number).ok()).ok_or("expected a constant")
    };
    let string = |text: &str| {
        let bytes = Scanner::new(text, symbols).whole(Scanner::string);
        bytes.filter(|bytes| !bytes.contains(&0)).ok_or("expected a string")
    };
    let list = split_list(operands);
    let (&name, values) = list.split_first().ok_or("expected a tag and its value")?;
    let named = TAGS.iter().find(|tag| Some(tag.1) == name.strip_prefix("Tag_"));
    let tag = named.map_or_else(|| number(name), |tag| Ok(tag.0))?;
    let value = match (tag, values) {
        (..4, _) => return Err("this is not the tag of an attribute"),
        (COMPATIBILITY, [flag, vendor]) => Attribute::Both(number(flag)?, string(vendor)?),
        (COMPATIBILITY, _) => return Err("expected a number and a string"),
        // Past the first 32, a tag's parity tells the kind of its value.
        (_, [text]) if matches!(tag, 4 | 5) || tag > COMPATIBILITY && tag % 2 == 1 => {
            Attribute::Text(string(text)?)
        }
        (_, [value]) => Attribute::Number(number(value)?),
        _ => return Err("expected a tag and its value"),
    };
    Ok((tag, value))
}

/// The attribute that `.object_arch` sets.
pub fn object_architecture(name: &str) -> Outcome<(u32, Attribute)> {
    let value =
        match unquoted(name).strip_prefix("armv").unwrap_or_default().replace('-', "").as_str() {
            "4" => 1,
            "4t" => 2,
            "5" | "5t" => 3,
            "5te" => 4,
            "5tej" => 5,
            "6" | "6j" => 6,
            "6kz" | "6z" | "6zk" => 7,
            "6t2" => 8,
            "6k" => 9,
            "7" | "7a" | "7ve" | "7r" | "7m" => 10,
            "6m" => 11,
            "6sm" => 12,
            "7em" => 13,
            "8a" => 14,
            "8r" => 15,
            "8m.base" => 16,
            "8m.main" => 17,
            "8.1m.main" => 21,
            "9a" => 22,
            _ => return Err("unknown name"),
        };
    Ok((CPU_ARCH, Attribute::Number(value)))
}
