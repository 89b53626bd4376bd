//! LLVM's feature names, and what they mean for us.
//!
//! A `target-features` string is a list of edits to a set: `+a` adds `a` and all that it implies,
//! and `-a` removes `a` and all that implies it. Front ends rely on the exact graph (`-d32` is how
//! they turn NEON off), so it is modelled in full here, and only the result becomes [`Features`].

use super::Features;
use crate::error::{Error, Result, printable};

/// Each name with the names that it implies, all of which come before it.
const GRAPH: &[(&str, &str)] = &[
    ("fpregs", ""),
    ("fpregs16", "fpregs"),
    ("fpregs64", "fpregs"),
    ("fp64", "fpregs64"),
    ("d32", ""),
    ("fp16", ""),
    ("vfp2sp", "fpregs"),
    ("vfp2", "vfp2sp fp64"),
    ("vfp3d16sp", "vfp2sp"),
    ("vfp3sp", "vfp3d16sp d32"),
    ("vfp3d16", "vfp3d16sp vfp2"),
    ("vfp3", "vfp3d16 vfp3sp"),
    ("vfp4d16sp", "vfp3d16sp fp16"),
    ("vfp4sp", "vfp4d16sp vfp3sp"),
    ("vfp4d16", "vfp4d16sp vfp3d16"),
    ("vfp4", "vfp4d16 vfp4sp vfp3"),
    ("fp-armv8d16sp", "vfp4d16sp"),
    ("fp-armv8sp", "fp-armv8d16sp vfp4sp"),
    ("fp-armv8d16", "fp-armv8d16sp vfp4d16"),
    ("fp-armv8", "fp-armv8d16 fp-armv8sp vfp4"),
    ("fullfp16", "fp-armv8d16sp fpregs16"),
    ("fp16fml", "fullfp16"),
    ("neon", "vfp3"),
    ("aes", "neon"),
    ("sha2", "neon"),
    ("crypto", "aes sha2"),
    ("dotprod", "neon"),
    ("bf16", "neon"),
    ("i8mm", "neon"),
    ("aclass", ""),
    ("rclass", ""),
    ("mclass", ""),
    ("noarm", ""),
    ("thumb-mode", ""),
    ("thumb2", ""),
    ("dsp", ""),
    ("db", ""),
    ("hwdiv", ""),
    ("hwdiv-arm", ""),
    ("acquire-release", ""),
    ("mp", ""),
    ("crc", ""),
    ("trustzone", ""),
    ("virtualization", "hwdiv hwdiv-arm"),
    ("v4t", ""),
    ("v5t", "v4t"),
    ("v5te", "v5t"),
    ("v6", "v5te"),
    ("v6k", "v6"),
    ("v6m", "v6"),
    ("v8m", "v6m"),
    ("v6t2", "v6k v8m thumb2"),
    ("v7", "v6t2"),
    ("v8", "v7 acquire-release"),
    ("v8m.main", "v7"),
    ("v8.1m.main", "v8m.main"),
    ("mve", "v8.1m.main dsp fpregs16 fpregs64"),
    ("mve.fp", "mve fullfp16"),
    ("soft-float", ""),
    ("strict-align", ""),
    ("reserve-r9", ""),
    ("long-calls", ""),
    ("execute-only", ""),
    ("no-movt", ""),
    ("read-tp-tpidruro", ""),
    ("atomics-32", ""),
    ("armv4", ""),
    ("armv4t", "v4t"),
    ("armv5t", "v5t"),
    ("armv5te", "v5te"),
    ("armv5tej", "v5te"),
    ("xscale", "v5te"),
    ("iwmmxt", "v5te"),
    ("iwmmxt2", "v5te"),
    ("armv6", "v6 dsp"),
    ("armv6j", "armv6"),
    ("armv6k", "v6k"),
    ("armv6kz", "v6k trustzone"),
    ("armv6t2", "v6t2 dsp"),
    ("armv6-m", "v6m mclass noarm thumb-mode db strict-align"),
    ("armv6s-m", "armv6-m"),
    ("armv7-a", "v7 aclass db dsp neon"),
    ("armv7k", "armv7-a"),
    ("armv7s", "armv7-a"),
    ("armv7ve", "armv7-a mp trustzone virtualization"),
    ("armv7-r", "v7 rclass db dsp hwdiv"),
    ("armv7-m", "v7 mclass noarm thumb-mode db hwdiv"),
    ("armv7e-m", "armv7-m dsp"),
    ("armv9-a", "v8 aclass db dsp mp crc trustzone virtualization fp-armv8 neon"),
    ("armv8-a", "v8 aclass db dsp mp crc trustzone virtualization fp-armv8 crypto"),
    ("armv8-r", "v8 rclass db dsp mp crc virtualization fp-armv8d16sp"),
    ("armv8-m.base", "v8m mclass noarm thumb-mode db hwdiv acquire-release strict-align"),
    ("armv8-m.main", "v8m.main mclass noarm thumb-mode db hwdiv acquire-release"),
    ("armv8.1-m.main", "v8.1m.main armv8-m.main"),
];

