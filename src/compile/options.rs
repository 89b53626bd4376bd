//! What a compilation is asked to do, and what it reports.

use std::path::PathBuf;

use crate::ir::{Align, FramePointer};
use crate::target::{OptLevel, Relocation, TargetSpec};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    #[default]
    Object,
    Assembly,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    /// The input has not been through an optimiser, so it goes through armlet's.
    pub optimize: bool,
    pub file_type: FileType,
    /// 0 means one for each core.
    pub threads: usize,
    /// `None` leaves it to the module's flags.
    pub relocation: Option<Relocation>,
    /// The name by which the object refers to the file that has most of its debug information.
    pub split_dwarf_file: Option<String>,
    /// Where a command writes that file, if not under that name.
    #[doc(hidden)]
    pub split_dwarf_output: Option<std::path::PathBuf>,
    /// For the functions that do not say.
    pub frame_pointer: Option<FramePointer>,
    /// Each loop of an optimised function starts at a multiple of this.
    pub loop_align: Align,
    /// `-Og`: optimise only in ways that keep each variable visible.
    pub is_for_debugging: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// The other choices about sections.
    pub sections: crate::output::SectionOptions,
    /// `None` does so for a module that rustc wrote.
    pub traps_unreachable: Option<bool>,
    /// Where `.include` and `.incbin` look for a file, after the current folder.
    pub include_folders: Vec<PathBuf>,
    pub target: TargetSpec,
    /// Fills [`Report::frames`].
    pub frame_sizes: bool,
    pub inspection: Inspection,
}

/// The switches for looking into the compiler. What they print is gathered in [`Report::log`].
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// Runs the verifier after each pass on ir, and the allocation checker.
    pub verify: bool,
    /// In a debug build, leaves the work of each fast path to its general path.
    pub skips_fast_paths: bool,
    pub time_passes: bool,
    pub stats: bool,
    pub print_after: Vec<String>,
    pub print_after_all: bool,
    /// Prints only these functions, unless it is empty.
    pub print_functions: Vec<String>,
    /// Optional passes to leave out.
    pub disabled_passes: Vec<String>,
    /// If given, all other optional passes are left out.
    pub only_passes: Option<Vec<String>>,
    /// Only this many steps run at the level that was asked for, and the rest at the other one.
    /// See [`super::step_at`].
    pub limit: Option<usize>,
    /// Fills [`Report::explanation`] for the function of this name.
    pub explain: Option<String>,
    /// Where the command writes that.
    pub explanation_path: Option<PathBuf>,
}

/// The stack that one function claims.
#[derive(Clone, Debug)]
pub struct FrameSize {
    pub function: Vec<u8>,
    /// Its file and line, if the module's debug metadata gives them.
    pub place: Option<(Vec<u8>, u32)>,
    pub bytes: u32,
    /// It claims more as it runs.
    pub is_dynamic: bool,
}

#[derive(Clone, Debug)]
pub struct Warning {
    /// What clang's `-W` options call it.
    pub group: &'static str,
    pub message: String,
}

/// What a compilation gives beside its output.
#[derive(Debug, Default)]
pub struct Report {
    /// The name of the source file, as the module states it.
    pub source_name: Vec<u8>,
    /// In module order.
    pub frames: Vec<FrameSize>,
    /// In module order.
    pub warnings: Vec<Warning>,
    /// With [`Inspection::limit`], the name of each function that the input defines.
    pub functions: Vec<Vec<u8>>,
    /// Listings, times and counts, for standard error.
    pub log: String,
    /// The contents of the file that [`Options::split_dwarf_file`] names.
    pub split_dwarf: Option<Vec<u8>>,
    /// An HTML page that shows one function after each pass.
    pub explanation: Option<String>,
}
