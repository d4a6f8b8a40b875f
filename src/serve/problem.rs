//! Why a request failed, in words that are safe to send to anyone.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::domain::Refusal;
use crate::store::{self, Outage};

pub const OUTAGE: &str = "Voter cannot reach its database right now. Try again in a few seconds.";

#[derive(Debug, Clone, serde::Serialize)]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,
    #[serde(rename = "error")]
    pub message: String,
    /// The argument or form field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<&'static str>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), field: None }
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn unprocessable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    /// Whether the same request may succeed later.
    pub fn is_passing(&self) -> bool {
        self.status == StatusCode::SERVICE_UNAVAILABLE
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let (status, field) = match refusal {
            Refusal::BadValue { field, .. } => (StatusCode::UNPROCESSABLE_ENTITY, Some(field)),
            Refusal::Stale { field, .. } => (StatusCode::CONFLICT, Some(field)),
            Refusal::NotFound(_) => (StatusCode::NOT_FOUND, None),
            Refusal::NotAllowed(_) => (StatusCode::FORBIDDEN, None),
            Refusal::Conflict(_) => (StatusCode::CONFLICT, None),
        };
        Self { status, message: refusal.to_string(), field }
    }
}

impl From<Outage> for Problem {
    fn from(outage: Outage) -> Self {
        tracing::warn!("{outage}");
        Self::unavailable(OUTAGE)
    }
}

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Refused(refusal) => refusal.into(),
            store::Error::Outage(outage) => outage.into(),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, self.message + "\n").into_response()
    }
}
