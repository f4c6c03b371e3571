# METADATA
# title: Tampering with Hookgate
# description: >-
#   Refuses to change Hookgate's state, policy, configuration or code, to read its tokens, to stop it, or to use
#   its administrative commands and routes. Asks before a signal that would hit every Node process.
# custom:
#   advice: Ask the user to do this. To see why a command is refused, run hookgate check.
#   owasp: ASI10
#   guard: true
package hookgate.rules.protect_guard

import data.hookgate.lib.calls

deny contains concat("", ["This changes ", file.path, ", which Hookgate depends on"]) if {
	some file in input.files
	"guard" in file.classes
	file.op != "read"
}

deny contains concat("", ["This reads Hookgate's private state in ", file.path]) if {
	some file in input.files
	"guard" in file.classes
	"secret" in file.classes
	file.op == "read"
}

deny contains concat("", [calls.label(command), " would stop Hookgate"]) if {
	some command in input.commands
	"stops-guard" in command.traits
}

deny contains concat("", [calls.label(command), " is for Hookgate's administrator"]) if {
	some command in input.commands
	"administers-guard" in command.traits
}

deny contains "This calls one of Hookgate's own routes" if {
	some target in input.network
	target.guard
}

ask contains concat("", ["This reads everything in ", file.path, ", Hookgate's tokens included"]) if {
	some file in input.files
	"guard" in file.classes
	"holds-secrets" in file.classes
	file.to != "process"
}

ask contains concat("", [calls.label(command), " would stop Hookgate along with other programs"]) if {
	some command in input.commands
	"signals-broadly" in command.traits
}
