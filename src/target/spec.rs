//! From the names in a module and on the command line to a [`Target`].
//!
//! The order is llc's: the CPU's defaults (the triple's, for a generic CPU), then the function's
//! `target-features`, then `-mattr`.

use super::subtarget::{self, Subtarget};
use super::triple::{self, DEFAULT_TRIPLE, Triple};
use super::{Eabi, Features, FloatAbi, Isa, Target, cpus};
use crate::error::{Error, Result, printable};

/// What the user says of the machine, over what the module says. The default overrides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetSpec {
    /// `-mtriple`: replaces the module's.
    pub(crate) triple: Option<String>,
    /// `-march`: `arm`, `armeb`, `thumb` or `thumbeb`; replaces that part of the triple.
    pub(crate) arch: Option<String>,
    /// `-mcpu`: for the functions that name no CPU.
    pub(crate) cpu: Option<String>,
    /// For the functions that list no features: those that an instrumenting pass added, say.
    pub(crate) default_features: String,
    /// `-mattr`: applied after each function's own features.
    pub(crate) features: String,
    /// `-float-abi`: replaces the triple's.
    pub(crate) float_abi: Option<FloatAbi>,
    /// `-emulated-tls`: replaces the triple's choice.
    pub(crate) emulates_tls: Option<bool>,
    /// `-meabi`: replaces the triple's.
    pub(crate) eabi: Option<Eabi>,
}

impl TargetSpec {
    /// Rejects misspelt names. Those in a module get no such check: a newer LLVM knows more of them.
    pub(crate) fn check(&self) -> Result<()> {
        self.triple("")?;
        let cpu = self.cpu.as_deref().unwrap_or_default();
        if !matches!(cpu, "" | "generic") && cpus::defaults(cpu).is_none() {
            let cpu = printable(cpu.as_bytes());
            return Err(Error::invalid(format!("unknown CPU `{cpu}` (-mcpu=help lists them)")));
        }
        subtarget::check_names(&self.features)
    }

    fn triple(&self, module_triple: &str) -> Result<Triple> {
        let text = self.triple.as_deref().unwrap_or(module_triple);
        let mut triple = Triple::parse(if text.is_empty() { DEFAULT_TRIPLE } else { text })?;
        if let Some(arch) = &self.arch {
            let Some((isa, endian, "")) = triple::split_architecture(arch) else {
                return Err(Error::unsupported(format_args!(
                    "-march={}: the choices are arm, armeb, thumb and thumbeb",
                    printable(arch.as_bytes())
                )));
            };
            (triple.isa, triple.endian) = (isa, endian);
        }
        Ok(triple)
    }

    /// The target of a function, from the module's triple and the function's `target-cpu`,
    /// `target-features` and `use-soft-float`. A string that is absent is empty.
    ///
    /// This takes microseconds: call it once for each attribute group, not for each function.
    pub(crate) fn resolve(
        &self,
        module_triple: &str,
        cpu: &str,
        features: &str,
        soft_float: bool,
    ) -> Result<Target> {
        let triple = self.triple(module_triple)?;
        let cpu = if cpu.is_empty() { self.cpu.as_deref().unwrap_or_default() } else { cpu };
        let mut subtarget = cpus::defaults(cpu).unwrap_or_else(|| {
            let mut generic = Subtarget::default();
            generic.add(triple.architecture);
            generic
        });
        if triple.isa == Isa::T32 {
            subtarget.add("thumb-mode");
        }
        subtarget.edit(if features.is_empty() { &self.default_features } else { features })?;
        subtarget.edit(&self.features)?;
        if soft_float {
            subtarget.add("soft-float");
        }

        let features = subtarget.features()?;
        let wanted = self.float_abi.unwrap_or(triple.float_abi);
        if wanted == FloatAbi::Hard && subtarget.has_bare_float_registers() {
            return Err(Error::unsupported("the hard-float ABI on a core with MVE and no FPU"));
        }
        if wanted == FloatAbi::Hard && subtarget.hides_fpu() {
            return Err(Error::unsupported(
                "the hard-float ABI in Thumb-1 code (compile with -marm)",
            ));
        }
        // As in LLVM, floats travel in core registers when there are no others.
        let float_abi = if features.has(Features::VFP2) { wanted } else { FloatAbi::Soft };
        let eabi = self.eabi.unwrap_or(triple.eabi);
        Ok(Target { features, float_abi, endian: triple.endian, os: triple.os, eabi })
    }

    pub(crate) fn emulates_tls(&self, module_triple: &str) -> Result<bool> {
        Ok(self.emulates_tls.unwrap_or(self.triple(module_triple)?.emulates_tls))
    }

    /// Whether the command line says which core the module as a whole is for.
    pub(crate) fn names_a_core(&self) -> bool {
        self.cpu.is_some() || !self.default_features.is_empty()
    }

