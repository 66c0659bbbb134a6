//! A hint to the cache.

const CACHE_LINE_BYTES: usize = 64;

/// Starts to fetch `values`, a cache line at a time.
#[inline(always)]
pub(crate) fn prefetch_all<T>(values: &[T]) {
    for index in (0..values.len()).step_by(CACHE_LINE_BYTES / size_of::<T>()) {
        prefetch(values, index);
    }
}

/// Starts to fetch `table[index]`. Elsewhere than on x86-64 it does nothing.
#[inline(always)]
pub(crate) fn prefetch<T>(table: &[T], index: usize) {
    let address = table.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
