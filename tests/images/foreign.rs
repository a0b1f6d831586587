//! Pictures that need ffmpeg, and those that cannot be read.

use std::fs;
use std::process::Command;

use houghforest::images;

#[test]
fn what_ffmpeg_reads_is_listed_and_read_in_its_colours() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["a.avif", "b.jp2", "c.TGA", "d.gif", "e.qoi"];
    for name in names {
        let args = "-v error -f lavfi -i color=0xB42455:s=64x48,format=rgb24 -frames:v 1".split(' ');
        assert!(Command::new("ffmpeg").args(args).arg(folder.path().join(name)).status().unwrap().success());
    }
    let paths = images::list(folder.path()).unwrap();
    assert_eq!(paths, names.map(|name| folder.path().join(name)));
    fs::copy(&paths[0], folder.path().join("misnamed.jpg")).unwrap();
    for path in paths.into_iter().chain([folder.path().join("misnamed.jpg")]) {
        let pixel = images::load(&path).unwrap()[(30, 20)];
        assert!(pixel.0.iter().zip([180, 36, 85]).all(|(own, wanted)| own.abs_diff(wanted) < 6), "{path:?}: {pixel:?}");
        assert_eq!(images::dimensions(&path).unwrap(), (64, 48));
    }
}

#[test]
fn what_cannot_be_read_is_listed_and_named_unless_it_has_been_converted() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.HEIC", "b.NEF", "c.heic", "c.JPG", "d.dng", "d.png"] {
        fs::write(folder.path().join(name), b"\0\0\0\x18ftypheic\0\0\0\0mif1heic").unwrap();
    }
    let paths = images::list(folder.path()).unwrap();
    assert_eq!(paths, ["a.HEIC", "b.NEF", "c.JPG", "d.png"].map(|name| folder.path().join(name)));
    for (path, cause) in paths.iter().zip(["a.HEIC: this ffmpeg cannot read it", "b.NEF: this format is not read"]) {
        let message = images::load(path).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
