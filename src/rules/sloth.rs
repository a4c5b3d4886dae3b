use super::{Group, Subject};

impl Subject<'_> {
    pub(super) fn sloth_groups(&self) -> Vec<Group> {
        Vec::new()
    }
}
