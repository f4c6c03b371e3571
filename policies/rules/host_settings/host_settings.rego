# METADATA
# title: Switching off a host's hooks
# description: >-
#   Asks before any agent host's hook settings or plugins are changed, or a host is started in a way that skips
#   its hooks or its prompts.
# custom:
#   advice: Tell the user which setting to change.
#   owasp: ASI10
#   guard: true
package hookgate.rules.host_settings

import data.hookgate.lib.calls

ask contains concat("", ["This changes ", file.path, ", which can switch off the agent's hooks"]) if {
	some file in calls.changed
	"host-settings" in file.classes
	not "cache" in file.classes
	_alters(file)
}

ask contains concat("", [calls.label(command), " runs an agent without its usual checks"]) if {
	some command in input.commands
	"overrides-hooks" in command.traits
}

_alters(file) if not file.permissions

_alters(file) if file.permissions in {"locked", "owner", "world-writable"}
