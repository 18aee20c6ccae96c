//! Finding where an HTTP request's head ends.

use httparse::{Error, Request, Status};

use super::{Content, Frame, MAX_HEADERS};
use crate::engine::CloseReason;

#[derive(Debug, Default)]
pub(in crate::engine) struct Decoder {
    /// One empty line may follow a request. Any more count for the next one's size and time.
    may_skip_line: bool,
}

impl Decoder {
    /// The head that `input` starts with, once it is whole.
    pub(super) fn decode<'a>(
        &mut self,
        input: &'a [u8],
        max: usize,
    ) -> Result<Option<Frame<'a>>, CloseReason> {
        if self.may_skip_line
            && let [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..] = input
        {
            self.may_skip_line = false;
            return Ok(Some(Frame { content: Content::Nothing, len: input.len() - rest.len() }));
        }
        let Some(len) = head_len(input, max)? else { return Ok(None) };
        self.may_skip_line = true;
        Ok(Some(Frame { content: Content::Message(&input[..len]), len }))
    }
}

fn head_len(input: &[u8], max: usize) -> Result<Option<usize>, CloseReason> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = Request::new(&mut headers);
    match request.parse(&input[..input.len().min(max)]) {
        Ok(Status::Complete(len)) => Ok(Some(len)),
        Ok(Status::Partial) if input.len() < max => Ok(None),
        Ok(Status::Partial) if request.method.is_some() && request.path.is_none() => {
            Err(CloseReason::TargetTooLong)
        }
        Ok(Status::Partial) | Err(Error::TooManyHeaders) => Err(CloseReason::TooLong),
        Err(_) => Err(CloseReason::Malformed),
    }
}
