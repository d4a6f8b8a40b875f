//! The style sheet and the script, from inside the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../../../assets/panel.css");

/// Several files to read, one to load: every request through WithVibe's proxy is costly.
const SCRIPT: &str = concat!(
    include_str!("../../../assets/panel.morph.js"),
    include_str!("../../../assets/panel.steady.js"),
    include_str!("../../../assets/panel.clock.js"),
    include_str!("../../../assets/panel.ended.js"),
    include_str!("../../../assets/panel.show.js"),
    include_str!("../../../assets/panel.link.js"),
    include_str!("../../../assets/panel.forms.js"),
);

/// Part of their addresses, so that browsers can keep them for good.
pub static REVISION: LazyLock<String> = LazyLock::new(|| hex::encode(&Sha256::digest([STYLE, SCRIPT].concat())[..4]));

pub async fn file(Path(name): Path<String>) -> Response {
    let (kind, content) = match name.as_str() {
        "panel.css" => ("text/css; charset=utf-8", STYLE),
        "panel.js" => ("text/javascript; charset=utf-8", SCRIPT),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], content).into_response()
}
