/// Compiling is mostly small allocations, which this serves much faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    slocc::run(std::env::args_os())
}
