//! Arguments and printing, a file a command.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
