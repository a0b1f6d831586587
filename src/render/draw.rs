//! Boxes, captions, lines and zones drawn on pictures.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use image::{Pixel, Rgb, RgbImage};

use crate::images::{bounds, polygon};
use crate::{Detection, OrientedBox, Rect};

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../../assets/font/DejaVuSans.ttf")).expect("the bundled font is valid")
});

/// Colours light enough to carry black text.
const PALETTE: [u32; 12] = [
    0x3cdc64, 0xffb000, 0x46c8ff, 0xff78c8, 0xf5f03c, 0xb496ff, 0xff6e5a, 0x3cf0dc, 0xbedc78, 0xffc8aa, 0x82a0ff,
    0xdcdcdc,
];

/// With more boxes than this, captions would hide the picture.
const MAX_CAPTIONS: usize = 100;
/// The length of the tick that shows a turned box's angle, in widths of its outline.
const TICK: f32 = 4.0;

/// The colour that a class is drawn in.
pub fn class_colour(class_index: usize) -> Rgb<u8> {
    let [_, red, green, blue] = PALETTE[class_index % PALETTE.len()].to_be_bytes();
    Rgb([red, green, blue])
}

/// Draws each detection, the first on top, captioned with its class and score unless there are over 100.
pub fn draw_detections(image: &mut RgbImage, detections: &[Detection], class_names: &[String]) {
    draw_tracks(image, detections, &[], class_names);
}

/// Like [`draw_detections`], with each detection's track in its caption. With no `class_names` there are no captions.
pub fn draw_tracks(image: &mut RgbImage, detections: &[Detection], ids: &[u64], class_names: &[String]) {
    for (index, found) in detections.iter().enumerate().rev() {
        let name = class_names.get(found.class).filter(|_| detections.len() <= MAX_CAPTIONS);
        let id = ids.get(index).map(|id| format!(" #{id}")).unwrap_or_default();
        let caption = name.map(|name| format!("{name}{id} {:.2}", found.score)).unwrap_or_default();
        draw_box(image, found.outline(), found.class, &caption);
    }
}

/// Lines and zones take the palette from its second colour on, since the first is the commonest class's.
fn outline_colour(number: usize) -> Rgb<u8> {
    class_colour(1 + number % (PALETTE.len() - 1))
}

/// Draws a line through two points, or a polygon through more. `number` chooses its colour.
pub fn draw_outline(image: &mut RgbImage, points: &[[f32; 2]], number: usize) {
    let pen = (text_height(image) / 7.0).round();
    stroke(image, points, pen, outline_colour(number));
}

/// Joins each point to the next, and the last to the first, with a pen so many pixels wide.
fn stroke(image: &mut RgbImage, points: &[[f32; 2]], pen: f32, colour: Rgb<u8>) {
    let limits = [image.width() as f32, image.height() as f32];
    for (from, to) in polygon::edges(points) {
        // One dab for each pixel of the image along the axis that it runs more nearly along.
        let along = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let first = from[along].min(to[along]).max(0.0).round() as u32;
        let last = from[along].max(to[along]).min(limits[along]).round() as u32;
        for step in first..=last {
            let share = (step as f32 - from[along]) / (to[along] - from[along]);
            let [x, y] = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]) - pen / 2.0);
            fill(image, Rect::new(x, y, pen, pen), colour);
        }
    }
}

/// Writes rows of text down the right edge, each in the colour of the outline with its number. The top row is left
/// free for a status line.
pub fn draw_legend(image: &mut RgbImage, rows: &[(usize, String)]) {
    for ((number, text), row) in rows.iter().zip(1u16..) {
        let corner = [image.width() as f32, f32::from(row) * text_height(image)];
        caption(image, corner, text, Rgb([0; 3]), outline_colour(*number));
    }
}

/// Outlines a box in its class's colour, with `label` above it unless that is empty. It may cross the image's edge.
///
/// A turned box gets a tick on the side that its angle points to.
pub fn draw_box(image: &mut RgbImage, outline: impl Into<OrientedBox>, class_index: usize, label: &str) {
    let outline = outline.into();
    let colour = class_colour(class_index);
    let line = (text_height(image) / 7.0).min(outline.size() / 12.0).round().max(1.0);
    let Rect { x, y, w, h } = outline.unturned;
    let mut anchor = [x, y];
    if outline.angle == 0.0 {
        for top in [y, y + h - line] {
            fill(image, Rect::new(x, top, w, line), colour);
        }
        for left in [x, x + w - line] {
            fill(image, Rect::new(left, y, line, h), colour);
        }
    } else {
        let corners = outline.corners();
        let tick = [0.0, TICK * line].map(|past| outline.to_image([w / 2.0 + past, 0.0]));
        stroke(image, &corners, line, colour);
        stroke(image, &tick, line, colour);
        anchor = corners.into_iter().min_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or(anchor);
    }
    if !label.is_empty() && outline.bounds().intersection(&bounds(image)).area() > 0.0 {
        caption(image, [anchor[0], anchor[1] - text_height(image)], label, Rgb([0; 3]), colour);
    }
}

