//! Why a request failed, in words that are safe to send to anyone.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::api::coerce::BadArguments;
use crate::api::refusal::stale_rule;
use crate::domain::Refusal;
use crate::store::{self, Outage, OutageKind};

pub const OUTAGE: &str = "Voter cannot reach its database right now. Try again in a few seconds.";
const NO_CONNECTIONS: &str =
    "Voter cannot reach its database right now, as it has no connection to spare. Try again in a few seconds.";
const UNWRITABLE: &str = "Voter's database takes no writes right now. An admin should run `voter status`.";
const DAMAGED: &str = "This is damaged in the database, and cannot be read. An admin should run `voter status`.";
const UNTRANSLATABLE: &str = "The board's database is not in UTF-8, and lacks some of these characters. \
    Leave them out, or ask an admin to move the board to a UTF-8 database.";

#[derive(Debug, Clone, serde::Serialize)]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,
    #[serde(rename = "error")]
    pub message: String,
    /// The argument or form field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<&'static str>,
    /// The same, worded to stand beside that field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_error: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), field: None, field_error: None }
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

    pub fn of_outage(outage: &Outage) -> Self {
        match outage.kind() {
            OutageKind::NoConnections => Self::unavailable(NO_CONNECTIONS),
            OutageKind::DiskFull | OutageKind::ReadOnly => Self::unavailable(UNWRITABLE),
            OutageKind::Damaged => Self::new(StatusCode::INTERNAL_SERVER_ERROR, DAMAGED),
            OutageKind::Untranslatable => Self::unprocessable(UNTRANSLATABLE),
            _ => Self::unavailable(OUTAGE),
        }
    }

    /// Adds a sentence that says what to do.
    pub fn with_advice(self, advice: &str) -> Self {
        Self { message: format!("{} {advice}", self.message), ..self }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        self.status == StatusCode::SERVICE_UNAVAILABLE
    }
}

impl From<BadArguments> for Problem {
    fn from(BadArguments(message): BadArguments) -> Self {
        Self::unprocessable(message)
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Invalid { .. } => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::NotFound(_) | Refusal::NoSuchComment | Refusal::UnknownLink | Refusal::UnknownCode => {
                StatusCode::NOT_FOUND
            }
            Refusal::DeadLink(..) => StatusCode::GONE,
            Refusal::WrongPrincipal
            | Refusal::NotAdmin
            | Refusal::NotOwner
            | Refusal::OwnApproval
            | Refusal::NotProposer(_)
            | Refusal::NotReporter(_)
            | Refusal::NotReplier(_)
            | Refusal::NotMember(_)
            | Refusal::NotAbandoned(_)
            | Refusal::NotWork(_) => StatusCode::FORBIDDEN,
            _ => StatusCode::CONFLICT,
        };
        let (field, field_error) = match &refusal {
            Refusal::Invalid { field, error } => Some((*field, format!("This {error}."))),
            Refusal::StaleRule(rule, value) => Some((*rule, format!("This {}", stale_rule(value)))),
            _ => None,
        }
        .unzip();
        Self { status, message: refusal.to_string(), field, field_error }
    }
}

impl From<Outage> for Problem {
    fn from(outage: Outage) -> Self {
        tracing::warn!("{outage}");
        Self::of_outage(&outage)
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
