//! Every directive that GNU as or llvm-mc knows for ARM ELF, and what becomes of it here.
//!
//! A directive is *honoured*, or is only a *hint* that changes no object's meaning, or is *refused*
//! with a reason. A test holds the table against both assemblers.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::ir::Visibility;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    Control(Control),
    Section(Section),
    Data(Data),
    Symbol(Symbol),
    Target(Target),
    Unwind(Unwind),
    Cfi(Cfi),
    File,
    Loc,
    Hint,
    Refused(&'static str),
}

/// The directives that decide which statements there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// The rest of its name says what it tests.
    If,
    ElseIf,
    Else,
    EndIf,
    Macro,
    EndMacro,
    ExitMacro,
    PurgeMacro,
    AlternateMacros(bool),
    Repeat,
    ForEachValue,
    ForEachLetter,
    EndRepeat,
    Include,
    End,
    Error,
    Warning,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Switch,
    /// The directive is the section's name.
    Named,
    Push,
    Pop,
    Previous,
    Subsection,
    Ident,
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    Integers(u8),
    Floats(u8),
    Strings {
        letter: u8,
        is_terminated: bool,
    },
    Leb128 {
        is_signed: bool,
    },
    /// A count of units of this size, and their value.
    Space(u8),
    Fill,
    Align {
        is_power: bool,
        unit: u8,
    },
    Even,
    Org,
    Nop,
    /// The size, if the directive gives it.
    Inst(Option<u8>),
    Pool,
    IncludeBinary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Global,
    Weak,
    Local,
    Visibility(Visibility),
    Type,
    Size,
    Set,
    /// The name must be new.
    SetOnce,
    /// The expression is evaluated anew at each use.
    SetLazily,
    ThumbSet,
    WeakReference,
    Common,
    LocalCommon,
    Version,
    Relocation,
    /// Written after the new name.
    RegisterAlias,
    ForgetAlias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Arm,
    Thumb,
    ThumbFunction,
    Code,
    Syntax,
    Architecture,
    Cpu,
    Fpu,
    Extension,
    ObjectArchitecture,
    Attribute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    Start,
    End,
    Forbidden,
    Personality,
    PersonalityIndex,
    HandlerData,
    Save,
    Pad,
    SetPointer,
    MoveSp,
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    Sections,
    Start,
    End,
    Personality,
    Lsda,
    SignalFrame,
    ReturnColumn,
    DefCfa,
    DefCfaRegister,
    DefCfaOffset,
    AdjustCfaOffset,
    Offset,
    RelOffset,
    ValOffset,
    Register,
    Restore,
    Undefined,
    SameValue,
    RememberState,
    RestoreState,
    Escape,
}

const OTHER_FORMAT: Directive = Directive::Refused("it is for another object format or processor");
const NUMBER_FORMAT: Directive = Directive::Refused("this format of number is not served");
const OLD_DEBUG_FORMAT: Directive =
    Directive::Refused("only DWARF is served, not stabs or CodeView");
const NOT_SERVED: Directive = Directive::Refused("this directive is not served");

