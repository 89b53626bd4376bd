//! What a language's run time needs of a module and of a map.

use std::ffi::c_void;

use armlet::{Frame, Map};

use crate::codes::decode;
use crate::module::{Module, Signature, signature};
use crate::outputs::{Write, deliver};
use crate::{array, boxed, guarded, present, succeeds};

type ReadWord = unsafe extern "C" fn(context: *mut c_void, address: u32) -> u32;

#[unsafe(no_mangle)]
pub extern "C" fn armlet_supports(module: Option<&mut Module>, capability: u32) -> bool {
    guarded(false, || Ok(present(module)?.inner().target().supports(decode(capability)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_module_new_pinned(like: Option<&mut Module>) -> Option<Box<Module>> {
    boxed(|| Ok(Module::new(present(like)?.inner().target().with_pinned_register())))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_set_trap_handler(module: Option<&mut Module>, handler: u32) -> bool {
    succeeds(|| {
        let module = present(module)?;
        let handler = module.names.symbols.get(handler)?;
        Ok(module.inner().set_trap_handler(handler)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_record_frames(module: Option<&mut Module>) -> bool {
    succeeds(|| present(module).map(|module| module.inner().record_frames()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_argument_bytes(types: Option<&Signature>) -> u32 {
    guarded(0, || Ok(unsafe { signature(types) }?.argument_bytes()))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_fork(module: Option<&mut Module>) -> Option<Box<Module>> {
    boxed(|| Ok(present(module)?.fork()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_join(module: *mut Module, fork: *mut Module) -> bool {
    succeeds(|| {
        if module == fork {
            return Err("a module cannot be joined to itself".into());
        }
        // SAFETY: the caller gives up the fork, which is another object than the module.
        let (module, fork) =
            unsafe { (module.as_mut(), fork.as_mut().map(|it| Box::from_raw(it))) };
        Ok(present(module)?.inner().join(present(fork)?.take()?)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_caller(
    map: Option<&Map>,
    frame: Option<&mut Frame>,
    read: Option<ReadWord>,
    context: *mut c_void,
) -> bool {
    guarded(false, || {
        let (frame, read) = (present(frame)?, present(read)?);
        let caller = present(map)?.caller(*frame, |address| unsafe { read(context, address) });
        Ok(caller.map(|caller| *frame = caller).is_some())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_function_at(
    map: Option<&Map>,
    address: u32,
    write: Option<Write>,
    context: *mut c_void,
) -> bool {
    guarded(false, || {
        let (name, write) = (present(map)?.function_at(address), present(write)?);
        Ok(name.map(|name| unsafe { write(context, name.as_ptr(), name.len()) }).is_some())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_write(
    map: Option<&Map>,
    write: Option<Write>,
    context: *mut c_void,
) -> bool {
    unsafe { deliver(write, context, || Ok(present(map)?.to_bytes())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_read(bytes: *const u8, size: usize) -> Option<Box<Map>> {
    boxed(|| Ok(Map::from_bytes(unsafe { array(bytes, size) }?)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_map_free(_: Option<Box<Map>>) {}
