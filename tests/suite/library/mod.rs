//! The library, through its public interface.

mod edges;
mod mistakes;
mod on_arm;
mod outputs;
mod passes;
mod promises;
mod runtimes;

use armlet::{Builder, Compiler, Module, Signature, Target, Type};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    [
        mistakes::trials(),
        passes::trials(),
        edges::trials(),
        outputs::trials(),
        promises::trials(),
        runtimes::trials(),
        on_arm::trials(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A module with one function, `i32 f(i32, i32)`, whose body `body` builds.
fn module_with(body: impl FnOnce(&mut Builder<'_>)) -> armlet::Result<Module> {
    let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
    let f = module.declare_function("f", &Signature::new(&[Type::I32; 2], &[Type::I32]))?;
    let mut b = compiler.build(&mut module, f)?;
    body(&mut b);
    b.finish().map(|()| module)
}

fn expect_error<T>(outcome: armlet::Result<T>, expected: &str) -> testbed::Result<()> {
    let message = outcome.err().map_or("nothing".into(), |error| error.to_string());
    testbed::ensure!(message.contains(expected), "expected `{expected}`, but got: {message}");
    Ok(())
}
