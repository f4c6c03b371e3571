# METADATA
# title: Publishing a package
# description: Asks before a package, image or release is published or withdrawn. Dry runs are routine.
# custom:
#   advice: Use --dry-run, and leave the release to the user or the release pipeline.
#   owasp: ASI04
package hookgate.rules.publish_package

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " changes what a registry offers to others"]) if {
	some command in input.commands
	"publishes" in command.traits
}
