//! Every name that LLVM 15 to 22 can put on a module, and what armlet does about it.
//!
//! A name is *honoured*, or is only a *hint*, or is *refused* with a message. A hint is whatever
//! the code is right without: a promise to the optimiser, a request to a pass that has run before
//! armlet sees the module, or something that means nothing on 32-bit ARM with ELF.
//!
//! The keywords are a closed set, so an unknown one is refused. Anyone may invent a string
//! attribute or a kind of metadata, and LLVM lets a tool drop those that it does not know, so an
//! unknown one is a hint. The tests hold these tables against LLVM's own lists, and against what
//! clang writes.

#[cfg(all(test, has_testbed))]
mod tests;

use super::attributes::{Promises, Traits};
use crate::error::{Error, Result, printable};
use crate::ir::{Extension, StringSection};

use Class::{Hint, Honoured, Refused};
use {Keyword::*, Promises as P, Traits as T};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class<Meaning> {
    Honoured(Meaning),
    Hint,
    Refused,
}

impl<Meaning> Class<Meaning> {
    /// The meaning, if there is one to act on. `kind` and `name` are for the refusal.
    #[inline]
    pub fn accept(self, kind: &str, name: &[u8]) -> Result<Option<Meaning>> {
        match self {
            Honoured(meaning) => Ok(Some(meaning)),
            Hint => Ok(None),
            Refused => Err(refusal(kind, name)),
        }
    }
}

#[cold]
pub fn refusal(kind: &str, name: &[u8]) -> Error {
    Error::unsupported(format_args!("the {kind} `{}`", printable(name)))
}

