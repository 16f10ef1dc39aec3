//! The page, embedded in the binary.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use whosenorm_rooms::room::wire::tidy_code;

use crate::reply::Failure;

pub const NO_PAGE: &str = "This binary was built without the page. Build it with `make build`.";

#[derive(rust_embed::Embed)]
#[folder = "$WHOSENORM_SITE"]
#[allow_missing = true]
pub struct Site;

/// The same files, as `ENCODING/NAME`, where `build.rs` could shrink them.
#[derive(rust_embed::Embed)]
#[folder = "$WHOSENORM_COMPRESSED_SITE"]
#[allow_missing = true]
struct Compressed;

/// The smallest first.
const ENCODINGS: [&str; 2] = ["br", "gzip"];

pub fn routes() -> Router {
    Router::new().fallback(asset)
}

/// Where `/Join`, `/join/` and `/join/CODE` lead. It is relative, since a proxy may add a path.
fn mistyped_join(path: &str) -> Option<String> {
    let rest = path.to_ascii_lowercase().strip_prefix("/join")?.to_owned();
    let up = "../".repeat(rest.matches('/').count());
    match tidy_code(&rest) {
        _ if path == "/join" || !(rest.is_empty() || rest.starts_with('/')) => None,
        code if code.is_empty() => Some(format!("{up}join")),
        code => Some(format!("{up}join#{code}")),
    }
}

/// A missing file is a 404, never the page: a client would keep that as if it were the file.
async fn asset(uri: Uri, headers: HeaderMap) -> Result<Response, Failure> {
    if let Some(address) = mistyped_join(uri.path()) {
        return Ok(Redirect::temporary(&address).into_response());
    }
    let path = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        // Short enough to type from a projector.
        "join" => "join.html",
        path => path,
    };
    let file = Site::get(path).ok_or_else(|| match path {
        "index.html" => Failure::not_found(NO_PAGE),
        _ => Failure::not_found(format!("There is nothing at /{path}.")),
    })?;
    let kind = file.metadata.mimetype().to_owned();
    let tag =
        format!("W/\"{}\"", &whosenorm_api::digest::sha256(file.metadata.sha256_hash())[..16]);
    if headers.get(header::IF_NONE_MATCH).is_some_and(|known| known == &tag) {
        // A browser takes over a 304's headers, and the policy goes by the type.
        return Ok((StatusCode::NOT_MODIFIED, [(header::CONTENT_TYPE, kind)]).into_response());
    }
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    let compressed = ENCODINGS
        .into_iter()
        .filter(|encoding| accepts(accepted.unwrap_or_default(), encoding))
        .find_map(|encoding| Some((encoding, Compressed::get(&format!("{encoding}/{path}"))?)));
    let content_encoding = compressed.as_ref().map(|(name, _)| [(header::CONTENT_ENCODING, *name)]);
    Ok((
        [
            (header::CONTENT_TYPE, kind),
            (header::ETAG, tag),
            (header::CACHE_CONTROL, "no-cache".into()),
            (header::VARY, "accept-encoding".into()),
        ],
        content_encoding,
        compressed.map_or(file.data, |(_, file)| file.data),
    )
        .into_response())
}

/// Whether an `Accept-Encoding` header names the encoding, with a weight above 0.
fn accepts(header: &str, encoding: &str) -> bool {
    header.split(',').any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let is_refused = weight.trim().trim_start_matches("q=").parse() == Ok(0.0);
        name.trim().eq_ignore_ascii_case(encoding) && !is_refused
    })
}
