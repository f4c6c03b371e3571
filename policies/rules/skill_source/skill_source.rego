# METADATA
# title: Skill from an untrusted address
# description: >-
#   A skill is downloaded only over HTTPS and, when `skills.origins` has entries, only from below one of
#   them.
# custom:
#   advice: Install the skill from an https:// address that the organisation allows.
package hookgate.rules.skill_source

deny contains "Skills are installed only over HTTPS" if {
	is_string(input.install.url)
	not startswith(input.install.url, "https://")
}

deny contains sprintf("%s is not among the organisation's skill origins", [input.install.url]) if {
	startswith(input.install.url, "https://")
	count(data.hookgate.settings.skills.origins) > 0
	not _from_origin
}

deny contains "The registry's address is not known, so it cannot be checked against the skill origins" if {
	input.install.source == "registry"
	not input.install.url
	count(data.hookgate.settings.skills.origins) > 0
}

_from_origin if {
	# A server may decode an escaped slash, and so climb out of the origin's path.
	not regex.match(`(?i)(\.|%2e){2}(%2f|%5c)`, input.install.url)

	some origin in data.hookgate.settings.skills.origins
	startswith(concat("", [input.install.url, "/"]), origin)
}
