//! Instances, and how their imports are found.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::{fmt, ptr};

use super::func::HostFunc;
use super::store::{Handle, State, state, state_mut};
use super::{AsContext, Caller, Engine, Error, Func, Global, IntoFunc, Memory, Module, Result};
use super::{Table, TypedFunc, Val, WasmList, sys};
use crate::error::printable;
use crate::wasm::abi::Kind;
use crate::wasm::{FuncType, ImportType};

/// Something that can be imported and exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extern {
    /// A function.
    Func(Func),
    /// A table.
    Table(Table),
    /// A memory.
    Memory(Memory),
    /// A global.
    Global(Global),
}

macro_rules! kinds {
    ($($variant:ident $kind:ident $into:ident $get:ident,)*) => {
        impl Extern {
            $(
                #[doc = concat!("The [`", stringify!($variant), "`], if it is one.")]
                pub fn $into(self) -> Option<$variant> {
                    if let Self::$variant(it) = self { Some(it) } else { None }
                }
            )*

            fn to_raw(self, state: &State) -> Result<sys::Extern> {
                Ok(match self {
                    $(Self::$variant(it) => sys::Extern { kind: Kind::$kind as u32, object: state.address(it.0)?.cast() },)*
                })
            }

            fn from_raw(raw: sys::Extern, state: &State) -> Option<Self> {
                $(if raw.kind == Kind::$kind as u32 {
                    return Some(Self::$variant($variant(state.handle(raw.object.cast())?)));
                })*
                None
            }
        }

        impl Instance {
            $(
                #[doc = concat!("The export of this name, if it is a [`", stringify!($variant), "`].")]
                #[track_caller]
                pub fn $get(&self, store: &impl AsContext, name: &str) -> Option<$variant> {
                    self.get_export(store, name)?.$into()
                }
            )*
        }

        $(impl From<$variant> for Extern {
            fn from(it: $variant) -> Self {
                Self::$variant(it)
            }
        })*
    };
}
kinds! {
    Func Function into_func get_func,
    Table Table into_table get_table,
    Memory Memory into_memory get_memory,
    Global Global into_global get_global,
}

/// A module that has been linked and started, in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance(pub(super) Handle<sys::Instance>);

/// The imports of one instantiation.
struct Supply {
    /// Those that are missing may be WASI's.
    imports: Vec<Option<sys::Extern>>,
    wasi: Option<*mut sys::Wasi>,
    last_asked: usize,
}

unsafe extern "C" fn resolve(supply: *mut c_void, import: *const sys::Import) -> sys::Extern {
    // SAFETY: it is the context that `Instance::link` gave, and one of the module's imports.
    let (supply, index) = unsafe { (&mut *supply.cast::<Supply>(), (*import).index as usize) };
    supply.last_asked = index;
    // SAFETY: the store keeps its WASI.
    let from_wasi = || supply.wasi.map(|wasi| unsafe { sys::armlet_wasi_resolve(wasi, import) });
    supply.imports[index]
        .or_else(from_wasi)
        .unwrap_or(sys::Extern { kind: 0, object: ptr::null_mut() })
}

fn full_name(module: &str, name: &str) -> String {
    printable(format!("`{module}.{name}`").as_bytes())
}

impl Instance {
    /// Links `module` to `imports`, which are in the order of [`Module::imports`], and runs its start function.
    ///
    /// # Errors
    ///
    /// When an import does not fit, a memory or table is larger than the store allows, a segment does not
    /// fit its memory or table, or the start function fails.
    pub fn new(store: &mut impl AsContext, module: &Module, imports: &[Extern]) -> Result<Self> {
        let (wanted, given) = (module.imports().len(), imports.len());
        if wanted != given {
            return Err(Error::new(format!("the module has {wanted} imports, not {given}")));
        }
        let imports = imports.iter().map(|import| import.to_raw(state(store)).map(Some));
        let imports = imports.collect::<Result<_>>()?;
        Self::link(store, module, imports)
    }

    fn link(
        store: &mut impl AsContext,
        module: &Module,
        imports: Vec<Option<sys::Extern>>,
    ) -> Result<Self> {
        let (state, descriptor) = (state_mut(store), module.descriptor());
        state.engine.check_is(module.engine())?;
        // Even an instance that fails may have put its functions in another's table.
        state.modules.insert(descriptor, module.clone());
        let mut supply =
            Supply { imports, wasi: state.wasi.as_ref().map(|wasi| wasi.0), last_asked: 0 };
        let (native, context, mut made) =
            (state.native(), (&raw mut supply).cast(), ptr::null_mut());
        // SAFETY: the imports are in the store, which is borrowed mutably and keeps the module.
        let status = unsafe {
            sys::armlet_wasm_instantiate(native, descriptor, resolve, context, &mut made)
        };
        let state = state_mut(store);
        state.outcome(status).map_err(|error| match status {
            sys::MISSING_IMPORT | sys::WRONG_IMPORT => {
                let ImportType { module, name, .. } = &module.imports()[supply.last_asked];
                Error::new(format!("{error}: {}", full_name(module, name)))
            }
            _ => error,
        })?;
        Ok(Self(state.handle(made).expect("it has been made")))
    }

