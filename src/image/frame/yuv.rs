//! Between YUV and RGB. `pyramid.wgsl` has the twin of [`Gains::rgb`].

/// The standard that says what share of red, green and blue is in Y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum YuvMatrix {
    /// Webcams, JPEG and standard definition.
    #[default]
    Bt601,
    /// High definition.
    Bt709,
    /// Ultra-high definition.
    Bt2020,
}

/// What the samples of a YUV frame mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct YuvColours {
    /// How they were made from red, green and blue.
    pub matrix: YuvMatrix,
    /// Whether Y runs from 0 to 255, rather than from 16 to 235.
    pub full_range: bool,
}

/// The conversion to RGB, with every gain in 1/256.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gains {
    /// The Y of black.
    pub black: i32,
    pub luma: i32,
    pub red_of_v: i32,
    pub green_of_u: i32,
    pub green_of_v: i32,
    pub blue_of_u: i32,
}

impl YuvColours {
    /// The shares of red, green and blue in Y.
    fn shares(self) -> [f32; 3] {
        match self.matrix {
            YuvMatrix::Bt601 => [0.299, 0.587, 0.114],
            YuvMatrix::Bt709 => [0.2126, 0.7152, 0.0722],
            YuvMatrix::Bt2020 => [0.2627, 0.678, 0.0593],
        }
    }

    /// The Y of black, the span of Y, and the span of U and V.
    fn range(self) -> [f32; 3] {
        if self.full_range { [0.0, 255.0, 255.0] } else { [16.0, 219.0, 224.0] }
    }

    pub(crate) fn gains(self) -> Gains {
        let [red, green, blue] = self.shares();
        let [black, luma_span, chroma_span] = self.range();
        let fixed = |gain: f32, span: f32| (256.0 * 255.0 * gain / span).round() as i32;
        Gains {
            black: black as i32,
            luma: fixed(1.0, luma_span),
            red_of_v: fixed(2.0 * (1.0 - red), chroma_span),
            green_of_u: fixed(-2.0 * (1.0 - blue) * blue / green, chroma_span),
            green_of_v: fixed(-2.0 * (1.0 - red) * red / green, chroma_span),
            blue_of_u: fixed(2.0 * (1.0 - blue), chroma_span),
        }
    }

    pub(super) fn encode(self, rgb: [u8; 3]) -> [u8; 3] {
        let [red, green, blue] = self.shares();
        let [black, luma_span, chroma_span] = self.range();
        let [r, g, b] = rgb.map(|sample| f32::from(sample) / 255.0);
        let y = red * r + green * g + blue * b;
        let chroma = |sample: f32, share: f32| 128.0 + chroma_span * (sample - y) / (2.0 * (1.0 - share));
        [black + luma_span * y, chroma(b, blue), chroma(r, red)].map(|sample| sample.round() as u8)
    }
}

impl Gains {
    #[inline(always)]
    pub fn rgb(self, y: u8, u: u8, v: u8) -> [u8; 3] {
        let y = self.luma * (i32::from(y) - self.black) + 128;
        let u = i32::from(u) - 128;
        let v = i32::from(v) - 128;
        let byte = |chroma: i32| ((y + chroma) >> 8).clamp(0, 255) as u8;
        [byte(self.red_of_v * v), byte(self.green_of_u * u + self.green_of_v * v), byte(self.blue_of_u * u)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_gains_are_the_usual_integers_of_bt_601() {
        let usual = Gains { black: 16, luma: 298, red_of_v: 409, green_of_u: -100, green_of_v: -208, blue_of_u: 516 };
        assert_eq!(YuvColours::default().gains(), usual);
    }

    #[test]
    fn each_standards_red_is_red() {
        let reds = [
            (YuvMatrix::Bt601, false, [81, 90, 240]),
            (YuvMatrix::Bt601, true, [76, 85, 255]),
            (YuvMatrix::Bt709, false, [63, 102, 240]),
            (YuvMatrix::Bt2020, false, [74, 97, 240]),
        ];
        for (matrix, full_range, [y, u, v]) in reds {
            let colours = YuvColours { matrix, full_range };
            assert_eq!(colours.encode([255, 0, 0]), [y, u, v]);
            let [r, g, b] = colours.gains().rgb(y, u, v);
            assert!(r >= 254 && g <= 1 && b <= 1, "{colours:?} gives {r}, {g}, {b}");
        }
    }
}
