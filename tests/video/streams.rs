//! HTTP, RTSP and RTP, against servers on loopback.

use std::io::{self, BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use houghforest::video::{Capture, Source};
use image::{ImageFormat, Rgb, RgbImage};
use tempfile::tempdir;

use crate::support::{Running, counting_clip, eventually, failure, ffmpeg, watch};

const LOGIN: &str = "admin:s3cret";
const AUTHORISED: &str = "Basic YWRtaW46czNjcmV0";
const CHALLENGE: &str = "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"camera\"";

/// Serves connections in turn, telling `answer` how many came before. Returns the address.
fn serve(mut answer: impl FnMut(&TcpStream, u8) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().flatten().zip(0..=255).for_each(|(client, n)| _ = answer(&client, n)));
    address
}

fn request(client: &mut impl BufRead) -> String {
    client.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

/// A password-protected MJPEG camera. `send` is given the client, and how many have logged in before it.
fn mjpeg_camera(send: fn(&TcpStream, u8) -> io::Result<()>) -> String {
    let mut sessions = 0;
    serve(move |mut client, _| {
        if !request(&mut BufReader::new(client)).contains(AUTHORISED) {
            return write!(client, "HTTP/1.1 {CHALLENGE}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
        write!(client, "HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=part\r\n\r\n")?;
        sessions += 1;
        send(client, sessions - 1)
    })
}

fn send_file(mut client: &TcpStream, path: &Path) -> io::Result<()> {
    let bytes = fs::read(path)?;
    write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", bytes.len())?;
    client.write_all(&bytes)
}

fn send_part(mut client: &TcpStream, jpeg: &[u8]) -> io::Result<()> {
    write!(client, "--part\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len())?;
    client.write_all(&[jpeg, b"\r\n"].concat())
}

fn send_frames(client: &TcpStream, grey: u8, count: usize) -> io::Result<()> {
    let mut jpeg = Cursor::new(Vec::new());
    RgbImage::from_pixel(64, 48, Rgb([grey; 3])).write_to(&mut jpeg, ImageFormat::Jpeg).unwrap();
    (0..count).try_for_each(|_| {
        thread::sleep(Duration::from_millis(20));
        send_part(client, jpeg.get_ref())
    })
}

#[test]
fn a_dropped_stream_reconnects_and_a_corrupt_frame_is_skipped() {
    let address = mjpeg_camera(|client, session| match session {
        0 => send_frames(client, 50, 10).and(send_part(client, &[7; 500])).and(send_frames(client, 50, 3)),
        1 => Ok(()),
        _ => send_frames(client, 200, usize::MAX),
    });
    let capture = Capture::open(&format!("http://{LOGIN}@{address}/video")).unwrap();
    let mut last = -1.0;
    for frame in capture.into_iter().map(Result::unwrap) {
        assert!(std::mem::replace(&mut last, frame.time) < frame.time);
        if frame.image[(0, 0)][0] > 128 {
            assert!(frame.index >= 13);
            break;
        }
    }
    assert_eq!((capture.counts().reconnects, capture.counts().corrupt), (1, 1));
    let warnings = ["the stream was lost; reconnecting", "reconnected"];
    assert_eq!(capture.take_warnings(), warnings.map(|text| format!("http://***@{address}/video: {text}")));
}

#[test]
fn a_recording_over_http_keeps_its_times_and_ends() {
    let folder = tempdir().unwrap();
    let clip = counting_clip(folder.path(), 10);
    let address = serve(move |client, _| {
        request(&mut BufReader::new(client));
        send_file(client, &clip)
    });
    let capture = Capture::open(&format!("http://{address}/count.mkv")).unwrap();
    let last = capture.into_iter().map(Result::unwrap).take(11).last().unwrap();
    assert_eq!((last.index, last.time, capture.counts().reconnects), (9, 0.36, 0));
}

#[test]
fn live_hls_is_played_by_its_timestamps_and_not_in_bursts() {
    let folder = tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc=s=64x48 -frames:v 25 -pix_fmt yuv420p -hls_flags omit_endlist a.m3u8");
    let root = folder.path().to_owned();
    let address = serve(move |client, _| {
        let request = request(&mut BufReader::new(client));
        send_file(client, &root.join(if request.contains(".m3u8") { "a.m3u8" } else { "a0.ts" }))
    });
    let capture = Capture::open(&format!("http://{address}/a.m3u8")).unwrap();
    let frame = capture.into_iter().map(Result::unwrap).find(|frame| frame.index >= 10).unwrap();
    assert!((frame.time - frame.index as f64 / 25.0).abs() < 1e-3, "frame {} at {}", frame.index, frame.time);
}

/// A password-protected RTSP camera that sends `h264` over TCP and hangs up.
fn rtsp_camera(h264: Vec<u8>) -> String {
    let starts: Vec<_> = (3..h264.len()).filter(|&at| h264[..at].ends_with(&[0, 0, 1])).collect();
    serve(move |mut client, _| {
        let mut reader = BufReader::new(client);
        loop {
            let request = request(&mut reader);
            let sequence = request.lines().find(|line| line.starts_with("CSeq")).ok_or(io::ErrorKind::UnexpectedEof)?;
            let status = if request.contains(AUTHORISED) { "200 OK" } else { CHALLENGE };
            let sdp = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:picture\r\n";
            let body = if request.starts_with("DESCRIBE") { sdp } else { "" };
            let headers = "Session: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1";
            write!(
                client,
                "RTSP/1.0 {status}\r\n{sequence}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )?;
            if request.starts_with("PLAY") {
                break;
            }
        }
        let mut clock = 0u32;
        for (n, &start) in starts.iter().enumerate() {
            let unit = &h264[start..starts.get(n + 1).map_or(h264.len(), |next| next - 3)];
            let frame = [&b"$\0"[..], &(unit.len() as u16 + 12).to_be_bytes()].concat();
            let rtp = [&[0x80, 96][..], &(n as u16).to_be_bytes(), &clock.to_be_bytes(), &[0; 4]].concat();
            client.write_all(&[&frame, &rtp, unit].concat())?;
            clock += if unit[0] & 31 <= 5 { 3600 } else { 0 };
        }
        Ok(())
    })
}

#[test]
fn an_rtsp_camera_is_watched_through_a_reconnection_without_showing_its_password() {
    let folder = tempdir().unwrap();
    let h264 = ffmpeg(folder.path(), "-f lavfi -i testsrc=s=64x48 -frames:v 20 -pix_fmt yuv420p -bf 0 clip.h264");
    let address = rtsp_camera(fs::read(h264).unwrap());
    let mut command = watch(folder.path(), &format!("--headless rtsp://{LOGIN}@{address}/live?key=s3cret"));
    let mut running = Running::start(command.env("FFREPORT", "1"));
    let record = eventually("the second connection", || Some(running.record()).filter(|record| record.frame >= 20));
    assert_eq!((record.source, record.width), (format!("rtsp://***@{address}/live?***"), 64));
    running.signal(libc::SIGINT);
    let errors = running.finish(0).1;
    assert!(errors.contains("reconnected") && !errors.contains("s3cret"), "{errors}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "ffmpeg wrote a report");
}

/// Sends a test picture to a free port of this machine until it is dropped. Returns the URL.
fn rtp_sender(folder: &Path, output: &str) -> (Running, String) {
    // RTP takes an even port, and RTCP the next.
    let is_free = |port: &u16| port.is_multiple_of(2) && UdpSocket::bind(("127.0.0.1", port + 1)).is_ok();
    let port = eventually("two free ports", || {
        Some(UdpSocket::bind("127.0.0.1:0").ok()?.local_addr().ok()?.port()).filter(is_free)
    });
    let url = format!("rtp://127.0.0.1:{port}");
    let args = "-nostdin -v error -re -f lavfi -i testsrc=s=64x48 -c:v libx264 -tune zerolatency -g 5";
    let mut command = Command::new("ffmpeg");
    (Running::start(command.args(args.split(' ')).args(output.split(' ')).arg(&url).current_dir(folder)), url)
}

#[test]
fn rtp_is_read_by_its_url_or_else_by_its_sdp_file() {
    let folder = tempdir().unwrap();
    let size = |capture: Capture| capture.read().unwrap().unwrap().image.dimensions();
    let (_sender, url) = rtp_sender(folder.path(), "-f rtp_mpegts");
    assert_eq!(size(Capture::open(&url).unwrap()), (64, 48));

    let (_sender, url) = rtp_sender(folder.path(), "-sdp_file stream.sdp -f rtp");
    assert!(Capture::open(&url).err().unwrap().to_string().contains("give the sender's .sdp file"));
    assert_eq!(size(Capture::open(&folder.path().join("stream.sdp")).unwrap()), (64, 48));
}

#[test]
fn a_refused_login_or_mistyped_url_is_an_error_without_the_password() {
    let folder = tempdir().unwrap();
    let address = mjpeg_camera(|_, _| Ok(()));
    for (start, cause) in
        [("http://", "401 Unauthorized"), ("http:/", "a URL starts like"), ("htp://", "Protocol not found")]
    {
        let error = failure(&mut watch(folder.path(), &format!("--headless {start}admin:wr0ng@{address}/video")));
        assert!(error.contains(&address) && error.contains(cause) && !error.contains("wr0ng"), "{error}");
    }
}

#[test]
fn detect_refuses_a_url_without_showing_its_password() {
    let url = format!("http://{LOGIN}@{}/video", mjpeg_camera(|_, _| Ok(())));
    let error = failure(Command::new(env!("CARGO_BIN_EXE_houghforest")).args(["detect", "--backend", "cpu", &url]));
    assert!(error.contains("houghforest watch") && !error.contains("s3cret"), "{error}");
}

#[test]
fn a_source_prints_without_any_part_of_a_password() {
    for (url, shown) in [
        ("rtsp://gate:554/live", "rtsp://gate:554/live"),
        ("rtsp://me:p@ss/w:rd@gate/live", "rtsp://***@gate/live"),
        ("rtsp://me:pa?ss@gate/live", "rtsp://***"),
        ("rtsp://gate/user=me_password=secret_channel=1", "rtsp://gate/user=***"),
        ("http://gate/video?user=me&pwd=secret", "http://gate/video?***"),
        ("http://gate/video?pwd=p@ss", "http://***"),
    ] {
        assert_eq!(format!("{0} {0:?}", Source::from(url)), format!("{shown} Source({shown})"));
    }
}
