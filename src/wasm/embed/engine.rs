//! Compiling modules into this process.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use super::sys;
use crate::error::{Error, Result};
use crate::wasm::abi::Helper;
use crate::wasm::plan::guarded_size;
use crate::wasm::{Compiled, Config, ExportType, ImportType};
use crate::{Jit, Loaded, Map};

/// A [`Config`] and the core that this process runs on. Clones are cheap, and threads may share one.
#[derive(Clone, Debug)]
pub struct Engine(Arc<(Config, Jit)>);

impl Engine {
    /// An engine that compiles as `config` says.
    ///
    /// # Errors
    ///
    /// When the host is not 32-bit ARM Linux, or the maximum memory size is not allowed.
    pub fn new(config: &Config) -> Result<Self> {
        let mut jit = Jit::new()?;
        guarded_size(config, jit.target(), 16)?;
        jit.search_process(false);
        for helper in Helper::ALL {
            jit.define(helper.declaration().0, sys::address_of(helper));
        }
        Ok(Self(Arc::new((config.clone(), jit))))
    }

    pub(super) fn config(&self) -> &Config {
        &self.0.0
    }

    pub(super) fn jit(&self) -> &Jit {
        &self.0.1
    }

    pub(super) fn check_is(&self, other: &Self) -> Result<()> {
        match Arc::ptr_eq(&self.0, &other.0) {
            true => Ok(()),
            false => Err(Error::invalid("the store belongs to another engine")),
        }
    }
}

/// A compiled module, for any number of instances in any stores of its engine. Clones are cheap.
#[derive(Clone)]
pub struct Module(Arc<Contents>);

struct Contents {
    engine: Engine,
    code: Loaded,
    imports: Vec<ImportType>,
    exports: Vec<ExportType>,
}

impl Module {
    /// Compiles a module in the binary or the text format.
    ///
    /// # Errors
    ///
    /// When it is malformed, invalid or too large, or needs a proposal that armlet does not serve.
    pub fn new(engine: &Engine, input: impl AsRef<[u8]>) -> Result<Self> {
        let (config, jit) = (engine.config(), engine.jit());
        let Compiled { module, imports, exports, .. } =
            Compiled::with_backtraces(input.as_ref(), "wasm", jit.target(), config, true)?;
        let code = jit.load(&module)?;
        Ok(Self(Arc::new(Contents { engine: engine.clone(), code, imports, exports })))
    }

    /// The one that compiled it.
    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// What it needs, in order.
    pub fn imports(&self) -> &[ImportType] {
        &self.0.imports
    }

    /// What its instances offer, in order.
    pub fn exports(&self) -> &[ExportType] {
        &self.0.exports
    }

    /// Its `armlet_wasm_module`.
    pub(super) fn descriptor(&self) -> *const c_void {
        self.0.code.address("wasm_module").expect("every module defines it")
    }

    pub(super) fn map(&self) -> &Map {
        self.0.code.map()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Module");
        fields.field("imports", &self.imports()).field("exports", &self.exports()).finish()
    }
}

/// For a handler of `SIGSEGV` that is installed after the first guarded memory is made, and does not
/// pass signals on to the handler before it. If this gives `true`, the fault was a guest's, and the
/// handler must return at once.
///
/// # Safety
///
/// The arguments must be the handler's second and third.
pub unsafe fn handle_fault(info: *const c_void, context: *mut c_void) -> bool {
    // SAFETY: as the caller promises.
    cfg!(all(target_arch = "arm", target_os = "linux"))
        && unsafe { sys::armlet_wasm_handle_fault(info, context) }
}
