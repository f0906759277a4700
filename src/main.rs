//! The `rbmscope` program.

fn main() -> std::process::ExitCode {
    rbmscope::cli::main()
}
