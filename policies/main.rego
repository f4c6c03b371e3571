# METADATA
# title: Decision
# description: Gathers what every rule says, so that a new rule needs no list to be kept.
package hookgate

# METADATA
# entrypoint: true
decision := {"findings": _findings, "changes": _changes}

_findings contains {"rule": rule, "effect": "deny", "reason": reason} if {
	some rule, reason
	data.hookgate.rules[rule].deny[reason]
}

_findings contains {"rule": rule, "effect": "ask", "reason": reason} if {
	some rule, reason
	data.hookgate.rules[rule].ask[reason]
}

_findings contains {"rule": rule, "effect": "allow", "reason": reason} if {
	some rule, reason
	data.hookgate.rules[rule].allow[reason]
}

_findings contains finding if some finding in data.hookgate.command_rules.findings

default _changes := set()

# Only these hooks have something to change.
_changes := _wanted if input.hook in {"shell.env", "chat.headers", "chat.params"}

_wanted contains {"rule": rule, "change": change} if {
	some rule, change
	data.hookgate.rules[rule].change[change]
}
