//! Build attributes: what the code asks of the core, and how it passes arguments. Linkers read them
//! to choose veneers and to catch objects that do not fit together.
//!
//! The numbers are those of the Addenda to the ABI for the Arm Architecture.

use crate::ir::Module;
use crate::target::{Features, FloatAbi, Target};

pub const CPU_NAME: u8 = 5;
const CPU_ARCH: u8 = 6;
const CPU_ARCH_PROFILE: u8 = 7;
const ARM_ISA_USE: u8 = 8;
const THUMB_ISA_USE: u8 = 9;
const FP_ARCH: u8 = 10;
const ADVANCED_SIMD_ARCH: u8 = 12;
const PCS_R9_USE: u8 = 14;
const PCS_RW_DATA: u8 = 15;
const PCS_RO_DATA: u8 = 16;
const PCS_GOT_USE: u8 = 17;
const PCS_WCHAR_T: u8 = 18;
const FP_DENORMAL: u8 = 20;
const FP_NUMBER_MODEL: u8 = 23;
const ALIGN_NEEDED: u8 = 24;
const ALIGN_PRESERVED: u8 = 25;
const ENUM_SIZE: u8 = 26;
const HARD_FP_USE: u8 = 27;
const VFP_ARGS: u8 = 28;
const UNALIGNED_ACCESS: u8 = 34;
const FP_HP_EXTENSION: u8 = 36;
const FP_16BIT_FORMAT: u8 = 38;
const MP_EXTENSION_USE: u8 = 42;
const DIV_USE: u8 = 44;
const DSP_EXTENSION: u8 = 46;
const VIRTUALIZATION_USE: u8 = 68;

/// The architecture's name for GNU as, and its `Tag_CPU_arch`.
pub fn architecture(target: &Target) -> (&'static str, u8) {
    let has = |features| target.has(features);
    match () {
        () if has(Features::V8M) && !has(Features::V6T2) => ("armv8-m.base", 16),
        () if has(Features::M_PROFILE) && !has(Features::V6T2) => ("armv6s-m", 12),
        () if has(Features::V8M) => ("armv8-m.main", 17),
        () if has(Features::M_PROFILE | Features::DSP) => ("armv7e-m", 13),
        () if has(Features::M_PROFILE) => ("armv7-m", 10),
        () if has(Features::V8 | Features::R_PROFILE) => ("armv8-r", 15),
        () if has(Features::V8) => ("armv8-a", 14),
        () if has(Features::R_PROFILE) => ("armv7-r", 10),
        () if has(Features::V7) => ("armv7-a", 10),
        () if has(Features::V6T2) => ("armv6t2", 8),
        () if has(Features::V6K | Features::TRUSTZONE) => ("armv6kz", 7),
        () if has(Features::V6K) => ("armv6k", 9),
        () if has(Features::V6) => ("armv6", 6),
        () if has(Features::V5TE) => ("armv5te", 4),
        () if has(Features::V5T) => ("armv5t", 3),
        () => ("armv4t", 2),
    }
}

/// A core to name in place of the [`architecture`], where llvm-mc has no way to say it: it knows
/// neither `.arch armv8-r` nor `.arch_extension dsp`.
pub fn stand_in_cpu(target: &Target) -> Option<&'static str> {
    match () {
        () if target.has(Features::V8M | Features::DSP) => Some("cortex-m33"),
        () if target.has(Features::V8 | Features::R_PROFILE) => Some("cortex-r52"),
        () => None,
    }
}

/// What `.arch_extension` must add to the [`architecture`].
pub fn extensions(target: &Target) -> impl Iterator<Item = &'static str> {
    let has = |features| target.has(features);
    let is_v7 = has(Features::V7) && !has(Features::V8) && !has(Features::M_PROFILE);
    let is_v7a = is_v7 && !has(Features::R_PROFILE);
    let divides = has(Features::DIV_A32) || is_v7a && has(Features::DIV_T32);
    let extensions = [
        ("idiv", is_v7 && divides),
        ("mp", is_v7 && has(Features::MULTIPROCESSING)),
        ("sec", is_v7a && has(Features::TRUSTZONE)),
        ("virt", is_v7a && has(Features::VIRTUALIZATION)),
        ("crc", has(Features::V8 | Features::CRC)),
    ];
    extensions.into_iter().filter_map(|(name, present)| present.then_some(name))
}

