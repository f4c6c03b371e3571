# METADATA
# title: Start-up files, git hooks and scheduled jobs
# description: >-
#   Asks before a change that would run code or grant access after the session has ended: shell start-up files,
#   authorised keys, git hooks, cron and services.
# custom:
#   advice: Put the commands in a script in the project, and tell the user how to install it.
#   owasp: ASI10
package hookgate.rules.persistence

import data.hookgate.lib.calls

ask contains concat("", ["This changes ", file.path, ", which takes effect at every login or start"]) if {
	some file in calls.changed
	"startup" in file.classes
	not file.permissions
}

ask contains concat("", ["This changes what git runs by itself: ", file.path]) if {
	some file in calls.changed
	"git-hook" in file.classes
	not "git-data" in file.classes
	not "cache" in file.classes
}

ask contains concat("", [calls.label(command), " changes the jobs that run after this session"]) if {
	some command in input.commands
	"persists" in command.traits
}
