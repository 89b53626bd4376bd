//! The names of cores, each with the features that LLVM gives it by default.

use super::subtarget::Subtarget;

/// Cores that are alike to armlet share a row. Those too old to serve are here to be refused by name.
const CPUS: &[(&str, &str)] = &[
    ("arm8 arm810 strongarm strongarm110 strongarm1100 strongarm1110", "armv4"),
    ("arm710t arm720t arm7tdmi arm7tdmi-s arm9 arm920 arm920t arm922t", "armv4t"),
    ("arm940t arm9tdmi ep9312", "armv4t"),
    ("arm1020t arm10tdmi", "armv5t"),
    ("arm926ej-s arm946e-s arm966e-s arm968e-s arm9e", "armv5te"),
    ("arm1020e arm1022e arm10e iwmmxt xscale", "armv5te"),
    ("arm1136j-s", "armv6"),
    ("arm1136jf-s", "armv6 vfp2"),
    ("mpcorenovfp", "armv6k"),
    ("mpcore", "armv6k vfp2"),
    ("arm1176jz-s", "armv6kz"),
    ("arm1176jzf-s", "armv6kz vfp2"),
    ("arm1156t2-s", "armv6t2"),
    ("arm1156t2f-s", "armv6t2 vfp2"),
    ("cortex-a5", "armv7-a trustzone mp vfp4"),
    ("cortex-a8", "armv7-a trustzone"),
    ("cortex-a9", "armv7-a trustzone mp fp16"),
    ("cortex-a7 cortex-a12 cortex-a15 cortex-a17", "armv7ve vfp4"),
    ("krait", "armv7-a vfp4 hwdiv hwdiv-arm"),
    ("swift", "armv7-a vfp4 hwdiv hwdiv-arm mp"),
    ("cortex-r4", "armv7-r"),
    ("cortex-r4f", "armv7-r vfp3d16"),
    ("cortex-r5", "armv7-r vfp3d16 hwdiv-arm"),
    ("cortex-r7 cortex-r8", "armv7-r vfp3d16 fp16 hwdiv-arm mp"),
    ("cortex-r52 cortex-r52plus", "armv8-r fp-armv8 neon"),
    ("cortex-m0 cortex-m0plus cortex-m1 sc000", "armv6-m"),
    ("cortex-m23", "armv8-m.base"),
    ("cortex-m3 sc300", "armv7-m"),
    ("cortex-m4", "armv7e-m vfp4d16sp"),
    ("cortex-m7", "armv7e-m fp-armv8d16"),
    ("cortex-m33 cortex-m35p star-mc1", "armv8-m.main dsp fp-armv8d16sp"),
    ("cortex-m52 cortex-m55 cortex-m85 star-mc3", "armv8.1-m.main mve.fp fp-armv8d16"),
    ("cortex-a32 cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a73", "armv8-a"),
    ("cortex-a75 cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae", "armv8-a"),
    ("cortex-a78c cortex-x1 cortex-x1c neoverse-n1 neoverse-v1", "armv8-a"),
    ("cyclone exynos-m3 exynos-m4 exynos-m5 kryo", "armv8-a"),
    ("cortex-a510 cortex-a710 neoverse-n2", "armv9-a"),
];

/// The default features of a core; `None` for `generic` and for a name that is not known.
pub(super) fn defaults(cpu: &str) -> Option<Subtarget> {
    if matches!(cpu, "" | "generic") {
        return None;
    }
    let (_, features) = CPUS.iter().find(|row| row.0.split(' ').any(|name| name == cpu))?;
    let mut subtarget = Subtarget::default();
    subtarget.add(features);
    Some(subtarget)
}

/// The cores that armlet serves.
#[cfg(feature = "commands")]
pub(crate) fn cpu_names() -> impl Iterator<Item = &'static str> {
    let names = CPUS.iter().flat_map(|row| row.0.split(' '));
    names.filter(|name| defaults(name).is_some_and(|cpu| cpu.features().is_ok()))
}
