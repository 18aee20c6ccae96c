//! Finding where an HTTP request's head ends.

use httparse::{Error, Request, Status};

use crate::engine::CloseReason;
use crate::web::MAX_HEADERS;

/// The length of the head that `input` starts with, once it is whole.
pub(super) fn request_len(input: &[u8]) -> Result<Option<usize>, CloseReason> {
    match Request::new(&mut [httparse::EMPTY_HEADER; MAX_HEADERS]).parse(input) {
        Ok(Status::Complete(len)) => Ok(Some(len)),
        Ok(Status::Partial) => Ok(None),
        Err(Error::TooManyHeaders) => Err(CloseReason::TooLong),
        Err(_) => Err(CloseReason::Malformed),
    }
}
