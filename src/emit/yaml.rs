//! Writes YAML that Prometheus and Kubernetes read back as the same strings.

use serde::Serialize;

pub fn to_yaml(value: &impl Serialize) -> String {
    // Folding would make a change of one word reflow a whole paragraph.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, min_fold_chars: usize::MAX, compact_list_indent: false };
    serde_saphyr::to_string_with_options(value, options)
        .expect("maps, lists and strings always serialise")
}

/// Adds one line of text as [`to_yaml`] would write it, and ends the line. A build writes millions
/// of selectors, so the plainly safe ones and the plainly unsafe ones do not go through serde.
pub fn push_line(out: &mut String, text: &str) {
    let is_simple =
        text.bytes().fold(true, |all, it| all & matches!(it, b' '..=b'~') & (it != b'#'));
    let is_number =
        || text.bytes().all(|it| it.is_ascii_digit() || it == b'.') && text.parse::<f64>().is_ok();
    if is_simple && (text.starts_with('{') || text.contains(": ") || is_number()) {
        *out += &serde_json::to_string(text).expect("a string always serialises");
    } else if is_simple && text.starts_with(char::is_alphabetic) && text.ends_with([')', '}']) {
        *out += text;
    } else {
        return *out += &to_yaml(&text);
    }
    out.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_written_as_serde_writes_it() {
        let pieces =
            Vec::from_iter("a|no|1|.| |:|: |#| #|-|'|\"|\\|{|}|(|)|é|\t|\u{2028}".split('|'));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text =
                String::from_iter((0..rng.usize(..6)).map(|_| *rng.choice(&pieces).unwrap()));
            let mut line = String::from("key: ");
            push_line(&mut line, &text);
            assert_eq!(line, to_yaml(&serde_json::json!({"key": text})));
        }
    }
}
