//! Listings, objects, flat code and the JIT.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use armlet::{Flat, Jit, Loaded, Map, Segment};

use crate::codes::{decode, encode};
use crate::module::Module;
use crate::{Result, boxed, guarded, present, succeeds, text};

pub type Write = unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, size: usize);
type Resolve =
    unsafe extern "C" fn(context: *mut c_void, name: *const c_char, address: &mut u32) -> bool;
type VisitTrap = unsafe extern "C" fn(context: *mut c_void, address: u32, code: u32);
type VisitRelocation = unsafe extern "C" fn(context: *mut c_void, relocation: &Relocation);

#[repr(C)]
pub struct SegmentInfo {
    bytes: *const u8,
    byte_count: u32,
    size: u32,
    align: u32,
}

#[repr(C)]
pub struct Relocation {
    segment: u32,
    offset: u32,
    elf_type: u32,
    import: *const c_char,
    base: u32,
    addend: i32,
}

pub unsafe fn deliver(
    write: Option<Write>,
    context: *mut c_void,
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> bool {
    succeeds(|| {
        let bytes = make()?;
        unsafe { present(write)?(context, bytes.as_ptr(), bytes.len()) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_print(
    module: Option<&mut Module>,
    write: Option<Write>,
    context: *mut c_void,
) -> bool {
    unsafe { deliver(write, context, || Ok(present(module)?.building()?.0.to_string().into())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_write_object(
    module: Option<&mut Module>,
    write: Option<Write>,
    context: *mut c_void,
) -> bool {
    unsafe { deliver(write, context, || Ok(present(module)?.inner().to_object()?)) }
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_flat_new(module: Option<&mut Module>) -> Option<Box<Flat>> {
    boxed(|| Ok(present(module)?.inner().to_flat()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_flat_free(_: Option<Box<Flat>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_flat_segment(flat: Option<&Flat>, segment: u32) -> SegmentInfo {
    guarded(SegmentInfo { bytes: ptr::null(), byte_count: 0, size: 0, align: 0 }, || {
        let (flat, segment) = (present(flat)?, decode(segment)?);
        let (bytes, size, align) = (flat.bytes(segment), flat.size(segment), flat.align(segment));
        Ok(SegmentInfo { bytes: bytes.as_ptr(), byte_count: bytes.len() as u32, size, align })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_flat_place(
    flat: Option<&mut Flat>,
    text: u32,
    data: u32,
    resolve: Option<Resolve>,
    context: *mut c_void,
) -> bool {
    let resolve = |name: &str| {
        let (name, mut address) = (CString::new(name).ok()?, 0);
        unsafe { resolve?(context, name.as_ptr(), &mut address) }.then_some(address)
    };
    succeeds(|| Ok(present(flat)?.place(text, data, resolve)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_flat_relocations(
    flat: Option<&Flat>,
    visit: Option<VisitRelocation>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        for found in present(flat)?.relocations() {
            let import = found.import().map(CString::new).transpose()?;
            let relocation = Relocation {
                segment: encode(found.segment())?,
                offset: found.offset(),
                elf_type: found.elf_type(),
                import: import.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
                base: encode(found.base().unwrap_or(Segment::Text))?,
                addend: found.addend(),
            };
            unsafe { present(visit)?(context, &relocation) };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_flat_map(flat: Option<&Flat>) -> Option<&Map> {
    flat.map(Flat::map)
}

fn answer(found: Option<u32>, out: Option<&mut u32>) -> bool {
    if let (Some(found), Some(out)) = (found, out) {
        *out = found;
    }
    found.is_some()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_address(
    map: Option<&Map>,
    name: *const c_char,
    address: Option<&mut u32>,
) -> bool {
    guarded(false, || Ok(answer(present(map)?.address(unsafe { text(name) }?), address)))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_map_trap_code(
    map: Option<&Map>,
    address: u32,
    code: Option<&mut u32>,
) -> bool {
    guarded(false, || Ok(answer(present(map)?.trap_code(address), code)))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_map_position(
    map: Option<&Map>,
    address: u32,
    position: Option<&mut u32>,
) -> bool {
    guarded(false, || Ok(answer(present(map)?.position(address), position)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_map_traps(
    map: Option<&Map>,
    visit: Option<VisitTrap>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        let visit = present(visit)?;
        present(map)?.traps().for_each(|trap| unsafe { visit(context, trap.address, trap.code) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_new() -> Option<Box<Jit>> {
    boxed(|| Ok(Jit::new()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_free(_: Option<Box<Jit>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_module_new(jit: Option<&Jit>, is_thumb: bool) -> Option<Box<Module>> {
    boxed(|| {
        let target = present(jit)?.target();
        Ok(Module::new(if is_thumb { target.thumb()? } else { target }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_jit_define(
    jit: Option<&mut Jit>,
    name: *const c_char,
    address: *const c_void,
) -> bool {
    succeeds(|| {
        present(jit)?.define(unsafe { text(name) }?, address);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_search_process(jit: Option<&mut Jit>, is_allowed: bool) -> bool {
    succeeds(|| present(jit).map(|jit| jit.search_process(is_allowed)))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_write_perf_map(jit: Option<&mut Jit>) -> bool {
    succeeds(|| Ok(present(jit)?.write_perf_map()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_jit_load(
    jit: Option<&Jit>,
    module: Option<&mut Module>,
) -> Option<Box<Loaded>> {
    boxed(|| Ok(present(jit)?.load(present(module)?.inner())?))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_loaded_free(_: Option<Box<Loaded>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_loaded_address(
    loaded: Option<&Loaded>,
    name: *const c_char,
) -> *const c_void {
    guarded(ptr::null(), || {
        let name = unsafe { text(name) }?;
        Ok(present(loaded)?
            .address(name)
            .ok_or_else(|| format!("the module defines no {name:?}"))?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_loaded_map(loaded: Option<&Loaded>) -> Option<&Map> {
    loaded.map(Loaded::map)
}
