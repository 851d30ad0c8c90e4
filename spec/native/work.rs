// A generic function, and iterators that are inlined.

// The standard library has this only from Rust 1.66 on.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn sum<T: Into<u64> + Copy>(items: &[T]) -> u64 {
    items.iter().fold(0, |sum, &item| black_box(sum ^ item.into()).wrapping_mul(31))
}

fn main() {
    let items: Vec<u32> = (0..100_000).collect();
    for _ in 0..200 {
        black_box(sum(black_box(&items[..])));
    }
}
