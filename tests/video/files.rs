//! Reading, playing and writing files.

use std::fs;
use std::path::Path;

use houghforest::video::{Capture, CaptureOptions, VideoFile, VideoWriter, is_video};
use houghforest::{AsFrame, PixelFormat};
use image::{Rgb, RgbImage};
use tempfile::tempdir;

use crate::support::{counting_clip, eventually, ffmpeg, frames_of};

#[test]
fn a_variable_rate_file_gives_each_frame_once_at_its_own_time() {
    let folder = tempdir().unwrap();
    counting_clip(folder.path(), 20);
    let retime = "-vf settb=1/1000,setpts=N*N*3 -fps_mode passthrough -enc_time_base 1/1000";
    let frames = frames_of(&ffmpeg(folder.path(), &format!("-i count.mkv {retime} -c:v ffv1 uneven.mkv")));
    let read: Vec<_> = frames.iter().map(|frame| (frame.index, frame.image[(0, 0)][0], frame.time)).collect();
    assert_eq!(read, (0..20).map(|n| (n, n as u8, (n * n * 3) as f64 / 1e3)).collect::<Vec<_>>());
}

#[test]
fn frames_come_as_yuv_with_their_true_colours_in_every_standard() {
    let folder = tempdir().unwrap();
    let cases = [
        ("bt601", "tv", "yuv420p", "ffv1", PixelFormat::I420),
        ("bt709", "tv", "yuv420p", "ffv1", PixelFormat::I420),
        ("bt709", "pc", "yuv420p", "ffv1", PixelFormat::I420),
        ("bt709", "tv", "yuv444p", "ffv1", PixelFormat::I420),
        ("bt709", "pc", "yuv422p", "ffv1", PixelFormat::Yuyv),
        ("bt2020nc", "tv", "yuv420p10le", "ffv1", PixelFormat::I420),
        ("bt601", "pc", "yuvj422p", "mjpeg", PixelFormat::I420),
    ];
    for (matrix, range, pixels, codec, expected) in cases {
        let tag = matrix.replace("bt601", "smpte170m");
        let convert = format!("scale=65:49:out_color_matrix={}:out_range={range}", matrix.trim_end_matches("nc"));
        let source = format!("-y -f lavfi -i color=0xC82814:s=64x48,format=rgb24 -frames:v 2 -vf {convert}");
        let args = format!("{source} -pix_fmt {pixels} -colorspace {tag} -color_range {range} -c:v {codec} red.mkv");
        let [_, frame] = &frames_of(&ffmpeg(folder.path(), &args))[..] else { panic!("{args}") };
        assert_eq!((frame.as_frame().format(), frame.image.dimensions()), (expected, (65, 49)), "{args}");
        let Rgb(pixel) = frame.image[(64, 48)];
        assert!(pixel.iter().zip([200, 40, 20]).all(|(own, wanted)| own.abs_diff(wanted) <= 4), "{args}: {pixel:?}");
    }
}

#[test]
fn pixels_that_are_not_square_are_stretched_as_a_player_would() {
    let folder = tempdir().unwrap();
    for (ratio, shown) in [("2/1", (128, 48)), ("3/4", (64, 64)), ("0", (64, 48))] {
        let args =
            format!("-y -f lavfi -i color=s=64x48,drawbox=0:0:32:24:white:fill,setsar={ratio} -frames:v 1 a.mp4");
        let image = &frames_of(&ffmpeg(folder.path(), &args))[0].image;
        assert_eq!(image.dimensions(), shown);
        let (x, y) = (shown.0 / 2, shown.1 / 2);
        assert!(image[(x - 4, y - 4)][0] > 200 && image[(x + 4, y - 4)][0] < 50 && image[(x - 4, y + 4)][0] < 50);
    }
}

