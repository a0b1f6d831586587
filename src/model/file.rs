//! The model file: a magic number, a format version, bincode, and a CRC-32 of all that.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bincode::config;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Model, ServingModel, TrainingState, check, format1};
use crate::{Error, Result};

const MAGIC: &[u8] = Model::OPENING.as_bytes();
pub(super) const VERSION: u32 = 2;
const MAX_BYTES: usize = 256 << 20;

/// The schema of the latest format. Each released one has frozen types of its own, which migrate to this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub serving: ServingModel,
    pub training: TrainingState,
}

/// Reads a file, stopping early if it is no model or is past the size limit.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    read().map_err(|source| Error::io(path, source))
}

pub(super) fn encode(contents: &Contents) -> Vec<u8> {
    let mut bytes = [MAGIC, &VERSION.to_le_bytes()].concat();
    bincode::serde::encode_into_std_write(contents, &mut bytes, config::standard()).expect("a Vec takes any write");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Reads any released format into today's model.
pub(super) fn decode(bytes: &[u8]) -> Result<Model, String> {
    if !bytes.starts_with(MAGIC) {
        return Err("not a houghforest model".into());
    }
    if bytes.len() > MAX_BYTES {
        return Err(format!("a model is at most {} MB", MAX_BYTES >> 20));
    }
    let (version, body) = bytes
        .split_last_chunk()
        .filter(|(content, checksum)| crc32fast::hash(content).to_le_bytes() == **checksum)
        .and_then(|(content, _)| content.get(MAGIC.len()..)?.split_first_chunk())
        .ok_or_else(|| damaged("it is cut short or its checksum is wrong"))?;
    let version = u32::from_le_bytes(*version);
    let contents = match version {
        1 => fields::<format1::Parts>(body)?.migrate(),
        VERSION => fields(body)?,
        _ => {
            return Err(format!(
                "the model has format {version} and this release reads {VERSION}: upgrade houghforest"
            ));
        }
    };
    check::all(&contents).map_err(damaged)?;
    Ok(Model { contents: contents.into(), format: version })
}

/// Decodes the whole of what lies between the version and the checksum.
pub(super) fn fields<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    let (fields, used) = bincode::serde::decode_from_slice(body, config::standard().with_limit::<MAX_BYTES>())
        .map_err(|cause| damaged(&cause.to_string()))?;
    if used == body.len() { Ok(fields) } else { Err(damaged("it has bytes left over")) }
}

fn damaged(cause: &str) -> String {
    format!("damaged model: {cause}")
}
