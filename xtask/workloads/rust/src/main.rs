//! Threads, unwinding, regular expressions and JSON. It prints the same on every machine.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{panic, thread};

use serde_json::{Value, json};

static DROPS: AtomicU64 = AtomicU64::new(0);

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::Relaxed);
    }
}

thread_local!(static PER_THREAD: Counted = const { Counted });

fn records(seed: u64) -> Value {
    let mut state = u128::from(seed);
    let record = |id: u64| {
        state = state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
        let random = (state >> 64) as u64;
        let mail = format!("user{}@host{}.example", random % 997, random % 13);
        json!({ "id": id, "mail": mail, "score": (random % 10_000) as f64 / 7.0 })
    };
    (0..1500).map(record).collect()
}

fn scores_by_host(text: &str) -> BTreeMap<String, f64> {
    let address = regex::Regex::new("^[a-z]+[0-9]*[1357]@([a-z0-9]+)[.]example$").unwrap();
    let mut scores = BTreeMap::new();
    for record in serde_json::from_str::<Vec<Value>>(text).unwrap() {
        if let Some(found) = address.captures(record["mail"].as_str().unwrap()) {
            *scores.entry(found[1].to_owned()).or_default() += record["score"].as_f64().unwrap();
        }
    }
    scores
}

fn descend(depth: u32) -> u32 {
    let _counted = Counted;
    assert!(depth > 0, "the bottom");
    descend(depth - 1) + 1
}

fn main() {
    // One at a time, so that counts of instructions are exact.
    for seed in 1..4 {
        let worker = thread::spawn(move || {
            PER_THREAD
                .with(|_| scores_by_host(&serde_json::to_string_pretty(&records(seed)).unwrap()))
        });
        println!("{:.3?}", worker.join().unwrap());
    }
    panic::set_hook(Box::new(|_| {}));
    let caught = (0..20).filter(|&depth| panic::catch_unwind(|| descend(depth)).is_err()).count();
    println!("{caught} panics caught, {} values dropped", DROPS.load(Ordering::Relaxed));
}

#[test]
#[should_panic(expected = "the bottom")]
fn a_panic_reaches_the_harness() {
    descend(3);
}

#[test]
fn threads_share_a_counter() {
    let counter = AtomicU64::new(u32::MAX.into());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10_000).for_each(|_| _ = counter.fetch_add(1, Ordering::SeqCst)));
        }
    });
    assert_eq!(counter.into_inner(), u64::from(u32::MAX) + 40_000);
}
