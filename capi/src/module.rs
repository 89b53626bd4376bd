//! Modules, their symbols, and the start and end of a function.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

use armlet::{Block, Builder, Compiler, Data, Symbol, Target, Value, Variable};

use crate::codes::decode;
use crate::{Handles, Result, array, boxed, guarded, present, succeeds, text};

thread_local! {
    /// The compiler that this thread used last, whose buffers are warm.
    static SPARE: Cell<Option<Box<Compiler>>> = const { Cell::new(None) };
}

pub struct Module {
    /// It borrows `module` and `compiler`, which nothing else touches while it exists.
    builder: Option<(Builder<'static>, NonNull<Compiler>)>,
    module: NonNull<armlet::Module>,
    pub(crate) names: Names,
    /// The first mistake that the builder itself never saw.
    pub(crate) mistake: Option<String>,
}

pub(crate) struct Names {
    pub symbols: Handles<Symbol>,
    pub values: Handles<Value>,
    pub blocks: Handles<Block>,
    pub variables: Handles<Variable>,
}

impl Default for Names {
    /// C has one type for all handles, so each kind has a range of its own.
    fn default() -> Self {
        Self {
            values: Handles::after(0),
            blocks: Handles::after(1 << 30),
            variables: Handles::after(2 << 30),
            symbols: Handles::after(3 << 30),
        }
    }
}

impl Module {
    pub(crate) fn new(target: Target) -> Self {
        Self::holding(armlet::Module::new(target), Names::default())
    }

    fn holding(module: armlet::Module, names: Names) -> Self {
        Self {
            builder: None,
            module: NonNull::from(Box::leak(Box::new(module))),
            names,
            mistake: None,
        }
    }

    pub(crate) fn fork(&mut self) -> Self {
        let names = Names { symbols: self.names.symbols.clone(), ..Names::default() };
        Self::holding(self.inner().fork(), names)
    }

    /// Leaves an empty module in its place.
    pub(crate) fn take(&mut self) -> Result<armlet::Module> {
        if self.builder.is_some() {
            return Err("a function is being built".into());
        }
        let empty = armlet::Module::new(self.inner().target());
        Ok(std::mem::replace(self.inner(), empty))
    }

    pub(crate) fn inner(&mut self) -> &mut armlet::Module {
        match &mut self.builder {
            Some((builder, _)) => builder.module(),
            // SAFETY: we own the module, and no builder borrows it.
            None => unsafe { self.module.as_mut() },
        }
    }

    pub(crate) fn building(&mut self) -> Result<(&mut Builder<'static>, &mut Names)> {
        let (builder, _) = self.builder.as_mut().ok_or("no function has been begun")?;
        Ok((builder, &mut self.names))
    }

    fn begin(&mut self, function: u32) -> Result<()> {
        if self.builder.is_some() {
            return Err("another function is being built".into());
        }
        let function = self.names.symbols.get(function)?;
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        let mut compiler = NonNull::from(Box::leak(spare.unwrap_or_default()));
        // SAFETY: both stay in place, and are reached only through the builder, until `end`.
        let builder = unsafe { compiler.as_mut().build(self.module.as_mut(), function) };
        // SAFETY: there is no builder.
        self.builder = Some((builder.inspect_err(|_| unsafe { give_back(compiler) })?, compiler));
        self.mistake = None;
        Ok(())
    }

