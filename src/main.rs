//! The `houghforest` command.

fn main() -> std::process::ExitCode {
    houghforest::cli::main()
}
