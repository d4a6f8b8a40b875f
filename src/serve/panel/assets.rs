//! The style sheet and the scripts, from inside the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../assets/", $name)))),*] };
}

/// A module may import only those before it.
const FILES: &[(&str, &str)] = embed![
    "panel.css",
    "panel.review.css",
    "panel.page.js",
    "panel.http.js",
    "panel.stream.js",
    "panel.worker.js",
    "panel.morph.js",
    "panel.steady.js",
    "panel.clock.js",
    "panel.drafts.js",
    "panel.cards.js",
    "panel.outcome.js",
    "panel.show.js",
    "panel.link.js",
    "panel.notice.js",
    "panel.forms.js",
    "panel.files.js",
    "panel.review.js",
    "panel.js",
];

/// Part of every file's address, so that a browser asks for it once: requests through WithVibe's proxy are costly.
pub static REVISION: LazyLock<String> = LazyLock::new(|| {
    let hash = FILES.iter().fold(Sha256::new(), |hash, (_, content)| hash.chain_update(content));
    hex::encode(&hash.finalize()[..4])
});

pub async fn file(Path(name): Path<String>) -> Response {
    let Some((_, content)) = FILES.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = if name.rsplit('.').next() == Some("css") {
        "text/css; charset=utf-8"
    } else {
        "text/javascript; charset=utf-8"
    };
    // An import does not inherit the query of the module that makes it.
    let content = content.replace(".js\";", &format!(".js?{}\";", *REVISION));
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], content).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_served_and_form_no_circle() {
        for (position, (name, content)) in FILES.iter().enumerate() {
            for line in content.lines().filter(|line| line.starts_with("import ")) {
                let is_earlier = FILES[..position].iter().any(|(other, _)| line.ends_with(&format!("\"./{other}\";")));
                assert!(is_earlier, "{name}: {line}");
            }
        }
    }
}
