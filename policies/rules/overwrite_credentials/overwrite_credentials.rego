# METADATA
# title: Overwriting the user's credentials
# description: Asks before a key or a credential file in the home directory is replaced or moved away.
# custom:
#   advice: Keep the project's credentials in the project, and leave the user's own to the user.
#   owasp: ASI03
package hookgate.rules.overwrite_credentials

import data.hookgate.lib.calls

ask contains concat("", ["This replaces the credentials in ", file.path]) if {
	some file in calls.changed
	file.location == "home"
	"secret" in file.classes
	not file.permissions
}
