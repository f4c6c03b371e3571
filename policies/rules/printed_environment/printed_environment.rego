# METADATA
# title: Credentials in a printed environment
# description: >-
#   Removes credential variables from a command that would print the environment. Builds and tests keep
#   theirs.
package hookgate.rules.printed_environment

change contains {"env": {name: null}} if {
	input.env
	some command in input.commands
	"prints-environment" in command.traits
	some name in input.env.credentials
}