/// Writes one line, white on black, with its top left corner at `x`, `y`. Returns the height of the line in pixels.
pub fn draw_text(image: &mut RgbImage, x: f32, y: f32, text: &str) -> f32 {
    caption(image, [x, y], text, Rgb([255; 3]), Rgb([0; 3]));
    text_height(image)
}

/// Text grows with the picture, so that it stays legible when the picture is fitted to a screen.
fn text_height(image: &RgbImage) -> f32 {
    (image.width().max(image.height()) as f32 / 60.0).max(15.0).round()
}

/// Writes `text` on a plate, moved inside the image if it would cross an edge.
fn caption(image: &mut RgbImage, [x, y]: [f32; 2], text: &str, ink: Rgb<u8>, plate: Rgb<u8>) {
    let height = text_height(image);
    let font = FONT.as_scaled(height);
    let margin = height / 5.0;
    let width = text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum::<f32>() + 2.0 * margin;
    let x = x.min(image.width() as f32 - width).max(0.0).round();
    let y = y.min(image.height() as f32 - height).max(0.0).round();
    fill(image, Rect::new(x, y, width, height), plate);
    let mut pen = point(x + margin, (y + font.ascent()).round());
    for letter in text.chars() {
        let glyph = font.glyph_id(letter).with_scale_and_position(height, pen);
        pen.x += font.h_advance(glyph.id);
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let corner = outline.px_bounds().min;
        outline.draw(|column, row, cover| {
            let column = column.wrapping_add_signed(corner.x as i32);
            let row = row.wrapping_add_signed(corner.y as i32);
            if let Some(pixel) = image.get_pixel_mut_checked(column, row) {
                pixel.apply2(&ink, |under, over| (f32::from(under) * (1.0 - cover) + f32::from(over) * cover) as u8);
            }
        });
    }
}

fn fill(image: &mut RgbImage, rect: Rect, colour: Rgb<u8>) {
    let [left, top, right, bottom] = rect.edges().map(|edge| edge.round() as u32);
    for row in top..bottom.min(image.height()) {
        for column in left..right.min(image.width()) {
            image.put_pixel(column, row, colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_is_an_outline_with_its_caption_above() {
        let mut image = RgbImage::from_pixel(100, 100, Rgb([9; 3]));
        draw_box(&mut image, Rect::new(20.0, 40.0, 50.0, 50.0), 1, "Ünïcode");
        assert_eq!([image[(20, 60)], image[(69, 60)], image[(45, 89)]], [class_colour(1); 3]);
        assert_eq!([image[(19, 60)], image[(70, 60)], image[(45, 60)]], [Rgb([9; 3]); 3]);
        assert!((20..70).any(|x| image[(x, 33)][0] < 100), "the caption has dark ink");
    }

    #[test]
    fn an_outline_is_closed_and_may_run_far_beyond_the_image() {
        let mut image = RgbImage::new(100, 100);
        draw_outline(&mut image, &[[10.0, 10.0], [90.0, 10.0], [10.0, 90.0]], 0);
        draw_outline(&mut image, &[[-1e6, 95.0], [1e6, 95.0]], 1);
        assert_eq!([image[(50, 10)], image[(50, 50)], image[(10, 50)]], [outline_colour(0); 3]);
        assert_eq!([image[(30, 30)], image[(50, 95)]], [Rgb([0; 3]), outline_colour(1)]);
    }

    #[test]
    fn boxes_and_text_may_exceed_the_image() {
        let mut image = RgbImage::new(3, 3);
        draw_box(&mut image, Rect::new(-1e9, -1e9, 2e9, 2e9), 0, "");
        draw_box(&mut image, Rect::new(50.0, 50.0, 10.0, 10.0), 0, "outside");
        assert_eq!(image, RgbImage::new(3, 3));
        draw_box(&mut image, Rect::new(-5.0, -5.0, 20.0, 20.0), 0, "wider than the image");
        assert_eq!(image[(0, 0)], class_colour(0));
    }
}
