//! The `rbmscope` program.

/// Snapshots are large, aligned and freed on other threads, which fragments glibc's heap by hundreds of megabytes.
#[cfg(not(any(feature = "internals", target_family = "wasm")))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    #[cfg(not(target_family = "wasm"))]
    return rbmscope::main(std::env::args_os().collect());
    #[cfg(target_family = "wasm")]
    rbmscope::main()
}
