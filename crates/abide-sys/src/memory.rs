//! Keeping a long-lived process small. Only glibc's allocator needs to be told any of this.

/// Has all threads allocate from one heap. Otherwise each thread that ever ran keeps free memory of its own.
#[allow(unsafe_code)]
pub fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes no pointer, and may be called at any time.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Gives the heap's free pages back to the system.
#[allow(unsafe_code)]
pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` takes no pointer, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
