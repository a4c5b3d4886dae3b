crate::diagnostic::codes::codes! {}

/// `lints` in slocc.yaml.
pub type Levels = crate::syntax::decode::Pairs<crate::spec::input::values::Text>;
