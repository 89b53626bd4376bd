//! The builder's methods. Each looks its handles up, calls the method, and numbers the result.

use armlet::{Bounds, Builder, Type, Value};

use crate::codes::{decode, decode_access, encode};
use crate::module::{Module, Names, Signature, signature};
use crate::{Result, array, caught, guarded, present};

/// Runs one step of building. A failure is kept for `armlet_finish`, and gives 0.
fn step<T: Default>(
    module: Option<&mut Module>,
    name: &str,
    work: impl FnOnce(&mut Builder<'static>, &mut Names) -> Result<T>,
) -> T {
    guarded(T::default(), || {
        let module = present(module)?;
        let (builder, names) = module.building()?;
        let block = builder.current_block();
        caught(|| work(builder, names)).inspect_err(|error| {
            module.mistake.get_or_insert_with(|| format!("{block:?}: `{name}`: {error}"));
        })
    })
}

unsafe fn values(names: &Names, first: *const u32, count: usize) -> Result<Vec<Value>> {
    // SAFETY: the caller passes that many.
    unsafe { array(first, count) }?.iter().map(|&value| names.values.get(value)).collect()
}

#[repr(C)]
pub struct Case {
    key: i64,
    to: u32,
}

/// How an argument of each kind looks in C, and what it means.
macro_rules! argument {
    (type value) => {
        u32
    };
    (type block) => {
        u32
    };
    (type variable) => {
        u32
    };
    (type symbol) => {
        u32
    };
    (type code) => {
        u32
    };
    (type access) => {
        u32
    };
    (type $plain:tt) => {
        $plain
    };
    ($names:ident, $name:ident: value) => {
        $names.values.get($name)?
    };
    ($names:ident, $name:ident: block) => {
        $names.blocks.get($name)?
    };
    ($names:ident, $name:ident: variable) => {
        $names.variables.get($name)?
    };
    ($names:ident, $name:ident: symbol) => {
        $names.symbols.get($name)?
    };
    ($names:ident, $name:ident: code) => {
        decode($name)?
    };
    ($names:ident, $name:ident: access) => {
        decode_access($name)?
    };
    ($names:ident, $name:ident: $plain:tt) => {
        $name
    };
}

/// Defines each C function as a call of one method, whose result joins the handles named.
macro_rules! methods {
    ($($c:ident = $method:ident($($name:ident: $kind:tt),*) $(.$first:tt)? $(-> $handles:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $c(
            module: Option<&mut Module>,
            $($name: argument!(type $kind)),*
        ) $(-> methods!(@handle $handles))? {
            step(module, stringify!($c), |builder, _names| {
                let _made = builder.$method($(argument!(_names, $name: $kind)),*) $(.$first)?;
                Ok(methods!(@number _names _made $($handles)?))
            })
        }
    )*};
    (@handle $handles:ident) => { u32 };
    (@number $names:ident $made:ident) => { () };
    (@number $names:ident $made:ident blocks) => { $names.blocks.add_once($made) };
    (@number $names:ident $made:ident $handles:ident) => { $names.$handles.add($made) };
}

methods! {
    armlet_param = param(n: usize) -> values;
    armlet_variadic_arguments = variadic_arguments() -> values;
    armlet_int = constant(ty: code, number: i64) -> values;
    armlet_float = constant(ty: code, number: f64) -> values;
    armlet_address = address(symbol: symbol) -> values;
    armlet_unary = unary(op: code, a: value) -> values;
    armlet_binary = binary(op: code, a: value, b: value) -> values;
    armlet_fused_mul_add = fused_mul_add(a: value, b: value, c: value) -> values;
    armlet_overflowing = overflowing(op: code, a: value, b: value).0 -> values;
    armlet_compare = compare(condition: code, a: value, b: value) -> values;
    armlet_select = select(condition: value, yes: value, no: value) -> values;
    armlet_cast = cast(op: code, a: value, to: code) -> values;
    armlet_result = result(first: value, n: usize) -> values;

    armlet_flush_subnormals = flush_subnormals(is_allowed: bool);
    armlet_splat = splat(ty: code, element: value) -> values;
    armlet_extract_lane = extract_lane(vector: value, lane: u32) -> values;
    armlet_insert_lane = insert_lane(vector: value, lane: u32, element: value) -> values;
    armlet_swizzle = swizzle(table: value, indices: value) -> values;
    armlet_reduce = reduce(op: code, vector: value) -> values;

    armlet_stack_slot = stack_slot(size: u32, align: u32) -> values;
    armlet_grow_stack = grow_stack(size: value) -> values;
    armlet_load = load_with(ty: code, address: value, offset: i32, access: access) -> values;
    armlet_store = store_with(value: value, address: value, offset: i32, access: access);
    armlet_copy_memory = copy_memory(to: value, from: value, len: value);
    armlet_fill_memory = fill_memory(to: value, byte: value, len: value);
    armlet_atomic = atomic(op: code, address: value, value: value, ordering: code) -> values;
    armlet_compare_exchange =
        compare_exchange(address: value, expected: value, new: value, ordering: code).0 -> values;
    armlet_fence = fence(ordering: code);

    armlet_new_variable = variable(ty: code) -> variables;
    armlet_get = get(variable: variable) -> values;
    armlet_set = set(variable: variable, value: value);
    armlet_phi = phi(block: block, ty: code) -> values;
    armlet_add_incoming = add_incoming(phi: value, from: block, value: value);

    armlet_new_block = block() -> blocks;
    armlet_current_block = current_block() -> blocks;
    armlet_enter = enter(block: block);
    armlet_mark_cold = mark_cold(block: block);
    armlet_set_position = set_position(position: u32);
    armlet_jump = jump(to: block);
    armlet_branch = branch(condition: value, yes: block, no: block);
    armlet_trap = trap(code: u32);
    armlet_trap_if = trap_if(condition: value, code: u32);
    armlet_unreachable = unreachable();

    armlet_pinned = pinned() -> values;
    armlet_swap_pinned = swap_pinned(new: value) -> values;
    armlet_limit_stack = limit_stack(offset: i32, code: u32);
    armlet_check_bounds = check_bounds(index: value, size: u32);
}

fn set_bounds(module: Option<&mut Module>, name: &str, bounds: Bounds, code: u32) {
    step(module, name, |builder, _| {
        builder.set_bounds(bounds, code);
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_set_fixed_bounds(
    module: Option<&mut Module>,
    size: u32,
    guard: u32,
    code: u32,
) {
    set_bounds(module, "armlet_set_fixed_bounds", Bounds::guarded(size, guard), code);
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_set_growing_bounds(
    module: Option<&mut Module>,
    offset: i32,
    least: u32,
    code: u32,
) {
    set_bounds(module, "armlet_set_growing_bounds", Bounds::growing(offset, least), code);
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_is_ended(module: Option<&mut Module>) -> bool {
    step(module, "armlet_is_ended", |builder, _| Ok(builder.is_ended()))
}

#[unsafe(no_mangle)]
pub extern "C" fn armlet_type_of(
    module: Option<&mut Module>,
    value: u32,
    out: Option<&mut u32>,
) -> bool {
    guarded(false, || {
        let (builder, names) = present(module)?.building()?;
        let ty = builder.type_of(names.values.get(value)?).ok_or("the value has no type")?;
        *present(out)? = encode(ty)?;
        Ok(true)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_vector(
    module: Option<&mut Module>,
    ty: u32,
    lanes: *const u32,
    count: usize,
) -> u32 {
    step(module, "armlet_vector", |builder, names| {
        let vector = builder.vector(decode::<Type>(ty)?, &unsafe { values(names, lanes, count) }?);
        Ok(names.values.add(vector))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_shuffle(
    module: Option<&mut Module>,
    a: u32,
    b: u32,
    lanes: *const u8,
    count: usize,
) -> u32 {
    step(module, "armlet_shuffle", |builder, names| {
        let vector = builder
            .shuffle(names.values.get(a)?, names.values.get(b)?, unsafe { array(lanes, count) }?);
        Ok(names.values.add(vector))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_switch(
    module: Option<&mut Module>,
    value: u32,
    cases: *const Case,
    count: usize,
    default: u32,
) {
    step(module, "armlet_switch", |builder, names| {
        let cases = unsafe { array(cases, count) }?
            .iter()
            .map(|case| Ok((case.key, names.blocks.get(case.to)?)));
        builder.switch(
            names.values.get(value)?,
            &cases.collect::<Result<Vec<_>>>()?,
            names.blocks.get(default)?,
        );
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_return(
    module: Option<&mut Module>,
    results: *const u32,
    count: usize,
) {
    step(module, "armlet_return", |builder, names| {
        builder.ret(&unsafe { values(names, results, count) }?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_call(
    module: Option<&mut Module>,
    callee: u32,
    args: *const u32,
    count: usize,
) -> u32 {
    step(module, "armlet_call", |builder, names| {
        let result =
            builder.call(names.symbols.get(callee)?, &unsafe { values(names, args, count) }?);
        Ok(names.values.add(result))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_tail_call(
    module: Option<&mut Module>,
    callee: u32,
    args: *const u32,
    count: usize,
) {
    step(module, "armlet_tail_call", |builder, names| {
        builder.tail_call(names.symbols.get(callee)?, &unsafe { values(names, args, count) }?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_call_indirect(
    module: Option<&mut Module>,
    types: Option<&Signature>,
    callee: u32,
    args: *const u32,
    count: usize,
) -> u32 {
    step(module, "armlet_call_indirect", |builder, names| {
        let (types, args) = unsafe { (signature(types)?, values(names, args, count)?) };
        let result = builder.call_indirect(&types, names.values.get(callee)?, &args);
        Ok(names.values.add(result))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn armlet_tail_call_indirect(
    module: Option<&mut Module>,
    types: Option<&Signature>,
    callee: u32,
    args: *const u32,
    count: usize,
) {
    step(module, "armlet_tail_call_indirect", |builder, names| {
        let (types, args) = unsafe { (signature(types)?, values(names, args, count)?) };
        builder.tail_call_indirect(&types, names.values.get(callee)?, &args);
        Ok(())
    });
}
