//! `armlet-cc` and `armlet-cxx`, alone and behind the tools that builds use.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, bail, ensure, files_under, root};

use crate::expect_error;

const CC: &str = env!("CARGO_BIN_EXE_armlet-cc");

pub fn trials() -> Vec<Trial> {
    crate::trials![
        compiles_and_links_several_sources,
        both_routes_give_the_same_files,
        side_files_are_named_for_the_output,
        options_are_honoured,
        options_are_refused_by_name,
        file_scope_assembly_may_need_the_cpu,
        a_named_pipe_is_read_once,
        lto_leaves_other_linker_options,
        frames_are_reported,
        the_rest_goes_to_clang,
        a_failure_leaves_nothing_behind,
        a_killed_compiler_leaves_nothing_behind,
        an_interrupted_compiler_cleans_up_before_it_ends,
        ordinary_commands_start_clang_once,
        a_missing_clang_is_explained,
        stand_ins_for_clang_are_passed_over,
        make_builds_in_parallel,
        cmake_builds_for_linux,
        cmake_builds_the_firmware_example,
        ccache_notices_a_new_clang,
        distcc_compiles_on_a_server,
    ]
}

const SOURCES: &[(&str, &str)] = &[
    ("twice.h", "int twice(int);\n"),
    ("local.h", "__thread int depth;\n"),
    ("twice.c", "#include \"twice.h\"\nint factor = 2;\nint twice(int x) { return factor * x; }\n"),
    ("seven.S", "#define N 7\n.global seven\n.type seven, %function\nseven: mov r0, #N\n bx lr\n"),
    (
        "main.c",
        "#include <stdio.h>\nint twice(int), seven(void);\nint main(void) { printf(\"%d\\n\", twice(seven())); }\n",
    ),
    (
        "throws.cpp",
        "#include <cstdio>\nint main() { try { throw 14; } catch (int n) { std::printf(\"%d\\n\", n); } }\n",
    ),
    (
        "frame.c",
        "void use(char *);\nvoid big(void) { char a[4000]; use(a); }\nvoid grows(int n) { char a[n]; use(a); }\n",
    ),
    ("bad.c", "int bad(void) { return undeclared; }\n"),
];

/// A command line, in a folder that holds [`SOURCES`], with our commands on the PATH.
pub fn shell(folder: &Path, line: &str) -> Result<Command> {
    for (name, text) in SOURCES.iter().filter(|source| !folder.join(source.0).exists()) {
        fs::write(folder.join(name), text)?;
    }
    fs::create_dir_all(folder.join("tmp"))?;
    let mut path = Path::new(CC).with_file_name("").into_os_string();
    path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
    let mut shell = testbed::within(200, "sh");
    shell
        .args(["-ec", line])
        .current_dir(folder)
        .env("PATH", path)
        .env("TMPDIR", folder.join("tmp"));
    shell
        .env("ARMLET_FLAGS", "-verify-machineinstrs")
        .env("ARMLET_CLANG", testbed::llvm_path("clang"));
    Ok(shell)
}

fn prints_14(executable: &Path) -> Result<()> {
    let printed = Linux::ARM.qemu(60).arg(executable).text()?;
    ensure!(printed == "14\n", "{printed}");
    Ok(())
}

/// LLVM's code generator would have written an `.llvm_addrsig` section.
pub fn is_ours(object: &Path) -> Result<()> {
    let bytes = fs::read(object)?;
    let by_llvm = bytes.windows(12).any(|name| name == b"llvm_addrsig");
    ensure!(bytes.starts_with(b"\x7fELF") && !by_llvm, "armlet did not make {}", object.display());
    Ok(())
}

fn has_no_temporaries(folder: &Path) -> Result<bool> {
    Ok(folder.join("tmp").read_dir()?.next().is_none())
}

