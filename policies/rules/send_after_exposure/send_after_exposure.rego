# METADATA
# title: Sending data after a credential was seen
# description: >-
#   Once a credential has reached the model, asks before data goes anywhere but loopback, the repository's remotes
#   or an allowed host.
# custom:
#   advice: Tell the user what would be sent and where, or go on in a new session.
package hookgate.rules.send_after_exposure

import data.hookgate.lib.hosts

ask contains reason if {
	input.session.credentialExposed
	some target in input.network
	target.sends
	not hosts.trusted(target)

	host := hosts.label(target)
	reason := sprintf("A credential has reached the model in this session, and this sends data to %s", [host])
}
