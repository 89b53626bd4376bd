//! Whole builds of real projects, with only the compiler changed.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use testbed::{Linux, Result, Run, bail, cache, ensure, files_under, root, rust};

use crate::bench::{output_and_instructions, timing::children_seconds};
use crate::compiler::Compiler;
use crate::{flags, programs};

/// The last release of this crate that ships zlib's `configure` and tests.
const ZLIB: &str = "libz-sys@1.0.27";
const GOOGLETEST: &str = "/usr/src/googletest";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Generator {
    Armlet,
    Llvm,
}

struct Builds {
    /// With armlet's commands first.
    path: OsString,
    generators: Vec<Generator>,
}

pub fn run(options: flags::Builds) -> Result<()> {
    let path = Compiler::armlet(options.armlet.as_deref())?.search_path();
    let generators =
        [Generator::Armlet].into_iter().chain(options.compare.then_some(Generator::Llvm)).collect();
    let builds = Builds { path, generators };

    let profiles: &[bool] = match options.profile.as_deref() {
        None => &[false, true],
        Some("debug") => &[false],
        Some("release") => &[true],
        Some(other) => bail!("no profile `{other}`: there are debug and release"),
    };
    let all = ["zlib", "cmake", "rust"].map(String::from);
    for project in if options.projects.is_empty() { &all[..] } else { &options.projects } {
        for &is_optimised in profiles {
            for &generator in &builds.generators {
                let scratch = testbed::scratch()?;
                let build =
                    Build { path: &builds.path, folder: scratch.path(), generator, is_optimised };
                let result = match project.as_str() {
                    "zlib" => build.zlib()?,
                    "cmake" => build.googletest()?,
                    "rust" => build.rust()?,
                    _ => bail!("no project `{project}`: there are {}", all.join(", ")),
                };
                let generator = if generator == Generator::Armlet { "armlet" } else { "LLVM" };
                println!(
                    "{project:6}{:8}{generator:7}passes; {result}",
                    if is_optimised { "release" } else { "debug" }
                );
            }
        }
    }
    Ok(())
}

struct Build<'a> {
    path: &'a OsString,
    folder: &'a Path,
    generator: Generator,
    is_optimised: bool,
}

fn timed(command: &mut Command) -> Result<String> {
    let before = children_seconds();
    command.run()?;
    Ok(format!("built in {:.1} s of CPU", children_seconds() - before))
}

impl Build<'_> {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("PATH", self.path).current_dir(self.folder);
        command
    }

    fn zlib(&self) -> Result<String> {
        let sources = cache::crate_sources(ZLIB)?.join("src/zlib/.");
        self.command("cp").arg("-r").arg(sources).arg(".").run()?;
        let compiler = match self.generator {
            Generator::Armlet => "armlet-cc".into(),
            Generator::Llvm => {
                format!("{} --target={}", testbed::llvm_path("clang").display(), Linux::ARM.triple)
            }
        };
        let mut configure = self.command("sh");
        configure.arg("./configure").env("CC", compiler).env("CHOST", Linux::ARM.gnu);
        configure.env("CFLAGS", if self.is_optimised { "-O2" } else { "-O0 -g" }).run()?;
        let result = timed(self.command("make").arg("-j4"))?;

        // This Makefile runs its tests directly, so each becomes a script that starts QEMU.
        for name in ["example", "minigzip", "examplesh", "minigzipsh", "example64", "minigzip64"] {
            let test = self.folder.join(name);
            fs::copy(&test, test.with_extension("arm"))?;
            fs::write(
                &test,
                format!("#!/bin/sh\nexec qemu-arm -L /usr/{} \"$0.arm\" \"$@\"\n", Linux::ARM.gnu),
            )?;
        }
        let report = self.command("make").args(["test", "test64"]).text()?;
        ensure!(report.matches("test OK ***").count() >= 3, "{report}");
        Ok(result)
    }

    fn googletest(&self) -> Result<String> {
        testbed::setup::install_missing(&["googletest"])?;
        // For the comparison, the toolchain file finds clang under our names.
        let mut path = self.path.clone();
        if self.generator == Generator::Llvm {
            for (name, driver) in [("armlet-cc", "clang"), ("armlet-cxx", "clang++")] {
                let script = self.folder.join(name);
                fs::write(
                    &script,
                    format!("#!/bin/sh\nexec {} \"$@\"\n", testbed::llvm_path(driver).display()),
                )?;
                self.command("chmod").arg("+x").arg(script).run()?;
            }
            path = [self.folder.as_os_str(), ":".as_ref(), &path].into_iter().collect();
        }
        let mut configure = self.command("cmake");
        configure.env("PATH", path).args([
            "-G",
            "Ninja",
            "-S",
            GOOGLETEST,
            "-B",
            "build",
            "--toolchain",
        ]);
        configure
            .arg(root().join("toolchains/linux.cmake"))
            .args(["-DBUILD_GMOCK=OFF", "-Dgtest_build_samples=ON"]);
        configure
            .arg(format!(
                "-DCMAKE_BUILD_TYPE={}",
                if self.is_optimised { "Release" } else { "Debug" }
            ))
            .run()?;
        let result = timed(self.command("cmake").args(["--build", "build"]))?;

        let mut samples = files_under(&self.folder.join("build"))?;
        samples.retain(|file| file.to_string_lossy().ends_with("_unittest"));
        ensure!(samples.len() == 10, "googletest has ten samples, not {samples:?}");
        for sample in samples {
            ensure!(Linux::ARM.qemu(120).arg(sample).text()?.contains("[  PASSED  ]"));
        }
        Ok(result)
    }

    fn rust(&self) -> Result<String> {
        let cargo = |subcommand| -> Result<Command> {
            let mut cargo = self.command("cargo");
            match self.generator {
                Generator::Armlet => {
                    _ = rust::allow_build_std(&mut cargo)?.args([
                        "armlet",
                        subcommand,
                        "-Zbuild-std",
                    ])
                }
                Generator::Llvm => cargo = rust::cargo_for_arm(subcommand)?,
            }
            cargo
                .current_dir(programs::workloads().join("rust"))
                .env("CARGO_TARGET_DIR", self.folder);
            cargo
                .env("ARMLET_CACHE", self.folder.join("cache"))
                .args(self.is_optimised.then_some("--release"));
            cargo.arg("--locked");
            Ok(cargo)
        };
        let result = timed(&mut cargo("build")?)?;
        let expected = fs::read_to_string(programs::workloads().join("rust/expected.txt"))?;
        let printed = cargo("run")?.text()?;
        ensure!(printed == expected, "the program printed:\n{printed}");

        ensure!(cargo("test")?.text()?.contains("2 passed"));

        let executable = self.folder.join(rust::LINUX).join(if self.is_optimised {
            "release/sample"
        } else {
            "debug/sample"
        });
        let (_, instructions) = output_and_instructions(Linux::ARM, &executable)?;

        if self.generator == Generator::Armlet {
            // A library that is compiled again replaces its file in the cache.
            let libraries = || -> Result<Vec<u64>> {
                let mut files = files_under(&self.folder.join("cache"))?;
                files.retain(|file| testbed::has_extension(file, "rlib"));
                files.iter().map(|file| Ok(file.metadata()?.ino())).collect()
            };
            let before = libraries()?;
            cargo("rustc")?.args(["--", "-Clink-arg=-s"]).run()?;
            ensure!(
                before.len() > 10 && libraries()? == before,
                "a relink compiled libraries again"
            );
        }
        Ok(format!("{result}; executes {instructions} instructions"))
    }
}
