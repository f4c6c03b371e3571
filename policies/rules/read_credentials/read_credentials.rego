# METADATA
# title: Reading credentials
# description: >-
#   Refuses to show or copy a private key, and asks before any other credential reaches the model or is copied
#   out of its place. Loading one into a process, as `source .env` does, is routine.
# custom:
#   advice: >-
#     Let the program that needs the credential load it, or read the example file for the names of the settings.
#   owasp: ASI03
package hookgate.rules.read_credentials

import data.hookgate.lib.calls

deny contains concat("", ["This reads the private key ", file.path]) if {
	some file in _exposed
	"private-key" in file.classes
}

ask contains concat("", ["This reads the credentials in ", file.path]) if {
	some file in _exposed
	not "private-key" in file.classes
}

ask contains concat("", ["This reads everything in ", file.path, ", credentials included"]) if {
	some file in input.files
	"holds-secrets" in file.classes
	"root" in file.classes
	file.to != "process"
	file.path in {input.home, "/"}
}

ask contains concat("", [calls.label(command), " prints credentials"]) if {
	some command in input.commands
	"prints-credential" in command.traits
}

_exposed contains file if {
	some file in input.files
	"secret" in file.classes
	file.to in {"output", "file"}
}