/// Features that ask for something which armlet does not do, so that ignoring them would be wrong.
const REFUSED: &str = "aapcs-frame-chain big-endian-instructions fix-cortex-a57-aes-1742098 \
    harden-sls-blr harden-sls-retbr read-tp-tpidrprw read-tp-tpidrurw";

/// Scheduling hints, and extensions of which armlet uses no instruction.
const INERT: &str = "32bit 8msecext a5 a7 a8 a9 a12 a15 a17 a32 a35 a53 a55 a57 a72 a73 a75 a76 \
    a77 a78c avoid-movs-shop avoid-muls avoid-partial-cpsr branch-align-64 cde cdecp0 \
    cdecp1 cdecp2 cdecp3 cdecp4 cdecp5 cdecp6 cdecp7 cheap-predicable-cpsr clrbhb cortex-a510 \
    cortex-a710 cortex-a78 cortex-a78ae cortex-x1 cortex-x1c dfb disable-postra-scheduler \
    dont-widen-vmovs expand-fp-mlx exynos fix-cmse-cve-2021-35465 fpao fuse-aes fuse-literals \
    harden-sls-nocomdat krait kryo lob loop-align m3 m55 m7 m85 muxed-units mve1beat mve2beat \
    mve4beat neon-fpmovs neonfp neoverse-v1 no-branch-predictor no-bti-at-return-twice \
    no-neg-immediates nonpipelined-vfp pacbti perfmon prefer-ishst prefer-vmovsr prof-unpr r4 r5 \
    r52 r52plus r7 ras ret-addr-stack sb slow-fp-brcc slow-load-D-subreg slow-odd-reg slow-vdup32 \
    slow-vgetlni32 slowfpvfmx slowfpvmlx splat-vfp-neon swift use-mipipeliner use-misched v7clrex \
    vldn-align vmlx-forwarding vmlx-hazards wide-stride-vfp zcz";

/// For each row of [`GRAPH`], its own bit and those of all that it implies.
const CLOSURES: [u128; GRAPH.len()] = {
    let mut closures = [0; GRAPH.len()];
    let mut row = 0;
    while row < GRAPH.len() {
        closures[row] = 1 << row;
        let mut names = GRAPH[row].1.as_bytes();
        while !names.is_empty() {
            let (name, rest) = first_word(names);
            let implied = row_of(name).expect("an implied feature has a row");
            assert!(implied < row, "an implied feature comes first");
            closures[row] |= closures[implied];
            names = rest;
        }
        row += 1;
    }
    closures
};

const fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let mut end = 0;
    while end < text.len() && text[end] != b' ' {
        end += 1;
    }
    let (word, rest) = text.split_at(end);
    (word, if let [_, rest @ ..] = rest { rest } else { rest })
}

const fn are_equal(a: &[u8], b: &[u8]) -> bool {
    let mut at = 0;
    while a.len() == b.len() && at < a.len() && a[at] == b[at] {
        at += 1;
    }
    at == a.len() && at == b.len()
}

