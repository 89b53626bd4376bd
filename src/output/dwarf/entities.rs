//! The entries of what has a name and is no type, as far as they say nothing of code: subprograms,
//! variables, namespaces and imports.

use gimli::DwTag;
use gimli::constants as dw;

use super::Link;
use super::entries::Entry;
use super::expression::translate;
use super::types::tag_of;
use super::unit::Describer;
use crate::ir::{Definition, Reach};
use crate::llvm::debug::{Field, Kind, Node, flags, function_flags};
use crate::output::words;

pub fn variable_tag(node: Node) -> DwTag {
    if node.number(Field::Argument) == 0 {
        dw::DW_TAG_variable
    } else {
        dw::DW_TAG_formal_parameter
    }
}

/// Parameters in their order, and then the rest.
pub fn variable_rank(node: Node) -> u64 {
    node.number(Field::Argument).wrapping_sub(1)
}

impl<'a> Describer<'a> {
    /// Gives the open entry all that the source says of a subprogram.
    pub fn subprogram(&mut self, node: Node<'a>) {
        let declaration = node.node(Field::Declaration).filter(|it| it.id != node.id);
        let linkage_name = node.string(Field::LinkageName);
        if declaration.is_none_or(|declaration| declaration.string(Field::LinkageName).is_empty()) {
            self.out.string(dw::DW_AT_linkage_name, linkage_name);
        }
        let result = |of: Node<'a>| of.node(Field::Type)?.entries(Field::Elements).next().flatten();
        if let Some(declaration) = declaration {
            self.refer(dw::DW_AT_specification, Some(declaration));
            let file = self.files.number(node.node(Field::File));
            self.out.unsigned(dw::DW_AT_decl_file, file.into());
            self.out.unsigned(dw::DW_AT_decl_line, node.number(Field::Line));
            // A deduced result is `auto` in the declaration.
            let declared = result(declaration).map(Node::key);
            return self
                .refer(dw::DW_AT_type, result(node).filter(|ty| Some(ty.key()) != declared));
        }
        self.identify(node);
        self.refer(dw::DW_AT_type, result(node));
        self.accessibility(node);
        self.out.flag(dw::DW_AT_external, !node.has(Field::FunctionFlags, function_flags::LOCAL));
        self.out
            .flag(dw::DW_AT_main_subprogram, node.has(Field::FunctionFlags, function_flags::MAIN));
        for (name, flag) in [
            (dw::DW_AT_prototyped, flags::PROTOTYPED),
            (dw::DW_AT_artificial, flags::ARTIFICIAL),
            (dw::DW_AT_explicit, flags::EXPLICIT),
            (dw::DW_AT_noreturn, flags::NO_RETURN),
        ] {
            self.out.flag(name, node.has(Field::Flags, flag));
        }
        let virtuality = node.number(Field::FunctionFlags) & function_flags::VIRTUALITY;
        if virtuality != 0 {
            self.out.unsigned(dw::DW_AT_virtuality, virtuality);
            let mut slot = vec![dw::DW_OP_constu.0];
            words::uleb(&mut slot, node.number(Field::VirtualIndex));
            self.out.expression(dw::DW_AT_vtable_elem_location, None, &slot);
            self.refer(dw::DW_AT_containing_type, node.node(Field::ContainingType));
        }
    }

    /// A declaration, or the abstract form of a definition.
    pub fn subprogram_without_code(&mut self, entry: Entry, node: Node<'a>) {
        let is_definition = node.has(Field::FunctionFlags, function_flags::DEFINITION);
        self.out.start(entry, dw::DW_TAG_subprogram);
        self.subprogram(node);
        self.out.flag(dw::DW_AT_declaration, !is_definition);
        if self.mark(node).is_inlined {
            self.out.unsigned(dw::DW_AT_inline, dw::DW_INL_inlined.0.into());
        }
        self.template_parameters(entry, node);
        if !is_definition {
            return node
                .node(Field::Type)
                .into_iter()
                .for_each(|ty| self.parameter_types(entry, ty));
        }
        let mut retained: Vec<_> = node.list(Field::Retained).collect();
        retained.sort_by_key(|&node| variable_rank(node));
        for node in retained {
            self.entry_of(node).into_iter().for_each(|child| self.out.adopt(entry, child));
        }
    }

    pub fn local(&mut self, entry: Entry, node: Node<'a>) {
        self.out.start(entry, variable_tag(node));
        self.identify(node);
        self.refer(dw::DW_AT_type, node.node(Field::Type));
        self.out.flag(dw::DW_AT_artificial, node.has(Field::Flags, flags::ARTIFICIAL));
    }

    pub fn global(&mut self, entry: Entry, node: Node<'a>) {
        self.out.start(entry, dw::DW_TAG_variable);
        self.refer(dw::DW_AT_specification, node.node(Field::Declaration));
        if node.node(Field::Declaration).is_none() {
            self.identify(node);
            self.out.flag(dw::DW_AT_external, !node.has(Field::IsLocal, 1));
        }
        self.refer(dw::DW_AT_type, node.node(Field::Type));
        self.out.string(dw::DW_AT_linkage_name, node.string(Field::LinkageName));
        self.out.flag(dw::DW_AT_declaration, !node.has(Field::IsDefinition, 1));

        let Some(&pair) = self.expressions.get(&node.id) else { return };
        let expression = pair.node(Field::Expression);
        let symbol = self.symbols.get(&pair.id).map(|&id| (id, &self.module.symbols[id]));
        self.operations.clear();
        let first = match symbol.filter(|(_, symbol)| symbol.definition != Definition::Elsewhere) {
            Some((id, symbol)) if matches!(symbol.reach, Reach::ThreadLocal(_)) => {
                self.operations.push(dw::DW_OP_GNU_push_tls_address.0);
                (dw::DW_OP_const4u, Link::ThreadOffset(id))
            }
            Some((id, symbol)) if symbol.reach == Reach::StaticBase => {
                self.operations.extend([dw::DW_OP_breg9.0, 0, dw::DW_OP_plus.0]);
                (dw::DW_OP_const4u, Link::StaticOffset(id))
            }
            Some((id, _)) => (dw::DW_OP_addr, Link::Symbol(id)),
            None => {
                if let Some(&[first, value, last]) = expression.map(|it| it.words(Kind::Expression))
                    && [first, last] == [dw::DW_OP_constu.0, dw::DW_OP_stack_value.0].map(u64::from)
                {
                    self.out.unsigned(dw::DW_AT_const_value, value);
                }
                return;
            }
        };
        let operations = expression.map_or(&[][..], |node| node.words(Kind::Expression));
        if translate(operations, &mut self.operations).is_some() {
            self.out.expression(dw::DW_AT_location, Some(first), &self.operations);
        }
    }

    pub fn namespace(&mut self, entry: Entry, node: Node<'a>) {
        self.out.start(entry, dw::DW_TAG_namespace);
        self.identify(node);
        self.out.flag(dw::DW_AT_export_symbols, node.has(Field::ExportsSymbols, 1));
    }

    pub fn import(&mut self, entry: Entry, node: Node<'a>) {
        self.out.start(entry, tag_of(node, dw::DW_TAG_imported_declaration));
        self.identify(node);
        self.refer(dw::DW_AT_import, node.node(Field::Entity));
    }
}
