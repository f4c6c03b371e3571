# METADATA
# title: Deleting cloud resources
# description: Asks before a cloud or hosting tool deletes resources, stored objects or a hosted repository.
# custom:
#   advice: List what would go, or use the tool's dry run, and let the user confirm.
#   owasp: ASI02
package hookgate.rules.destroy_cloud

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " deletes hosted resources"]) if {
	some command in calls.destructive
	command.family in {"cloud", "repository"}
}
