//! The page's files, which are part of the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! modules {
    ($($name:literal)*) => {
        [$((concat!("/", $name, ".js"), include_str!(concat!("../page/", $name, ".js")))),*]
    };
}

pub fn router() -> Router {
    let documents = [
        ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
        ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
        ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
    ];
    let modules = modules!(
        "api" "classes" "commands" "dom" "editing" "filmstrip" "geometry" "gestures" "handles" "header" "hints" "history"
        "keyboard" "learning" "main" "navigation" "paint" "picture" "pointer" "progress" "stage" "state" "sync" "view"
    );
    let modules = modules.map(|(path, text)| (path, "text/javascript; charset=utf-8", text));
    let mut router = Router::new();
    for (path, kind, text) in documents.into_iter().chain(modules) {
        router = router.route(path, get(([(header::CONTENT_TYPE, kind)], text)));
    }
    router
}
