//! From what Linux says of a core to a [`Target`].

use crate::error::{Error, Result};
use crate::target::{Features, Target};

/// The entries of the auxiliary vector that describe the core.
pub(super) struct Core {
    /// The digit in `AT_PLATFORM`, as in `v7l`.
    pub architecture: u8,
    pub hwcap: u32,
    pub hwcap2: u32,
}

/// The bits of `AT_HWCAP`, from Linux's `asm/hwcap.h`.
const VFP: u32 = 1 << 6;
const NEON: u32 = 1 << 12;
const VFP3: u32 = 1 << 13;
const TLS: u32 = 1 << 15;
const VFP4: u32 = 1 << 16;
const DIV_A32: u32 = 1 << 17;
const DIV_T32: u32 = 1 << 18;
const D32: u32 = 1 << 19;
/// Those of `AT_HWCAP2`.
const AES: u32 = 1 << 0;
const SHA2: u32 = 1 << 3;
const CRC: u32 = 1 << 4;

impl Core {
    pub fn target(&self) -> Result<Target> {
        if cfg!(target_endian = "big") {
            return Err(Error::unsupported("a JIT on a big-endian host"));
        }
        let has = |bits: u32| self.hwcap & bits == bits;
        let architecture = match self.architecture {
            ..=4 => return Err(Error::unsupported("a JIT on a core before ARMv5TE")),
            5 => "v5te",
            6 if has(TLS) => "v6k",
            6 => "v6",
            7 => "v7a",
            _ => "v8a",
        };
        let abi = if cfg!(target_abi = "eabihf") { "gnueabihf" } else { "gnueabi" };
        // A triple brings a usual FPU with it, which this core may lack.
        let mut target = Target::new(&format!("arm{architecture}-linux-{abi}"), "", "")?;
        let optional = [
            (Features::VFP2 | Features::FP64, has(VFP)),
            (Features::VFP3, has(VFP3)),
            (Features::VFP4 | Features::FP16, has(VFP4)),
            (Features::FP_V8, has(VFP4) && self.architecture >= 8),
            (Features::D32, has(D32) || has(NEON)),
            (Features::NEON, has(NEON)),
            (Features::DIV_A32, has(DIV_A32)),
            (Features::DIV_T32, has(DIV_T32)),
            (Features::HARD_THREAD_POINTER, has(TLS)),
            (Features::AES, self.hwcap2 & AES != 0),
            (Features::SHA2, self.hwcap2 & SHA2 != 0),
            (Features::CRC, self.hwcap2 & CRC != 0),
        ];
        for (features, is_present) in optional {
            target.features = target.features.without(features) | features.when(is_present);
        }
        if cfg!(target_abi = "eabihf") {
            target.float_abi = crate::target::FloatAbi::Hard;
        }
        Ok(target)
    }
}

/// Refuses code that `host` could not run.
pub(super) fn check(code: Target, host: Target) -> Result<()> {
    const NEEDS: [(Features, &str); 17] = [
        (Features::M_PROFILE, "an M-profile core"),
        (Features::V8, "ARMv8"),
        (Features::V7, "ARMv7"),
        (Features::V6T2, "Thumb-2"),
        (Features::V6K, "ARMv6K"),
        (Features::V6, "ARMv6"),
        (Features::NEON, "NEON"),
        (Features::FP_V8, "the ARMv8 FPU"),
        (Features::VFP4, "VFPv4"),
        (Features::VFP3, "VFPv3"),
        (Features::VFP2, "an FPU"),
        (Features::D32, "32 double registers"),
        (Features::DIV_A32, "hardware division"),
        (Features::DIV_T32, "hardware division"),
        (Features::AES, "the AES instructions"),
        (Features::SHA2, "the SHA instructions"),
        (Features::CRC, "the CRC instructions"),
    ];
    let lacked = NEEDS.iter().find(|(feature, _)| code.has(*feature) && !host.has(*feature));
    let other_abi = (code.float_abi != host.float_abi).then_some("another float ABI");
    match lacked.map(|need| need.1).or(other_abi) {
        Some(need) => {
            Err(Error::invalid(format!("this host cannot run the module, which needs {need}")))
        }
        None => Ok(()),
    }
}
