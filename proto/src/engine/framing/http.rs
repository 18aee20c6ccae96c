//! Finding where an HTTP request's head ends.

use httparse::{Error, Request, Status};

use super::{Content, Frame, MAX_HEADERS};
use crate::engine::CloseReason;

/// The head that `input` starts with, once it is whole.
pub(super) fn decode(input: &[u8], max: usize) -> Result<Option<Frame<'_>>, CloseReason> {
    // An empty line may follow a request, and is not the start of another.
    if let [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..] = input {
        return Ok(Some(Frame { content: Content::Nothing, len: input.len() - rest.len() }));
    }
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = Request::new(&mut headers);
    match request.parse(&input[..input.len().min(max)]) {
        Ok(Status::Complete(len)) => {
            Ok(Some(Frame { content: Content::Message(&input[..len]), len }))
        }
        Ok(Status::Partial) if input.len() < max => Ok(None),
        Ok(Status::Partial) if request.method.is_some() && request.path.is_none() => {
            Err(CloseReason::TargetTooLong)
        }
        Ok(Status::Partial) | Err(Error::TooManyHeaders) => Err(CloseReason::TooLong),
        Err(_) => Err(CloseReason::Malformed),
    }
}
