# METADATA
# title: Running a download unread
# description: >-
#   Asks before code that comes from the network, or out of a decoder, goes straight into a shell or an
#   interpreter.
# custom:
#   advice: Save the script to a file and read it. Run it in a later step.
#   owasp: ASI05
package hookgate.rules.run_download

ask contains concat("", [command.program, " would run code straight from the network"]) if {
	some command in input.commands
	"runs-download" in command.traits
}

ask contains concat("", [command.program, " would run encoded code that nobody has read"]) if {
	some command in input.commands
	"runs-decoded" in command.traits
}
