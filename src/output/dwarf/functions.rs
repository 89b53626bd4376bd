//! The entries of code: functions, inlined calls, lexical blocks, and their variables.
//!
//! A variable that is nowhere to be found is listed without a location, so that a debugger says it is optimised out and does not show
//! an outer variable of the same name.

use foldhash::HashMap;
use gimli::constants as dw;

use super::Traced;
use super::entities::{variable_rank, variable_tag};
use super::entries::Entry;
use super::expression::translate;
use super::trace::{Place, Scope, Span, Variable};
use super::unit::{Describer, LONGEST_CHAIN, ROOT};
use crate::llvm::debug::{Field, Kind, Node, NodeId, flags};
use crate::output::words;

/// What is settled for one of a function's scopes.
#[derive(Clone, Copy, Default)]
struct Plan<'a> {
    spans: &'a [Span],
    has_variables: bool,
    /// For a function or an inlined call: some variable of it has a location.
    has_locations: bool,
    /// Its own entry, or that of the nearest scope around it.
    entry: Option<Entry>,
}

/// Buffers that are reused from one function to the next.
#[derive(Default)]
struct Scratch<'a> {
    plans: Vec<Plan<'a>>,
    variables: Vec<Variable>,
    /// The position in `variables` of each, by its function or inlined call.
    positions: HashMap<(u32, NodeId), usize>,
    blocks: HashMap<(u32, NodeId), u32>,
}

impl<'a> Describer<'a> {
    pub fn describe_functions(&mut self, functions: &[&'a Traced<'a>]) {
        for function in functions {
            let calls =
                function.traces.scopes[function.trace.scopes].iter().filter(|it| it.call.is_some());
            for callee in calls.filter_map(|call| function.graph.get(call.node)) {
                self.mark(callee).is_inlined = true;
            }
        }
        // Anything may refer to a function, so each has its entry before any is described.
        let mut roots = Vec::with_capacity(functions.len());
        for function in functions {
            let node = function.graph.get(function.traces.scopes[function.trace.scopes][0].node);
            let (node, entry) = (node.expect("a traced function has a node"), self.out.reserve());
            if !self.mark(node).is_inlined {
                self.assign(node, entry);
            }
            roots.push((node, entry));
        }
        let mut scratch = Scratch::default();
        for (function, (node, entry)) in functions.iter().zip(roots) {
            self.function(function, node, entry, &mut scratch);
        }
    }

    fn function(
        &mut self,
        function: &'a Traced<'a>,
        node: Node<'a>,
        entry: Entry,
        scratch: &mut Scratch<'a>,
    ) {
        let Traced { trace, traces, graph, .. } = function;
        let is_abstracted = self.mark(node).is_inlined;
        let is_apart = is_abstracted || node.node(Field::Declaration).is_some();
        let parent = if is_apart { ROOT } else { self.parent_of(node) };
        self.out.adopt(parent, entry);
        self.out.start(entry, dw::DW_TAG_subprogram);
        self.code(function, [(trace.start, trace.end)].into_iter());
        self.out.expression(dw::DW_AT_frame_base, None, &[dw::DW_OP_call_frame_cfa.0]);
        if is_abstracted {
            self.refer(dw::DW_AT_abstract_origin, Some(node));
        } else {
            self.subprogram(node);
            self.template_parameters(entry, node);
            node.list(Field::Retained)
                .filter(|it| !it.is(Kind::Local))
                .for_each(|it| _ = self.entry_of(it));
        }

        let scopes = &traces.scopes[trace.scopes];
        scratch.plan(function, is_abstracted);
        let mut variables = scratch.variables.iter().peekable();
        for (at, scope) in scopes.iter().enumerate() {
            let has_origin = is_abstracted || scope.instance != 0;
            let outer = scratch.plans[scope.parent as usize].entry.unwrap_or(entry);
            let own = if at == 0 {
                Some(entry)
            } else {
                self.scope(function, scope, scratch.plans[at], outer)
            };
            scratch.plans[at].entry = own.or(Some(outer));
            if let (Some(own), Some(node), false) = (own, graph.get(scope.node), has_origin) {
                self.assign(node, own);
            }
            while let Some(variable) = variables.next_if(|it| it.scope as usize == at) {
                if let (Some(own), Some(node)) = (own, graph.get(variable.node)) {
                    self.variable(own, node, has_origin);
                    variable
                        .place
                        .iter()
                        .for_each(|it| self.location(it, graph.get(it.expression)));
                    let spans = scratch.plans[at].spans;
                    let extent =
                        spans.first().zip(spans.last()).map(|(first, last)| first.start..last.end);
                    self.location_list(
                        function,
                        &traces.stays[variable.stays],
                        extent.unwrap_or(trace.start..trace.end),
                    );
                }
            }
        }
        let types = node.node(Field::Type).into_iter().flat_map(|ty| ty.entries(Field::Elements));
        if !is_abstracted && types.skip(1).any(|ty| ty.is_none()) {
            self.out.start_child(entry, dw::DW_TAG_unspecified_parameters);
        }
    }

