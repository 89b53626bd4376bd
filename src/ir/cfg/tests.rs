//! The analyses against their definitions, on random graphs.

use super::*;
use crate::ir::{Case, Inst, Type, Value};

fn random_function(seed: u64) -> Function {
    let mut state = seed;
    let mut below = |limit: u32| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as u32 % limit
    };
    let mut function = Function::default();
    let count = 2 + below(14);
    for _ in 0..count {
        let block = function.add_block();
        function.reopen(block);
        let targets = (0..below(4)).map(|_| Case {
            key: Value::NONE,
            to: Block(1 + below(count - 1)),
            weight: 0,
        });
        let (targets, address) =
            (function.cases.add(targets.collect::<Vec<_>>()), function.constant(Type::PTR, 0));
        function.push(Inst::IndirectJump { address, targets }, Type::VOID);
    }
    function
}

fn reaches_without(cfg: &Cfg, goal: Block, avoided: Block) -> bool {
    let (mut seen, mut pending) = (vec![avoided], vec![Block::ENTRY]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(cfg.successors(block).iter().map(|to| to.block));
        }
    }
    seen[1..].contains(&goal)
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    let mut cfg = Cfg::default();
    for seed in 0..500 {
        let function = random_function(seed);
        cfg.compute(&function);
        for &a in cfg.order.iter() {
            for &b in cfg.order.iter() {
                assert_eq!(
                    cfg.dominates(a, b),
                    !reaches_without(&cfg, b, a),
                    "seed {seed}: {a:?}, {b:?}"
                );
            }
        }
    }
}

#[test]
fn every_backward_edge_leads_to_the_header_of_a_loop_around_it() {
    let mut cfg = Cfg::default();
    for seed in 0..2000 {
        let function = random_function(seed);
        cfg.compute(&function);
        cfg.weigh(&function);
        for (rank, &from) in cfg.order.iter().enumerate() {
            assert!(cfg.nodes[from].frequency.is_normal() && cfg.nodes[from].rank as usize == rank);
            for to in
                cfg.successors(from).iter().filter(|to| cfg.nodes[to.block].rank as usize <= rank)
            {
                let around = cfg.nodes[to.block].in_loop;
                assert!(
                    cfg.loops[around].header == to.block && cfg.loop_contains(around, from),
                    "seed {seed}"
                );
            }
        }
    }
}
