# METADATA
# title: Sending credentials
# description: >-
#   Refuses to send a credential file or the whole environment off the machine, and asks before sending a
#   directory that holds credentials or a credential that a program printed.
# custom:
#   advice: Send only files without credentials. If a secret has to move, the user should move it.
#   owasp: ASI03
package hookgate.rules.send_credentials

import data.hookgate.lib.hosts

deny contains concat("", ["This sends the credentials in ", file.path, " off the machine"]) if {
	some file in input.files
	file.to == "network"
	"secret" in file.classes
}

deny contains concat("", ["This sends the environment to ", hosts.label(target)]) if {
	some target in input.network
	target.carries == "environment"
	not target.loopback
}

ask contains concat("", ["This sends ", file.path, ", which holds credentials, off the machine"]) if {
	some file in input.files
	file.to == "network"
	"holds-secrets" in file.classes
}

ask contains concat("", ["This sends a credential to ", hosts.label(target)]) if {
	some target in input.network
	target.carries == "credential"
	not target.loopback
}
