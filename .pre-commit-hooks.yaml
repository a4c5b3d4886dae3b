# Both hooks read the whole project on every commit: pre-commit never passes a deleted file, and
# splits a long list of files over several runs.
- id: slocc-validate
  name: slocc validate
  description: Refuses an invalid spec, a change without its version bump, and a stale lock.
  entry: slocc validate --locked
  language: rust
  pass_filenames: false
  always_run: true
- id: slocc-build
  name: slocc build
  description: Refreshes the generated files and the locks.
  entry: slocc build
  language: rust
  pass_filenames: false
  always_run: true
