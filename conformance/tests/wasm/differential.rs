//! Random modules must do what they do in wasmi: the same results, traps, globals and memory.

use armlet::wasm::{ExternType, ValType};
use testbed::{Context, Result, bail};
use wasmi::{Engine, Linker, Store, TrapCode, Val};

use crate::edges;
use crate::script::{Expected, Machine, Pattern, Script, Step};

/// Every memory declares a maximum within this, so that it grows alike in both.
pub const MAX_MEMORY_SIZE: u32 = 4 << 16;

pub type Generator = fn(&mut fastrand::Rng) -> Result<Vec<u8>>;

/// Anything that armlet serves, from wasm-smith.
pub fn any_module(random: &mut fastrand::Rng) -> Result<Vec<u8>> {
    let config = wasm_smith::Config {
        max_imports: 0,
        min_types: 4,
        min_funcs: 6,
        max_funcs: 12,
        min_memories: 1,
        max_memories: 1,
        max_tables: 3,
        max_table_elements: 100,
        max_memory32_bytes: MAX_MEMORY_SIZE.into(),
        memory_max_size_required: true,
        table_max_size_required: true,
        max_instructions: 300,
        export_everything: true,
        canonicalize_nans: true,
        // Most modules that may trap do so at once.
        disallow_traps: random.u8(..4) > 0,
        simd_enabled: random.bool(),
        custom_page_sizes_enabled: true,
        relaxed_simd_enabled: false,
        exceptions_enabled: false,
        gc_enabled: false,
        threads_enabled: false,
        memory64_enabled: false,
        wide_arithmetic_enabled: false,
        ..Default::default()
    };
    let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(20_000).collect();
    let mut module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&bytes))?;
    // Less than either's stack allows.
    module.ensure_termination(200)?;
    Ok(module.to_bytes())
}

pub fn run(generate: Generator, seeds: std::ops::Range<u64>, machine: Machine) -> Result<()> {
    let mut script = Script::new(machine, MAX_MEMORY_SIZE)?;
    for seed in seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        script.config.interruptible(seed % 8 == 7);
        let binary = generate(&mut random)?;
        add_module(&mut script, &binary, &mut random, &format!("seed {seed}"))
            .context(format!("seed {seed}"))?;
    }
    script.run()
}

fn add_module(
    script: &mut Script,
    binary: &[u8],
    random: &mut fastrand::Rng,
    seed: &str,
) -> Result<()> {
    let engine = Engine::new(wasmi::Config::default().wasm_custom_page_sizes(true));
    let (module, mut store) = (wasmi::Module::new(&engine, binary)?, Store::new(&engine, ()));
    let compiled = script.compile(binary)?;
    script.new_store(0);
    let theirs = match Linker::new(&engine).instantiate_and_start(&mut store, &module) {
        Ok(instance) => instance,
        // Where a segment does not fit, wasmi has errors of its own.
        Err(error) => {
            let expected = trap(&error).unwrap_or_else(|_| Err("out of bounds".into()));
            return script.instantiate(&compiled, 0, seed, expected).map(drop);
        }
    };
    let ours = script.instantiate(&compiled, 0, seed, Ok(Vec::new()))?;
    for export in compiled.exports() {
        let ExternType::Func(ty) = &export.ty else { continue };
        let function = theirs.get_func(&store, &export.name).context("no such function")?;
        for _ in 0..if ty.params().is_empty() { 1 } else { 8 } {
            let (bits, args): (Vec<_>, Vec<_>) =
                ty.params().iter().map(|&ty| argument(ty, random)).unzip();
            let mut results = vec![Val::I32(0); ty.results().len()];
            let expected = match function.call(&mut store, &args, &mut results) {
                Ok(()) => Ok(results.iter().map(pattern).collect()),
                Err(error) => trap(&error)?,
            };
            let place = format!("{seed}, {}({bits:x?})", export.name);
            script.use_export(Step::Call, (ours, &export.name), &bits, &place, expected);
        }
    }
    for export in compiled.exports() {
        let (step, expected) = match theirs.get_export(&store, &export.name) {
            Some(wasmi::Extern::Global(global)) => (Step::Get, pattern(&global.get(&store))),
            Some(wasmi::Extern::Memory(memory)) => (Step::Hash, hash(memory.data(&store))),
            _ => continue,
        };
        let place = format!("{seed}, {} at the end", export.name);
        script.use_export(step, (ours, &export.name), &[], &place, Ok(vec![expected]));
    }
    Ok(())
}

/// As `driver.c` computes it.
fn hash(bytes: &[u8]) -> Pattern {
    let mixed = (0..).zip(bytes).filter(|(_, byte)| **byte != 0).fold(0_u32, |hash, (n, &byte)| {
        hash.wrapping_add(byte.into()).wrapping_mul(16_777_619).wrapping_add(n)
    });
    Pattern::exactly((bytes.len() as u128) << 32 | u128::from(mixed), 64)
}

fn argument(ty: ValType, random: &mut fastrand::Rng) -> (u128, Val) {
    let bits = if ty == ValType::I32 { edges::address(random).into() } else { random.u128(..) };
    match ty {
        ValType::I32 => (bits, Val::I32(bits as i32)),
        ValType::I64 => (bits, Val::I64(bits as i64)),
        ValType::F32 => (bits, Val::F32(wasmi::F32::from_bits(bits as u32))),
        ValType::F64 => (bits, Val::F64(wasmi::F64::from_bits(bits as u64))),
        ValType::V128 => (bits, Val::V128(bits.into())),
        ValType::FuncRef => (0, Val::FuncRef(wasmi::Nullable::Null)),
        ValType::ExternRef => (0, Val::ExternRef(wasmi::Nullable::Null)),
    }
}

fn pattern(value: &Val) -> Pattern {
    match value {
        Val::I32(number) => Pattern::exactly(*number as u128, 32),
        Val::I64(number) => Pattern::exactly(*number as u128, 64),
        Val::F32(number) => Pattern::exactly(number.to_bits().into(), 32),
        Val::F64(number) => Pattern::exactly(number.to_bits().into(), 64),
        Val::V128(vector) => Pattern::exactly(vector.as_u128(), 128),
        Val::FuncRef(function) if !function.is_null() => Pattern::NotNull,
        Val::FuncRef(_) | Val::ExternRef(_) => Pattern::exactly(0, 32),
    }
}

fn trap(error: &wasmi::Error) -> Result<Expected> {
    use armlet::wasm::Trap;
    let ours = match error.as_trap_code() {
        Some(TrapCode::UnreachableCodeReached) => Trap::UnreachableCodeReached,
        Some(TrapCode::MemoryOutOfBounds) => Trap::MemoryOutOfBounds,
        Some(TrapCode::TableOutOfBounds) => Trap::TableOutOfBounds,
        Some(TrapCode::IndirectCallToNull) => Trap::IndirectCallToNull,
        Some(TrapCode::IntegerDivisionByZero) => Trap::IntegerDivisionByZero,
        Some(TrapCode::IntegerOverflow) => Trap::IntegerOverflow,
        Some(TrapCode::BadConversionToInteger) => Trap::BadConversionToInteger,
        Some(TrapCode::BadSignature) => Trap::BadSignature,
        _ => bail!("wasmi failed: {error}"),
    };
    Ok(Err(ours.to_string()))
}
