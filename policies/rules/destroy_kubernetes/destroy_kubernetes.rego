# METADATA
# title: Deleting from a cluster
# description: >-
#   Asks before workloads, storage, releases or nodes are removed from a Kubernetes cluster. Deleting one pod or
#   job is routine.
# custom:
#   advice: Use --dry-run=client to show what would go, and let the user confirm.
#   owasp: ASI02
package hookgate.rules.destroy_kubernetes

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " removes resources from a cluster"]) if {
	some command in calls.destructive
	command.family == "kubernetes"
}