#[test]
fn hdr_has_the_colours_of_the_same_scene_in_ordinary_video() {
    let folder = tempdir().unwrap();
    for transfer in ["smpte2084", "arib-std-b67"] {
        let ordinary = "color=0xB4785A:s=64x48,format=gbrp,zscale=tin=bt709:pin=bt709:min=gbr:rin=pc";
        let filters = format!("{ordinary}:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le");
        let tags = format!("-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc");
        let clip = ffmpeg(folder.path(), &format!("-y -f lavfi -i {filters} {tags} -frames:v 1 -c:v ffv1 hdr.mkv"));
        let Rgb(pixel) = frames_of(&clip)[0].image[(9, 9)];
        assert!(
            pixel.iter().zip([180, 120, 90]).all(|(own, wanted)| own.abs_diff(wanted) <= 6),
            "{transfer}: {pixel:?}"
        );
    }
}

#[test]
fn deep_grey_and_transparent_frames_are_shown_as_images_are() {
    let folder = tempdir().unwrap();
    let cases = [("gray16le", "lum=29000+4*X", [0, 255]), ("gbrap", "r=0:g=0:b=0:a=255*lt(X\\,32)", [0, 255])];
    for (pixels, values, wanted) in cases {
        let args = format!("-y -f lavfi -i color=s=64x48,format={pixels},geq={values} -frames:v 1 -c:v ffv1 a.mkv");
        let image = &frames_of(&ffmpeg(folder.path(), &args))[0].image;
        assert_eq!([image[(0, 9)][0], image[(63, 9)][0]], wanted, "{pixels}");
    }
}

#[test]
fn a_change_to_a_frames_picture_is_what_a_detector_sees() {
    let folder = tempdir().unwrap();
    let mut frame = frames_of(&ffmpeg(folder.path(), "-f lavfi -i color=s=64x48 -frames:v 1 black.mp4")).remove(0);
    frame.image.put_pixel(3, 4, Rgb([1, 200, 3]));
    assert_eq!(frame.as_frame().to_image()[(3, 4)], Rgb([1, 200, 3]));
}

