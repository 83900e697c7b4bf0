// Each copy-on-write allocates a page, and the first access to a new page is several times cheaper with
// mimalloc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vsmdb::internal::main()
}
