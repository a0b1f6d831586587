//! The page's API. Images are asked for by number, so no request can name a file.

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use image::RgbImage;
use serde::Deserialize;

use crate::label::Session;
use crate::label::project::Change;
use crate::label::status::{ImageLabels, Overview, Status};
use crate::render::{self, Encoding};
use crate::{Result, images};

/// Undoing a merge sends every box of a class.
const LARGEST_EDIT: usize = 1 << 30;
/// A thumbnail's longer side: twice what the filmstrip shows, for dense screens.
const THUMBNAIL: u32 = 224;

pub fn router(session: Session) -> Router {
    Router::new()
        .route("/api/overview", get(overview))
        .route("/api/status", get(status))
        .route("/api/edit", post(edit).layer(DefaultBodyLimit::max(LARGEST_EDIT)))
        .route("/api/train", post(train))
        .route("/api/labels.json", get(download))
        .route("/api/images/{index}/labels", get(labels))
        .route("/api/images/{index}/proposals", get(proposals))
        .route("/api/images/{index}/picture", get(picture))
        .route("/api/images/{index}/thumbnail", get(thumbnail))
        .with_state(session)
}

/// Runs `work` where it may wait for a lock or a disk. An error is answered with its one line.
async fn answer<T: IntoResponse>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Response {
    let respond = || work().map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string())).into_response();
    let outcome = tokio::task::spawn_blocking(respond).await;
    outcome.unwrap_or_else(|fault| (StatusCode::INTERNAL_SERVER_ERROR, fault.to_string()).into_response())
}

async fn overview(State(session): State<Session>) -> Response {
    answer(move || Ok(Json(Overview::of(&session)).into_response())).await
}

/// What the page has already.
#[derive(Deserialize)]
struct Seen {
    version: Option<u64>,
    revision: Option<u64>,
}

/// It is `null` if nothing has changed.
async fn status(State(session): State<Session>, Query(seen): Query<Seen>) -> Response {
    answer(move || {
        let state = session.state();
        let status = (seen.version != Some(state.version)).then(|| Status::of(&state, seen.revision));
        Ok(Json(status).into_response())
    })
    .await
}

async fn edit(State(session): State<Session>, Json(changes): Json<Vec<Change>>) -> Response {
    answer(move || session.edit(changes).map(Json)).await
}

async fn train(State(session): State<Session>) -> Response {
    answer(move || {
        session.ask_for_model();
        Ok(Json(()))
    })
    .await
}

async fn download(State(session): State<Session>) -> Response {
    answer(move || {
        let state = session.state();
        Ok(([(header::CONTENT_TYPE, "application/json")], state.store.contents(&state.project.dataset())))
    })
    .await
}

async fn labels(State(session): State<Session>, Path(index): Path<usize>) -> Response {
    answer(move || Ok(Json(ImageLabels::of(session.state().project.image(index)?)).into_response())).await
}

async fn proposals(State(session): State<Session>, Path(index): Path<usize>) -> Response {
    answer(move || session.proposals(index).map(Json)).await
}

async fn picture(State(session): State<Session>, Path(index): Path<usize>) -> Response {
    answer(move || jpeg(&session.pixels(index)?)).await
}

async fn thumbnail(State(session): State<Session>, Path(index): Path<usize>) -> Response {
    answer(move || jpeg(&images::fit(&session.pixels(index)?, THUMBNAIL).0)).await
}

/// The browser gets decoded pixels, never the file: it might turn, map or refuse that otherwise than training does.
fn jpeg(pixels: &RgbImage) -> Result<impl IntoResponse + use<>> {
    let headers = [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "private, max-age=3600")];
    Ok((headers, render::encode(pixels, Encoding::Jpeg)?))
}
