//! Showing HDR video on an ordinary screen's scale, after ITU-R BT.2100 and BT.2408.

use std::sync::LazyLock;

use image::RgbImage;

/// The brightness of white paper in HDR video, in candelas a square metre.
const REFERENCE_WHITE: f32 = 203.0;
/// Light is kept as it is up to this share of white. Highlights are squeezed into the rest.
const KNEE: f32 = 0.7;
/// The exponent of an ordinary screen.
const GAMMA: f32 = 2.4;
/// Linear light from the primaries of BT.2020 to those of BT.709.
const TO_BT709: [[f32; 3]; 3] = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]];

/// The grey level of light whose square root is so many 1/1024, up to 16 times white.
static LEVELS: LazyLock<[u8; 4096]> = LazyLock::new(|| {
    std::array::from_fn(|root| {
        let light = (root as f32 / 1024.0).powi(2);
        let excess = (light - KNEE).max(0.0);
        let shown = light.min(KNEE) + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
        (255.0 * shown.powf(GAMMA.recip())).round() as u8
    })
});

/// How HDR video encodes light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transfer {
    /// Perceptual quantisation, as in HDR10.
    Pq,
    /// Hybrid log-gamma, as phones record.
    Hlg,
}

impl Transfer {
    /// The one that ffmpeg's description of a stream names, if that is HDR.
    pub fn named_in(description: &str) -> Option<Self> {
        let names = [("smpte2084", Self::Pq), ("arib-std-b67", Self::Hlg)];
        names.into_iter().find(|(name, _)| description.contains(name)).map(|(_, transfer)| transfer)
    }

    /// The candelas a square metre of a signal from 0 to 1.
    fn light(self, signal: f32) -> f32 {
        match self {
            Self::Pq => {
                let power = signal.powf(32.0 / 2523.0);
                let ratio = (power - 107.0 / 128.0).max(0.0) / (2413.0 / 128.0 - 2392.0 / 128.0 * power);
                10_000.0 * ratio.powf(16384.0 / 2610.0)
            }
            Self::Hlg => {
                let logarithmic = (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0;
                let scene = if signal <= 0.5 { signal * signal / 3.0 } else { logarithmic };
                1000.0 * scene.powf(1.2)
            }
        }
    }

    /// Turns signals with the primaries of BT.2020 into ordinary RGB.
    pub fn tone_map(self, image: &mut RgbImage) {
        let lights: [f32; 256] = std::array::from_fn(|signal| self.light(signal as f32 / 255.0) / REFERENCE_WHITE);
        let levels = &*LEVELS;
        for pixel in image.pixels_mut() {
            let [r, g, b] = pixel.0.map(|signal| lights[usize::from(signal)]);
            pixel.0 = TO_BT709.map(|[of_r, of_g, of_b]| {
                let root = (of_r * r + of_g * g + of_b * b).max(0.0).sqrt();
                levels[((1024.0 * root) as usize).min(levels.len() - 1)]
            });
        }
    }
}
