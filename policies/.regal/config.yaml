rules:
  idiomatic:
    # Every package starts with `hookgate`, which a folder would only repeat.
    directory-package-mismatch:
      level: ignore
  imports:
    # policy.yaml supplies these as data.
    unresolved-reference:
      level: error
      except-paths:
        - data.hookgate.settings
        - data.hookgate.settings.**
