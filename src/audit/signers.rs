//! Reads the keys that a verifier trusts: either one public key on each line, or the ALLOWED
//! SIGNERS format of ssh-keygen(1).

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::PublicKey;

use super::{NAMESPACE, SSH_KEY, holds_private_key};
use crate::diagnostic::{Diagnostic, Source, quoted};

pub struct Signers(Vec<Signer>);

struct Signer {
    /// The principals, or a bare key's comment.
    name: String,
    key: PublicKey,
    signs_audits: bool,
    valid_after: Option<Timestamp>,
    valid_before: Option<Timestamp>,
}

impl Signers {
    /// Times without a `Z` are in `zone`. Messages never quote a line, which might be a secret.
    pub fn parse(source: &Source, zone: &TimeZone) -> Result<Self, Box<Diagnostic>> {
        let refuse = |message: String| {
            let help = "give a public key (`*.pub`) or an OpenSSH allowed signers file";
            Box::new(Diagnostic::error(&SSH_KEY, message, help))
        };
        if holds_private_key(source.text.as_bytes()) {
            return Err(refuse(format!("{} is a private key", source.name)));
        }
        let mut signers = Vec::new();
        for (index, line) in source.text.lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                let place = |problem| refuse(format!("{}:{}: {problem}", source.name, index + 1));
                signers.push(Signer::parse(line, zone).map_err(place)?);
            }
        }
        if signers.is_empty() {
            return Err(refuse(format!("{} holds no key", source.name)));
        }
        Ok(Self(signers))
    }

    /// The name under which `key` may sign audits at `now`, or why it may not.
    pub fn name_of(&self, key: &PublicKey, now: Timestamp) -> Result<&str, &'static str> {
        let mut refusal = "is not a trusted signer";
        for signer in self.0.iter().filter(|signer| signer.key.key_data() == key.key_data()) {
            refusal = match signer {
                Signer { signs_audits: false, .. } => "is not trusted to sign audits",
                Signer { valid_after: Some(start), .. } if now < *start => "is not valid yet",
                Signer { valid_before: Some(end), .. } if now > *end => "has expired",
                _ => return Ok(&signer.name),
            };
        }
        Err(refusal)
    }
}

impl Signer {
    fn parse(line: &str, zone: &TimeZone) -> Result<Self, String> {
        let words = split_unquoted(line, char::is_whitespace);
        let key_at = |at: usize| PublicKey::from_openssh(&words.get(at..at + 2)?.join(" ")).ok();
        let (at, key) =
            (0..3).find_map(|at| Some((at, key_at(at)?))).ok_or("this line holds no public key")?;
        let name = if at == 0 { words[2..].join(" ") } else { words[0].replace('"', "") };
        let mut signer =
            Self { name, key, signs_audits: true, valid_after: None, valid_before: None };
        for option in split_unquoted(if at == 2 { words[1] } else { "" }, |c| c == ',') {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches('"');
            match name.to_ascii_lowercase().as_str() {
                "namespaces" => signer.signs_audits &= allows_audits(value),
                "valid-after" => signer.valid_after = Some(parse_time(value, zone)?),
                "valid-before" => signer.valid_before = Some(parse_time(value, zone)?),
                // An authority vouches for certificates, and is no signer itself.
                "cert-authority" => signer.signs_audits = false,
                _ => return Err(format!("{} is not an option of a signer", quoted(name))),
            }
        }
        Ok(signer)
    }
}

fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut in_quotes = false;
    let splits = |character| {
        in_quotes ^= character == '"';
        !in_quotes && is_separator(character)
    };
    text.split(splits).filter(|part| !part.is_empty()).collect()
}

/// An OpenSSH pattern list, in which a match with `!` overrules all others.
fn allows_audits(patterns: &str) -> bool {
    let matches = |pattern| wildcard(pattern, NAMESPACE);
    patterns.split(',').any(matches)
        && !patterns.split(',').filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

fn parse_time(text: &str, zone: &TimeZone) -> Result<Timestamp, String> {
    let (digits, zone) = match text.strip_suffix(['Z', 'z']) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (text, zone.clone()),
    };
    Some(format!("{digits:0<14}"))
        .filter(|_| [8, 12, 14].contains(&digits.len()))
        .and_then(|full| DateTime::strptime("%Y%m%d%H%M%S", full).ok())
        .and_then(|time| zone.to_timestamp(time).ok())
        .ok_or_else(|| format!("{} is not a time like `20270109` or `202701090200Z`", quoted(text)))
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}
