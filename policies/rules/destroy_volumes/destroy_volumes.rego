# METADATA
# title: Deleting container volumes
# description: >-
#   Asks before volumes or running services are removed. Stopping containers and pruning build caches are
#   routine.
# custom:
#   advice: Stop the containers without --volumes.
#   owasp: ASI02
package hookgate.rules.destroy_volumes

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " deletes data that containers keep"]) if {
	some command in calls.destructive
	command.family == "container"
}
