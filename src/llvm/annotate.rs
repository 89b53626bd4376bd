//! Gives symbols the [`Annotations`] that their attributes and attachments ask for.

use super::attributes::{Group, Traits};
use super::header::{Global, GlobalKind, Header};
use crate::error::{Error, Result};
use crate::ir::{Align, Annotations, DefaultSections, Definition, Linkage, Module, Reach, Symbol};
use crate::ir::{SymbolId, Visibility};
use crate::target::OptLevel;

pub fn annotate(header: &mut Header, level: OptLevel, module: &mut Module) -> Result<()> {
    let is_notable: Vec<bool> = header.groups.iter().map(is_notable).collect();
    for id in header.globals.ids() {
        let global = &header.globals[id];
        if is_notable[global.attributes.group.0 as usize] {
            let group = &header.groups[global.attributes.group];
            module.annotations.insert(id, of_attributes(global, group, level));
        }
    }
    for (id, kind, node) in std::mem::take(&mut header.attachments) {
        kind.annotate(&node, module.target.endian, module.annotations.entry(id).or_default())
            .map_err(|error| error.in_global(&header.names[header.globals[id].name]))?;
    }
    header.trap_function = trap_function(header, module)?;
    Ok(())
}

fn is_notable(group: &Group) -> bool {
    group.traits.has_any(Traits::HOT | Traits::COLD)
        || group.call_error.is_some()
        || group.call_warning.is_some()
        || group.frame_limit.is_some()
        || group.sections != DefaultSections::default()
}

fn of_attributes(global: &Global, group: &Group, level: OptLevel) -> Annotations {
    let is_optimized = matches!(global.kind, GlobalKind::Function { .. })
        && level != OptLevel::O0
        && !group.traits.has(Traits::OPTIMIZE_NONE);
    let temperature: &[u8] = match () {
        () if is_optimized && group.traits.has(Traits::HOT) => b"hot",
        () if is_optimized && group.traits.has(Traits::COLD) => b"unlikely",
        () => b"",
    };
    Annotations {
        temperature: temperature.to_vec(),
        default_sections: group.sections.clone(),
        call_error: group.call_error.clone(),
        call_warning: group.call_warning.clone(),
        frame_limit: group.frame_limit,
        ..Annotations::default()
    }
}

/// The function that `-ftrap-function` names, which the module need not declare.
fn trap_function(header: &Header, module: &mut Module) -> Result<Option<SymbolId>> {
    let mut names = header.groups.iter().filter_map(|group| group.trap_function.as_deref());
    let Some(name) = names.next().filter(|name| !name.is_empty()) else { return Ok(None) };
    if names.any(|other| other != name) {
        return Err(Error::unsupported("more than one `trap-func-name` in a module"));
    }
    let known = module.symbols.ids().find(|&id| module.name(id) == name);
    Ok(Some(known.unwrap_or_else(|| {
        module.symbols.add(Symbol {
            name: module.bytes.add(name.iter().copied()),
            definition: Definition::Elsewhere,
            is_function: true,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            reach: Reach::Indirect,
            align: Align::BYTE,
            section: None,
            comdat: None,
            unnamed_address: false,
            retained: false,
            exactness: crate::ir::Exactness::Replaceable,
            is_discardable: false,
        })
    })))
}
