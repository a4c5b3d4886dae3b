//! Describes the result of `slocc audit verify` for the terminal.

use super::Verification;
use crate::diagnostic::counted;

impl Verification {
    pub fn text(&self, bundle: &str) -> String {
        let mut lines: Vec<String> = self
            .differences()
            .map(|(kind, path)| format!("{kind:<8} {}", path.escape_debug()))
            .collect();
        lines.push(match &self.signature_problem {
            Some(problem) => format!("{bundle} is NOT verified: {problem}."),
            None if !self.passed => {
                format!("{bundle} is NOT verified: its files are not those that were signed.")
            }
            None => {
                let signer = [&self.signer, &self.key_fingerprint].into_iter().flatten();
                format!(
                    "{bundle} is verified: {}, signed at {} by {}.",
                    counted(self.file_count, "file"),
                    self.created.as_deref().unwrap_or_default(),
                    signer.cloned().collect::<Vec<_>>().join(" ").trim(),
                )
            }
        });
        for entry in self.services.iter().filter(|_| self.passed) {
            lines.push(format!("  {} {} {}", entry.service, entry.version, entry.fingerprint));
        }
        lines.join("\n") + "\n"
    }
}
