# METADATA
# title: Blocked host
# description: Refuses contact with the hosts under `hosts.blocked`.
# custom:
#   advice: Use another source, or ask the user how to go on.
package hookgate.rules.blocked_host

import data.hookgate.lib.hosts

deny contains sprintf("The host %s is blocked by the organisation", [target.host]) if {
	some target in input.network
	hosts.blocked(target.host)
}