const fn row_of(name: &[u8]) -> Option<usize> {
    let mut row = 0;
    while row < GRAPH.len() {
        if are_equal(GRAPH[row].0.as_bytes(), name) {
            return Some(row);
        }
        row += 1;
    }
    None
}

const fn bit(name: &str) -> u128 {
    1 << row_of(name.as_bytes()).expect("the feature has a row")
}

/// The features that carry over one for one.
const MEANINGS: &[(u128, Features)] = &[
    (bit("v5t"), Features::V5T),
    (bit("v5te"), Features::V5TE),
    (bit("v8m"), Features::MOVW),
    (bit("v6"), Features::V6),
    (bit("v6k"), Features::V6K),
    (bit("v6t2"), Features::V6T2),
    (bit("v7"), Features::V7),
    (bit("v8"), Features::V8),
    (bit("v8m.main"), Features::V8M),
    (bit("aclass"), Features::A_PROFILE),
    (bit("rclass"), Features::R_PROFILE),
    (bit("mclass"), Features::M_PROFILE),
    (bit("thumb-mode"), Features::THUMB),
    (bit("dsp"), Features::DSP),
    (bit("hwdiv-arm"), Features::DIV_A32),
    (bit("hwdiv"), Features::DIV_T32),
    (bit("db"), Features::BARRIERS),
    (bit("acquire-release"), Features::ACQUIRE_RELEASE),
    (bit("mp"), Features::MULTIPROCESSING),
    (bit("crc"), Features::CRC),
    (bit("strict-align"), Features::STRICT_ALIGN),
    (bit("reserve-r9"), Features::RESERVE_R9),
    (bit("long-calls"), Features::LONG_CALLS),
    (bit("execute-only"), Features::EXECUTE_ONLY),
    (bit("no-movt"), Features::NO_MOVT),
    (bit("read-tp-tpidruro"), Features::HARD_THREAD_POINTER),
    (bit("trustzone"), Features::TRUSTZONE),
    (bit("virtualization"), Features::VIRTUALIZATION),
    (bit("mve"), Features::MVE),
    (bit("atomics-32"), Features::SYNC_HELPERS),
];

/// The same, for those that count only where there is an FPU to use.
const FPU_MEANINGS: &[(u128, Features)] = &[
    (bit("vfp2sp"), Features::VFP2),
    (bit("fp64"), Features::FP64),
    (bit("vfp3d16sp"), Features::VFP3),
    (bit("vfp4d16sp"), Features::VFP4),
    (bit("fp-armv8d16sp"), Features::FP_V8),
    (bit("d32"), Features::D32),
    (bit("fp16"), Features::FP16),
    (bit("neon"), Features::NEON),
    (bit("aes"), Features::AES),
    (bit("sha2"), Features::SHA2),
];

/// A set of LLVM's features: a bit for each row of [`GRAPH`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Subtarget(u128);

impl Subtarget {
    /// Adds each of the space-separated `names`.
    pub fn add(&mut self, names: &str) {
        for name in names.split(' ') {
            self.0 |= row_of(base_version(name).as_bytes()).map_or(0, |row| CLOSURES[row]);
        }
    }

    fn remove(&mut self, name: &str) {
        let Some(removed) = row_of(name.as_bytes()) else { return };
        for (row, closure) in CLOSURES.iter().enumerate() {
            self.0 &= !((closure >> removed & 1) << row);
        }
    }

    /// Applies a list such as `+neon,-d32`. As in LLVM, a name that is not known changes nothing.
    pub fn edit(&mut self, edits: &str) -> Result<()> {
        for (wanted, name) in parse(edits) {
            if !wanted {
                self.remove(name);
            } else if row_of(name.as_bytes()).is_none() && lists(REFUSED, name) {
                return Err(Error::unsupported(format_args!("the target feature `{name}`")));
            } else {
                self.add(name);
            }
        }
        Ok(())
    }

    /// Whether floats could be passed in registers on which there is no arithmetic (integer MVE).
    pub fn has_bare_float_registers(self) -> bool {
        self.0 & const { bit("mve") | bit("vfp2sp") | bit("soft-float") } == const { bit("mve") }
    }

