//! The machine and the other attributes that each function is compiled with, and those of the module.

use foldhash::HashMap;

use super::ReadOptions;
use super::attributes::{Group, Traits};
use super::header::Header;
use crate::error::Result;
use crate::ir::{Attributes, Goal, Module, StackProtection};
use crate::target::{Features, OptLevel, Pipeline, Target};

/// For each group that a defined function has, what it means. Also gives `module` its targets.
pub fn settle(
    header: &Header,
    options: &ReadOptions,
    module: &mut Module,
) -> Result<Vec<Option<Attributes>>> {
    let (spec, flags) = (&options.target, header.flags);
    let traps_unreachable = options.traps_unreachable.unwrap_or_else(|| header.is_from_rustc());
    let mut groups = vec![None; header.groups.len()];
    let mut resolved: HashMap<_, Target> = HashMap::default();
    let (mut targets, mut cpus) = (Vec::new(), Vec::new());
    for global in header.globals.iter() {
        let id = global.attributes.group;
        if !header.wants_body(global) || groups[id.0 as usize].is_some() {
            continue;
        }
        let group @ Group { cpu, features, traits, .. } = &header.groups[id];
        let soft_float = traits.has(Traits::SOFT_FLOAT);
        let target = match resolved.get(&(cpu, features, soft_float)) {
            Some(&target) => target,
            None => {
                let mut target = spec.resolve(&header.triple, cpu, features, soft_float)?;
                target.features |= Features::RESERVE_R9.when(module.relocation.has_static_base());
                resolved.insert((cpu, features, soft_float), target);
                targets.push(target);
                cpus.push(cpu);
                target
            }
        };
        groups[id.0 as usize] = Some(Attributes {
            target,
            relocation: module.relocation,
            thread_guard_offset: flags.has_thread_guard.then_some(flags.guard_offset),
            traps_unreachable,
            ..meaning(group, options)
        });
    }

    let baseline = spec.resolve_baseline(&header.triple, &targets)?;
    let names_the_baseline = |cpu: &&String| {
        !cpu.is_empty()
            && cpus.iter().all(|other| other == cpu)
            && baseline.has(targets[0].features)
    };
    module.cpu = spec.cpu.as_ref().or(cpus.first().copied().filter(names_the_baseline)).cloned();
    targets.extend(spec.names_a_core().then_some(baseline));
    module.target = spec.resolve_module(&header.triple, targets)?;
    module.baseline = Some(baseline);
    Ok(groups)
}

fn meaning(group: &Group, options: &ReadOptions) -> Attributes {
    let has = |traits| group.traits.has(traits);
    Attributes {
        level: if has(Traits::OPTIMIZE_NONE) { OptLevel::O0 } else { options.level },
        goal: match (has(Traits::MINIMUM_SIZE), has(Traits::OPTIMIZE_SIZE)) {
            (true, _) => Goal::MinimumSize,
            (false, true) => Goal::Size,
            (false, false) => Goal::Speed,
        },
        frame_pointer: group.frame_pointer.or(options.frame_pointer).unwrap_or_default(),
        interrupt: group.interrupt,
        is_secure_entry: has(Traits::SECURE_ENTRY),
        naked: has(Traits::NAKED),
        no_unwind: has(Traits::NO_UNWIND),
        unwind_table: has(Traits::UNWIND_TABLE),
        no_jump_tables: has(Traits::NO_JUMP_TABLES),
        no_implicit_float: has(Traits::NO_IMPLICIT_FLOAT),
        probes_stack: has(Traits::PROBES_STACK),
        realigns_stack: has(Traits::REALIGNS_STACK),
        stack_protection: stack_protection(group.traits),
        loop_align: options.loop_align,
        skips_fast_paths: options.skips_fast_paths,
        saves_float_state: has(Traits::SAVES_FLOAT_STATE),
        inlining: super::translate::inlining(group.traits),
        is_for_debugging: options.is_for_debugging || has(Traits::OPTIMIZE_FOR_DEBUGGING),
        pipeline: Pipeline::of(
            [&group.tuned_cpu, &group.cpu]
                .into_iter()
                .find(|it| !it.is_empty())
                .or(options.target.cpu.as_ref()),
        ),
        is_cold: has(Traits::COLD),
        no_tail_calls: has(Traits::NO_TAIL_CALLS),
        no_builtins: has(Traits::NO_BUILTINS)
            || group.no_builtins.iter().any(|name| name.starts_with(b"mem")),
        null_is_valid: has(Traits::NULL_IS_VALID),
        strict_float: has(Traits::STRICT_FLOAT),
        ..Attributes::default()
    }
}

fn stack_protection(traits: Traits) -> StackProtection {
    if traits.has(Traits::PROTECT_ALWAYS) {
        StackProtection::Always
    } else if traits.has(Traits::PROTECT_STRONG) {
        StackProtection::Strong
    } else if traits.has(Traits::PROTECT_BUFFERS) {
        StackProtection::Buffers
    } else {
        StackProtection::None
    }
}
