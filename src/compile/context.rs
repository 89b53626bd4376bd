//! What a thread keeps from one function to the next.

use super::steps::{Step, Steps};
use crate::target::OptLevel;
use crate::{finish, ir, legalize, machine, opt, output, regalloc, select};

/// Whether every function is verified. Unoptimised, the checker is hundreds of times slower than the
/// compiler, so a debug build alone does not ask for it. This checkout's `.cargo/config.toml` does.
const ALWAYS_VERIFIES: bool = cfg!(debug_assertions) && option_env!("ARMLET_VERIFY").is_some();

/// Nothing else can ask for the verifier and the checker, so other builds leave them out.
const CAN_VERIFY: bool = ALWAYS_VERIFIES || cfg!(feature = "commands");

/// The buffers of every pass, reused from one function to the next.
pub struct Context {
    /// Whether the verifier follows each pass on ir, and the checker follows allocation.
    pub verifies: bool,
    pub(super) disabled: Steps,
    /// From this step on, the function is compiled at this level.
    pub(super) switch: Option<(usize, OptLevel)>,
    /// What is running, or ran last.
    pub(super) step: Step,
    pub(super) opt: opt::Context,
    pub(super) legalize: legalize::Context,
    /// The builder needs it first, so for a built function it comes computed.
    pub cfg: ir::Cfg,
    pub(super) dominance: ir::DominanceCheck,
    pub(super) select: select::Context,
    pub machine: machine::Function,
    pub(super) regalloc: regalloc::Context,
    pub(super) finish: finish::Context,
    pub output: output::Context,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            verifies: ALWAYS_VERIFIES,
            disabled: Steps::default(),
            switch: None,
            step: Step::default(),
            opt: Default::default(),
            legalize: Default::default(),
            cfg: Default::default(),
            dominance: Default::default(),
            select: Default::default(),
            machine: Default::default(),
            regalloc: Default::default(),
            finish: Default::default(),
            output: Default::default(),
        }
    }
}

impl Context {
    /// A constant `false` in the builds that leave the checks out.
    #[inline]
    pub(super) fn is_verifying(&self) -> bool {
        CAN_VERIFY && self.verifies
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn our_own_debug_builds_verify() {
        assert_eq!(super::Context::default().verifies, cfg!(debug_assertions));
    }
}
