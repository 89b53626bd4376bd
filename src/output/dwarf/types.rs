//! The entries of types, with their members and template parameters.

use gimli::constants as dw;
use gimli::{DwAt, DwTag};

use super::entries::Entry;
use super::unit::{Describer, LONGEST_CHAIN};
use crate::llvm::debug::{Field, Kind, Node, flags};
use crate::output::words;

/// Text leaves out the tag that a kind of node usually has.
pub fn tag_of(node: Node, usual: DwTag) -> DwTag {
    Some(node.number(Field::Tag) as u16).filter(|&tag| tag != 0).map_or(usual, DwTag)
}

fn is_signed(ty: Option<Node>) -> bool {
    let chain = std::iter::successors(ty, |ty| ty.node(Field::Type));
    let basic = chain.take(LONGEST_CHAIN).find(|ty| ty.is(Kind::BasicType));
    let encoding = basic.map(|basic| gimli::DwAte(basic.number(Field::Encoding) as u8));
    matches!(encoding, Some(dw::DW_ATE_signed | dw::DW_ATE_signed_char))
}

fn bytes(node: Node, field: Field) -> u64 {
    node.constant(field).unwrap_or(0) as u64 / 8
}

impl<'a> Describer<'a> {
    pub fn basic_type(&mut self, entry: Entry, node: Node<'a>) {
        let tag = tag_of(node, dw::DW_TAG_base_type);
        self.out.start(entry, tag);
        self.identify(node);
        if tag == dw::DW_TAG_base_type {
            self.out.unsigned(dw::DW_AT_encoding, node.number(Field::Encoding));
            let bits = node.constant(Field::Size).unwrap_or(0) as u64;
            self.out.unsigned(dw::DW_AT_byte_size, bits.div_ceil(8));
        }
    }

    /// Pointers, qualifiers, typedefs, members and bases.
    pub fn derived_type(&mut self, entry: Entry, node: Node<'a>) {
        let tag = tag_of(node, dw::DW_TAG_typedef);
        self.out.start(entry, tag);
        self.identify(node);
        let target = if tag == dw::DW_TAG_friend { dw::DW_AT_friend } else { dw::DW_AT_type };
        self.refer(target, node.node(Field::Type));
        self.out.unless_zero(dw::DW_AT_alignment, node.number(Field::Align) / 8);
        self.accessibility(node);
        let has = |flag| node.has(Field::Flags, flag);
        let offset = node.constant(Field::Offset).unwrap_or(0) as u64;
        match tag {
            _ if has(flags::STATIC_MEMBER) => {
                self.out.flag(dw::DW_AT_external, true);
                self.out.flag(dw::DW_AT_declaration, true);
                self.constant(
                    dw::DW_AT_const_value,
                    node.node(Field::Extra),
                    node.node(Field::Type),
                );
            }
            dw::DW_TAG_member if has(flags::BIT_FIELD) => {
                self.out
                    .unsigned(dw::DW_AT_bit_size, node.constant(Field::Size).unwrap_or(0) as u64);
                self.out.unsigned(dw::DW_AT_data_bit_offset, offset);
            }
            dw::DW_TAG_inheritance if has(flags::VIRTUAL) => {
                // The base's offset is in the virtual table, `offset` bytes before its address.
                let mut find = vec![dw::DW_OP_dup.0, dw::DW_OP_deref.0, dw::DW_OP_constu.0];
                words::uleb(&mut find, offset);
                find.extend([dw::DW_OP_minus.0, dw::DW_OP_deref.0, dw::DW_OP_plus.0]);
                self.out.expression(dw::DW_AT_data_member_location, None, &find);
                self.out.unsigned(dw::DW_AT_virtuality, dw::DW_VIRTUALITY_virtual.0.into());
            }
            dw::DW_TAG_member | dw::DW_TAG_inheritance => {
                self.out.unsigned(dw::DW_AT_data_member_location, offset / 8);
                self.out.flag(dw::DW_AT_artificial, has(flags::ARTIFICIAL));
            }
            dw::DW_TAG_ptr_to_member_type => {
                self.refer(dw::DW_AT_containing_type, node.node(Field::Extra))
            }
            _ => {}
        }
    }

    pub fn accessibility(&mut self, node: Node) {
        let access = node.number(Field::Flags) & flags::ACCESS;
        // DWARF counts from public, and LLVM from private.
        self.out.unless_zero(dw::DW_AT_accessibility, (4 - access) % 4);
    }

    /// Gives the open entry `value`, if that is an integer, as a value of `ty`.
    fn constant(&mut self, name: DwAt, value: Option<Node>, ty: Option<Node>) {
        match *value.map_or(&[][..], |value| value.words(Kind::Integer)) {
            [value, 1..=64] if is_signed(ty) => self.out.signed(name, value as i64),
            [value, bits @ 1..=64] => self.out.unsigned(name, value & u64::MAX >> (64 - bits)),
            [value, _] => self.out.unsigned(name, value),
            _ => {}
        }
    }

