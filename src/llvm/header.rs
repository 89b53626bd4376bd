//! All that a module says outside its function bodies, in the one form that both readers fill.

use super::attributes::{AttributeList, AttributesId, Group, Passing};
use super::builtin::Builtin;
use super::constant::{Constant, Constants, Form, Operand};
use super::debug::ModuleInfo;
use super::metadata::{ModuleFlags, Node};
use super::types::{Ty, Types};
use super::vocabulary::Attachment;
use crate::ir::{Align, BlockLabel, Convention, StringSection, SymbolId, TlsModel, Visibility};
use crate::table::{Pool, Run, Table};

/// LLVM's linkages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    Private,
    /// `weak`, `linkonce`, their `_odr` forms, and `extern_weak`.
    Weak {
        /// Every definition means the same, so an optimiser may rely on this one.
        is_odr: bool,
        /// `linkonce`: it may be left out if nothing uses it.
        is_discardable: bool,
    },
    Common,
    Appending,
    AvailableExternally,
}

impl Linkage {
    pub const WEAK: Self = Self::Weak { is_odr: false, is_discardable: false };
    pub const WEAK_ODR: Self = Self::Weak { is_odr: true, is_discardable: false };
    pub const LINK_ONCE: Self = Self::Weak { is_odr: false, is_discardable: true };
    pub const LINK_ONCE_ODR: Self = Self::Weak { is_odr: true, is_discardable: true };
}

#[derive(Clone, Copy, Debug)]
pub enum GlobalKind {
    Variable { initialiser: Option<Operand>, is_constant: bool },
    Function { is_defined: bool, convention: Convention, personality: Option<Operand> },
    Alias(Operand),
    Ifunc(Operand),
}

#[derive(Clone, Debug)]
pub struct Global {
    /// In [`Header::names`]. Empty if it has none.
    pub name: Run<u8>,
    pub kind: GlobalKind,
    /// Of what it points to.
    pub ty: Ty,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_dso_local: bool,
    pub unnamed_address: bool,
    /// `externally_initialized`: something may change its contents before the program starts.
    pub is_initialized_outside: bool,
    pub thread_local: Option<TlsModel>,
    pub align: Option<Align>,
    /// Empty if it has none.
    pub section: Run<u8>,
    /// An index into [`Header::comdats`].
    pub comdat: Option<u32>,
    pub attributes: AttributeList,
    /// What a call of it means, if it is one of LLVM's intrinsics.
    pub builtin: Option<Builtin>,
}

impl Global {
    pub fn new(name: Run<u8>, kind: GlobalKind, ty: Ty, linkage: Linkage) -> Self {
        Self {
            name,
            kind,
            ty,
            linkage,
            visibility: Visibility::Default,
            is_dso_local: false,
            unnamed_address: false,
            is_initialized_outside: false,
            thread_local: None,
            align: None,
            section: Run::EMPTY,
            comdat: None,
            attributes: AttributeList::default(),
            builtin: None,
        }
    }

    /// Whether the object file will define it.
    pub fn is_emitted(&self) -> bool {
        let is_declaration = matches!(
            self.kind,
            GlobalKind::Variable { initialiser: None, .. }
                | GlobalKind::Function { is_defined: false, .. }
        );
        !is_declaration
            && !matches!(self.linkage, Linkage::AvailableExternally | Linkage::Appending)
    }
}

#[derive(Debug)]
pub struct Header {
    /// Whether the bodies are to be read with all that the optimiser can use.
    pub is_for_optimizer: bool,
    pub triple: String,
    pub source_name: Vec<u8>,
    pub assembly: Vec<u8>,
    pub flags: ModuleFlags,
    /// Of globals, sections and comdats.
    pub names: Pool<u8>,
    pub types: Types,
    /// Variables, then functions, then aliases, then ifuncs.
    pub globals: Table<SymbolId, Global>,
    /// Each with its name, and whether the linker keeps only one copy.
    pub comdats: Vec<(Run<u8>, bool)>,
    pub constants: Constants,
    pub groups: Table<AttributesId, Group>,
    pub passings: Pool<Passing>,
    /// The blocks whose address is taken from outside their function. Sorted once all are known.
    pub labels: Vec<BlockLabel>,
    pub debug: Option<ModuleInfo>,
    pub strings: Vec<(StringSection, Vec<u8>)>,
    /// Those on globals that [annotate](Attachment::annotates) them.
    pub attachments: Vec<(SymbolId, Attachment, Node)>,
    /// What `-ftrap-function` names. It may be a symbol that is no global.
    pub trap_function: Option<SymbolId>,
}

impl Default for Header {
    fn default() -> Self {
        let mut groups = Table::default();
        groups.push(Group::default());
        let (triple, source_name, assembly, flags, names, types) = Default::default();
        let (globals, comdats, constants, passings, labels) = Default::default();
        Self {
            is_for_optimizer: false,
            triple,
            source_name,
            assembly,
            flags,
            names,
            types,
            globals,
            comdats,
            constants,
            groups,
            passings,
            labels,
            debug: None,
            strings: Vec::new(),
            attachments: Vec::new(),
            trap_function: None,
        }
    }
}

impl Header {
    /// Whether the body of `global`, if it has one, is read.
    pub fn wants_body(&self, global: &Global) -> bool {
        let is_function = matches!(global.kind, GlobalKind::Function { is_defined: true, .. });
        is_function && (global.is_emitted() || self.is_for_optimizer)
    }

    /// Whether a call of `callee` is how LLVM before version 19 says where a variable lives.
    pub fn debug_intrinsic(&self, callee: Operand) -> Option<&[u8]> {
        self.names[self.global(callee)?.name].strip_prefix(b"llvm.dbg.")
    }

    pub fn wants_debug_info(&self) -> bool {
        cfg!(feature = "dwarf") && self.flags.debug_version == 3
    }

    /// Makes `symbol` an operand. All globals must come before any other constant.
    pub fn number_global(&mut self) {
        let symbol = SymbolId(self.constants.list.len() as u32);
        self.constants.list.push(Constant { ty: Ty::POINTER, form: Form::Global(symbol) });
    }

    /// The global that `operand` is, if it is one.
    #[inline]
    pub fn global(&self, operand: Operand) -> Option<&Global> {
        self.globals.get(operand.0 as usize)
    }

    #[inline]
    pub fn passing(&self, list: &AttributeList, param: usize) -> Passing {
        self.passings[list.params].get(param).copied().unwrap_or_default()
    }

    /// The numbers of the blocks of `function` that are in [`Self::labels`].
    pub fn labels_of(&self, function: SymbolId) -> impl Iterator<Item = u32> {
        let first = self.labels.partition_point(|label| label.function < function);
        let own = self.labels[first..].iter().take_while(move |label| label.function == function);
        own.map(|label| label.number)
    }
}
