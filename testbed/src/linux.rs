//! The Linux targets that programs are tested on.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{clang_for, llvm, within};

#[derive(Clone, Copy, Debug)]
pub struct Linux {
    pub name: &'static str,
    pub triple: &'static str,
    pub clang_flags: &'static str,
    /// The same machine in llc's flags, for IR that names no features.
    pub llc_flags: &'static str,
    /// The prefix of the GNU tools.
    pub gnu: &'static str,
    /// The oldest emulated core that fits, so that a stray newer instruction traps.
    pub qemu_cpu: &'static str,
}

impl Linux {
    pub const ARM: Self = Self {
        name: "arm",
        triple: "armv7-unknown-linux-gnueabihf",
        clang_flags: "-marm -mfpu=neon",
        llc_flags: "-mtriple=armv7-unknown-linux-gnueabihf -mattr=+neon",
        gnu: "arm-linux-gnueabihf",
        qemu_cpu: "cortex-a8",
    };
    pub const THUMB: Self = Self {
        name: "thumb",
        clang_flags: "-mthumb -mfpu=vfpv3-d16",
        llc_flags: "-mtriple=thumbv7-unknown-linux-gnueabihf -mattr=-d32",
        qemu_cpu: "cortex-a9,neon=off",
        ..Self::ARM
    };
    pub const V8: Self = Self {
        name: "v8",
        triple: "armv8a-unknown-linux-gnueabihf",
        clang_flags: "-mthumb -mfpu=crypto-neon-fp-armv8",
        llc_flags: "-mtriple=thumbv8a-unknown-linux-gnueabihf",
        qemu_cpu: "max",
        ..Self::ARM
    };
    pub const V6: Self = Self {
        name: "v6",
        triple: "armv6kz-unknown-linux-gnueabi",
        clang_flags: "-marm -mfpu=vfpv2 -mfloat-abi=softfp",
        llc_flags: "-mtriple=armv6kz-unknown-linux-gnueabi -mattr=+vfp2",
        gnu: "arm-linux-gnueabi",
        qemu_cpu: "arm1176",
    };
    pub const V5: Self = Self {
        name: "v5",
        triple: "armv5te-unknown-linux-gnueabi",
        clang_flags: "-marm -mfloat-abi=soft",
        llc_flags: "-mtriple=armv5te-unknown-linux-gnueabi -mattr=+soft-float",
        qemu_cpu: "arm926",
        ..Self::V6
    };
    /// Thumb-1, in the form that a Linux process can run. `boards` has the Cortex-M0.
    pub const THUMB1: Self = Self {
        name: "thumb1",
        triple: "armv6-unknown-linux-gnueabi",
        clang_flags: "-mthumb -mfloat-abi=soft -mno-unaligned-access",
        llc_flags: "-mtriple=thumbv6-unknown-linux-gnueabi -mattr=+soft-float,+strict-align",
        qemu_cpu: "arm1136",
        ..Self::V6
    };
    pub const ALL: [Self; 6] = [Self::ARM, Self::THUMB, Self::V8, Self::V6, Self::V5, Self::THUMB1];

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|target| target.name == name);
        found.with_context(|| {
            format!("no target `{name}`: there are arm, thumb, v8, v6, v5 and thumb1")
        })
    }

    /// clang, ready to turn `source` into bitcode.
    pub fn clang(&self, source: &Path, bitcode: &Path) -> Command {
        let mut clang = clang_for(source);
        clang.arg(format!("--target={}", self.triple)).args(self.clang_flags.split(' '));
        clang.args(["-w", "-emit-llvm", "-c"]).arg(source).arg("-o").arg(bitcode);
        clang
    }

    /// LLVM's `opt`, ready to give IR that names no target this one's triple and features.
    pub fn adopt(&self, source: &Path, bitcode: &Path) -> Command {
        let mut opt = llvm("opt");
        opt.args(self.llc_flags.split(' ')).arg(source).arg("-o").arg(bitcode);
        opt
    }

    /// One of the GNU cross tools: `gcc`, `as`, `readelf`.
    pub fn gnu_tool(&self, tool: &str) -> Command {
        Command::new(format!("{}-{tool}", self.gnu))
    }

    /// GNU ld, ready to link C or C++ objects with no text relocations.
    pub fn link(&self, objects: &[&Path], executable: &Path) -> Command {
        let mut linker = self.gnu_tool("g++");
        linker.args(objects).arg("-o").arg(executable);
        linker.args(["-Wl,-z,text,--as-needed", "-lm", "-lpthread", "-latomic"]);
        linker
    }

    /// QEMU, ready for its options and a program.
    pub fn qemu(&self, seconds: u32) -> Command {
        let mut qemu = within(seconds, "qemu-arm");
        qemu.args(["-cpu", self.qemu_cpu, "-L"]).arg(format!("/usr/{}", self.gnu));
        qemu
    }
}
