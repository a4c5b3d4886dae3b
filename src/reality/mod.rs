crate::diagnostic::codes::codes! {}
