# METADATA
# description: Matching of names against the patterns in policy.yaml.
package hookgate.lib.text

# METADATA
# description: Whether the value fits the pattern, in which `*` stands for any text.
# scope: document
matches(pattern, value) if value == pattern

# Unlike glob.match, this gives no other character a meaning and treats a line break alike in Wasm and OPA.
matches(pattern, value) if {
	contains(pattern, "*")
	parts := split(pattern, "*")
	startswith(value, parts[0])

	literals := [_escaped(part) | some part in parts]
	regex.match(concat("", ["(?s)^", concat(".*", literals), "$"]), value)
}

_escaped(literal) := concat("", [`\Q`, replace(literal, `\E`, `\E\\E\Q`), `\E`])

# METADATA
# description: Whether the name, in any letter case, fits one of the lower-case patterns.
listed(patterns, name) if {
	some pattern in patterns
	matches(pattern, lower(name))
}