/// Each row has the names of one directive, without their dots.
#[rustfmt::skip]
pub const TABLE: &[(&str, Directive)] = {
    use Directive as D;
    &[
        ("if ifne ifeq ifgt ifge iflt ifle ifdef ifndef ifnotdef ifb ifnb ifc ifnc ifeqs ifnes", D::Control(Control::If)),
        ("elseif",                          D::Control(Control::ElseIf)),
        ("else elsec",                      D::Control(Control::Else)),
        ("endif endc",                      D::Control(Control::EndIf)),
        ("macro",                           D::Control(Control::Macro)),
        ("endm endmacro",                   D::Control(Control::EndMacro)),
        ("exitm mexit",                     D::Control(Control::ExitMacro)),
        ("purgem",                          D::Control(Control::PurgeMacro)),
        ("altmacro",                        D::Control(Control::AlternateMacros(true))),
        ("noaltmacro",                      D::Control(Control::AlternateMacros(false))),
        ("rept rep",                        D::Control(Control::Repeat)),
        ("irp irep",                        D::Control(Control::ForEachValue)),
        ("irpc irepc",                      D::Control(Control::ForEachLetter)),
        ("endr",                            D::Control(Control::EndRepeat)),
        ("include",                         D::Control(Control::Include)),
        ("end",                             D::Control(Control::End)),
        ("err error abort",                 D::Control(Control::Error)),
        ("warning print",                   D::Control(Control::Warning)),
        ("fail",                            D::Control(Control::Fail)),

        ("section sect section.s sect.s",   D::Section(Section::Switch)),
        ("text data bss rodata tdata tbss data.rel data.rel.ro eh_frame", D::Section(Section::Named)),
        ("pushsection",                     D::Section(Section::Push)),
        ("popsection",                      D::Section(Section::Pop)),
        ("previous",                        D::Section(Section::Previous)),
        ("subsection",                      D::Section(Section::Subsection)),
        ("ident",                           D::Section(Section::Ident)),

        ("byte dc.b",                       D::Data(Data::Integers(1))),
        ("short hword 2byte value dc dc.w", D::Data(Data::Integers(2))),
        ("word long int 4byte dc.l dc.a",   D::Data(Data::Integers(4))),
        ("quad 8byte",                      D::Data(Data::Integers(8))),
        ("octa",                            D::Data(Data::Integers(16))),
        ("float single dc.s",               D::Data(Data::Floats(4))),
        ("double dc.d",                     D::Data(Data::Floats(8))),
        ("ascii",                           D::Data(Data::Strings { letter: 1, is_terminated: false })),
        ("asciz string string8",            D::Data(Data::Strings { letter: 1, is_terminated: true })),
        ("string16",                        D::Data(Data::Strings { letter: 2, is_terminated: true })),
        ("string32",                        D::Data(Data::Strings { letter: 4, is_terminated: true })),
        ("string64",                        D::Data(Data::Strings { letter: 8, is_terminated: true })),
        ("uleb128",                         D::Data(Data::Leb128 { is_signed: false })),
        ("sleb128",                         D::Data(Data::Leb128 { is_signed: true })),
        ("space skip zero ds.b dcb.b",      D::Data(Data::Space(1))),
        ("ds ds.w dcb dcb.w",               D::Data(Data::Space(2))),
        ("ds.l ds.s dcb.l",                 D::Data(Data::Space(4))),
        ("ds.d",                            D::Data(Data::Space(8))),
        ("fill",                            D::Data(Data::Fill)),
        ("align p2align",                   D::Data(Data::Align { is_power: true, unit: 1 })),
        ("p2alignw",                        D::Data(Data::Align { is_power: true, unit: 2 })),
        ("p2alignl align32",                D::Data(Data::Align { is_power: true, unit: 4 })),
        ("balign",                          D::Data(Data::Align { is_power: false, unit: 1 })),
        ("balignw",                         D::Data(Data::Align { is_power: false, unit: 2 })),
        ("balignl",                         D::Data(Data::Align { is_power: false, unit: 4 })),
        ("even",                            D::Data(Data::Even)),
        ("org",                             D::Data(Data::Org)),
        ("nop",                             D::Data(Data::Nop)),
        ("inst",                            D::Data(Data::Inst(None))),
        ("inst.n",                          D::Data(Data::Inst(Some(2)))),
        ("inst.w",                          D::Data(Data::Inst(Some(4)))),
        ("ltorg pool",                      D::Data(Data::Pool)),
        ("incbin",                          D::Data(Data::IncludeBinary)),

        ("global globl xdef",               D::Symbol(Symbol::Global)),
        ("weak",                            D::Symbol(Symbol::Weak)),
        ("local",                           D::Symbol(Symbol::Local)),
        ("hidden internal",                 D::Symbol(Symbol::Visibility(Visibility::Hidden))),
        ("protected",                       D::Symbol(Symbol::Visibility(Visibility::Protected))),
        ("type",                            D::Symbol(Symbol::Type)),
        ("size",                            D::Symbol(Symbol::Size)),
        ("set equ",                         D::Symbol(Symbol::Set)),
        ("equiv",                           D::Symbol(Symbol::SetOnce)),
        ("eqv",                             D::Symbol(Symbol::SetLazily)),
        ("thumb_set",                       D::Symbol(Symbol::ThumbSet)),
        ("weakref",                         D::Symbol(Symbol::WeakReference)),
        ("comm common",                     D::Symbol(Symbol::Common)),
        ("lcomm",                           D::Symbol(Symbol::LocalCommon)),
        ("symver",                          D::Symbol(Symbol::Version)),
        ("reloc",                           D::Symbol(Symbol::Relocation)),
        ("req dn qn",                       D::Symbol(Symbol::RegisterAlias)),
        ("unreq",                           D::Symbol(Symbol::ForgetAlias)),

        ("arm",                             D::Target(Target::Arm)),
        ("thumb force_thumb",               D::Target(Target::Thumb)),
        ("thumb_func",                      D::Target(Target::ThumbFunction)),
        ("code",                            D::Target(Target::Code)),
        ("syntax",                          D::Target(Target::Syntax)),
        ("arch",                            D::Target(Target::Architecture)),
        ("cpu",                             D::Target(Target::Cpu)),
        ("fpu",                             D::Target(Target::Fpu)),
        ("arch_extension",                  D::Target(Target::Extension)),
        ("object_arch",                     D::Target(Target::ObjectArchitecture)),
        ("eabi_attribute",                  D::Target(Target::Attribute)),

        ("fnstart",                         D::Unwind(Unwind::Start)),
        ("fnend",                           D::Unwind(Unwind::End)),
        ("cantunwind",                      D::Unwind(Unwind::Forbidden)),
        ("personality",                     D::Unwind(Unwind::Personality)),
        ("personalityindex",                D::Unwind(Unwind::PersonalityIndex)),
        ("handlerdata",                     D::Unwind(Unwind::HandlerData)),
        ("save vsave",                      D::Unwind(Unwind::Save)),
        ("pad",                             D::Unwind(Unwind::Pad)),
        ("setfp",                           D::Unwind(Unwind::SetPointer)),
        ("movsp",                           D::Unwind(Unwind::MoveSp)),
        ("unwind_raw",                      D::Unwind(Unwind::Raw)),

        ("cfi_sections",                    D::Cfi(Cfi::Sections)),
        ("cfi_startproc",                   D::Cfi(Cfi::Start)),
        ("cfi_endproc",                     D::Cfi(Cfi::End)),
        ("cfi_personality",                 D::Cfi(Cfi::Personality)),
        ("cfi_lsda",                        D::Cfi(Cfi::Lsda)),
        ("cfi_signal_frame",                D::Cfi(Cfi::SignalFrame)),
        ("cfi_return_column",               D::Cfi(Cfi::ReturnColumn)),
        ("cfi_def_cfa",                     D::Cfi(Cfi::DefCfa)),
        ("cfi_def_cfa_register",            D::Cfi(Cfi::DefCfaRegister)),
        ("cfi_def_cfa_offset",              D::Cfi(Cfi::DefCfaOffset)),
        ("cfi_adjust_cfa_offset",           D::Cfi(Cfi::AdjustCfaOffset)),
        ("cfi_offset",                      D::Cfi(Cfi::Offset)),
        ("cfi_rel_offset",                  D::Cfi(Cfi::RelOffset)),
        ("cfi_val_offset",                  D::Cfi(Cfi::ValOffset)),
        ("cfi_register",                    D::Cfi(Cfi::Register)),
        ("cfi_restore",                     D::Cfi(Cfi::Restore)),
        ("cfi_undefined",                   D::Cfi(Cfi::Undefined)),
        ("cfi_same_value",                  D::Cfi(Cfi::SameValue)),
        ("cfi_remember_state",              D::Cfi(Cfi::RememberState)),
        ("cfi_restore_state",               D::Cfi(Cfi::RestoreState)),
        ("cfi_escape",                      D::Cfi(Cfi::Escape)),

        ("file",                            D::File),
        ("loc",                             D::Loc),

        // Any name that is not defined is external anyway.
        ("extern xref", D::Hint),
        // For the assembler's own listing and messages.
        ("list nolist eject page nopage psize plen llen title ttl sbttl spc format noformat lflags name", D::Hint),
        ("line linefile appfile appline debug", D::Hint),
        // For stabs, which are never written.
        ("func endfunc", D::Hint),
        // What a linker may use to fold or to order sections.
        ("addrsig addrsig_sym cg_profile", D::Hint),

        ("float16 float16_format bfloat16 ldouble extend packed dc.x dcb.s dcb.d dcb.x ds.p ds.x", NUMBER_FORMAT),
        ("stabs stabn stabd xstabs cv_file cv_func_id cv_inline_site_id cv_loc cv_linetable", OLD_DEBUG_FORMAT),
        ("cv_inline_linetable cv_def_range cv_string cv_stringtable cv_filechecksums", OLD_DEBUG_FORMAT),
        ("cv_filechecksumoffset cv_fpo_data", OLD_DEBUG_FORMAT),
        ("asmfunc endasmfunc def ref rva linkonce lsym xcom common.s mri code16 code16gcc memtag", OTHER_FORMAT),
        ("lazy_reference no_dead_strip symbol_resolver private_extern reference weak_definition", OTHER_FORMAT),
        ("weak_reference weak_def_can_be_hidden cold bundle_align_mode bundle_lock bundle_unlock", OTHER_FORMAT),
        ("cfi_negate_ra_state cfi_window_save cfi_b_key_frame cfi_mte_tagged_frame cfi_llvm_def_aspace_cfa", OTHER_FORMAT),
        ("cfi_fde_data cfi_inline_lsda cfi_personality_id", OTHER_FORMAT),
        ("struct offset tls_common attach_to_group version vtable_entry vtable_inherit gnu_attribute", NOT_SERVED),
        ("rel31 tlsdescseq pacspval nops loc_mark_labels loc_label cfi_label cfi_val_encoded_addr", NOT_SERVED),
        ("macros_on macros_off lto_discard lto_set_conditional pseudoprobe base64 prefalign", NOT_SERVED),
    ]
};

impl Directive {
    /// The directive that `word`, in lower case and with its dot, names.
    pub fn named(word: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Directive>> = LazyLock::new(|| {
            let names = |&(names, directive): &(&'static str, Directive)| {
                names.split(' ').map(move |name| (name, directive))
            };
            TABLE.iter().flat_map(names).collect()
        });
        let name = word.strip_prefix('.')?;
        BY_NAME.get(name).copied()
    }
}
