fn main() -> std::process::ExitCode {
    slocc::run(std::env::args_os())
}
