//! Writes YAML that Prometheus and Kubernetes read back as the same strings.

use serde::Serialize;

pub fn to_yaml(value: &impl Serialize) -> String {
    // Folding would make a change of one word reflow a whole paragraph.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, min_fold_chars: usize::MAX, compact_list_indent: false };
    serde_saphyr::to_string_with_options(value, options)
        .expect("maps, lists and strings always serialise")
}