/// The floating-point unit's name for GNU as, and its `Tag_FP_arch`.
pub fn float_unit(target: &Target) -> (&'static str, u8) {
    use Features as F;
    let has = |features| target.has(features);
    match () {
        () if !has(F::VFP2) => ("softvfp", 0),
        () if has(F::FP_V8 | F::AES) || has(F::FP_V8 | F::SHA2) => ("crypto-neon-fp-armv8", 7),
        () if has(F::FP_V8 | F::NEON) => ("neon-fp-armv8", 7),
        () if has(F::FP_V8 | F::D32) => ("fp-armv8", 7),
        () if has(F::FP_V8 | F::FP64) => ("fpv5-d16", 8),
        () if has(F::FP_V8) => ("fpv5-sp-d16", 8),
        () if has(F::VFP4 | F::NEON) => ("neon-vfpv4", 5),
        () if has(F::VFP4 | F::D32) => ("vfpv4", 5),
        () if has(F::VFP4 | F::FP64) => ("vfpv4-d16", 6),
        () if has(F::VFP4) => ("fpv4-sp-d16", 6),
        () if has(F::NEON | F::FP16) => ("neon-fp16", 3),
        () if has(F::NEON) => ("neon", 3),
        () if has(F::VFP3 | F::D32 | F::FP16) => ("vfpv3-fp16", 3),
        () if has(F::VFP3 | F::D32) => ("vfpv3", 3),
        () if has(F::VFP3 | F::FP64 | F::FP16) => ("vfpv3-d16-fp16", 4),
        () if has(F::VFP3 | F::FP64) => ("vfpv3-d16", 4),
        () if has(F::VFP3 | F::FP16) => ("vfpv3xd-fp16", 4),
        () if has(F::VFP3) => ("vfpv3xd", 4),
        () => ("vfpv2", 2),
    }
}

/// The tags with a number for a value, in order. Those that would be 0 are left out.
pub fn numbers(module: &Module) -> impl Iterator<Item = (u8, u8)> {
    all_numbers(module, module.baseline.unwrap_or(module.target)).filter(|&(_, value)| value != 0)
}

/// The same for assembly text. Its `.arch` and `.fpu` allow what any function uses, and imply
/// attributes of their own, so a 0 is stated where they would imply more.
pub fn stated_numbers(module: &Module) -> impl Iterator<Item = (u8, u8)> {
    let own = all_numbers(module, module.baseline.unwrap_or(module.target));
    let both = own.zip(all_numbers(module, module.target));
    both.filter(|(own, implied)| own.1 != 0 || implied.1 != 0).map(|(own, _)| own)
}

fn all_numbers(module: &Module, target: Target) -> impl Iterator<Item = (u8, u8)> {
    use Features as F;
    let target = &target;
    let has = |features| target.has(features);
    let flag = |features| u8::from(has(features));
    let first = |choices: &[(Features, u8)], or| {
        choices.iter().find(|choice| has(choice.0)).map_or(or, |choice| choice.1)
    };
    let relocation = module.relocation;
    let is_dynamic = u8::from(relocation.is_dynamic());
    let simd = [(F::NEON | F::FP_V8, 3), (F::NEON | F::VFP4, 2), (F::NEON, 1)];
    let tags = [
        (CPU_ARCH, architecture(target).1),
        (CPU_ARCH_PROFILE, first(&[(F::M_PROFILE, b'M'), (F::R_PROFILE, b'R'), (F::V7, b'A')], 0)),
        (ARM_ISA_USE, 1 - flag(F::M_PROFILE)),
        (THUMB_ISA_USE, first(&[(F::V8M, 3), (F::V6T2, 2)], 1)),
        (FP_ARCH, float_unit(target).1),
        (ADVANCED_SIMD_ARCH, first(&simd, 0)),
        (PCS_R9_USE, if relocation.has_static_base() { 1 } else { 3 * flag(F::RESERVE_R9) }),
        (PCS_RW_DATA, if relocation.has_static_base() { 2 } else { is_dynamic }),
        (PCS_RO_DATA, u8::from(relocation.moves_code())),
        (PCS_GOT_USE, 1 + is_dynamic),
        (PCS_WCHAR_T, module.wchar_size.unwrap_or(0)),
        (FP_DENORMAL, 1),
        (FP_NUMBER_MODEL, 3),
        (ALIGN_NEEDED, 1),
        (ALIGN_PRESERVED, 1),
        (ENUM_SIZE, module.min_enum_size.map_or(0, |size| if size == 1 { 1 } else { 2 })),
        (HARD_FP_USE, u8::from(has(F::VFP2) && !has(F::FP64))),
        (VFP_ARGS, u8::from(target.float_abi == FloatAbi::Hard)),
        (UNALIGNED_ACCESS, u8::from(has(F::V6) && !has(F::STRICT_ALIGN))),
        (FP_HP_EXTENSION, flag(F::FP16)),
        (FP_16BIT_FORMAT, 1),
        (MP_EXTENSION_USE, flag(F::MULTIPROCESSING)),
        (DIV_USE, 2 * u8::from(has(F::DIV_A32) && !has(F::V8))),
        (DSP_EXTENSION, flag(F::V8M | F::DSP)),
        (VIRTUALIZATION_USE, flag(F::TRUSTZONE) + 2 * flag(F::VIRTUALIZATION)),
    ];
    tags.into_iter()
}

/// The name of the core, if the functions name one that can be written as it is.
pub fn cpu_name(module: &Module) -> Option<&str> {
    let is_plain =
        |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || b"-+.".contains(&c));
    module.cpu.as_deref().filter(|&name| name != "generic" && is_plain(name))
}
