//! Functions: calling one, and making one of a closure.

use std::ffi::{CStr, CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::store::{Contents, Handle, HostFailure, state, state_mut};
use super::{AsContext, Caller, Error, IntoFunc, Result, TypedFunc, Val, WasmList, sys};
use crate::wasm::FuncType;

/// It gets the arguments in an array, and puts the results there.
type Body<T> = dyn Fn(Caller<'_, T>, &mut [sys::Value]) -> Result<()> + Send + Sync;

/// A host function that is in no store yet. When its body succeeds, the results fit its type.
pub struct HostFunc<T> {
    pub(super) ty: FuncType,
    pub(super) body: Arc<Body<T>>,
}

impl<T> Clone for HostFunc<T> {
    fn clone(&self) -> Self {
        Self { ty: self.ty.clone(), body: self.body.clone() }
    }
}

impl<T: 'static> HostFunc<T> {
    pub(super) fn untyped(
        ty: FuncType,
        body: impl Fn(Caller<'_, T>, &[Val], &mut [Val]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let own = ty.clone();
        let body = move |caller: Caller<'_, T>, values: &mut [sys::Value]| {
            let contents = caller.contents();
            // SAFETY: the run time has checked the signature, and zero is a value of every type.
            let read = |(&raw, &ty)| unsafe { Val::from_raw(raw, ty, state(&caller)) };
            let params: Vec<_> = values.iter().zip(own.params()).map(read).collect();
            let mut results: Vec<_> =
                std::iter::repeat(&sys::Value::ZERO).zip(own.results()).map(read).collect();
            body(caller, &params, &mut results)?;
            // SAFETY: the caller's borrow is over, and the store is still ours.
            let state = &unsafe { contents.as_ref() }.state;
            for ((raw, result), &ty) in values.iter_mut().zip(results).zip(own.results()) {
                *raw = result.to_raw(ty, state)?;
            }
            Ok(())
        };
        Self { ty, body: Arc::new(body) }
    }

    pub(super) fn add_to(self, store: &mut impl AsContext<Data = T>) -> Func {
        let letters = CString::new(self.ty.letters()).expect("no letter is a NUL");
        let (contents, state) = (store.contents(), state_mut(store));
        let binding = state.keep(Binding { function: self, letters, contents });
        let binding = state.expect(binding);
        Func(state.keep(sys::Function {
            code: ptr::null(),
            key: 0,
            // SAFETY: it has just been made.
            signature: unsafe { (*binding).letters.as_ptr() },
            call: dispatch::<T>,
            context: binding.cast(),
            instance: ptr::null_mut(),
        }))
    }
}

struct Binding<T> {
    function: HostFunc<T>,
    letters: CString,
    contents: NonNull<Contents<T>>,
}

/// No panic may pass through a guest, so one is caught here and resumed where the guest was called.
unsafe extern "C" fn dispatch<T>(
    binding: *mut c_void,
    instance: *mut sys::Instance,
    values: *mut sys::Value,
) -> sys::Status {
    // SAFETY: it is the context that `add_to` gave.
    let Binding { function: HostFunc { ty, body }, contents, .. } =
        unsafe { &*binding.cast::<Binding<T>>() };
    // SAFETY: every call has an array with that room, and borrows the store mutably.
    let (caller, values) = unsafe {
        (Caller::new(*contents, instance), std::slice::from_raw_parts_mut(values, room_for(ty)))
    };
    let failure = match catch_unwind(AssertUnwindSafe(|| body(caller, values))) {
        Ok(Ok(())) => return sys::OK,
        Ok(Err(error)) => HostFailure::Error(error),
        Err(payload) => HostFailure::Panic(payload),
    };
    // SAFETY: the caller's borrow is over.
    unsafe { (*contents.as_ptr()).state.failure = Some(failure) };
    sys::HOST_ERROR
}

fn room_for(ty: &FuncType) -> usize {
    ty.params().len().max(ty.results().len())
}

/// A function in a store: a guest's, or the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Func(pub(super) Handle<sys::Function>);

impl Func {
    /// A host function whose type is that of a closure. See [`IntoFunc`].
    pub fn wrap<T: 'static, Params, Results>(
        store: &mut impl AsContext<Data = T>,
        body: impl IntoFunc<T, Params, Results>,
    ) -> Self {
        body.into_func().add_to(store)
    }

    /// A host function of any type. `body` gets the arguments, and results to overwrite.
    pub fn new<T: 'static>(
        store: &mut impl AsContext<Data = T>,
        ty: FuncType,
        body: impl Fn(Caller<'_, T>, &[Val], &mut [Val]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        HostFunc::untyped(ty, body).add_to(store)
    }

    /// Its type.
    #[track_caller]
    pub fn ty(&self, store: &impl AsContext) -> FuncType {
        // SAFETY: it is in the store, and its signature is a C string.
        FuncType::from_letters(
            unsafe { CStr::from_ptr((*state(store).expect(self.0)).signature) }.to_bytes(),
        )
    }

    /// The same function, to call with no more checks of types.
    ///
    /// # Errors
    ///
    /// When it has another type, or belongs to another store.
    pub fn typed<Params: WasmList, Results: WasmList>(
        &self,
        store: &impl AsContext,
    ) -> Result<TypedFunc<Params, Results>> {
        state(store).address(self.0)?;
        TypedFunc::new(*self, &self.ty(store))
    }

    /// Calls it, and overwrites `results`.
    ///
    /// # Errors
    ///
    /// When it traps or exits, a host function fails, the values do not fit its type, or it or one of
    /// them belongs to another store.
    pub fn call(
        &self,
        store: &mut impl AsContext,
        params: &[Val],
        results: &mut [Val],
    ) -> Result<()> {
        state(store).address(self.0)?;
        let ty = self.ty(store);
        if (params.len(), results.len()) != (ty.params().len(), ty.results().len()) {
            let (params, results) = (params.len(), results.len());
            return Err(Error::new(format!(
                "{params} arguments and {results} results do not fit {ty}"
            )));
        }
        let mut values = vec![sys::Value::ZERO; room_for(&ty)];
        for ((raw, param), &ty) in values.iter_mut().zip(params).zip(ty.params()) {
            *raw = param.to_raw(ty, state(store))?;
        }
        // SAFETY: the arguments have been checked.
        unsafe { self.call_unchecked(store, &mut values) }?;
        for ((result, raw), &ty) in results.iter_mut().zip(values).zip(ty.results()) {
            // SAFETY: the function has put its results there.
            *result = unsafe { Val::from_raw(raw, ty, state(store)) };
        }
        Ok(())
    }

    /// `values` must hold arguments that fit its type, from this store, and have room for its results.
    pub(super) unsafe fn call_unchecked(
        &self,
        store: &mut impl AsContext,
        values: &mut [sys::Value],
    ) -> Result<()> {
        let function = state(store).address(self.0)?;
        // SAFETY: as the caller promises; and the store is borrowed mutably.
        let status = unsafe { sys::armlet_wasm_call(function, values.as_mut_ptr()) };
        state_mut(store).outcome(status)
    }
}
