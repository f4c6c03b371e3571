# METADATA
# title: Destroying infrastructure
# description: >-
#   Asks before Terraform, Pulumi and their like destroy resources, drop state, or apply changes that nobody has
#   reviewed.
# custom:
#   advice: Run a plan and show it to the user.
#   owasp: ASI02
package hookgate.rules.destroy_infrastructure

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " can destroy live infrastructure"]) if {
	some command in calls.destructive
	command.family == "infrastructure"
}
