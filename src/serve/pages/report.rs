//! To be written.

use super::{Content, Visit};
use crate::serve::trouble::Trouble;

pub fn content(_visit: &Visit) -> Result<Content, Trouble> {
    Err(Trouble::bad_request("this view is not built yet", "choose another"))
}
