//! `explain`: why each box was found.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> houghforest::Result<std::process::ExitCode> {
    Err(houghforest::Error::Invalid("not built yet".into()))
}
