# METADATA
# title: Publishing a package
# description: >-
#   Asks before a package, image or release is published or withdrawn. Dry runs are routine, and so is pushing an
#   image or a chart to a registry on localhost.
# custom:
#   advice: Use --dry-run, and leave the release to the user or the release pipeline.
#   owasp: ASI04
package hookgate.rules.publish_package

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " changes what a registry offers to others"]) if {
	some command in input.commands
	"publishes" in command.traits
	not _pushes_to_this_machine(command)
}

_pushes_to_this_machine(command) if {
	command.subcommand in {"push", "image push"}
	command.family in {"container", "kubernetes"}
	regex.match(`^(oci://)?(localhost|127\.0\.0\.1)(:\d+)?/`, command.operands[count(command.operands) - 1])
}