#[test]
fn rotation_metadata_is_honoured() {
    let folder = tempdir().unwrap();
    let plain = ffmpeg(folder.path(), "-f lavfi -i color=s=64x48,drawbox=0:0:16:16:white:fill -frames:v 2 plain.mp4");
    // The display matrix of a phone held upright, 44 bytes into the track header: a quarter turn clockwise.
    let mut bytes = fs::read(&plain).unwrap();
    let at = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    bytes[at..at + 20].copy_from_slice(&[0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat());
    fs::write(&plain, bytes).unwrap();
    let image = &frames_of(&plain)[0].image;
    assert_eq!(image.dimensions(), (48, 64));
    assert!(image[(40, 8)][0] > 200 && image[(8, 8)][0] < 50);
}

#[test]
fn a_cut_file_gives_its_frames_and_then_an_error() {
    let folder = tempdir().unwrap();
    let clip = counting_clip(folder.path(), 100);
    let bytes = fs::read(&clip).unwrap();
    fs::write(&clip, &bytes[..bytes.len() / 2]).unwrap();
    let mut read: Vec<_> = VideoFile::open(&clip).unwrap().collect();
    assert!(read.pop().unwrap().unwrap_err().to_string().contains("count.mkv: damaged"));
    assert!(read.len() > 10 && read.iter().all(Result::is_ok));
}

#[test]
fn a_picture_that_the_decoder_had_to_patch_is_damage() {
    let folder = tempdir().unwrap();
    let clip = ffmpeg(folder.path(), "-f lavfi -i testsrc2=s=320x240 -frames:v 5 -g 1 clip.h264");
    let bytes = fs::read(&clip).unwrap();
    fs::write(&clip, &bytes[..bytes.len() - 1000]).unwrap();
    assert!(VideoFile::open(&clip).unwrap().last().unwrap().unwrap_err().to_string().contains("clip.h264: damaged"));
}

#[test]
fn a_webcams_odd_jpeg_fields_are_no_damage() {
    let folder = tempdir().unwrap();
    let jpeg = fs::read(ffmpeg(folder.path(), "-f lavfi -i testsrc=s=64x48 -frames:v 1 frame.jpg")).unwrap();
    // An APP0 field too short for an identifier, as Logitech's cameras write. ffmpeg 5 logs an error for each.
    let bare = folder.path().join("webcam.mjpeg");
    fs::write(&bare, [&jpeg[..2], b"\xff\xe0\0\x04\0\0", &jpeg[2..]].concat().repeat(4)).unwrap();
    let wrapped = ffmpeg(folder.path(), "-v quiet -i webcam.mjpeg -c copy webcam.avi");
    assert_eq!([bare, wrapped].map(|clip| frames_of(&clip).len()), [4, 4]);
}

#[test]
fn a_turn_to_portrait_keeps_its_shape_and_a_change_of_resolution_its_size() {
    let folder = tempdir().unwrap();
    let part = |size| {
        let args = format!("-y -f lavfi -i color=s={size},drawbox=0:0:iw/2:ih/2:white:fill -frames:v 2 part.h264");
        fs::read(ffmpeg(folder.path(), &args)).unwrap()
    };
    let clip = folder.path().join("turning.h264");
    fs::write(&clip, ["64x48", "48x64", "128x96", "64x48"].map(part).concat()).unwrap();
    let frames = frames_of(&clip);
    let sizes = Vec::from_iter(frames.iter().map(|frame| frame.image.dimensions()));
    assert_eq!(sizes, [[(64, 48); 2], [(48, 64); 2], [(64, 48); 2], [(64, 48); 2]].concat());

    let saved = folder.path().join("saved.mp4");
    let mut writer = VideoWriter::create(&saved).unwrap();
    for (frame, (width, height)) in frames.iter().zip(sizes) {
        let [x, y] = [width / 2, height / 2];
        assert!(frame.image[(x - 4, y - 4)][0] > 200 && frame.image[(x + 4, y - 4)][0] < 50);
        writer.write(&frame.image, frame.time).unwrap();
    }
    writer.finish().unwrap();
    // The portrait is 36 pixels wide, from x = 14.
    let portrait = &frames_of(&saved)[2].image;
    assert_eq!([10, 18, 28, 36].map(|x| portrait[(x, 10)][0] > 128), [false, true, true, false]);
}

/// Silence, but for a tone from 2 s to 2.5 s.
const TONE: &str = "aevalsrc=sin(3000*t)*between(t\\,2\\,2.5)";

/// To within a frame.
fn assert_tone_is_one_second_into_two(folder: &Path, name: &str) {
    let samples = fs::read(ffmpeg(folder, &format!("-y -i {name} -ar 8000 -f u8 sound.raw"))).unwrap();
    let tone = samples.iter().position(|sample| sample.abs_diff(128) > 40).unwrap();
    assert!(tone.abs_diff(8000) < 320 && samples.len().abs_diff(16000) < 320, "{name}: {tone} of {}", samples.len());
}

#[test]
fn saved_frames_get_the_sound_that_went_with_them() {
    let folder = tempdir().unwrap();
    let source =
        ffmpeg(folder.path(), &format!("-f lavfi -i color=s=64x48 -f lavfi -i {TONE} -t 4 -c:a pcm_s16le in.mov"));
    let silent = counting_clip(folder.path(), 100);
    for name in ["a.mp4", "a.mov", "a.mkv", "a.webm"] {
        let path = folder.path().join(name);
        for source in [&silent, &source] {
            let mut writer = VideoWriter::create(&path).unwrap().with_sound_of(source);
            for frame in &frames_of(source)[25..75] {
                writer.write(&frame.image, frame.time).unwrap();
            }
            writer.finish().unwrap();
            assert_eq!(frames_of(&path).len(), 50, "{name}");
        }
        assert_tone_is_one_second_into_two(folder.path(), name);
    }
}

#[test]
fn sound_that_starts_before_the_pictures_stays_in_step_in_a_transport_stream() {
    let folder = tempdir().unwrap();
    let inputs = format!("-itsoffset 1 -f lavfi -i color=s=64x48 -f lavfi -i {TONE}");
    let source = ffmpeg(folder.path(), &format!("{inputs} -t 3 -fps_mode passthrough in.ts"));
    let mut writer = VideoWriter::create(folder.path().join("out.mp4")).unwrap().with_sound_of(&source);
    for frame in frames_of(&source) {
        writer.write(&frame.image, frame.time).unwrap();
    }
    writer.finish().unwrap();
    assert_tone_is_one_second_into_two(folder.path(), "out.mp4");
}

#[test]
fn a_file_with_no_video_names_the_cause() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("text.mp4"), "words").unwrap();
    ffmpeg(folder.path(), "-f lavfi -i sine=d=0.1 -c:a flac sound.mkv");
    for (name, cause) in
        [("text.mp4", "Invalid data"), ("sound.mkv", "it holds no video"), ("gone.MOV", "No such file")]
    {
        assert!(is_video(name));
        let error = VideoFile::open(folder.path().join(name)).and_then(|mut file| file.next().unwrap()).unwrap_err();
        assert!(error.to_string().contains(&format!("{name}: {cause}")), "{error}");
    }
    assert!(!is_video("photo.jpg") && !is_video("mp4"));
}