/// Declares a function from a name to its class, and the list of the names.
macro_rules! classes {
    (
        $(#[$doc:meta])* fn $lookup:ident -> $meaning:ty, $(#[$list_doc:meta])* const $list:ident;
        $($($name:literal)|+ => $class:expr,)*
    ) => {
        $(#[$doc])*
        pub fn $lookup(name: &[u8]) -> Option<Class<$meaning>> {
            Some(match name {
                $($($name)|+ => $class,)*
                _ => return None,
            })
        }

        $(#[$list_doc])*
        #[allow(dead_code)]
        pub const $list: &[&[u8]] = &[$($($name),+),*];
    };
}

/// What an attribute that is a keyword means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    /// Of a function or a call.
    Trait(Traits),
    /// Of a parameter or a result.
    Promise(Promises),
    /// Of either, as LLVM 15 has `readonly`.
    Either(Traits, Promises),
    Extend(Extension),
    Align,
    AlignStack,
    AllocationSize,
    ByValue,
    Captures,
    Dereferenceable,
    ElementType,
    Memory,
}

classes! {
    fn keyword -> Keyword,
    /// In the order of their numbers in bitcode, which start at 1.
    const KEYWORDS;
    b"align" => Honoured(Align),
    b"alwaysinline" => Honoured(Trait(T::ALWAYS_INLINE)),
    b"byval" => Honoured(ByValue),
    b"inlinehint" => Honoured(Trait(T::INLINE_HINT)),
    b"inreg" => Hint,
    b"minsize" => Honoured(Trait(T::MINIMUM_SIZE)),
    b"naked" => Honoured(Trait(T::NAKED)),
    b"nest" => Refused,
    b"noalias" => Honoured(Promise(P::NO_ALIAS)),
    b"nobuiltin" => Honoured(Trait(T::NO_BUILTIN)),
    b"nocapture" => Honoured(Promise(P::NO_CAPTURE)),
    b"noduplicate" => Honoured(Trait(T::NO_DUPLICATE)),
    b"noimplicitfloat" => Honoured(Trait(T::NO_IMPLICIT_FLOAT)),
    b"noinline" => Honoured(Trait(T::NO_INLINE)),
    b"nonlazybind" => Hint,
    b"noredzone" => Hint,
    b"noreturn" => Honoured(Trait(T::NO_RETURN)),
    b"nounwind" => Honoured(Trait(T::NO_UNWIND)),
    b"optsize" => Honoured(Trait(T::OPTIMIZE_SIZE)),
    b"readnone" => Honoured(Either(T::NO_ACCESS, P::NO_ACCESS)),
    b"readonly" => Honoured(Either(T::NO_WRITES, P::NO_WRITES)),
    b"returned" => Honoured(Promise(P::RETURNED)),
    b"returns_twice" => Honoured(Trait(T::RETURNS_TWICE)),
    b"signext" => Honoured(Extend(Extension::Sign)),
    b"alignstack" => Honoured(AlignStack),
    b"ssp" => Honoured(Trait(T::PROTECT_BUFFERS)),
    b"sspreq" => Honoured(Trait(T::PROTECT_ALWAYS)),
    b"sspstrong" => Honoured(Trait(T::PROTECT_STRONG)),
    b"sret" => Honoured(Promise(P::STRUCT_RETURN)),
    b"sanitize_address" => Hint,
    b"sanitize_thread" => Hint,
    b"sanitize_memory" => Hint,
    b"uwtable" => Honoured(Trait(T::UNWIND_TABLE)),
    b"zeroext" => Honoured(Extend(Extension::Zero)),
    b"builtin" => Honoured(Trait(T::BUILTIN)),
    b"cold" => Honoured(Trait(T::COLD)),
    b"optnone" => Honoured(Trait(T::OPTIMIZE_NONE)),
    b"inalloca" => Refused,
    b"nonnull" => Honoured(Promise(P::NON_NULL)),
    b"jumptable" => Hint,
    b"dereferenceable" => Honoured(Dereferenceable),
    b"dereferenceable_or_null" => Hint,
    b"convergent" => Honoured(Trait(T::CONVERGENT)),
    b"safestack" => Refused,
    b"argmemonly" => Honoured(Trait(T::ONLY_ARGUMENTS)),
    b"swiftself" => Refused,
    b"swifterror" => Refused,
    b"norecurse" => Hint,
    b"inaccessiblememonly" => Honoured(Trait(T::ONLY_INACCESSIBLE)),
    b"inaccessiblemem_or_argmemonly" => Honoured(Trait(T::NO_OTHER_ACCESS)),
    b"allocsize" => Honoured(Keyword::AllocationSize),
    b"writeonly" => Honoured(Either(T::NO_READS, P::NO_READS)),
    b"speculatable" => Hint,
    b"strictfp" => Honoured(Trait(T::STRICT_FLOAT)),
    b"sanitize_hwaddress" => Hint,
    b"nocf_check" => Hint,
    b"optforfuzzing" => Hint,
    b"shadowcallstack" => Refused,
    b"speculative_load_hardening" => Hint,
    b"immarg" => Hint,
    b"willreturn" => Honoured(Trait(T::WILL_RETURN)),
    b"nofree" => Hint,
    b"nosync" => Hint,
    b"sanitize_memtag" => Hint,
    b"preallocated" => Refused,
    b"nomerge" => Honoured(Trait(T::NO_MERGE)),
    b"null_pointer_is_valid" => Honoured(Trait(T::NULL_IS_VALID)),
    b"noundef" => Hint,
    b"byref" => Hint,
    b"mustprogress" => Honoured(Trait(T::MUST_PROGRESS)),
    b"nocallback" => Hint,
    b"hot" => Honoured(Trait(T::HOT)),
    b"noprofile" => Hint,
    b"vscale_range" => Hint,
    b"swiftasync" => Refused,
    b"nosanitize_coverage" => Hint,
    b"elementtype" => Honoured(ElementType),
    b"disable_sanitizer_instrumentation" => Hint,
    b"nosanitize_bounds" => Hint,
    b"allocalign" => Hint,
    b"allocptr" => Hint,
    b"allockind" => Hint,
    b"presplitcoroutine" => Hint,
    b"fn_ret_thunk_extern" => Hint,
    b"skipprofile" => Hint,
    b"memory" => Honoured(Memory),
    b"nofpclass" => Hint,
    b"optdebug" => Honoured(Trait(T::OPTIMIZE_FOR_DEBUGGING)),
    b"writable" => Hint,
    b"coro_only_destroy_when_complete" => Hint,
    b"dead_on_unwind" => Hint,
    b"range" => Hint,
    b"sanitize_numerical_stability" => Hint,
    b"initializes" => Hint,
    b"hybrid_patchable" => Refused,
    b"sanitize_realtime" => Hint,
    b"sanitize_realtime_blocking" => Hint,
    b"coro_elide_safe" => Hint,
    b"noext" => Hint,
    b"nodivergencesource" => Hint,
    b"sanitize_type" => Hint,
    b"captures" => Honoured(Captures),
    b"dead_on_return" => Hint,
    b"sanitize_alloc_token" => Hint,
    b"nocreateundeforpoison" => Hint,
}

/// What an attribute that is a pair of strings means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The trait holds unless the value turns it off.
    Switch(Traits),
    BufferSize,
    CallError,
    CallWarning,
    FrameLimit,
    /// What to call at the entry or at the exits, before inlining or after it.
    Hook {
        is_exit: bool,
        is_late: bool,
    },
    TrapFunction,
    TextSection,
    DataSection,
    ZerosSection,
    ReadOnlySection,
    RelocatedSection,
    Cpu,
    TunedCpu,
    Features,
    FramePointer,
    Interrupt,
}

classes! {
    /// A refused one is accepted with the value `false`, `none`, `0` or `xray-never`. Beside these,
    /// `no-builtin-NAME` is honoured.
    fn setting -> Setting, const SETTINGS;
    b"cmse_nonsecure_call" => Honoured(Setting::Switch(T::NON_SECURE_CALL)),
    b"cmse_nonsecure_entry" => Honoured(Setting::Switch(T::SECURE_ENTRY)),
    b"disable-tail-calls" => Honoured(Setting::Switch(T::NO_TAIL_CALLS)),
    b"frame-pointer" => Honoured(Setting::FramePointer),
    b"interrupt" => Honoured(Setting::Interrupt),
    b"no-builtins" => Honoured(Setting::Switch(T::NO_BUILTINS)),
    b"no-jump-tables" => Honoured(Setting::Switch(T::NO_JUMP_TABLES)),
    b"probe-stack" => Honoured(Setting::Switch(T::PROBES_STACK)),
    b"stack-protector-buffer-size" => Honoured(Setting::BufferSize),
    b"stackrealign" => Honoured(Setting::Switch(T::REALIGNS_STACK)),
    b"target-cpu" => Honoured(Setting::Cpu),
    b"tune-cpu" => Honoured(Setting::TunedCpu),
    b"target-features" => Honoured(Setting::Features),
    b"use-soft-float" => Honoured(Setting::Switch(T::SOFT_FLOAT)),
    b"save-fp" => Honoured(Setting::Switch(T::SAVES_FLOAT_STATE)),
    b"dontcall-error" => Honoured(Setting::CallError),
    b"dontcall-warn" => Honoured(Setting::CallWarning),
    b"warn-stack-size" => Honoured(Setting::FrameLimit),
    b"trap-func-name" => Honoured(Setting::TrapFunction),
    b"instrument-function-entry" => Honoured(Setting::Hook { is_exit: false, is_late: false }),
    b"instrument-function-exit" => Honoured(Setting::Hook { is_exit: true, is_late: false }),
    b"instrument-function-entry-inlined" => Honoured(Setting::Hook { is_exit: false, is_late: true }),
    b"instrument-function-exit-inlined" => Honoured(Setting::Hook { is_exit: true, is_late: true }),
    b"implicit-section-name" => Honoured(Setting::TextSection),
    b"data-section" => Honoured(Setting::DataSection),
    b"bss-section" => Honoured(Setting::ZerosSection),
    b"rodata-section" => Honoured(Setting::ReadOnlySection),
    b"relro-section" => Honoured(Setting::RelocatedSection),
    // Leave to compute floats less exactly.
    b"approx-func-fp-math" | b"denormal-fp-math" | b"denormal-fp-math-f32" | b"less-precise-fpmad"
        | b"no-infs-fp-math" | b"no-nans-fp-math" | b"no-signed-zeros-fp-math"
        | b"no-trapping-math" | b"reciprocal-estimates" | b"unsafe-fp-math" => Hint,
    // For LLVM's optimiser.
    b"alloc-family" | b"cfi-canonical-jump-table" | b"inline-max-stacksize" | b"no_sanitize_thread"
        | b"nooutline" | b"sanitize_thread_no_checking_at_run_time"
        | b"alloc-variant-zeroed" | b"llvm.assume" | b"min-legal-vector-width"
        | b"modular-format" | b"no-inline-line-tables" | b"prefer-vector-width"
        | b"profile-sample-accurate" | b"sample-profile-suffix-elision-policy" | b"thunk"
        | b"use-sample-profile" | b"vector-function-abi-variant" => Hint,
    // For other machines and formats: LLVM's ARM back end ignores them on ELF.
    b"allow_direct_access_in_hot_patch_function" | b"branch-protection-pauth-lr" | b"fentry-call"
        | b"guarded-control-stack" | b"loader-replaceable" | b"marked_for_windows_hot_patching"
        | b"no-stack-arg-probe" | b"sign-return-address-key" | b"stack-probe-size"
        | b"indirect-tls-seg-refs" | b"xray-ignore-loops" | b"xray-log-args" | b"xray-skip-entry"
        | b"xray-skip-exit" | b"zero-call-used-regs" => Hint,
    b"branch-target-enforcement" | b"sign-return-address"
        | b"function-instrument" | b"xray-instruction-threshold"
        | b"patchable-function" | b"patchable-function-entry" | b"patchable-function-prefix"
        | b"split-stack" => Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Interposition,
    Abi,
    DebugVersion,
    DwarfVersion,
    EnumSize,
    ExceptionModel,
    Guard,
    GuardOffset,
    GuardSymbol,
    Pic,
    Pie,
    WideCharSize,
}

classes! {
    /// The entries of `llvm.module.flags`. A refused one is accepted with the value 0.
    fn flag -> Flag, const FLAGS;
    b"Debug Info Version" => Honoured(Flag::DebugVersion),
    b"Dwarf Version" => Honoured(Flag::DwarfVersion),
    b"PIC Level" => Honoured(Flag::Pic),
    b"PIE Level" => Honoured(Flag::Pie),
    b"exception-model" => Honoured(Flag::ExceptionModel),
    b"min_enum_size" => Honoured(Flag::EnumSize),
    b"stack-protector-guard" => Honoured(Flag::Guard),
    b"stack-protector-guard-offset" => Honoured(Flag::GuardOffset),
    b"stack-protector-guard-symbol" => Honoured(Flag::GuardSymbol),
    b"target-abi" => Honoured(Flag::Abi),
    b"wchar_size" => Honoured(Flag::WideCharSize),
    b"SemanticInterposition" => Honoured(Flag::Interposition),
    // Each function, call or symbol says the same for itself.
    b"cfi-normalize-integers" | b"direct-access-external-data" | b"frame-pointer" | b"kcfi"
        | b"kcfi-hash" | b"probe-stack" | b"stack-probe-size"
        | b"uwtable" => Hint,
    // For LLVM's optimiser, for link-time optimisation, and for the linker's order of sections.
    b"CFI Canonical Jump Tables" | b"CG Profile" | b"Cross-DSO CFI" | b"CSProfileSummary"
        | b"debug-info-assignment-tracking" | b"EnableSplitLTOUnit" | b"EnableValueProfiling"
        | b"LTOPostLink" | b"MemProfProfileFilename" | b"nosanitize_address"
        | b"nosanitize_hwaddress" | b"nosanitize_memory" | b"nosanitize_thread" | b"openmp"
        | b"ProfileSummary" | b"StrictVTablePointers" | b"StrictVTablePointersRequirement"
        | b"ThinLTO" | b"UnifiedLTO" | b"Virtual Function Elim" => Hint,
    // Leave to claim less of floats in the build attributes.
    b"arm-eabi-fp-denormal" | b"arm-eabi-fp-exceptions" | b"arm-eabi-fp-number-model" => Hint,
    // For other machines and formats.
    b"branch-protection-pauth-lr" | b"cf-protection-branch" | b"cf-protection-return"
        | b"Code Model" | b"CodeView" | b"DWARF64" | b"function_return_thunk_extern"
        | b"guarded-control-stack" | b"kcfi-arity" | b"Large Data Threshold" | b"MaxTLSAlign"
        | b"override-stack-alignment" | b"RtLibUseGOT" | b"SDK Version"
        | b"sign-return-address-with-bkey" | b"stack-protector-guard-reg" => Hint,
    b"branch-target-enforcement" | b"kcfi-offset" | b"sign-return-address"
        | b"sign-return-address-all" => Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Flags,
    Strings(StringSection),
    /// The debug information is read by itself.
    CompileUnits,
}

classes! {
    fn named_metadata -> Named, const NAMED_METADATA;
    b"llvm.commandline" => Honoured(Named::Strings(StringSection::CommandLine)),
    b"llvm.dbg.cu" => Honoured(Named::CompileUnits),
    b"llvm.dependent-libraries" => Honoured(Named::Strings(StringSection::DependentLibraries)),
    b"llvm.ident" => Honoured(Named::Strings(StringSection::Comment)),
    b"llvm.linker.options" => Honoured(Named::Strings(StringSection::LinkerOptions)),
    b"llvm.module.flags" => Honoured(Named::Flags),
    b"aliases" | b"cfi.functions" | b"llvm.asan.globals" | b"llvm.embedded.objects"
        | b"llvm.errno.tbaa" | b"llvm.gcov" | b"llvm.stats" | b"llvm.tysan.globals"
        | b"symvers" => Hint,
    b"llvm.pseudo_probe_desc" => Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attachment {
    AliasClass,
    Associated,
    Debug,
    Exclude,
    /// The words before a function's entry.
    Prefix,
    /// It is refused on an instruction.
    PcSections,
    Profile,
    SectionPrefix,
}

classes! {
    /// The kinds of metadata on a global or an instruction.
    fn attachment -> Attachment, const ATTACHMENTS;
    b"associated" => Honoured(Attachment::Associated),
    b"dbg" => Honoured(Attachment::Debug),
    b"exclude" => Honoured(Attachment::Exclude),
    b"func_sanitize" | b"kcfi_type" => Honoured(Attachment::Prefix),
    b"pcsections" => Honoured(Attachment::PcSections),
    b"prof" => Honoured(Attachment::Profile),
    b"section_prefix" => Honoured(Attachment::SectionPrefix),
    // Promises about values and memory.
    b"absolute_symbol" | b"alias.scope" | b"align" | b"callback" | b"callees" | b"captures"
        | b"dereferenceable" | b"dereferenceable_or_null" | b"fpmath" | b"invariant.group"
        | b"invariant.load" | b"mmra" | b"noalias" | b"noalias.addrspace" | b"nofree" | b"nonnull"
        | b"noundef" | b"range" | b"tbaa.struct" => Hint,
        b"tbaa" => Honoured(Attachment::AliasClass),
    // Advice about loops, branches and caches.
    b"irr_loop" | b"llvm.access.group" | b"llvm.loop" | b"llvm.mem.parallel_loop_access"
        | b"make.implicit" | b"nontemporal" | b"unpredictable" => Hint,
    // For LLVM's passes and messages, and for other machines and formats.
    b"alloc_token" | b"annotation" | b"callee_type" | b"callsite" | b"coro.outside.frame"
        | b"DIAssignID" | b"heapallocsite" | b"implicit.ref" | b"llvm.preserve.access.index"
        | b"memprof" | b"nosanitize" | b"PGOFuncName" | b"PGOName" | b"srcloc" | b"type"
        | b"vcall_visibility" => Hint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bundle {
    /// The type that the target of an indirect call must have.
    CalleeType,
}

classes! {
    /// The operand bundles of a call. An unknown one is refused. All are hints on `llvm.assume`.
    fn bundle -> Bundle, const BUNDLES;
    b"kcfi" => Honoured(Bundle::CalleeType),
    b"align" | b"convergencectrl" => Hint,
    b"cfguardtarget" | b"clang.arc.attachedcall" | b"deactivation-symbol" | b"deopt" | b"funclet"
        | b"gc-live" | b"gc-transition" | b"preallocated" | b"ptrauth" => Refused,
}
