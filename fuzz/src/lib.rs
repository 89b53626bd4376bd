//! What the fuzzers share.
//!
//! The first byte of an input chooses the target, the level and the kind of output. Any input may
//! be refused, but none may panic, overflow, hang, exhaust memory or fail one of armlet's own checks.

pub mod calls;
pub mod words;

use armlet::{ErrorKind, OptLevel, Result};

/// A triple, a CPU and features.
const MACHINES: [[&str; 3]; 8] = [
    ["armv7-unknown-linux-gnueabihf", "cortex-a8", ""],
    ["thumbv7-unknown-linux-gnueabihf", "", "-d32,-neon"],
    ["thumbv8a-unknown-linux-gnueabihf", "cortex-a53", ""],
    ["armv6kz-unknown-linux-gnueabi", "", "+vfp2"],
    ["armv5te-unknown-linux-gnueabi", "", "+soft-float"],
    ["thumbv7em-none-eabihf", "cortex-m4", ""],
    ["thumbv8m.main-none-eabi", "", "+execute-only,+strict-align,+reserve-r9"],
    ["armebv7-none-eabihf", "cortex-a9", ""],
];

/// The meaning of an input's first byte.
#[derive(Clone, Copy)]
pub struct Settings(u8);

impl Settings {
    pub fn split(input: &[u8]) -> Option<(Self, &[u8])> {
        input.split_first().map(|(&first, rest)| (Self(first), rest))
    }

    pub fn machine(self) -> [&'static str; 3] {
        MACHINES[usize::from(self.0) % MACHINES.len()]
    }

    pub fn level(self) -> OptLevel {
        if self.0 & 0x08 == 0 { OptLevel::O2 } else { OptLevel::O0 }
    }

    /// The same, as flags of the `armlet` command.
    fn flags(self) -> String {
        let [triple, cpu, features] = self.machine();
        let cpu = if cpu.is_empty() { "generic" } else { cpu };
        let model = if self.0 & 0x10 == 0 { "static" } else { "pic" };
        let file_type = if self.0 & 0x60 == 0x60 { "asm" } else { "obj" };
        format!(
            "-{:?} -mtriple={triple} -mcpu={cpu} -mattr={features} -relocation-model={model} \
             -filetype={file_type} -verify-machineinstrs --threads=1",
            self.level()
        )
    }

    /// Takes LLVM bitcode or text through all of armlet.
    pub fn compile(self, module: &[u8]) {
        let flags = self.flags();
        if std::env::var_os("SHOW_FLAGS").is_some() {
            eprintln!("{flags}");
        }
        expect_no_bug(armlet::commands::compile_and_discard(&flags, module));
    }
}

pub fn expect_no_bug<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}")).ok()
}