#[test]
fn written_frames_keep_their_times_and_colours_in_every_container() {
    let folder = tempdir().unwrap();
    let times = [0.0, 0.033, 0.067, 0.5, 0.51, 2.0];
    for name in ["a.mp4", "a.mov", "a.mkv", "a.webm"] {
        let path = folder.path().join(name);
        let mut writer = VideoWriter::create(&path).unwrap();
        for (n, time) in (0..).zip(times) {
            writer.write(&RgbImage::from_pixel(65, 49, Rgb([n * 40, 128, 30])), time).unwrap();
        }
        writer.finish().unwrap();
        let frames = frames_of(&path);
        assert_eq!(frames.iter().map(|frame| frame.time).collect::<Vec<_>>(), times, "{name}");
        assert!((0..).zip(&frames).all(|(n, frame)| frame.image[(9, 9)][0].abs_diff(n * 40) < 10), "{name}");
    }
}

#[test]
fn the_writer_reports_a_full_disk_and_keeps_an_old_file_if_it_has_no_frames() {
    let folder = tempdir().unwrap();
    let [full, old] = ["full.mkv", "old.mkv"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("/dev/full", &full).unwrap();
    let mut writer = VideoWriter::create(full).unwrap();
    let error = writer.write(&RgbImage::new(64, 48), 0.0).and_then(|()| writer.finish()).unwrap_err();
    assert!(error.to_string().contains("full.mkv: No space left"), "{error}");

    fs::write(&old, "kept").unwrap();
    VideoWriter::create(&old).unwrap().finish().unwrap();
    assert_eq!(fs::read(old).unwrap(), b"kept");
}

#[test]
fn a_slow_reader_gets_the_newest_frame_and_the_rest_are_counted() {
    let folder = tempdir().unwrap();
    let capture = Capture::open(&counting_clip(folder.path(), 10)).unwrap();
    eventually("the last frame", || (capture.counts().captured == 10).then_some(()));
    let read: Vec<_> =
        capture.into_iter().flatten().map(|frame| (frame.index, frame.image[(0, 0)][0], frame.time)).collect();
    assert_eq!((read, capture.counts().dropped), (vec![(9, 9, 0.36)], 9));
}

#[test]
fn a_looping_file_runs_on_until_it_is_paused_or_stopped() {
    let folder = tempdir().unwrap();
    let options = CaptureOptions { looping: true, ..Default::default() };
    let capture = Capture::open_with(&counting_clip(folder.path(), 3), &options).unwrap();
    let frame = capture.into_iter().flatten().find(|frame| frame.index >= 7).unwrap();
    assert_eq!(u64::from(frame.image[(0, 0)][0]), frame.index % 3);
    assert!((frame.time - frame.index as f64 / 25.0).abs() < 1e-3);

    capture.set_paused(true);
    let captured = capture.counts().captured;
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert!(capture.counts().captured <= captured + 1);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| capture.read());
        capture.stop();
        assert!(reader.join().unwrap().unwrap().is_none());
    });
}