    /// The export of this name.
    #[track_caller]
    pub fn get_export(&self, store: &impl AsContext, name: &str) -> Option<Extern> {
        let state = state(store);
        // SAFETY: it is in the store, and the name has that length.
        let raw = unsafe {
            sys::armlet_wasm_export(state.expect(self.0), name.as_ptr().cast(), name.len())
        };
        Extern::from_raw(raw, state)
    }

    /// Each export, with its name.
    #[track_caller]
    pub fn exports<'a>(
        &self,
        store: &'a impl AsContext,
    ) -> impl Iterator<Item = (&'a str, Extern)> {
        let state = state(store);
        let instance = state.expect(self.0);
        // SAFETY: it is in the store.
        let module = &state.modules[&unsafe { (*instance).module }];
        (0..).zip(module.exports()).filter_map(move |(index, export)| {
            // SAFETY: likewise.
            let raw = unsafe { sys::armlet_wasm_export_at(instance, index) };
            Some((export.name.as_str(), Extern::from_raw(raw, state)?))
        })
    }

    /// The exported function of this name.
    ///
    /// # Errors
    ///
    /// When there is none, or it has another type.
    pub fn get_typed_func<Params: WasmList, Results: WasmList>(
        &self,
        store: &impl AsContext,
        name: &str,
    ) -> Result<TypedFunc<Params, Results>> {
        state(store).address(self.0)?;
        let missing = || {
            Error::new(format!("the module exports no function `{}`", printable(name.as_bytes())))
        };
        self.get_func(store, name).ok_or_else(missing)?.typed(store)
    }
}

enum Definition<T> {
    InAnyStore(HostFunc<T>),
    InOneStore(Extern),
}

/// Finds imports by their names. Its host functions serve any store of its engine. What it lacks, it
/// looks for in the store's [WASI](super::Store::set_wasi).
///
/// Each method that defines something fails if the name is taken.
pub struct Linker<T> {
    engine: Engine,
    definitions: HashMap<(String, String), Definition<T>>,
}

impl<T: 'static> Linker<T> {
    /// A linker that defines nothing.
    pub fn new(engine: &Engine) -> Self {
        Self { engine: engine.clone(), definitions: HashMap::new() }
    }

    fn add(&mut self, module: &str, name: &str, definition: Definition<T>) -> Result<&mut Self> {
        match self.definitions.entry((module.into(), name.into())) {
            Entry::Vacant(entry) => _ = entry.insert(definition),
            Entry::Occupied(_) => {
                return Err(Error::new(format!("{} is defined already", full_name(module, name))));
            }
        }
        Ok(self)
    }

    /// Defines a host function, as [`Func::wrap`] makes one.
    pub fn func_wrap<Params, Results>(
        &mut self,
        module: &str,
        name: &str,
        body: impl IntoFunc<T, Params, Results>,
    ) -> Result<&mut Self> {
        self.add(module, name, Definition::InAnyStore(body.into_func()))
    }

    /// Defines a host function, as [`Func::new`] makes one.
    pub fn func_new(
        &mut self,
        module: &str,
        name: &str,
        ty: FuncType,
        body: impl Fn(Caller<'_, T>, &[Val], &mut [Val]) -> Result<()> + Send + Sync + 'static,
    ) -> Result<&mut Self> {
        self.add(module, name, Definition::InAnyStore(HostFunc::untyped(ty, body)))
    }

    /// Defines something that is in a store, for the instances of that store.
    pub fn define(
        &mut self,
        module: &str,
        name: &str,
        item: impl Into<Extern>,
    ) -> Result<&mut Self> {
        self.add(module, name, Definition::InOneStore(item.into()))
    }

    /// Defines each export of `instance`, under the name `module`.
    pub fn instance(
        &mut self,
        store: &impl AsContext,
        module: &str,
        instance: Instance,
    ) -> Result<&mut Self> {
        state(store).address(instance.0)?;
        instance
            .exports(store)
            .try_for_each(|(name, item)| self.define(module, name, item).map(drop))?;
        Ok(self)
    }

    /// Links `module`, and runs its start function.
    ///
    /// # Errors
    ///
    /// When an import is not defined, and as [`Instance::new`].
    pub fn instantiate(
        &self,
        store: &mut impl AsContext<Data = T>,
        module: &Module,
    ) -> Result<Instance> {
        state(store).engine.check_is(&self.engine)?;
        let find = |import: &ImportType| {
            let item = match self.definitions.get(&(import.module.clone(), import.name.clone()))? {
                Definition::InAnyStore(function) => function.clone().add_to(store).into(),
                Definition::InOneStore(item) => *item,
            };
            Some(item.to_raw(state(store)))
        };
        let imports =
            module.imports().iter().map(find).map(Option::transpose).collect::<Result<_>>()?;
        Instance::link(store, module, imports)
    }
}

impl<T> fmt::Debug for Linker<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.definitions.keys()).finish()
    }
}
