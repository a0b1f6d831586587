//! Giving a finished video the sound of its source.

use std::path::Path;

use super::Outcome;
use super::decoder::Decoder;
use super::faults::is_failed_frame;
use super::ffmpeg::{Ffmpeg, Orphan, error_in, speaker, words};
use crate::files;
use crate::images::decode::file_url;
use crate::images::has_extension;

/// In these containers ffmpeg counts time from the start of the streams that it is asked for, and not of the file.
const OWN_STARTS: &str = "m2ts mpeg mpg mts ogv ts vob";

/// Adds to `video` the first sound of `source` between two times in seconds, if it has any. `muxer` is ffmpeg's name
/// for the container. The pictures are copied, and after an error `video` is as it was.
pub(super) fn add(video: &Path, muxer: &str, source: &Path, [start, end]: [f64; 2]) -> Outcome {
    let (staged, target) = files::stage(video).map_err(|error| error.to_string())?;
    let staged = staged.into_temp_path();
    let origin = has_extension(source, OWN_STARTS).then(|| origin(source)).transpose()?;
    let [start, end] = [start, end].map(|time| time + origin.unwrap_or(0.0));
    // The sound is encoded again, since not every codec plays in every container. Silence fills any gaps in it.
    let filters = format!("atrim={start}:{end},asetpts=PTS-({start})/TB,aresample=async=1:first_pts=0");
    let args = [
        words(if origin.is_some() { "-copyts -i" } else { "-i" }),
        vec![file_url(video)],
        words("-protocol_whitelist file -i"),
        vec![file_url(source)],
        words(&format!("-map 0:v -map 1:a:0? -map_chapters -1 -c:v copy -af {filters} -f {muxer} -y")),
        vec![file_url(&staged)],
    ];
    let ffmpeg = Ffmpeg::spawn("error", args.concat(), Orphan::Dies)?;
    // A flaw in the source is no reason to go without its sound.
    ffmpeg.finish(|line| error_in(line).filter(|_| speaker(line).is_empty() && !is_failed_frame(line)))?;
    staged.persist(target).map_err(|failed| failed.error.to_string())
}

/// The timestamp in `source` from which the times of its frames count.
fn origin(source: &Path) -> Outcome<f64> {
    let first_time = |options: &str| -> Outcome<f64> {
        let mut decoder = Decoder::open(&format!("-protocol_whitelist file {options}"), file_url(source))?;
        decoder.read();
        Ok(decoder.time)
    };
    Ok(first_time("-copyts")? - first_time("")?)
}
