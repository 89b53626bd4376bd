//! Real programs: a published library and a workload for it, linked into one module.

use std::fs;
use std::path::{Path, PathBuf};

use testbed::{
    Linux, Result, Run, cache, clang_flags, ensure, files_under, in_parallel, llvm, rust,
};

pub struct Program {
    pub name: &'static str,
    /// A file or a crate in `xtask/workloads`.
    workload: &'static str,
    /// The crate that ships the library's sources, and the folder in it.
    library: Option<(&'static str, &'static str)>,
    /// Files in that folder. `sub/*.c` is all of a kind in one folder.
    sources: &'static str,
    flags: &'static str,
    /// More flags to build it as WebAssembly, if it is measured so.
    wasi_flags: Option<&'static str>,
}

const ALONE: Program =
    Program { name: "", workload: "", library: None, sources: "", flags: "", wasi_flags: None };

const PROGRAMS: &[Program] = &[
    Program {
        name: "lua",
        workload: "lua.c",
        library: Some(("lua-src@551.1.1", "lua-5.4.9")),
        sources: "*.c",
        flags: "-Dluai_makeseed(L)=0 -Dl_randomizePivot()=0",
        wasi_flags: None,
    },
    Program {
        name: "sqlite",
        workload: "sqlite.c",
        library: Some(("libsqlite3-sys@0.41.0", "sqlite3")),
        sources: "sqlite3.c",
        flags: "-DSQLITE_OMIT_LOAD_EXTENSION",
        wasi_flags: Some(
            "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_WAL -DSQLITE_TEMP_STORE=3 -D_WASI_EMULATED_MMAN \
             -lwasi-emulated-mman -D_WASI_EMULATED_GETPID -lwasi-emulated-getpid",
        ),
    },
    Program {
        name: "zlib",
        workload: "zlib.c",
        library: Some((testbed::ZLIB, "src/zlib")),
        sources: "*.c",
        flags: "-DHAVE_UNISTD_H",
        wasi_flags: Some(""),
    },
    Program {
        name: "zstd",
        workload: "zstd.c",
        library: Some(("zstd-sys@2.2.1", "zstd/lib")),
        sources: "common/*.c compress/*.c decompress/*.c",
        flags: "-DZSTD_TRACE=0 -DZSTD_NO_INTRINSICS",
        wasi_flags: Some(""),
    },
    Program {
        name: "meshopt",
        workload: "meshopt.cpp",
        library: Some(("meshopt@0.7.0", "vendor/src")),
        sources: "*.cpp",
        flags: "-DNDEBUG -ffp-contract=off -fno-exceptions",
        wasi_flags: Some(""),
    },
    Program { name: "stl", workload: "stl.cpp", ..ALONE },
    Program {
        name: "quickjs",
        workload: "quickjs.c",
        library: Some(("rquickjs-sys@0.15.0", "quickjs")),
        sources: "quickjs.c dtoa.c libregexp.c libunicode.c",
        flags: "-DNDEBUG -D_GNU_SOURCE -ffp-contract=off",
        wasi_flags: None,
    },
    Program {
        name: "bzip2",
        workload: "bzip2.c",
        library: Some(("bzip2-sys@0.1.13", "bzip2-1.0.8")),
        sources: "blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c",
        flags: "-DBZ_NO_STDIO",
        wasi_flags: None,
    },
    Program {
        name: "webp",
        workload: "webp.c",
        library: Some(("libwebp-sys@0.14.5", "vendor")),
        sources: "src/dec/*.c src/dsp/*.c src/enc/*.c src/utils/*.c sharpyuv/*.c",
        flags: "-DNDEBUG -ffp-contract=off",
        wasi_flags: None,
    },
    Program {
        name: "xxhash",
        workload: "xxhash.c",
        library: Some(("xxhash-c-sys@0.8.7", "src/c")),
        sources: "xxhash.c",
        flags: "",
        wasi_flags: None,
    },
    Program { name: "threaded", workload: "threaded.c", ..ALONE },
    Program { name: "loops", workload: "loops.c", ..ALONE },
    Program { name: "rust", workload: "rust", ..ALONE },
];

/// The programs in a list such as `lua,zlib`, or all that `target` can have.
pub fn chosen(names: Option<&str>, target: Linux) -> Result<Vec<&'static Program>> {
    let fits = |program: &&Program| program.name != "rust" || target.triple == rust::LINUX;
    let Some(names) = names else { return Ok(PROGRAMS.iter().filter(fits).collect()) };
    let find = |name| {
        let all: Vec<&str> = PROGRAMS.iter().map(|program| program.name).collect();
        let found = PROGRAMS.iter().find(|program| program.name == name);
        found.ok_or_else(|| testbed::anyhow!("no program `{name}`: there are {}", all.join(", ")))
    };
    names.split(',').map(find).collect()
}

