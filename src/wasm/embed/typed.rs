//! Calls whose types Rust checks.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::func::HostFunc;
use super::store::{State, state};
use super::{AsContext, Caller, Error, Func, Result, WasmTy, sys};
use crate::wasm::{FuncType, ValType};

/// The length of the longest tuple below.
const LONGEST: usize = 12;

/// The parameters or results of a function: one [`WasmTy`], or a tuple of up to twelve.
pub trait WasmList: List {}
impl<L: List> WasmList for L {}

pub trait List: Sized {
    const TYPES: &[ValType];
    fn write(self, values: &mut [sys::Value], state: &State) -> Result<()>;
    /// `values` must start with such values, from that store.
    unsafe fn read(values: &[sys::Value], state: &State) -> Self;
}

impl<A: WasmTy> List for A {
    const TYPES: &[ValType] = &[A::TYPE];

    fn write(self, values: &mut [sys::Value], state: &State) -> Result<()> {
        (self,).write(values, state)
    }

    unsafe fn read(values: &[sys::Value], state: &State) -> Self {
        // SAFETY: as the caller promises.
        unsafe { A::from_raw(values[0], state) }
    }
}

/// What a host function may return: a [`WasmList`], or a [`Result`] of one.
pub trait WasmResults: Fallible {}
impl<R: Fallible> WasmResults for R {}

pub trait Fallible {
    type List: List;
    fn into_result(self) -> Result<Self::List>;
}

impl<L: List> Fallible for L {
    type List = L;

    fn into_result(self) -> Result<L> {
        Ok(self)
    }
}

impl<L: List> Fallible for Result<L> {
    type List = L;

    fn into_result(self) -> Result<L> {
        self
    }
}

/// A closure that can be a host function. It takes up to twelve [`WasmTy`]s, after a [`Caller`] if it
/// wants one, and returns [`WasmResults`].
pub trait IntoFunc<T, Params, Results> {
    #[doc(hidden)]
    fn into_func(self) -> HostFunc<T>;
}

fn type_of<Params: List, Results: List>() -> FuncType {
    FuncType::new(Params::TYPES.iter().copied(), Results::TYPES.iter().copied())
}

fn host_function<T, Params: List, Results: Fallible>(
    body: impl Fn(Caller<'_, T>, Params) -> Results + Send + Sync + 'static,
) -> HostFunc<T> {
    let body = move |caller: Caller<'_, T>, values: &mut [sys::Value]| {
        // SAFETY: the run time has checked the signature.
        let (params, contents) =
            (unsafe { Params::read(values, state(&caller)) }, caller.contents());
        let results = body(caller, params).into_result()?;
        // SAFETY: the caller's borrow is over, and the store is still ours.
        results.write(values, &unsafe { contents.as_ref() }.state)
    };
    HostFunc { ty: type_of::<Params, Results::List>(), body: Arc::new(body) }
}

macro_rules! tuples {
    (@one $($ty:ident $n:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        impl<$($ty: WasmTy),*> List for ($($ty,)*) {
            const TYPES: &[ValType] = &[$($ty::TYPE),*];

            fn write(self, values: &mut [sys::Value], state: &State) -> Result<()> {
                $(values[$n] = self.$n.to_raw(state)?;)*
                Ok(())
            }

            unsafe fn read(values: &[sys::Value], state: &State) -> Self {
                // SAFETY: as the caller promises.
                unsafe { ($($ty::from_raw(values[$n], state),)*) }
            }
        }

        impl<T, Body, $($ty: WasmTy,)* Results: WasmResults> IntoFunc<T, ($($ty,)*), Results> for Body
        where
            Body: Fn($($ty),*) -> Results + Send + Sync + 'static,
        {
            fn into_func(self) -> HostFunc<T> {
                host_function(move |_, _params: ($($ty,)*)| self($(_params.$n),*))
            }
        }

        impl<T, Body, $($ty: WasmTy,)* Results: WasmResults> IntoFunc<T, (Caller<'_, T>, $($ty,)*), Results> for Body
        where
            Body: Fn(Caller<'_, T>, $($ty),*) -> Results + Send + Sync + 'static,
        {
            fn into_func(self) -> HostFunc<T> {
                host_function(move |caller, _params: ($($ty,)*)| self(caller, $(_params.$n),*))
            }
        }
    };
    ([$($done:tt)*]) => { tuples!(@one $($done)*); };
    ([$($done:tt)*] $ty:ident $n:tt $($rest:tt)*) => {
        tuples!(@one $($done)*);
        tuples!([$($done)* $ty $n] $($rest)*);
    };
}
tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// A [`Func`] whose type is known.
pub struct TypedFunc<Params, Results>(Func, PhantomData<fn(Params) -> Results>);

impl<Params: WasmList, Results: WasmList> TypedFunc<Params, Results> {
    pub(super) fn new(function: Func, ty: &FuncType) -> Result<Self> {
        match type_of::<Params, Results>() {
            wanted if wanted == *ty => Ok(Self(function, PhantomData)),
            wanted => Err(Error::new(format!("the function is {ty}, not {wanted}"))),
        }
    }

    /// Calls it.
    ///
    /// # Errors
    ///
    /// When it traps or exits, a host function fails, or it or an argument belongs to another store.
    pub fn call(&self, store: &mut impl AsContext, params: Params) -> Result<Results> {
        let mut values = [sys::Value::ZERO; LONGEST];
        params.write(&mut values, state(store))?;
        // SAFETY: `new` has checked the types.
        unsafe {
            self.0.call_unchecked(store, &mut values)?;
            Ok(Results::read(&values, state(store)))
        }
    }

    /// The same function with no type.
    pub fn func(&self) -> Func {
        self.0
    }
}

impl<Params, Results> Copy for TypedFunc<Params, Results> {}

impl<Params, Results> Clone for TypedFunc<Params, Results> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Params, Results> fmt::Debug for TypedFunc<Params, Results> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
