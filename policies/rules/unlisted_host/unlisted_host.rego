# METADATA
# title: Unlisted host
# description: Applies `hosts.unlisted` to every host but loopback, git remotes and those under `hosts.allowed`.
# custom:
#   advice: Use an allowed host, or ask the user to have this one added.
package hookgate.rules.unlisted_host

import data.hookgate.lib.hosts

deny contains reason if {
	data.hookgate.settings.hosts.unlisted == "deny"
	some reason in _reasons
}

ask contains reason if {
	data.hookgate.settings.hosts.unlisted == "ask"
	some reason in _reasons
}

_reasons contains sprintf("This contacts %s, which the organisation has not allowed", [hosts.label(target)]) if {
	some target in input.network
	not hosts.trusted(target)
}