    /// Hands the builder, if there is one, to `last_use`.
    fn end<T>(&mut self, last_use: impl FnOnce(Builder<'_>) -> T) -> Option<T> {
        let (builder, compiler) = self.builder.take()?;
        let outcome = last_use(builder);
        // SAFETY: the builder is gone.
        unsafe { give_back(compiler) };
        self.names.values.clear();
        self.names.blocks.clear();
        self.names.variables.clear();
        Some(outcome)
    }
}

/// `compiler` must be a leaked box that nothing borrows.
unsafe fn give_back(compiler: NonNull<Compiler>) {
    // SAFETY: as the caller promises.
    let compiler = unsafe { Box::from_raw(compiler.as_ptr()) };
    _ = SPARE.try_with(|spare| spare.set(Some(compiler)));
}

impl Drop for Module {
    fn drop(&mut self) {
        self.end(|_| {});
        // SAFETY: it is the box that `new` leaked, and no builder borrows it now.
        drop(unsafe { Box::from_raw(self.module.as_ptr()) });
    }
}

#[repr(C)]
pub struct Signature {
    params: *const u32,
    param_count: usize,
    results: *const u32,
    result_count: usize,
    flags: u32,
}

const VARIADIC: u32 = 1;
const RETURNS_TWICE: u32 = 2;
/// The upper half of the flags is how much stack is reserved.
const RESERVED_STACK_SHIFT: u32 = 16;

pub(crate) unsafe fn signature(signature: Option<&Signature>) -> Result<armlet::Signature> {
    let &Signature { params, param_count, results, result_count, flags } = present(signature)?;
    // SAFETY: the caller passes arrays of these lengths.
    let codes = unsafe { [array(params, param_count)?, array(results, result_count)?] };
    let [params, results] =
        codes.map(|codes| codes.iter().map(|&code| decode(code)).collect::<Result<Vec<_>>>());
    if flags & !(VARIADIC | RETURNS_TWICE | u32::MAX << RESERVED_STACK_SHIFT) != 0 {
        return Err(format!("{flags:#x} are not the flags of any signature").into());
    }
    let mut signature = armlet::Signature::new(&params?, &results?);
    if flags & VARIADIC != 0 {
        signature = signature.variadic();
    }
    if flags & RETURNS_TWICE != 0 {
        signature = signature.returning_twice();
    }
    Ok(signature.reserving_stack((flags >> RESERVED_STACK_SHIFT) as u16))
}

fn new_symbol(
    module: Option<&mut Module>,
    add: impl FnOnce(&mut armlet::Module) -> Result<Symbol>,
) -> u32 {
    guarded(0, || {
        let module = present(module)?;
        let symbol = add(module.inner())?;
        Ok(module.names.symbols.add_once(symbol))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_module_new(
    triple: *const c_char,
    cpu: *const c_char,
    features: *const c_char,
) -> Option<Box<Module>> {
    boxed(|| Ok(Module::new(unsafe { Target::new(text(triple)?, text(cpu)?, text(features)?) }?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_module_free(_: Option<Box<Module>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_set_level(module: Option<&mut Module>, level: u32) -> bool {
    succeeds(|| {
        present(module)?.inner().set_level(decode(level)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_declare_function(
    module: Option<&mut Module>,
    name: *const c_char,
    types: Option<&Signature>,
) -> u32 {
    new_symbol(module, |module| unsafe {
        Ok(module.declare_function(text(name)?, &signature(types)?)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_import_function(
    module: Option<&mut Module>,
    name: *const c_char,
    types: Option<&Signature>,
) -> u32 {
    new_symbol(module, |module| unsafe {
        Ok(module.import_function(text(name)?, &signature(types)?)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_import_data(
    module: Option<&mut Module>,
    name: *const c_char,
) -> u32 {
    new_symbol(module, |module| Ok(module.import_data(unsafe { text(name) }?)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_define_data(
    module: Option<&mut Module>,
    name: *const c_char,
    bytes: *const c_void,
    size: u32,
    align: u32,
    is_writable: bool,
) -> u32 {
    new_symbol(module, |module| {
        let data = match is_writable {
            true if bytes.is_null() => Data::zeroed(size),
            true => Data::mutable(unsafe { array(bytes.cast(), size as usize) }?),
            false => Data::constant(unsafe { array(bytes.cast(), size as usize) }?),
        };
        Ok(module.define_data(unsafe { text(name) }?, data.aligned(align))?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_write_address(
    module: Option<&mut Module>,
    data: u32,
    offset: u32,
    to: u32,
    addend: i32,
) -> bool {
    succeeds(|| {
        let module = present(module)?;
        let (data, to) = (module.names.symbols.get(data)?, module.names.symbols.get(to)?);
        Ok(module.inner().write_address(data, offset, to, addend)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_make_private(module: Option<&mut Module>, symbol: u32) -> bool {
    succeeds(|| {
        let module = present(module)?;
        let symbol = module.names.symbols.get(symbol)?;
        Ok(module.inner().make_private(symbol)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_supply_helper(module: Option<&mut Module>, function: u32) -> bool {
    succeeds(|| {
        let module = present(module)?;
        let function = module.names.symbols.get(function)?;
        Ok(module.inner().supply_helper(function)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_find_symbol(
    module: Option<&mut Module>,
    name: *const c_char,
) -> u32 {
    new_symbol(module, |module| {
        let name = unsafe { text(name) }?;
        Ok(module.symbol(name).ok_or_else(|| format!("the module has no {name:?}"))?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_begin(module: Option<&mut Module>, function: u32) -> bool {
    succeeds(|| present(module)?.begin(function))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_finish(module: Option<&mut Module>) -> bool {
    succeeds(|| {
        let module = present(module)?;
        let mistake = module.mistake.take();
        let outcome = module.end(|builder| match mistake {
            Some(mistake) => Err(mistake),
            None => builder.finish().map_err(|error| {
                // The line that called the builder is one of ours, which would not help.
                let message = error.to_string();
                message[message.find("in function").unwrap_or(0)..].to_owned()
            }),
        });
        Ok(outcome.ok_or("no function has been begun")??)
    })
}
