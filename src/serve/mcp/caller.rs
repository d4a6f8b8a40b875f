//! What the routes below `/mcp` share: whom a request acts for, and JSON in both directions.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::domain::Principal;
use crate::domain::text::clip;
use crate::serve::identity::Caller;
use crate::serve::problem::Problem;

pub struct Agent(pub Principal);

/// A problem as `{"error": …}`, which is what the commands beside the agent read.
pub struct JsonProblem(Problem);

pub type JsonBody<T> = Result<Json<T>, JsonRejection>;

impl<S: Sync> FromRequestParts<S> for Agent {
    type Rejection = JsonProblem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, JsonProblem> {
        Ok(Self(Caller::of(parts).principal?))
    }
}

/// The rejection's own words may quote the body at any length.
pub fn read<T>(body: JsonBody<T>) -> Result<T, Problem> {
    let refuse = |rejection: JsonRejection| Problem::new(rejection.status(), clip(&rejection.body_text(), 300));
    body.map(|Json(body)| body).map_err(refuse)
}

/// A client that sent no token takes the 401 for a call to OAuth, tries to register, and shows its user this answer.
pub async fn refuse_oauth() -> Response {
    let description = "Voter has no OAuth. Set VOTER_TOKEN to your token or the server's, to go as \
                       `Authorization: Bearer …`. Or run `voter init`, whose set-up needs none.";
    (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_request", "error_description": description })))
        .into_response()
}

impl<T: Into<Problem>> From<T> for JsonProblem {
    fn from(problem: T) -> Self {
        Self(problem.into())
    }
}

impl IntoResponse for JsonProblem {
    fn into_response(self) -> Response {
        (self.0.status, Json(self.0)).into_response()
    }
}
