//! Target triples: `armv7-unknown-linux-gnueabihf`, `thumbebv7m-none-eabi`.

use super::{Eabi, Endian, FloatAbi, Isa, Os};
use crate::error::{Error, Result, printable};

/// What a module with no triple is compiled for.
pub(crate) const DEFAULT_TRIPLE: &str = "armv7-unknown-linux-gnueabihf";

/// The API level at which Android's loader gained ELF thread-local storage.
const FIRST_ANDROID_WITH_TLS: u32 = 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Triple {
    /// The features of a generic core of this architecture, separated by spaces.
    pub architecture: &'static str,
    pub isa: Isa,
    pub endian: Endian,
    pub os: Os,
    pub float_abi: FloatAbi,
    pub eabi: Eabi,
    /// It is `armv7`, say, and not just `arm`.
    pub has_version: bool,
    /// Its C library has no ELF thread-local storage.
    pub emulates_tls: bool,
}

impl Triple {
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |why: &str| {
            Error::unsupported(format_args!("the target `{}`: {why}", printable(text.as_bytes())))
        };
        let mut parts = text.split('-');
        let (isa, endian, version) = split_architecture(parts.next().unwrap_or_default())
            .ok_or_else(|| refuse("armlet generates code for 32-bit ARM only"))?;

        let (mut os, mut float_abi) = (Os::None, FloatAbi::Soft);
        let mut emulates_tls = false;
        for part in parts {
            let name =
                part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
            match name {
                "android" | "androideabi" => {
                    let level = part[name.len()..].split('.').next().and_then(|it| it.parse().ok());
                    emulates_tls = level.unwrap_or(0) < FIRST_ANDROID_WITH_TLS;
                }
                "ohos" => emulates_tls = true,
                "linux" => os = Os::Linux,
                "darwin" | "ios" | "macos" | "macosx" | "tvos" | "watchos" | "macho" => {
                    return Err(refuse("Mach-O is not served, only ELF"));
                }
                "windows" | "win" | "mingw" | "msvc" | "uefi" | "coff" => {
                    return Err(refuse("Windows is not served, only ELF on Linux and bare metal"));
                }
                "freebsd" | "netbsd" | "openbsd" | "haiku" | "fuchsia" | "nacl" => {
                    return Err(refuse("only Linux and bare metal are served"));
                }
                "gnu" => return Err(refuse("the old ABI (APCS) is not served, only the EABI")),
                environment if environment.contains("eabihf") => float_abi = FloatAbi::Hard,
                _ => {}
            }
        }
        let architecture = architecture(version, float_abi)
            .ok_or_else(|| refuse("the architecture version is not known"))?;
        let is_gnu = text.contains("gnueabi") || text.contains("musleabi");
        let eabi = if is_gnu { Eabi::Gnu } else { Eabi::Arm };
        let has_version = !version.is_empty();
        Ok(Self { architecture, isa, endian, os, float_abi, eabi, has_version, emulates_tls })
    }
}

/// `thumbebv7m` is T32, big-endian and `v7m`.
pub(super) fn split_architecture(name: &str) -> Option<(Isa, Endian, &str)> {
    let (isa, rest) = match name.strip_prefix("thumb") {
        Some(rest) => (Isa::T32, rest),
        None => (Isa::A32, name.strip_prefix("arm")?),
    };
    let (endian, version) = match rest.strip_prefix("eb").or(rest.strip_suffix("eb")) {
        Some(version) => (Endian::Big, version),
        None => (Endian::Little, rest),
    };
    (version.is_empty() || version.starts_with('v')).then_some((isa, endian, version))
}

fn architecture(version: &str, float_abi: FloatAbi) -> Option<&'static str> {
    // The hard-float ABI needs an FPU, and before ARMv7 only one exists.
    let hard = float_abi == FloatAbi::Hard;
    Some(match version {
        "v4" => "armv4",
        "v4t" => "armv4t",
        "v5" | "v5t" => "armv5t",
        "" | "v5e" | "v5te" | "v5tej" | "v5tel" | "v5tejl" if hard => "armv5te vfp2",
        "" | "v5e" | "v5te" | "v5tej" | "v5tel" | "v5tejl" => "armv5te",
        "v6" | "v6j" | "v6l" | "v6hl" if hard => "armv6 vfp2",
        "v6" | "v6j" | "v6l" | "v6hl" => "armv6",
        "v6k" if hard => "armv6k vfp2",
        "v6k" => "armv6k",
        "v6kz" | "v6z" | "v6zk" if hard => "armv6kz vfp2",
        "v6kz" | "v6z" | "v6zk" => "armv6kz",
        "v6t2" if hard => "armv6t2 vfp2",
        "v6t2" => "armv6t2",
        "v6m" | "v6sm" => "armv6-m",
        "v7" | "v7a" | "v7l" | "v7hl" | "v7k" | "v7s" => "armv7-a",
        "v7ve" => "armv7ve",
        "v7r" => "armv7-r",
        "v7m" => "armv7-m",
        "v7em" => "armv7e-m",
        "v8" | "v8a" | "v8l" => "armv8-a",
        "v8r" => "armv8-r",
        "v8m.base" => "armv8-m.base",
        "v8m.main" => "armv8-m.main",
        "v8.1m.main" => "armv8.1-m.main",
        "v9" | "v9a" => "armv9-a",
        _ => match version.as_bytes() {
            [b'v', b'8', b'.', b'1'..=b'9', b'a'] => "armv8-a",
            [b'v', b'9', b'.', b'1'..=b'9', b'a'] => "armv9-a",
            _ => return None,
        },
    })
}
