//! The allocator, and making do with the address space that `ulimit -v` allows.
//!
//! mimalloc is quick with small blocks. But it copies a block to grow it and keeps address space
//! once it has it, so that alone it needs more than 1 GiB for a few messages of 63 MiB. The system
//! remaps a large block, and gives it back.
#![expect(
    unsafe_code,
    reason = "no safe interface joins two allocators, or tunes glibc's"
)]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGEST_OF_MIMALLOC: usize = 16 << 20;
/// What a thread may need at worst, for its stack and a message that grows as far as the limits let it.
const BYTES_PER_THREAD: usize = 512 << 20;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

/// How many converting threads there is room for.
pub(crate) fn most_threads() -> usize {
    address_space().map_or(usize::MAX, |bytes| (bytes / BYTES_PER_THREAD).max(1))
}

/// Keeps glibc from reserving 64 MiB for each thread, if address space is limited. Call it before
/// any thread is started.
pub(crate) fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_space().is_some() {
        // SAFETY: this takes two numbers, and no other thread is allocating yet.
        unsafe { nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1) };
    }
}

#[cfg(unix)]
fn address_space() -> Option<usize> {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    let (bytes, _) = getrlimit(Resource::RLIMIT_AS).ok()?;
    bytes.try_into().ok().filter(|_| bytes != RLIM_INFINITY)
}

#[cfg(not(unix))]
fn address_space() -> Option<usize> {
    None
}

#[inline]
fn is_large(size: usize) -> bool {
    size > LARGEST_OF_MIMALLOC
}

// SAFETY: a block's size alone chooses its allocator, and callers give that size with the block, so
// it goes back to the allocator that made it. `realloc` moves a block that crosses the boundary.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: both ask what our caller has promised.
        unsafe {
            if is_large(layout.size()) {
                System.alloc(layout)
            } else {
                MiMalloc.alloc(layout)
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is of the allocator that its size chooses.
        unsafe {
            match is_large(layout.size()) {
                true => System.dealloc(block, layout),
                false => MiMalloc.dealloc(block, layout),
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`. The caller promises that `size` makes a valid layout, and what is
        // copied lies within both blocks, which are distinct.
        unsafe {
            match (is_large(layout.size()), is_large(size)) {
                (false, false) => MiMalloc.realloc(block, layout, size),
                (true, true) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