    /// The target for a module's build attributes. A linker reads those to learn which instructions
    /// it may write itself, so a function for a newer core, which the program calls only after a
    /// check, must not raise them. They hold what all of `functions` have, unless that is a newer
    /// architecture than the triple's.
    pub(crate) fn resolve_baseline(
        &self,
        module_triple: &str,
        functions: &[Target],
    ) -> Result<Target> {
        const VERSIONS: Features = Features::V6
            .with(Features::V6K)
            .with(Features::V6T2)
            .with(Features::V7)
            .with(Features::V8)
            .with(Features::V8M);
        let triple = self.triple(module_triple)?;
        let shared = functions.iter().map(|target| target.features).reduce(Features::common);
        let mut baseline = match (self.resolve(module_triple, "", "", false), shared) {
            (Ok(stated), Some(shared)) => {
                let is_newer = triple.has_version && !stated.has(shared.common(VERSIONS));
                let features = match (self.names_a_core(), is_newer) {
                    (true, _) => stated.features,
                    (false, true) => stated.features.common(shared),
                    (false, false) => shared,
                };
                Target { features, ..stated }
            }
            // The triple alone may name a core that is not served.
            (Err(_), Some(features)) => Target { features, ..functions[0] },
            (stated, None) => stated?,
        };
        // Data goes with code of the ABI that was asked for, whether or not the core has an FPU.
        let is_hard = match functions {
            [] => self.float_abi.unwrap_or(triple.float_abi) == FloatAbi::Hard,
            _ => functions.iter().any(|target| target.float_abi == FloatAbi::Hard),
        };
        baseline.float_abi = if is_hard { FloatAbi::Hard } else { FloatAbi::Soft };
        Ok(baseline)
    }

    /// The target for module-level assembly: all that any of `functions` can do, and the
    /// restrictions that they all keep.
    pub(crate) fn resolve_module(
        &self,
        module_triple: &str,
        functions: impl IntoIterator<Item = Target>,
    ) -> Result<Target> {
        const KEPT_BY_ALL: Features = Features::THUMB
            .with(Features::STRICT_ALIGN)
            .with(Features::RESERVE_R9)
            .with(Features::LONG_CALLS)
            .with(Features::EXECUTE_ONLY)
            .with(Features::NO_MOVT);
        let union = functions.into_iter().reduce(|a, b| Target {
            features: (a.features | b.features).without(KEPT_BY_ALL)
                | a.features.common(b.features),
            float_abi: if a.float_abi == FloatAbi::Hard { a.float_abi } else { b.float_abi },
            ..a
        });
        let Some(mut target) = union else { return self.resolve(module_triple, "", "", false) };
        // Assembly starts in the instruction set that the triple names.
        let thumb = self.triple(module_triple)?.isa == Isa::T32;
        target.features = target.features.without(Features::THUMB)
            | Features::THUMB.when(thumb || target.has(Features::M_PROFILE));
        Ok(target)
    }
}

impl Target {
    /// The machine with LLVM's names: a triple, a CPU, and a list of features to add or remove.
    /// The last two may be empty.
    ///
    /// Flat code has no build attributes to warn of a mismatch, so an ARMv7-A triple with no CPU
    /// assumes only what every such core has: no NEON, and no FPU but the VFPv3-D16 that a hard-float
    /// triple needs. Name a CPU, or add `+neon`, for more.
    ///
    /// ```
    /// # use armlet::Target;
    /// let raspberry_pi = Target::new("armv7-linux-gnueabihf", "cortex-a7", "+thumb-mode")?;
    /// let microcontroller = Target::new("thumbv7em-none-eabihf", "cortex-m4", "")?;
    /// assert!(Target::new("armv4-none-eabi", "", "").is_err());
    /// # Ok::<(), armlet::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// When a name is not known, or names a machine that armlet does not serve.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Self> {
        let mut spec =
            TargetSpec { cpu: Some(cpu.into()), features: features.into(), ..Default::default() };
        // Whoever loads the code supplies its helpers by name, and has `memcpy` at hand.
        spec.eabi = Some(Eabi::Gnu);
        spec.check()?;
        let Triple { architecture, float_abi, .. } = spec.triple(triple)?;
        if cpus::defaults(cpu).is_none() && matches!(architecture, "armv7-a" | "armv7ve") {
            let optional = if float_abi == FloatAbi::Hard { "-d32" } else { "-d32,-fpregs" };
            spec.default_features = optional.into();
        }
        spec.resolve(triple, "", "", false)
    }

    /// The same machine, running Thumb code.
    ///
    /// ```
    /// # use armlet::Target;
    /// assert_eq!(Target::new("armv7-none-eabi", "", "")?.thumb()?, Target::new("thumbv7-none-eabi", "", "")?);
    /// # Ok::<(), armlet::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// When the core has an FPU and only Thumb-1, which cannot reach it.
    pub fn thumb(self) -> Result<Self> {
        if self.has(Features::V6T2) {
            return Ok(Self { features: self.features | Features::THUMB, ..self });
        }
        if self.has(Features::VFP2) {
            return Err(Error::unsupported("Thumb code for a core with an FPU and no Thumb-2"));
        }
        let features = self.features.without(Features::DSP | Features::HARD_THREAD_POINTER);
        Ok(Self { features: features | Features::THUMB, ..self })
    }
}