pub fn workloads() -> PathBuf {
    testbed::root().join("xtask/workloads")
}

fn library_folder((package, folder): (&str, &str)) -> Result<PathBuf> {
    Ok(cache::crate_sources(package)?.join(folder))
}

impl Program {
    pub fn is_a_crate(&self) -> bool {
        workloads().join(self.workload).is_dir()
    }

    pub fn sources_and_flags(&self) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let folder = self.library.map_or(Ok(workloads()), library_folder)?;
        let mut sources = vec![workloads().join(self.workload)];
        for pattern in self.sources.split_whitespace() {
            sources.extend(matching(&folder.join(pattern))?);
        }
        let flags = self.flags.split_whitespace().map(String::from);
        Ok((sources, flags.chain([format!("-I{}", folder.display())]).collect()))
    }

    /// The program for WASI, if it is measured so.
    pub fn for_wasi(&self) -> Result<Option<PathBuf>> {
        let Some(wasi_flags) = self.wasi_flags else { return Ok(None) };
        let (sources, flags) = self.sources_and_flags()?;
        let stamp = cache::stamp((fs::read(&sources[0])?, &sources, &flags, wasi_flags));
        let module = cache::entry(&format!("programs/{}-{stamp}.wasm", self.name), |out| {
            let mut clang = testbed::clang_for(&sources[0]);
            clang.args("--target=wasm32-wasi --sysroot=/usr -O2 -w --no-wasm-opt".split(' '));
            clang.args(&flags).args(&sources).args(wasi_flags.split_whitespace());
            clang.args(["-Wl,--strip-all,-z,stack-size=262144", "-o"]).arg(out).run().map(drop)
        });
        module.map(Some)
    }

    /// The whole program as one bitcode file. `level` is the first of a mode.
    pub fn module(&self, target: Linux, level: &str) -> Result<PathBuf> {
        let workload = workloads().join(self.workload);
        if self.is_a_crate() {
            return rust_module(&workload, target, level);
        }
        let texts = [fs::read(&workload)?, fs::read(workloads().join("sample.h"))?];
        let stamp = cache::stamp((texts, self.library, self.sources, self.flags));
        cache::entry(&format!("programs/{}-{stamp}/{}-{level}.bc", self.name, target.name), |out| {
            let (sources, flags) = self.sources_and_flags()?;
            let scratch = testbed::scratch()?;
            let numbered: Vec<_> = sources.iter().enumerate().collect();
            let parts = in_parallel(&numbered, |&(number, source)| {
                let part = scratch.path().join(format!("{number}.bc"));
                target.clang(source, &part).args(clang_flags(level)).args(&flags).run()?;
                Ok(part)
            });
            let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
            llvm("llvm-link").args(parts).arg("-o").arg(out).run().map(drop)
        })
    }
}

fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let (Some(folder), true) =
        (pattern.parent(), pattern.file_stem().is_some_and(|stem| stem == "*"))
    else {
        return Ok(vec![pattern.into()]);
    };
    let mut files = files_under(folder)?;
    files.retain(|file| file.parent() == Some(folder) && file.extension() == pattern.extension());
    ensure!(!files.is_empty(), "nothing matches {}", pattern.display());
    Ok(files)
}

/// A crate with all that it depends on, `std` too, joined by rustc's own link-time optimisation.
fn rust_module(project: &Path, target: Linux, level: &str) -> Result<PathBuf> {
    ensure!(target.triple == rust::LINUX, "the Rust program is built for arm and thumb only");
    let is_raw = level.starts_with("raw");
    let texts = [fs::read(project.join("src/main.rs"))?, fs::read(project.join("Cargo.lock"))?];
    cache::entry(
        &format!("programs/rust-{}/{}-{level}.bc", cache::stamp(texts), target.name),
        |out| {
            let scratch = testbed::scratch()?;
            let mut cargo = rust::cargo_for_arm("rustc")?;
            cargo
                .current_dir(project)
                .env("CARGO_TARGET_DIR", scratch.path())
                .args(["--locked", "--release"]);
            cargo
                .env("CARGO_PROFILE_RELEASE_LTO", "fat")
                .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", if is_raw { "2" } else { &level[1..2] });
            cargo.env("CARGO_PROFILE_RELEASE_DEBUG", level.ends_with('g').to_string());
            let thumb = (target.name == "thumb").then_some("-Ctarget-feature=+thumb-mode");
            let flags: Vec<_> =
                thumb.into_iter().chain(is_raw.then_some("-Cno-prepopulate-passes")).collect();
            cargo.env("RUSTFLAGS", flags.join(" "));
            cargo.arg("--").arg(format!("--emit=llvm-bc={}", out.display())).run().map(drop)
        },
    )
}