fn compiles_and_links_several_sources(folder: &Path) -> Result<()> {
    fs::write(folder.join("list"), "main.c 'twice.c'\nseven.S -o \"with space\"")?;
    shell(
        folder,
        "armlet-cc -O2 @list; armlet-cxx throws.cpp; armlet-cc -c main.c twice.c seven.S",
    )?
    .run()?;
    shell(folder, "armlet-cc -mthumb -O1 -S twice.c; armlet-cc main.o twice.s seven.o -o parts")?
        .run()?;
    shell(folder, "armlet-cc main.o seven.o -x c - -o piped < twice.c")?.run()?;
    shell(
        folder,
        "ln -s \"$(command -v armlet-cxx)\" armlet-c++; ./armlet-c++ -O2 throws.cpp -o linked",
    )?
    .run()?;
    for executable in ["with space", "a.out", "parts", "piped", "linked"] {
        prints_14(&folder.join(executable))?;
    }
    ensure!(has_no_temporaries(folder)?);
    is_ours(&folder.join("main.o"))?;
    shell(folder, "$ARMLET_CLANG --target=armv7-linux-gnueabihf -c main.c")?.run()?;
    ensure!(is_ours(&folder.join("main.o")).is_err(), "clang's object passes for ours");
    Ok(())
}

/// `-xc` changes nothing, but takes the command by the plan.
fn both_routes_give_the_same_files(folder: &Path) -> Result<()> {
    for flags in
        ["-MD", "-O2 -g -fPIC -mthumb -MMD -MP -MT x", "-Os -ffunction-sections -fno-pic -MD"]
    {
        let files = |extra| {
            let line = format!(
                "armlet-cc {flags} {extra} -c twice.c -o 'a $b.o'; cat 'a $b.o' 'a $b.d'; rm a*"
            );
            shell(folder, &line)?.run()
        };
        ensure!(files("")? == files("-xc")?, "{flags}");
    }
    Ok(())
}