    /// Structures, unions, arrays, enumerations, and the variants of Rust's enums.
    pub fn composite_type(&mut self, entry: Entry, node: Node<'a>) {
        let (tag, has) =
            (tag_of(node, dw::DW_TAG_structure_type), |flag| node.has(Field::Flags, flag));
        self.out.start(entry, tag);
        self.identify(node);
        self.refer(dw::DW_AT_type, node.node(Field::Type));
        self.refer(dw::DW_AT_containing_type, node.node(Field::ContainingType));
        self.accessibility(node);
        self.out.flag(dw::DW_AT_declaration, has(flags::DECLARATION));
        self.out.flag(dw::DW_AT_enum_class, has(flags::ENUM_CLASS));
        self.out.flag(dw::DW_AT_GNU_vector, has(flags::VECTOR));
        if !has(flags::DECLARATION)
            && !matches!(tag, dw::DW_TAG_array_type | dw::DW_TAG_variant_part)
        {
            self.out.unsigned(dw::DW_AT_byte_size, bytes(node, Field::Size));
            self.out.unless_zero(dw::DW_AT_alignment, node.number(Field::Align) / 8);
        }
        if has(flags::BY_VALUE | flags::BY_REFERENCE) {
            let by = if has(flags::BY_VALUE) {
                dw::DW_CC_pass_by_value
            } else {
                dw::DW_CC_pass_by_reference
            };
            self.out.unsigned(dw::DW_AT_calling_convention, by.0.into());
        }
        let discriminator = node.node(Field::Discriminator);
        if let Some(member) = discriminator.and_then(|member| self.entry_of(member)) {
            self.out.entry(dw::DW_AT_discr, member);
            self.out.adopt(entry, member);
        }

        self.template_parameters(entry, node);
        for element in node.list(Field::Elements) {
            let mut parent = entry;
            if tag == dw::DW_TAG_variant_part {
                parent = self.out.start_child(entry, dw::DW_TAG_variant);
                let ty = discriminator.and_then(|member| member.node(Field::Type));
                self.constant(dw::DW_AT_discr_value, element.node(Field::Extra), ty);
            }
            self.element(parent, element);
        }
    }

    /// Equal elements of different types may be one node, so each use has an entry of its own,
    /// unless something else could refer to it.
    fn element(&mut self, parent: Entry, node: Node<'a>) {
        match node.kind() {
            Kind::Subrange => {
                self.out.start_child(parent, dw::DW_TAG_subrange_type);
                let bounds = [
                    (dw::DW_AT_lower_bound, Field::LowerBound),
                    (dw::DW_AT_upper_bound, Field::UpperBound),
                ];
                for (name, field) in bounds {
                    node.constant(field).into_iter().for_each(|bound| self.out.signed(name, bound));
                }
                if let Some(count @ 0..) = node.constant(Field::Count) {
                    self.out.unsigned(dw::DW_AT_count, count as u64);
                } else if node.constant(Field::Count).is_none() {
                    let length = node.node(Field::Count).filter(|it| it.is(Kind::Local));
                    self.refer(dw::DW_AT_count, length);
                }
            }
            Kind::Enumerator => {
                self.out.start_child(parent, dw::DW_TAG_enumerator);
                self.identify(node);
                match node.number(Field::Value) {
                    value if node.has(Field::IsUnsigned, 1) => {
                        self.out.unsigned(dw::DW_AT_const_value, value)
                    }
                    value => self.out.signed(dw::DW_AT_const_value, value as i64),
                }
            }
            Kind::DerivedType if !node.has(Field::Flags, flags::STATIC_MEMBER) => {
                let member = self.out.reserve();
                self.out.adopt(parent, member);
                self.derived_type(member, node);
            }
            _ => self.entry_of(node).into_iter().for_each(|entry| self.out.adopt(parent, entry)),
        }
    }

    pub fn template_parameters(&mut self, parent: Entry, of: Node<'a>) {
        for parameter in of.list(Field::TemplateParameters) {
            let pack = self.template_parameter(parent, parameter);
            parameter
                .list(Field::Extra)
                .for_each(|member| _ = self.template_parameter(pack, member));
        }
    }

    fn template_parameter(&mut self, parent: Entry, node: Node<'a>) -> Entry {
        let tag = match node.kind() {
            Kind::TypeParameter => dw::DW_TAG_template_type_parameter,
            _ => tag_of(node, dw::DW_TAG_template_value_parameter),
        };
        let entry = self.out.start_child(parent, tag);
        self.identify(node);
        self.refer(dw::DW_AT_type, node.node(Field::Type));
        self.constant(dw::DW_AT_const_value, node.node(Field::Extra), node.node(Field::Type));
        self.out.string(dw::DW_AT_GNU_template_name, node.string(Field::Extra));
        entry
    }

    pub fn function_type(&mut self, entry: Entry, node: Node<'a>) {
        self.out.start(entry, dw::DW_TAG_subroutine_type);
        self.refer(dw::DW_AT_type, node.entries(Field::Elements).next().flatten());
        // C's `f()` has nothing but unspecified parameters.
        let given = node.entries(Field::Elements).skip(1).take(2).map(|ty| ty.is_some());
        self.out.flag(dw::DW_AT_prototyped, !given.eq([false]));
        self.parameter_types(entry, node);
    }

    /// The parameters of something that has a function type and no code.
    pub fn parameter_types(&mut self, parent: Entry, ty: Node<'a>) {
        for parameter in ty.entries(Field::Elements).skip(1) {
            let tag = parameter
                .map_or(dw::DW_TAG_unspecified_parameters, |_| dw::DW_TAG_formal_parameter);
            self.out.start_child(parent, tag);
            self.refer(dw::DW_AT_type, parameter);
            let is_artificial = parameter.is_some_and(|ty| ty.has(Field::Flags, flags::ARTIFICIAL));
            self.out.flag(dw::DW_AT_artificial, is_artificial);
        }
    }
}
