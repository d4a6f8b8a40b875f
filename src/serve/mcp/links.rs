//! A proposal's page, at the address by which the caller reached the board.

use axum::http::HeaderMap;
use url::Url;

use crate::api::URL_HEADER;
use crate::domain::ProposalId;
use crate::serve::{App, origin};

const MAX_URL_BYTES: usize = 500;

/// In WithVibe there are none: the board is never told under which address the panel is shown.
pub struct Links(Option<Url>);

impl Links {
    pub fn new(app: &App, headers: &HeaderMap) -> Self {
        let given = headers.get(URL_HEADER).and_then(|url| url.to_str().ok());
        let url = given.map_or_else(|| origin::own(headers), str::to_owned);
        Self(Url::parse(&url).ok().filter(|_| url.len() <= MAX_URL_BYTES && !app.config.is_in_withvibe))
    }

    pub fn to(&self, id: ProposalId) -> Option<String> {
        Some(self.0.as_ref()?.join(&format!("ui/proposal/{id}")).ok()?.into())
    }
}

/// A line of a reply's text, or nothing.
pub fn line(link: Option<&String>) -> String {
    link.map(|link| format!("Link: {link}\n")).unwrap_or_default()
}