fn side_files_are_named_for_the_output(folder: &Path) -> Result<()> {
    shell(folder, "mkdir out; armlet-cc -MD -MJ entry --coverage -c twice.c -o out/two.o")?
        .run()?;
    let rule = fs::read_to_string(folder.join("out/two.d"))?;
    ensure!(rule.starts_with("out/two.o: twice.c twice.h"), "{rule}");
    ensure!(folder.join("out/two.gcno").exists());
    ensure!(fs::read_to_string(folder.join("entry"))?.contains(r#""output": "out/two.o""#));
    ensure!(String::from_utf8_lossy(&fs::read(folder.join("out/two.o"))?).contains("out/two.gcda"));
    Ok(())
}

fn options_are_honoured(folder: &Path) -> Result<()> {
    for (flags, expected) in [
        ("-ffunction-sections", ".text.twice"),
        ("-fdata-sections", ".data.factor"),
        ("-fPIC", "R_ARM_GOT_PREL"),
        ("-fno-pic", "R_ARM_MOVW_ABS_NC"),
        ("-Wa,--noexecstack -Wa,-mimplicit-it=always", ".note.GNU-stack"),
        ("-fno-integrated-as -Wa,--defsym,by_gnu_as=1", "by_gnu_as"),
        ("-save-temps", "twice"),
        ("-Wa,-mthumb -Wa,-march=armv7-a -mno-outline -mno-global-merge", "twice"),
        ("-meabi gnu -falign-loops=32", "twice"),
        ("-frecord-gcc-switches", ".GCC.command.line"),
        ("-fstack-size-section", ".stack_sizes"),
        ("-pg -meabi gnu", "__gnu_mcount_nc"),
        ("-femulated-tls -include local.h", "__emutls_v.depth"),
        ("-Wa,-gdwarf-2", ".debug_line"),
        ("-g -gdwarf-aranges", ".debug_aranges"),
        ("-g -fdebug-macro", ".debug_macro"),
        ("-O2 -flto", "twice"),
        ("-O2 -flto=thin -fwhole-program-vtables -Werror", "twice"),
        ("-w -Xlinker -E", "twice"),
        ("--target=arm-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard", "VFPv4-D16"),
    ] {
        let line =
            format!("armlet-cc {flags} -c twice.c -o out.o; arm-linux-gnueabihf-readelf -aW out.o");
        ensure!(shell(folder, &line)?.text()?.contains(expected), "{flags} gave no {expected}");
        is_ours(&folder.join("out.o"))?;
    }
    Ok(())
}

fn a_named_pipe_is_read_once(folder: &Path) -> Result<()> {
    for more in ["", "-MJ commands.json"] {
        let line = format!(
            r#"echo 'int kept; __asm__(".text\\nsdiv r0, r0, r0");' |
                 armlet-cc -mcpu=cortex-a15 {more} -x c -c /dev/stdin -o out.o
               arm-linux-gnueabihf-nm out.o"#
        );
        ensure!(shell(folder, &line)?.text()?.contains("B kept"));
    }
    Ok(())
}

fn lto_leaves_other_linker_options(folder: &Path) -> Result<()> {
    let line = "echo 'int main(void) {}' > main.c
        armlet-cc -flto main.c -Wl,--lto-O2,-Map=main.map,-plugin-opt,O2 -o main";
    shell(folder, line)?.run()?;
    ensure!(folder.join("main.map").exists());
    Ok(())
}

/// clang cannot write such a module as bitcode.
fn file_scope_assembly_may_need_the_cpu(folder: &Path) -> Result<()> {
    let source = r#"__asm__(".globl main; .type main, %function; main: mov r0, #84; mov r1, #6; udiv r0, r0, r1; bx lr");"#;
    fs::write(folder.join("divides.c"), source)?;
    for line in [
        "armlet-cc -mcpu=cortex-a15 -O2 -c divides.c",
        "armlet-cc -mcpu=cortex-a15 -c -x c - -o divides.o <divides.c",
    ] {
        let listing =
            shell(folder, &format!("{line} 2>&1; arm-linux-gnueabihf-objdump -d divides.o"))?
                .text()?;
        ensure!(listing.contains("udiv") && !listing.contains("error"), "{listing}");
    }
    Ok(())
}

fn options_are_refused_by_name(folder: &Path) -> Result<()> {
    for option in [
        "-fsjlj-exceptions",
        "-mabi=apcs-gnu",
        "-fxray-instrument",
        "-mllvm -enable-ipra",
        "-Wa,-L",
        "-gsplit-dwarf=single",
        "-fembed-bitcode",
        "-mharden-sls=all",
        "-fsanitize=null,safe-stack",
    ] {
        expect_error(
            &mut shell(folder, &format!("armlet-cc -g {option} -c twice.c -o out.o"))?,
            option,
        )?;
        ensure!(!folder.join("out.o").exists());
    }
    expect_error(
        &mut shell(folder, "armlet-cc --target=x86_64-linux-gnu -c twice.c")?,
        "32-bit ARM",
    )
}

fn frames_are_reported(folder: &Path) -> Result<()> {
    let table = shell(folder, "armlet-cc -O2 -fstack-usage -c frame.c -o f.o; cat f.su")?.text()?;
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    ensure!(
        rows[0][0] == "frame.c:2:big" && (4000..4040).contains(&rows[0][1].parse::<u32>()?),
        "{table}"
    );
    ensure!(rows[0][2] == "static" && rows[1][2] == "dynamic", "{table}");

    let compile = |flags| format!("armlet-cc -O2 {flags} -c frame.c -o g.o");
    expect_error(
        &mut shell(folder, &compile("-Wframe-larger-than=1000 -Werror"))?,
        "exceeds limit (1000)",
    )?;
    ensure!(!folder.join("g.o").exists());
    let said = |flags| shell(folder, &(compile(flags) + " 2>&1"))?.text();
    ensure!(
        said("-Wframe-larger-than=1000")?.contains("warning: frame.c: in function `big`: stack")
    );
    ensure!(said("-Wframe-larger-than=1000 -Werror -Wno-frame-larger-than")?.is_empty());
    ensure!(said("-Wframe-larger-than=5000 -Werror")?.is_empty());
    Ok(())
}

fn the_rest_goes_to_clang(folder: &Path) -> Result<()> {
    for (line, expected) in [
        ("armlet-cc --version", "clang version"),
        ("armlet-cc --version", "Code generator: armlet"),
        ("armlet-cc -dumpmachine", "armv7-unknown-linux-gnueabihf"),
        ("armlet-cc -E twice.c", "int twice(int);"),
        ("armlet-cc -MM twice.c", "twice.o: twice.c twice.h"),
        ("armlet-cc -MD -MF /dev/stdout -c twice.c -o out.o", "out.o: twice.c twice.h"),
        ("armlet-cc -S -emit-llvm twice.c -o -", "define "),
        ("armlet-cc -v -c twice.c 2>&1", "search starts here"),
        ("armlet-cc -c twice.c -lm 2>&1", "'linker' input unused"),
    ] {
        ensure!(shell(folder, line)?.text()?.contains(expected), "{line}");
    }
    Ok(())
}

fn a_failure_leaves_nothing_behind(folder: &Path) -> Result<()> {
    expect_error(&mut shell(folder, "armlet-cc main.c bad.c twice.c -o out")?, "undeclared")?;
    expect_error(&mut shell(folder, "armlet-cc main.c -o out")?, "undefined reference")?;
    expect_error(&mut shell(folder, "armlet-cc missing.c -o out")?, "missing.c")?;
    expect_error(&mut shell(folder, "armlet-cc -c bad.c -o out")?, "undeclared")?;
    expect_error(&mut shell(folder, "armlet-cc -c bad.c twice.c")?, "undeclared")?;
    ensure!(
        !folder.join("out").exists()
            && !folder.join("bad.o").exists()
            && has_no_temporaries(folder)?
    );
    is_ours(&folder.join("twice.o"))
}

fn eventually(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    for _ in 0..1200 {
        if holds()? {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("gave up waiting until {what}")
}

/// A process that is killed when the test ends.
struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// It waits for its second source, with the object of the first in its temporary folder.
fn waiting_compiler(folder: &Path) -> Result<Background> {
    shell(folder, "")?;
    let mut compiler = Command::new(CC);
    compiler.args(["main.c", "-x", "c", "-"]).current_dir(folder).env("TMPDIR", folder.join("tmp"));
    let compiler = Background(compiler.stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let is_object = |file: &std::path::PathBuf| file.metadata().is_ok_and(|file| file.len() > 0);
    eventually("an object is written", || {
        Ok(files_under(&folder.join("tmp"))?.iter().any(is_object))
    })?;
    Ok(compiler)
}

fn a_killed_compiler_leaves_nothing_behind(folder: &Path) -> Result<()> {
    drop(waiting_compiler(folder)?);
    eventually("the temporary folder is gone", || has_no_temporaries(folder))
}

fn an_interrupted_compiler_cleans_up_before_it_ends(folder: &Path) -> Result<()> {
    let mut compiler = waiting_compiler(folder)?;
    let _still_open = compiler.0.stdin.take();
    shell(folder, &format!("kill -TERM {}", compiler.0.id()))?.run()?;
    let status = compiler.0.wait()?;
    ensure!(status.signal() == Some(15) && has_no_temporaries(folder)?, "{status}");
    Ok(())
}

fn ordinary_commands_start_clang_once(folder: &Path) -> Result<()> {
    let line = r#"
        printf '#!/bin/sh\necho >> starts\nexec "%s" "$@"\n' "$ARMLET_CLANG" > clang; chmod +x clang
        export ARMLET_CLANG=./clang TMPDIR=/nowhere
        armlet-cc -O2 -Wp,-MMD,.twice.d -Wa,-W -meabi gnu -fstack-usage -include twice.h -c twice.c
        armlet-cc -Os -flto -S -x c main.c -o main.s
        TMPDIR=tmp armlet-cc -Wl,-O1 main.s twice.o seven.S -lm
        wc -l < starts; cat .twice.d twice.su"#;
    let printed = shell(folder, line)?.text()?;
    ensure!(
        printed.starts_with("3\ntwice.o: twice.c") && printed.ends_with("static\n"),
        "{printed}"
    );
    is_ours(&folder.join("twice.o"))?;
    prints_14(&folder.join("a.out"))
}

fn a_missing_clang_is_explained(folder: &Path) -> Result<()> {
    expect_error(
        Command::new(CC).arg("a.c").env("PATH", folder).env_remove("ARMLET_CLANG"),
        "apt install clang-22",
    )?;
    expect_error(
        Command::new(CC).arg("a.c").env("ARMLET_CLANG", "no-clang"),
        "ARMLET_CLANG names `no-clang`",
    )
}

fn stand_ins_for_clang_are_passed_over(folder: &Path) -> Result<()> {
    let line = r#"mkdir cache text real; ln -s "$ARMLET_CLANG" real/clang-22; : > text/clang-22
        printf '#!/bin/sh\nexit 1\n' > ccache; chmod +x ccache; ln -s ../ccache cache/clang-22
        ARMLET_CLANG= PATH=cache:text:real:$PATH armlet-cc -c twice.c"#;
    shell(folder, line)?.run()?;
    is_ours(&folder.join("twice.o"))
}

fn make_builds_in_parallel(folder: &Path) -> Result<()> {
    fs::write(folder.join("Makefile"), "main: main.o twice.o seven.o\n")?;
    shell(folder, "make -j4 CC=armlet-cc CFLAGS=-O2")?.run()?;
    is_ours(&folder.join("twice.o"))?;
    prints_14(&folder.join("main"))
}

fn cmake_builds_for_linux(folder: &Path) -> Result<()> {
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(sample C CXX ASM)\nenable_testing()\n\
        add_library(twice SHARED twice.c)\nadd_executable(main main.c seven.S)\n\
        target_link_libraries(main twice)\nadd_executable(throws throws.cpp)\n\
        add_test(NAME main COMMAND main)\nadd_test(NAME throws COMMAND throws)\n\
        set_tests_properties(main throws PROPERTIES PASS_REGULAR_EXPRESSION ^14)\n";
    fs::write(folder.join("CMakeLists.txt"), project)?;
    let line = "cmake -G Ninja --toolchain \"$ROOT/toolchains/linux.cmake\" -DCMAKE_BUILD_TYPE=Release -B build
        cmake --build build; ctest --test-dir build --no-tests=error; cmake --build build";
    let printed = shell(folder, line)?.env("ROOT", root()).text()?;
    ensure!(printed.ends_with("no work to do.\n"), "{printed}");
    is_ours(&folder.join("build/CMakeFiles/throws.dir/throws.cpp.o"))
}

fn cmake_builds_the_firmware_example(folder: &Path) -> Result<()> {
    let line = "cmake -G Ninja --toolchain \"$ROOT/toolchains/cortex-m.cmake\" -S \"$ROOT/examples/systick\" -B build
        cmake --build build";
    shell(folder, line)?.env("ROOT", root()).run()?;
    let printed = crate::boards::boot("mps2-an385", &folder.join("build/systick"))?;
    ensure!(printed.starts_with("10 ticks"), "{printed}");
    Ok(())
}

fn ccache_notices_a_new_clang(folder: &Path) -> Result<()> {
    for check in ["mtime", "%compiler% --version"] {
        let line = r#"
            clang=$ARMLET_CLANG
            export ARMLET_CLANG="$PWD/clang" CCACHE_DIR="$PWD/cache" CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
            install_clang() { printf '#!/bin/sh\nexec "%s" "$@" # %s\n' "$clang" "$1" > clang; chmod +x clang; }
            compile() { ccache armlet-cc -O2 -c twice.c -o twice.o; ccache --print-stats | sed -n 's/^cache_miss.//p'; }
            rm -rf cache; install_clang old; compile; compile; install_clang newer; compile; compile"#;
        let misses = shell(folder, line)?.env("CCACHE_COMPILERCHECK", check).text()?;
        ensure!(misses == "1\n1\n2\n2\n", "with {check}, the misses so far were:\n{misses}");
        is_ours(&folder.join("twice.o"))?;
    }
    Ok(())
}

fn distcc_compiles_on_a_server(folder: &Path) -> Result<()> {
    // Run as root, distccd becomes another user, who must be able to reach all of this.
    let line = "mkdir bin; cp \"$(command -v armlet)\" \"$(command -v armlet-cc)\" bin
        echo \"$PWD/bin/armlet-cc\" > commands; chmod -R a+rX .; chmod a+w tmp";
    shell(folder, line)?.run()?;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut server = Command::new("distccd");
    server.args([
        "--daemon",
        "--no-detach",
        "--no-fork",
        "--log-stderr",
        "--listen=127.0.0.1",
        "--allow=127.0.0.1",
    ]);
    server
        .arg(format!("--port={port}"))
        .env("DISTCC_CMDLIST", folder.join("commands"))
        .env("TMPDIR", folder.join("tmp"));
    let _server = Background(server.stderr(fs::File::create(folder.join("server.log"))?).spawn()?);
    eventually("distccd listens", || Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()))?;

    let mut client = shell(
        folder,
        "for f in main twice; do distcc armlet-cc -O2 -MD -c $f.c -o $f.o; done; armlet-cc main.o twice.o seven.S",
    )?;
    client
        .env("DISTCC_HOSTS", format!("127.0.0.1:{port}"))
        .env("DISTCC_FALLBACK", "0")
        .env("DISTCC_DIR", folder)
        .run()?;
    is_ours(&folder.join("twice.o"))?;
    prints_14(&folder.join("a.out"))
}
