//! Building one module's functions on several threads.

use super::{Module, Shard};
use crate::error::{Error, Result};

impl Module {
    /// A module in which another thread can give bodies to the functions that are declared so far.
    /// It takes the same [`Symbol`](crate::Symbol)s, and nothing can be declared in it.
    ///
    /// ```
    /// # use armlet::*;
    /// let mut module = Module::new(Target::default());
    /// let signature = Signature::new(&[], &[]);
    /// let functions = ["a", "b"].map(|name| module.declare_function(name, &signature).unwrap());
    /// let workers = functions.map(|function| {
    ///     let mut fork = module.fork();
    ///     std::thread::spawn(move || {
    ///         let mut compiler = Compiler::new();
    ///         let mut b = compiler.build(&mut fork, function)?;
    ///         b.ret(&[]);
    ///         b.finish().map(|()| fork)
    ///     })
    /// });
    /// for worker in workers {
    ///     module.join(worker.join().unwrap()?)?;
    /// }
    /// assert!(module.to_object().is_ok());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn fork(&self) -> Self {
        Self {
            ir: self.ir.clone(),
            shards: vec![Shard::default()],
            declarations: self.declarations.clone(),
            names: self.names.clone(),
            addresses: self.addresses.clone(),
            is_fork: true,
            ..*self
        }
    }

    /// Takes over the bodies that a [fork](Self::fork) has been given. They follow those that this
    /// module has, so the output depends only on the order of the joins.
    ///
    /// # Errors
    ///
    /// When it is not a fork of this module, or one of its functions has a body here already.
    pub fn join(&mut self, fork: Self) -> Result<()> {
        if fork.owner != self.owner || !fork.is_fork {
            return Err(Error::invalid("that is not a fork of this module"));
        }
        if fork.ir.symbols.len() > self.ir.symbols.len() {
            return Err(Error::invalid("that fork has symbols that this one lacks"));
        }
        let built = || fork.shards.iter().flat_map(|shard| shard.part.code().0).map(|body| body.0);
        built().try_for_each(|function| self.check_awaits_body(function))?;
        built().for_each(|function| self.note_body(function));
        self.shards.extend(fork.shards);
        Ok(())
    }

    /// Refuses a change that `join` would lose.
    pub(super) fn check_is_whole(&self) -> Result<()> {
        match self.is_fork {
            true => {
                Err(Error::invalid("a fork takes only bodies: change the module before it forks"))
            }
            false => Ok(()),
        }
    }
}
