//! JSON in both directions.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use crate::domain::text::clip;
use crate::serve::App;
use crate::serve::mcp::call::Call;
use crate::serve::problem::Problem;

/// Whatever its `Content-Type` says, since `curl -d` says that it is a form.
pub struct JsonBody<T>(pub T);

/// A problem as `{"error": …}`.
pub struct JsonProblem(Problem);

pub type JsonResult<T> = Result<Json<T>, JsonProblem>;

impl FromRequestParts<Arc<App>> for Call {
    type Rejection = JsonProblem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, JsonProblem> {
        Ok(Self::new(app, parts)?)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = JsonProblem;

    async fn from_request(request: Request, state: &S) -> Result<Self, JsonProblem> {
        let body = Bytes::from_request(request, state).await.unwrap_or_default();
        // The error may quote the body at any length.
        let refuse = |error: serde_json::Error| {
            format!("The body is not the JSON that this route takes: {}.", clip(&error.to_string(), 300))
        };
        Ok(Self(serde_json::from_slice(&body).map_err(refuse).map_err(Problem::unprocessable)?))
    }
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
