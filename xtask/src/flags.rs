//! The command line of `cargo xtask`.

use std::path::PathBuf;

xflags::xflags! {
    /// armlet's development tasks. Each first installs the Debian packages that are missing.
    cmd xtask {
        /// Only install those packages.
        cmd setup {}

        /// Run the tests.
        cmd test {
            /// Only those with this in their name.
            optional filter: String
        }

        /// Measure armlet and its code on real programs, beside LLVM's.
        cmd bench {
            /// Only these programs, such as lua,zlib.
            optional --only programs: String
            /// Some of time,memory,instructions,branches,accesses,cycles,out-of-order,size.
            optional --columns columns: String
            /// Some of llc-O2,llc-O0,globalisel,clang-O2.
            optional --against compilers: String
            /// Only the exact counts, against llc at the same level.
            optional --quick
            /// Time the reading of text, not bitcode.
            optional --text
            /// arm (the default), thumb, v8, v6 or v5.
            optional --target name: String
            /// Only this mode: clang's level and ours, as in O2:O2. O0g:O0 adds -g, raw:opt is our
            /// optimiser against LLVM's, O2:build is armlet-cc against clang, O2:wasm is WebAssembly,
            /// and Os:firmware is code and frames for a Cortex-M4 against clang and GCC.
            optional --mode mode: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
            /// More flags for it.
            optional --flags flags: String
        }

        /// Compile the inputs of LLVM's own ARM tests: each compiles, or gets a documented refusal.
        cmd llvm-tests {
            /// Only those with this in their name.
            optional filter: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Build armlet for ARM, and test it there: the JIT, the examples and the C interface.
        cmd on-arm {}

        /// Time the builder beside Cranelift's, which is built on first use.
        cmd cranelift {}

        /// Check the size of a JIT user's ARM program, and its memory over 100,000 rounds.
        cmd footprint {}

        /// Show where armlet's code executes more instructions than llc's.
        cmd hot {
            /// Programs of the benchmark, such as lua,zlib.
            required programs: String
            /// Show the whole of this function. A part of its name will do.
            optional function: String
            /// How many of the worst functions to list (15).
            optional --functions count: usize
            /// How many of the worst blocks to show (8).
            optional --blocks count: usize
            /// arm (the default), thumb, v8, v6 or v5.
            optional --target name: String
            /// clang's level and ours, O2:O2 by default. O0g:O0 adds -g.
            optional --mode mode: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
            /// More flags for it.
            optional --flags flags: String
        }

        /// Show where armlet's code takes more bytes than llc's.
        cmd size {
            /// Programs of the benchmark, such as lua,zlib.
            required programs: String
            /// Show both listings of this function.
            optional function: String
            /// How many of the worst functions to list (15).
            optional --functions count: usize
            /// thumb (the default), or any other target.
            optional --target name: String
            /// clang's level and ours, Os:O2 by default.
            optional --mode mode: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Build and test real projects with armlet-cc and cargo armlet.
        cmd builds {
            /// Some of zlib, cmake and rust.
            repeated projects: String
            /// Only debug, or only release.
            optional --profile name: String
            /// Build each with plain clang or cargo too.
            optional --compare
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Build musl, BusyBox and the Linux kernel with armlet-cc, and boot them to the shell.
        cmd linux {
            /// Some of a32 and t32.
            repeated kernels: String
            /// Keep what the last run has built.
            optional --resume
            /// How many files to compile at once, by default one for each core.
            optional --jobs count: usize
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Build FreeRTOS with CMSIS's headers by armlet-cc, and run it on QEMU's Cortex-M boards.
        cmd firmware {
            /// Some of m0, m4 and m33.
            repeated cores: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Try every option of clang, to find any that armlet-cc would drop without a word.
        cmd options {}

        /// Check that time and memory grow in step with the size of machine-generated shapes.
        cmd growth {
            /// Only the shapes with this in their name.
            optional filter: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Fuzz the readers, the assembler and the builder with cargo-fuzz.
        cmd fuzz {
            /// Some of bitcode, text, assembler and builder.
            repeated fuzzers: String
            /// How long each runs (20).
            optional --minutes count: u32
        }

        /// Plant bugs in a copy of the source, one at a time, and see that the tests catch each.
        cmd plant {
            /// Only the bugs with this in their description or their check.
            optional filter: String
        }

        /// Compare what random programs print with LLVM's answer, and reduce those that differ.
        cmd differential {
            /// csmith for C, or tangle for IR that C never gives.
            required generator: String
            /// A range, 1-100 by default.
            optional --seeds range: String
            /// Some of arm,thumb,v8,v6,v5.
            optional --target names: String
            /// Pairs of clang's level and ours, O0:O0,O2:O2 by default.
            optional --modes modes: String
            /// Keep a failing module as it is.
            optional --no-reduce
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Shrink a module that armlet fails on, or a whole program that it gets wrong.
        cmd reduce {
            required module: PathBuf
            /// O0, or O2 (the default).
            optional --level level: String
            /// What it runs on: arm (the default), thumb, v8, v6 or v5.
            optional --target name: String
            /// The binary to use, in place of a fresh release build.
            optional --armlet path: PathBuf
        }

        /// Succeed if a program behaves otherwise than by llc. `reduce` calls this.
        cmd is-miscompiled {
            required module: PathBuf
            required --level level: String
            required --target name: String
            required --armlet path: PathBuf
        }
    }
}