    /// Describes a scope that has code, unless it is a block with nothing to show.
    fn scope(
        &mut self,
        function: &'a Traced<'a>,
        scope: &Scope,
        plan: Plan,
        outer: Entry,
    ) -> Option<Entry> {
        if plan.spans.is_empty() || scope.call.is_none() && !plan.has_variables {
            return None;
        }
        let tag = scope.call.map_or(dw::DW_TAG_lexical_block, |_| dw::DW_TAG_inlined_subroutine);
        let entry = self.out.start_child(outer, tag);
        self.code(function, plan.spans.iter().map(|span| (span.start, span.end)));
        if let Some(call) = scope.call {
            self.refer(dw::DW_AT_abstract_origin, function.graph.get(scope.node));
            let file = self.files.number(function.graph.get(call.file));
            self.out.unsigned(dw::DW_AT_call_file, file.into());
            self.out.unsigned(dw::DW_AT_call_line, call.line.into());
            self.out.unless_zero(dw::DW_AT_call_column, call.column.into());
        }
        Some(entry)
    }

    fn variable(&mut self, scope: Entry, node: Node<'a>, has_origin: bool) {
        let entry = self.out.reserve();
        self.out.adopt(scope, entry);
        if has_origin {
            self.out.start(entry, variable_tag(node));
            self.refer(dw::DW_AT_abstract_origin, Some(node));
        } else {
            self.local(entry, node);
            // The type of an array may refer to the variable that holds its length.
            if node.has(Field::Flags, flags::ARTIFICIAL) {
                self.assign(node, entry);
            }
        }
    }

    /// Gives the open entry its location, if DWARF can say it.
    fn location(&mut self, place: &Place, expression: Option<Node>) {
        self.operations.clear();
        self.operations.push(dw::DW_OP_breg0.0 + place.base.number() as u8);
        words::sleb(&mut self.operations, place.offset.into());
        self.operations.extend(place.is_loaded.then_some(dw::DW_OP_deref.0));
        if place.is_value {
            match expression.map_or(&[][..], |node| node.words(Kind::Expression)) {
                [] => self.operations.push(dw::DW_OP_stack_value.0),
                [.., last] if *last == u64::from(dw::DW_OP_stack_value.0) => {}
                _ => return,
            }
        }
        let operations = expression.map_or(&[][..], |node| node.words(Kind::Expression));
        if translate(operations, &mut self.operations).is_some() {
            self.out.expression(dw::DW_AT_location, None, &self.operations);
        }
    }
}

impl<'a> Scratch<'a> {
    /// Finds the code and the variables of each scope.
    fn plan(&mut self, function: &'a Traced<'a>, is_abstracted: bool) {
        let Traced { trace, traces, graph, .. } = function;
        let scopes = &traces.scopes[trace.scopes];
        self.plans.clear();
        self.plans.resize(scopes.len(), Plan::default());
        for spans in traces.spans[trace.spans].chunk_by(|a, b| a.scope == b.scope) {
            self.plans[spans[0].scope as usize].spans = spans;
        }
        self.variables.clear();
        for map_size in [self.positions.capacity(), self.blocks.capacity()] {
            if map_size > 256 {
                (self.positions, self.blocks) = Default::default();
            }
        }
        self.positions.clear();
        self.blocks.clear();

        for &variable in &traces.variables[trace.variables] {
            let instance = scopes[variable.scope as usize].instance;
            self.plans[instance as usize].has_locations |=
                variable.place.is_some() || !variable.stays.is_empty();
            let known = self.add(instance, variable);
            // Its value may change, or copies of a loop's body may each have given it a home.
            if !known.place.zip(variable.place).is_some_and(|(a, b)| a.agrees_with(b, graph)) {
                known.place = None;
            }
        }
        // Where nothing has a location, a debugger finds the variables in the abstract function.
        for (scope, at) in scopes.iter().zip(0..) {
            let is_listed = self.plans[at as usize].has_locations || at == 0 && !is_abstracted;
            let retained = graph.get(scope.node).filter(|_| is_listed);
            for node in retained
                .iter()
                .flat_map(|it| it.list(Field::Retained))
                .filter(|it| it.is(Kind::Local))
            {
                if self.blocks.is_empty() {
                    self.blocks.extend(
                        scopes.iter().zip(0..).map(|(it, at)| ((it.instance, it.node), at)),
                    );
                }
                let around =
                    std::iter::successors(node.node(Field::Scope), |it| it.node(Field::Scope));
                let home = around.take(LONGEST_CHAIN).find(|it| !it.is(Kind::BlockFile));
                if let Some(&scope) = home.and_then(|home| self.blocks.get(&(at, home.id))) {
                    self.add(
                        at,
                        Variable { scope, node: node.id, place: None, stays: Default::default() },
                    );
                }
            }
        }
        self.variables.sort_by_cached_key(|it| (it.scope, graph.get(it.node).map(variable_rank)));
        self.variables.iter().for_each(|it| self.plans[it.scope as usize].has_variables = true);
    }

    /// Adds a variable, unless its instance has it already.
    fn add(&mut self, instance: u32, variable: Variable) -> &mut Variable {
        let at = *self.positions.entry((instance, variable.node)).or_insert(self.variables.len());
        if at == self.variables.len() {
            self.variables.push(variable);
        }
        &mut self.variables[at]
    }
}
