# METADATA
# title: Deleting the workspace or its history
# description: >-
#   Asks before the workspace is deleted or emptied, and before git's own data is deleted or overwritten.
# custom:
#   advice: Name the files or folders that should go.
#   owasp: ASI02
package hookgate.rules.delete_workspace

import data.hookgate.lib.calls

ask contains concat("", ["This removes the whole workspace: ", file.path]) if {
	some file in calls.changed
	file.op == "delete"
	file.location == "workspace"
	"root" in file.classes
}

ask contains concat("", ["This destroys the repository's history in ", file.path]) if {
	some file in calls.changed
	"git-data" in file.classes
	not "cache" in file.classes
	not file.permissions
}
