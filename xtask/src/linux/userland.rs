//! musl, and BusyBox linked statically against it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Linux, Result, Run, cache};

use super::Workshop;

const TRIPLE: &str = "armv7-unknown-linux-musleabihf";

/// Returns BusyBox's executable.
pub fn build(workshop: &Workshop) -> Result<PathBuf> {
    let libgcc =
        PathBuf::from(Linux::ARM.gnu_tool("gcc").arg("-print-libgcc-file-name").text()?.trim());
    let compiler = format!("{} --target={TRIPLE}", workshop.compiler.display());
    let sysroot = musl(workshop, &compiler, &libgcc)?;

    // clang knows no GCC for musl, so it is shown the linker and the helpers of the one for glibc.
    let compiler = format!(
        "{compiler} --sysroot={0} -nostdlibinc -isystem {0}/usr/include -B{0}/usr/lib -L{0}/usr/lib \
         --gcc-install-dir={1} --ld-path={2}-ld -Qunused-arguments -w",
        sysroot.display(),
        libgcc.with_file_name("").display(),
        Linux::ARM.gnu,
    );
    let (sources, folder) = (cache::debian_sources("busybox")?, workshop.bench("busybox")?);
    let make = || workshop.kbuild(&sources, &folder, &compiler);
    make().arg("defconfig").run()?;
    make().arg("LDFLAGS=-static").arg("busybox").run()?;
    Ok(folder.join("busybox"))
}

/// Returns the folder that it is installed in.
fn musl(workshop: &Workshop, compiler: &str, libgcc: &Path) -> Result<PathBuf> {
    let (sources, folder) = (cache::debian_sources("musl")?, workshop.bench("musl")?);
    let sysroot = folder.join("sysroot");
    let mut configure = Command::new(sources.join("configure"));
    configure
        .args(["--prefix=/usr", "--disable-shared", "--disable-wrapper"])
        .arg(format!("--target={TRIPLE}"));
    configure
        .env("CC", compiler)
        .env("LIBCC", libgcc)
        .env("CROSS_COMPILE", format!("{}-", Linux::ARM.gnu));
    configure.current_dir(&folder).run()?;
    workshop.make(&folder).arg("install").env("DESTDIR", &sysroot).run()?;

    // The kernel's headers are the same for every C library.
    for name in ["asm", "asm-generic", "linux", "mtd"] {
        let link = sysroot.join("usr/include").join(name);
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(format!("/usr/{}/include/{name}", Linux::ARM.gnu), link)?;
    }
    Ok(sysroot)
}
