//! The stable codes of findings about specs and files.

#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    /// What would go wrong in production, in one sentence.
    pub harm: &'static str,
    /// Markdown for `slocc explain` and the docs: what is found, an example and the fix.
    pub page: &'static str,
}

/// Declares a static [`Code`] for each `CONSTANT "name" "harm" "page";`, and `CODES`, which lists them.
macro_rules! codes {
    ($($constant:ident $name:literal $harm:literal $($page:literal)?;)*) => {
        $(pub static $constant: $crate::diagnostic::Code =
            $crate::diagnostic::Code { name: $name, harm: $harm, page: concat!("" $(, $page)?) };)*
        pub static CODES: &[&$crate::diagnostic::Code] = &[$(&$constant),*];
    };
}
pub(crate) use codes;

codes! {
    UNREADABLE "unreadable" "What cannot be read cannot be checked, so any result would be incomplete.";
    UNWRITABLE "unwritable" "The files on disk would not match the spec.";
    USAGE "usage" "The command cannot tell what is being asked of it.";
    NO_SPEC "no-spec" "A check that finds nothing to check would pass for ever.";
    FOREIGN_FILE "foreign-file" "Writing there would destroy a file that this spec did not produce.";
    ENCODING "encoding" "A guessed character could change a matcher, which would then select nothing.";
    YAML_SYNTAX "yaml-syntax" "The rest of the file cannot be read.";
    LIMIT "limit" "Input of this size would exhaust the compiler or the server.";
    UNKNOWN_KEY "unknown-key" "A key that is ignored leaves its default in force without anyone noticing.";
    DUPLICATE_KEY "duplicate-key" "A reviewer would read one value while the rules used the other.";
    MISSING_KEY "missing-key" "There is no safe default for it.";
    CONFLICTING_KEYS "conflicting-keys" "One of them would have to be ignored.";
    INVALID_VALUE "invalid-value" "A guess at what was meant could give wrong numbers.";
    INVALID_TARGET "invalid-target" "Every budget and alert threshold is derived from the target.";
    INVALID_PROMQL "invalid-promql" "Prometheus would refuse the whole rule file, or the rule would never return data.";
    MISSING_WINDOW "missing-window" "The query would cover the same time whatever period it is asked about.";
    UNUSED_SCOPE "unused-scope" "Events that the spec leaves out would be counted all the same.";
    DROPPED_LABEL "dropped-label" "Groups would merge or go missing, and one failing group would hide among the others.";
    RESERVED_LABEL "reserved-label" "Overwriting it would merge different series and make the rule fail.";
    DUPLICATE_SERVICE "duplicate-service" "One definition's files and series would overwrite the other's.";
    DUPLICATE_SLO "duplicate-slo" "Both would record the same series, and each would corrupt the other's budget.";
    UNKNOWN_SLO "unknown-slo" "The combined objective could never be measured.";
    NOT_A_BUCKET "not-a-bucket" "A classic histogram can only tell the share under one of its boundaries, so the SLO would have no data.";
    DOUBLE_COUNT "double-count" "One failure would be counted twice.";
    BUDGET_MISMATCH "budget-mismatch" "People would plan with one budget while the alerts used another.";
    WEIGHTS "weights" "The score would not lie between 0 and 1, so its pass mark would mean something else.";
    TEMPLATE_AS_TEXT "template-as-text" "The notification will show the braces as they are written.";
}
