//! The helpers that generated code calls.
//!
//! `dlsym` does not see those that are linked statically, so they are named here. Naming the ones of
//! libm also keeps that library in the process, where `dlsym` finds the rest of it.

use std::ffi::c_void;

macro_rules! linked {
    ($find:ident: $($name:ident)*) => {
        fn $find(name: &str) -> Option<*const c_void> {
            // Only their addresses are taken, so their true signatures do not matter.
            #[link(name = "m")]
            unsafe extern "C" {
                $(fn $name();)*
            }
            match name {
                $(stringify!($name) => Some($name as *const c_void),)*
                _ => None,
            }
        }
    };
}

linked! {
    find_arithmetic:
    __aeabi_idiv __aeabi_uidiv __aeabi_idivmod __aeabi_uidivmod __aeabi_ldivmod __aeabi_uldivmod
    __aeabi_lmul __aeabi_llsl __aeabi_llsr __aeabi_lasr __clzsi2 __clzdi2 __ctzsi2 __ctzdi2
    __aeabi_fadd __aeabi_fsub __aeabi_fmul __aeabi_fdiv
    __aeabi_dadd __aeabi_dsub __aeabi_dmul __aeabi_ddiv
    __aeabi_fcmpeq __aeabi_fcmplt __aeabi_fcmple __aeabi_fcmpgt __aeabi_fcmpge __aeabi_fcmpun
    __aeabi_dcmpeq __aeabi_dcmplt __aeabi_dcmple __aeabi_dcmpgt __aeabi_dcmpge __aeabi_dcmpun
    __aeabi_f2iz __aeabi_f2uiz __aeabi_f2lz __aeabi_f2ulz __aeabi_f2d
    __aeabi_d2iz __aeabi_d2uiz __aeabi_d2lz __aeabi_d2ulz __aeabi_d2f
    __aeabi_i2f __aeabi_ui2f __aeabi_l2f __aeabi_ul2f
    __aeabi_i2d __aeabi_ui2d __aeabi_l2d __aeabi_ul2d
    __gnu_h2f_ieee __gnu_f2h_ieee __powisf2 __powidf2
    ceil ceilf floor floorf trunc truncf round roundf rint rintf sqrt sqrtf
    fma fmaf fmax fmaxf fmin fminf fmod fmodf sin sinf cos cosf exp expf log logf pow powf
}

// For cores without `ldrex`. These are libgcc's.
#[cfg(target_env = "gnu")]
linked! {
    find_atomic:
    __sync_synchronize
    __sync_val_compare_and_swap_1 __sync_val_compare_and_swap_2 __sync_val_compare_and_swap_4
    __sync_lock_test_and_set_1 __sync_lock_test_and_set_2 __sync_lock_test_and_set_4
    __sync_fetch_and_add_1 __sync_fetch_and_add_2 __sync_fetch_and_add_4
    __sync_fetch_and_sub_1 __sync_fetch_and_sub_2 __sync_fetch_and_sub_4
    __sync_fetch_and_and_1 __sync_fetch_and_and_2 __sync_fetch_and_and_4
    __sync_fetch_and_nand_1 __sync_fetch_and_nand_2 __sync_fetch_and_nand_4
    __sync_fetch_and_or_1 __sync_fetch_and_or_2 __sync_fetch_and_or_4
    __sync_fetch_and_xor_1 __sync_fetch_and_xor_2 __sync_fetch_and_xor_4
}

pub fn find(name: &str) -> Option<*const c_void> {
    // Not every C library has these two.
    extern "C" fn roundeven(number: f64) -> f64 {
        number.round_ties_even()
    }
    extern "C" fn roundevenf(number: f32) -> f32 {
        number.round_ties_even()
    }
    match name {
        "roundeven" => Some(roundeven as *const c_void),
        "roundevenf" => Some(roundevenf as *const c_void),
        "memcpy" => Some(libc::memcpy as *const c_void),
        "memmove" => Some(libc::memmove as *const c_void),
        "memset" => Some(libc::memset as *const c_void),
        #[cfg(target_env = "gnu")]
        _ if name.starts_with("__sync_") => find_atomic(name),
        _ => find_arithmetic(name),
    }
}
