//! A whole Linux system from Debian's sources: musl, BusyBox and the kernel, built with only the
//! compiler changed, and booted to the shell.

mod console;
mod userland;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Context, Linux, Result, Run, bail, cache, ensure, setup};

use crate::compiler::Compiler;
use crate::flags;

const PACKAGES: &[&str] = &["bc", "bison", "bzip2", "dpkg-dev", "flex", "linux-source", "xz-utils"];

/// Each kernel's name, and what it adds to `vexpress_defconfig`.
const KERNELS: [(&str, &str); 2] = [("a32", ""), ("t32", "CONFIG_THUMB2_KERNEL=y\n")];

const DEVICE_TREE: &str = "vexpress-v2p-ca9.dtb";

/// What all of the builds share.
struct Workshop {
    compiler: PathBuf,
    folder: PathBuf,
    jobs: usize,
    /// Keep what an earlier run has built.
    resumes: bool,
}

pub fn run(options: flags::Linux) -> Result<()> {
    if let Some(name) = options.kernels.iter().find(|name| KERNELS.iter().all(|it| it.0 != *name)) {
        bail!("no kernel `{name}`: there are a32 and t32");
    }
    setup::install_missing(PACKAGES)?;
    let workshop = Workshop {
        compiler: Compiler::armlet(options.armlet.as_deref())?.program.with_file_name("armlet-cc"),
        folder: testbed::target_folder().join("linux"),
        jobs: options.jobs.unwrap_or(std::thread::available_parallelism()?.get()),
        resumes: options.resume,
    };
    let busybox = userland::build(&workshop)?;
    for (name, settings) in KERNELS {
        if options.kernels.is_empty() || options.kernels.iter().any(|wanted| wanted == name) {
            let kernel = workshop.kernel(name, settings)?;
            let files = initial_files(&kernel, &busybox)?;
            let boot = kernel.join("arch/arm/boot");
            console::boot(&boot.join("zImage"), &boot.join("dts").join(DEVICE_TREE), &files)?;
            println!("{name}: boots to BusyBox's shell");
        }
    }
    Ok(())
}

impl Workshop {
    /// The folder to build `name` in.
    fn bench(&self, name: &str) -> Result<PathBuf> {
        eprintln!("Building {name}");
        let folder = self.folder.join(name);
        if !self.resumes && folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn make(&self, folder: &Path) -> Command {
        let mut make = Command::new("make");
        make.arg("-s").arg(format!("-j{}", self.jobs)).current_dir(folder);
        make
    }

    /// `make` for the build system of the kernel, which BusyBox has too.
    fn kbuild(&self, sources: &Path, folder: &Path, compiler: &str) -> Command {
        let mut make = self.make(sources);
        make.arg(format!("O={}", folder.display())).arg(format!("CC={compiler}"));
        make.arg("ARCH=arm").arg(format!("CROSS_COMPILE={}-", Linux::ARM.gnu));
        make
    }

    fn kernel(&self, name: &str, settings: &str) -> Result<PathBuf> {
        let (sources, folder) = (kernel_sources()?, self.bench(name)?);
        let make = || self.kbuild(&sources, &folder, &self.compiler.to_string_lossy());
        make().arg("vexpress_defconfig").run()?;
        let configuration = folder.join(".config");
        fs::write(&configuration, fs::read_to_string(&configuration)? + settings)?;
        make().arg("olddefconfig").run()?;
        ensure!(fs::read_to_string(&configuration)?.contains(settings), "{settings} was refused");
        make().args(["zImage", DEVICE_TREE]).run_aloud()?;
        Ok(folder)
    }
}

fn kernel_sources() -> Result<PathBuf> {
    let is_tarball = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("linux-source-") && name.ends_with(".tar.xz")
    };
    let installed = fs::read_dir("/usr/src")?.flatten().map(|entry| entry.path());
    let tarball = installed.filter(is_tarball).max().context("linux-source is not installed")?;
    cache::entry(&format!("linux-{}", cache::stamp(tarball.metadata()?.len())), |out| {
        fs::create_dir(out)?;
        Command::new("tar")
            .args(["--strip-components=1", "-xf"])
            .arg(&tarball)
            .current_dir(out)
            .run()
            .map(drop)
    })
}

/// The archive that the kernel unpacks as its root: BusyBox and a console.
fn initial_files(kernel: &Path, busybox: &Path) -> Result<PathBuf> {
    let (list, archive) = (kernel.join("initial.list"), kernel.join("initial.cpio"));
    let folders =
        ["bin", "dev", "proc", "tmp"].map(|name| format!("dir /{name} 755 0 0\n")).concat();
    let files = "nod /dev/console 600 0 0 c 5 1\n\
        file /bin/busybox ${BUSYBOX} 755 0 0\n\
        slink /bin/sh busybox 777 0 0\n";
    fs::write(&list, folders + files)?;
    let mut pack = Command::new(kernel.join("usr/gen_init_cpio"));
    fs::write(&archive, pack.arg(list).env("BUSYBOX", busybox).run()?)?;
    Ok(archive)
}
