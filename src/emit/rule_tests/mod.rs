use super::header::Header;
use crate::rules::Service;

pub fn render(_service: Service<'_>, header: &Header) -> String {
    format!("# {header}\n")
}
