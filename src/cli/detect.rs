#[derive(clap::Args)]
pub struct Args {}
pub fn run(_: Args) -> houghforest::Result<std::process::ExitCode> {
    Err(houghforest::Error::Invalid("`detect` is not written yet".into()))
}
