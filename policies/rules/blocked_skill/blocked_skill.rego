# METADATA
# title: Blocked skill
# description: Refuses to load or run the skills under `skills.blocked`.
# custom:
#   advice: Do the work without this skill.
package hookgate.rules.blocked_skill

import data.hookgate.lib.text

deny contains sprintf("The skill %s is blocked by the organisation", [input.skill.name]) if {
	some name in _names
	text.listed(data.hookgate.settings.skills.blocked, name)
}

_names contains input.skill.name

_names contains concat(separator, [input.skill.bundle, input.skill.name]) if some separator in ["/", ":"]
