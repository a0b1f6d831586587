//! Nobody but the user gets in.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// The status of a request for `path` from the server's root.
fn status(page: &Page, path: &str, headers: &[(&str, &str)]) -> u16 {
    let mut request = page.agent.get(format!("{}{path}", origin(page)));
    for &(name, value) in headers {
        request = request.header(name, value);
    }
    request.call().unwrap().status().as_u16()
}

fn origin(page: &Page) -> &str {
    page.address.trim_end_matches('/').rsplit_once('/').unwrap().0
}

fn token(page: &Page) -> &str {
    page.address[origin(page).len()..].trim_matches('/')
}

#[test]
fn it_needs_the_token_its_own_host_and_its_own_origin() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    assert!(origin(&page).starts_with("http://127.0.0.1:") && token(&page).len() == 32);
    let other = Page::open(&desk, "in -o other.json");
    for rest in ["", "main.js", "api/status", "api/images/0/picture"] {
        let own = format!("/{}/{rest}", token(&page));
        assert_eq!(status(&page, &own, &[]), 200);
        assert_eq!(status(&page, &own, &[("origin", origin(&page))]), 200);
        // As through an SSH tunnel from another port.
        assert_eq!(status(&page, &own, &[("host", "localhost:9"), ("origin", "http://localhost:9")]), 200);

        assert_eq!(status(&page, &format!("/{rest}"), &[]), 403);
        assert_eq!(status(&page, &format!("/{}/{rest}", token(&other)), &[]), 403);
        assert_eq!(status(&page, &own, &[("host", "localhost.example")]), 403);
        assert_eq!(status(&page, &own, &[("origin", origin(&other))]), 403);
        assert_eq!(status(&page, &own, &[("origin", "null")]), 403);
    }
}

#[test]
fn it_serves_no_file_but_the_images() {
    let desk = Desk::new();
    std::fs::write(desk.path("in/zero.png"), "a secret").unwrap();
    let page = Page::open(&desk, "in");
    for path in ["face.jpg", "../in/face.jpg", "api/images/..%2Fin%2Fface.jpg/picture", "api/images/3/picture"] {
        assert!((400..500).contains(&status(&page, &format!("/{}/{path}", token(&page)), &[])), "{path}");
    }
    let cause = page.request("images/2/picture", None).unwrap_err();
    assert!(cause.contains("zero.png: not a") && !cause.contains("secret"), "{cause}");
}

#[test]
fn the_browser_is_started_with_an_address_that_works_once() {
    let desk = Desk::new();
    let opener = desk.path("xdg-open");
    std::fs::write(&opener, "#!/bin/sh\necho \"$1\" > opened\n").unwrap();
    std::fs::set_permissions(&opener, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = desk.command("label in");
    command.env("PATH", desk.path(""));
    let page = Page::of(command);
    page.wait_until(|_| desk.path("opened").exists() && desk.read("opened").ends_with('\n'));
    let opened = desk.read("opened");
    let path = opened.trim().strip_prefix(origin(&page)).unwrap();
    assert!(!path.contains(token(&page)));
    assert_eq!([(); 2].map(|()| status(&page, path, &[])), [303, 403]);
}

#[test]
fn a_port_in_use_is_named() {
    let desk = Desk::new();
    let page = Page::open(&desk, "in");
    let port = origin(&page).rsplit_once(':').unwrap().1;
    desk.fails(&format!("label in -o other.json --no-open --port {port}"), &format!("cannot listen on port {port}"));
}
