//! `cargo armlet`. `cargo xtask builds rust` builds a program with `std`, which takes minutes.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Result, Run, ensure, files_under, has_extension, root, rust};

use crate::builds::{is_ours, shell};
use crate::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![it_explains_itself, firmware_is_built_as_configured]
}

fn it_explains_itself(folder: &Path) -> Result<()> {
    ensure!(shell(folder, "cargo armlet --help")?.text()?.contains("ARMLET_CACHE"));
    for (line, expected) in [
        ("cargo armlet publish", "`publish` is not build"),
        ("cargo armlet build --optimizer=gcc", "takes armlet or llvm"),
        ("cargo armlet build --target aarch64-unknown-linux-gnu", "32-bit ARM"),
        ("CARGO_BUILD_TARGET=aarch64-unknown-none cargo armlet build", "aarch64-unknown-none"),
        ("cargo armlet build --config 'build.target=[\"i686-a-b\"]'", "i686-a-b"),
    ] {
        expect_error(&mut shell(folder, line)?, expected)?;
    }
    Ok(())
}

/// One test, since `core` is compiled only once. The example names its target and runner itself.
fn firmware_is_built_as_configured(folder: &Path) -> Result<()> {
    let set_up = r#"
        cp -r "$EXAMPLE" firmware; rm -rf firmware/target; mkdir .cargo tools
        tool() { printf '#!/bin/sh\necho %s >> "%s/ran"\nexec %s "$@"\n' $1 "$PWD" "$2" > tools/$1; chmod +x tools/$1; }
        tool wrapper; tool configured-ld arm-none-eabi-ld
        tool qemu-system-arm "$QEMU"
        echo 'build.rustc-wrapper = "tools/wrapper"' > .cargo/config.toml
        echo 'target.thumbv7m-none-eabi.linker = "tools/configured-ld"' >> .cargo/config.toml"#;
    let qemu = testbed::setup::system_emulator()?;
    let qemu = Command::new("sh").args(["-c", "command -v \"$0\""]).arg(qemu).text()?;
    let mut command = shell(folder, set_up)?;
    command.env("EXAMPLE", root().join("examples/rust-firmware")).env("QEMU", qemu.trim()).run()?;

    // Returns what was printed, and then the tools that ran.
    let cargo = |line: &str| -> Result<String> {
        let line =
            format!(": > ran; PATH=$PWD/tools:$PATH; cd firmware; {line} 2>&1; sort -u ../ran");
        let mut command = shell(folder, &line)?;
        command.env("ARMLET_CACHE", folder.join("cache")).env_remove("CARGO_TARGET_DIR");
        command
            .env("CARGO_PROFILE_RELEASE_SPLIT_DEBUGINFO", "packed")
            .env("CARGO_PROFILE_RELEASE_LTO", "false");
        rust::allow_build_std(&mut command)?.text()
    };
    let printed = cargo("cargo armlet run --release --locked")?;
    ensure!(printed.contains("10 ticks, a quarter of which is 2.5"), "{printed}");
    ensure!(printed.ends_with("\nconfigured-ld\nqemu-system-arm\nwrapper\n"), "{printed}");
    let built = files_under(&folder.join("firmware/target/thumbv7m-none-eabi"))?;
    ensure!(!built.iter().any(|file| has_extension(file, "dwp")), "there is a .dwp file");

    let printed = cargo("cargo armlet rustc --release -- -Clinker=rust-lld")?;
    ensure!(printed.ends_with("\nwrapper\n") && !printed.contains("configured-ld"), "{printed}");

    let library = "#![no_std]\n#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n\
        #[unsafe(no_mangle)] extern \"C\" fn divide(a: u32, b: u32) -> u32 { a / b }\n";
    fs::write(folder.join("firmware/src/lib.rs"), library)?;
    cargo(
        "cargo armlet rustc --release --lib --crate-type staticlib
        library=target/thumbv7m-none-eabi/release/libfirmware.a
        arm-none-eabi-ld -e divide --gc-sections $library -o divide
        arm-none-eabi-ar p $library $(arm-none-eabi-ar t $library | grep -m 1 ^firmware) > member.o; true",
    )?;
    is_ours(&folder.join("firmware/member.o"))
}