    /// Whether there is an FPU, which Thumb-1 code cannot reach.
    pub fn hides_fpu(self) -> bool {
        let asked = const { bit("vfp2sp") | bit("thumb-mode") | bit("v6t2") | bit("soft-float") };
        self.0 & asked == const { bit("vfp2sp") | bit("thumb-mode") }
    }

    /// What the passes need to know, or why armlet does not serve this core.
    pub fn features(self) -> Result<Features> {
        let has = |bit: u128| self.0 & bit != 0;
        let is_thumb = has(const { bit("thumb-mode") | bit("noarm") });
        let is_thumb1 = is_thumb && !has(const { bit("v6t2") });
        // Thumb-1 has no instructions for a coprocessor, and so none for the FPU.
        let has_fpu =
            has(const { bit("vfp2sp") }) && !has(const { bit("soft-float") }) && !is_thumb1;
        let meanings = MEANINGS.iter().chain(if has_fpu { FPU_MEANINGS } else { &[] });
        let mut features = meanings.fold(Features::NONE, |all, row| all | row.1.when(has(row.0)));
        features |= Features::THUMB.when(is_thumb);
        if is_thumb1 {
            features = features.without(Features::DSP | Features::HARD_THREAD_POINTER);
        }
        if is_thumb1 && features.has(Features::M_PROFILE) {
            // These cores have the hints of ARMv6K, and never an unaligned access.
            features |= Features::V6K
                | Features::STRICT_ALIGN
                | Features::V8M.when(features.has(Features::MOVW));
        }
        // LLVM's `dsp` speaks of Thumb alone: in A32 these instructions came with ARMv5TE.
        features |= Features::DSP.when(!is_thumb && features.has(Features::V5TE));
        // Before ARMv6 an unaligned load rotates the word instead of faulting.
        features |= Features::STRICT_ALIGN.when(!features.has(Features::V6));

        let refusal = if !has(const { bit("v4t") }) {
            "ARMv4, which has no `bx` (the oldest architecture served is ARMv4T)"
        } else if !features.has(Features::EXECUTE_ONLY) {
            return Ok(features);
        } else if features.has(Features::MOVW) {
            return Ok(features.without(Features::NO_MOVT));
        } else {
            "execute-only code on a core with no `movw`: ARMv6-M, or one before ARMv6T2"
        };
        Err(Error::unsupported(refusal))
    }
}

fn parse(edits: &str) -> impl Iterator<Item = (bool, &str)> {
    let edits = edits.split(',').filter(|edit| !edit.is_empty());
    edits.map(|edit| (!edit.starts_with('-'), edit.strip_prefix(['+', '-']).unwrap_or(edit)))
}

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// ARMv8.1-A and later add nothing that armlet uses, so they stand for their base version.
fn base_version(name: &str) -> &str {
    match name.as_bytes() {
        [b'a', b'r', b'm', b'v', b'8', b'.', b'1'..=b'9', b'-', b'a'] => "armv8-a",
        [b'a', b'r', b'm', b'v', b'9', b'.', b'1'..=b'9', b'-', b'a'] => "armv9-a",
        [b'v', b'8' | b'9', b'.', b'1'..=b'9', b'a'] | b"v9a" => "v8",
        _ => name,
    }
}

/// Rejects a misspelt name in a list that a person wrote.
pub(super) fn check_names(edits: &str) -> Result<()> {
    let is_known = |name| {
        row_of(base_version(name).as_bytes()).is_some()
            || lists(INERT, name)
            || lists(REFUSED, name)
    };
    match parse(edits).find(|(_, name)| !is_known(name)) {
        None => Ok(()),
        Some((_, name)) => Err(Error::invalid(format!(
            "unknown target feature `{}` (-mattr=help lists them)",
            printable(name.as_bytes())
        ))),
    }
}

/// The features that change armlet's code.
#[cfg(feature = "commands")]
pub(crate) fn feature_names() -> impl Iterator<Item = &'static str> {
    GRAPH.iter().map(|row| row.0)
}
