# METADATA
# title: Changing the operating system
# description: >-
#   Asks before the system's configuration or programs are overwritten, its defences or accounts are changed, or
#   it is shut down.
# custom:
#   advice: Keep the change inside the project, or give the user the command to run.
#   owasp: ASI02
package hookgate.rules.change_system

import data.hookgate.lib.calls

ask contains concat("", ["This changes the system file ", file.path]) if {
	some file in calls.changed
	file.location == "system"
	file.op == "write"
	not "startup" in file.classes

	path := trim_prefix(file.path, "/private")
	strings.any_prefix_match(path, ["/etc/", "/boot/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/System/"])
}

ask contains concat("", [calls.label(command), " affects the whole machine"]) if {
	some command in input.commands
	"weakens-system" in command.traits
}
