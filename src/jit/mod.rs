//! Running a module in this process.
//!
//! A load places the module's flat code in pages that are written first and made executable after.
//! So no page is ever both, and code that is running is never touched. A large load has pages of its
//! own, and small ones are `shared`.

#[cfg(all(target_arch = "arm", target_os = "linux"))]
mod helpers;
mod host;
mod shared;
#[cfg_attr(all(target_arch = "arm", target_os = "linux"), path = "linux.rs")]
#[cfg_attr(not(all(target_arch = "arm", target_os = "linux")), path = "elsewhere.rs")]
mod system;

use std::ffi::c_void;
use std::fs::File;
use std::io::Write;

use foldhash::HashMap;

use crate::error::{Error, Result, printable};
use crate::flat::{Map, Segment};
use crate::module::Module;
use crate::target::Target;
use shared::{OpenPage, Slot};
use system::Pages;

/// Makes modules callable, on an ARM Linux host.
///
/// Any number of threads may load through one at once.
///
/// ```no_run
/// use armlet::{Compiler, Jit, Module, Signature, Type};
/// extern "C" fn log(number: i32) {
///     println!("{number}");
/// }
/// let mut jit = Jit::new()?;
/// jit.define("log", log as *const _);
///
/// let mut module = Module::new(jit.target());
/// let signature = Signature::new(&[Type::I32], &[]);
/// let log = module.import_function("log", &signature)?;
/// let log_square = module.declare_function("log_square", &signature)?;
/// let mut compiler = Compiler::new();
/// let mut b = compiler.build(&mut module, log_square)?;
/// let x = b.param(0);
/// let square = b.mul(x, x);
/// b.tail_call(log, &[square]);
/// b.finish()?;
///
/// let code = jit.load(&module)?;
/// // SAFETY: the type matches the signature, and `code` outlives the call.
/// let log_square: extern "C" fn(i32) = unsafe { code.function("log_square") }.unwrap();
/// log_square(12);
/// # Ok::<(), armlet::Error>(())
/// ```
#[derive(Debug)]
pub struct Jit {
    target: Target,
    imports: HashMap<Box<str>, u32>,
    searches_process: bool,
    perf_map: Option<File>,
    open_page: OpenPage,
}

impl Jit {
    /// A JIT for the core that this process runs on.
    ///
    /// # Errors
    ///
    /// When the host is not 32-bit ARM Linux.
    pub fn new() -> Result<Self> {
        let target = system::core()?.target()?;
        Ok(Self {
            target,
            imports: HashMap::default(),
            searches_process: true,
            perf_map: None,
            open_page: OpenPage::default(),
        })
    }

    /// All that this core can do, as A32 code. [`Target::thumb`] gives the same as Thumb-2.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Supplies an import to the modules that are loaded from now on: a function or data of the
    /// host, or of code that was loaded earlier.
    pub fn define(&mut self, name: &str, address: *const c_void) {
        self.imports.insert(name.into(), address.expose_provenance() as u32);
    }

    /// Chooses whether an import that [`Self::define`] did not supply is looked for in the process,
    /// by `dlsym`. It is at first. Turn that off for code that may call only what you give it.
    pub fn search_process(&mut self, is_allowed: bool) {
        self.searches_process = is_allowed;
    }

    /// Names the functions that are loaded from now on in `/tmp/perf-PID.map`, where `perf` looks.
    ///
    /// # Errors
    ///
    /// When the file cannot be opened.
    pub fn write_perf_map(&mut self) -> Result<()> {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let file = system::open_to_append(&path);
        self.perf_map =
            Some(file.map_err(|cause| Error::io(format_args!("cannot open {path}"), &cause))?);
        Ok(())
    }

    /// Places a module in executable memory.
    ///
    /// An import is looked for among those of [`Self::define`], and then
    /// [in the process](Self::search_process). The helpers that generated code calls (division,
    /// conversions, `memmove`) are built in, and no definition of the same name replaces one.
    ///
    /// # Errors
    ///
    /// When [`Module::to_flat`] fails, the module needs more than this core has, an import is not
    /// found, or the system refuses the memory.
    pub fn load(&self, module: &Module) -> Result<Loaded> {
        host::check(module.ir.target, self.target)?;
        let mut flat = module.to_flat()?;
        let align = flat.align(Segment::Text).max(flat.align(Segment::Data));
        let mut home = match self.open_page.reserve(&flat)? {
            Some(slot) => Home::Shared(slot),
            None => {
                Home::Own(Pages::new(flat.size(Segment::Text), flat.size(Segment::Data), align)?)
            }
        };
        let (text, data) = match &home {
            Home::Shared(slot) => slot.addresses(),
            Home::Own(pages) => pages.addresses(),
        };
        flat.place_with_helpers([text, data], |name, is_helper| self.resolve(name, is_helper))?;
        let (text, data) = (flat.bytes(Segment::Text), flat.bytes(Segment::Data));
        match &mut home {
            Home::Shared(slot) => slot.fill(text, data)?,
            Home::Own(pages) => pages.fill(text, data)?,
        }

        let map = flat.into_map();
        if let Some(mut file) = self.perf_map.as_ref() {
            let line = |(name, start, size)| format!("{start:x} {size:x} {}\n", printable(name));
            // One write, so that the lines of two threads do not mix.
            let lines: String = map.functions().map(line).collect();
            file.write_all(lines.as_bytes())
                .map_err(|cause| Error::io("cannot write the perf map", &cause))?;
        }
        Ok(Loaded { map, _home: home })
    }

    fn resolve(&self, name: &str, is_helper: bool) -> Option<u32> {
        if is_helper && let Some(address) = system::find_helper(name) {
            return Some(address);
        }
        let in_process = || system::find_helper(name).or_else(|| system::find_symbol(name));
        self.imports.get(name).copied().or_else(|| self.searches_process.then(in_process)?)
    }
}

/// A module in executable memory, from [`Jit::load`]. Dropping it frees the code and the data.
#[derive(Debug)]
pub struct Loaded {
    map: Map,
    _home: Home,
}

#[derive(Debug)]
enum Home {
    Own(Pages),
    Shared(Slot),
}

impl Loaded {
    /// The address of a function or of data that the module defines.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.map.address(name).map(|address| std::ptr::with_exposed_provenance(address as usize))
    }

    /// A function, as a pointer of the type `F`.
    ///
    /// # Safety
    ///
    /// `F` must be an `extern "C" fn` type that matches the function's signature, and the function
    /// must be sound to call as one. No call may start or be running once `self` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const c_void>(), "F must be a function pointer") };
        // SAFETY: the caller vouches that `F` is a pointer to such a function.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    /// Where its traps and positions are, for a signal handler.
    pub fn map(&self) -> &Map {
        &self.map
    }
}
