//! What the source has asked to be told about its compiled code.

use super::Warning;
use crate::error::{Error, Result, printable};
use crate::ir::{Cfg, Function, Inst, Module};
use crate::machine;

/// Reports each call that is left of a function with the `error` or `warning` attribute, and a frame
/// past `-Wframe-larger-than`. It comes after all passes, since such a call is meant to be dead code.
pub fn check(
    module: &Module,
    function: &Function,
    cfg: &Cfg,
    machine: &machine::Function,
    mut warn: impl FnMut(Warning),
) -> Result<()> {
    if module.annotations.is_empty() {
        return Ok(());
    }
    let mut warn = |group, text: String| {
        let message = format!("in function `{}`: {text}", printable(module.name(function.symbol)));
        warn(Warning { group, message });
    };
    for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
        if let Inst::Call { args, .. } = function[value]
            && let Inst::Address { symbol, .. } = function[function.lists[args][0]]
            && let Some(annotations) = module.annotations.get(&symbol.id)
        {
            let describe = |kind: &str, text: &[u8]| {
                let (callee, text) = (printable(module.name(symbol.id)), printable(text));
                format!("call to `{callee}` declared with the `{kind}` attribute: {text}")
            };
            if let Some(text) = &annotations.call_error {
                return Err(Error::invalid(describe("error", text)));
            }
            if let Some(text) = &annotations.call_warning {
                warn("attribute-warning", describe("warning", text));
            }
        }
    }
    let bytes: u32 = machine.frame_steps.iter().map(|step| step.bytes()).sum();
    let limit = module.annotations.get(&function.symbol).and_then(|it| it.frame_limit);
    if let Some(limit) = limit.filter(|&limit| bytes > limit) {
        warn("frame-larger-than", format!("stack frame size ({bytes}) exceeds limit ({limit})"));
    }
    Ok(())
}
