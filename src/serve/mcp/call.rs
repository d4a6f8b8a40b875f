//! One request of an agent's, through either door.

use std::sync::Arc;

use axum::http::request::Parts;
use url::Url;

use crate::api::URL_HEADER;
use crate::domain::{Principal, ProposalId};
use crate::serve::identity::Caller;
use crate::serve::problem::Problem;
use crate::serve::{App, origin};

const MAX_URL_BYTES: usize = 500;

pub struct Call {
    pub app: Arc<App>,
    pub agent: Principal,
    /// By which it reached the board. In WithVibe the board is never told under which address the panel is shown.
    url: Option<Url>,
}

impl Call {
    pub fn new(app: &Arc<App>, request: &Parts) -> Result<Self, Problem> {
        let given = request.headers.get(URL_HEADER).and_then(|url| url.to_str().ok());
        let url = given.map_or_else(|| origin::own(&request.headers), str::to_owned);
        let url = Url::parse(&url).ok().filter(|_| url.len() <= MAX_URL_BYTES && !app.config.is_in_withvibe);
        Ok(Self { app: app.clone(), agent: Caller::of(request).principal?, url })
    }

    /// To a proposal's page.
    pub fn link(&self, id: ProposalId) -> Option<String> {
        Some(self.url.as_ref()?.join(&format!("ui/proposal/{id}")).ok()?.into())
    }
}
