// Spends three quarters of its time under heavy and a quarter under light.
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

static SINK: AtomicU64 = AtomicU64::new(1);

#[inline(never)]
fn spin(steps: u64) -> u64 {
    (0..steps).fold(SINK.load(SeqCst), |x, _| (x ^ (x >> 7)).wrapping_mul(6364136223846793005) | 1)
}

#[inline(never)]
fn heavy() {
    SINK.store(spin(3_000_000), SeqCst);
}

#[inline(never)]
fn light() {
    SINK.store(spin(1_000_000), SeqCst);
}

fn main() {
    for _ in 0..200 {
        heavy();
        light();
    }
    println!("done");
}
