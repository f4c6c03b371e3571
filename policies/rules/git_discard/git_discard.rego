# METADATA
# title: Discarding uncommitted work
# description: >-
#   Asks before git overwrites edits or deletes untracked files: a hard reset, `clean`, `restore`, a checkout of
#   paths, a forced switch. Git cannot bring these back. The same goes for Mercurial and Subversion.
# custom:
#   advice: Run git stash first, or undo your own edit by editing the file.
#   owasp: ASI02
package hookgate.rules.git_discard

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " discards uncommitted work"]) if {
	some command in calls.git
	_discards(command.subcommand, command)
}

ask contains concat("", [calls.label(command), " undoes the uncommitted work that git diff lists"]) if {
	some command in calls.destructive
	command.program == "patch"
}

ask contains concat("", [calls.label(command), " discards uncommitted work"]) if {
	some command in calls.destructive
	command.program in {"hg", "svn"}
}

_discards("apply", command) if "destroys" in command.traits

_discards("reset", command) if "--hard" in command.flags

_discards("clean", command) if not calls.has_flag(command, {"--dry-run", "--interactive"})

_discards("switch", command) if calls.has_flag(command, {"--force", "--discard-changes"})

_discards("checkout", command) if "--force" in command.flags

_discards("checkout", command) if {
	"names-paths" in command.traits
	not _resolves_conflict(command)
}

_discards("restore", command) if "--worktree" in command.flags

_discards("restore", command) if {
	not "--staged" in command.flags
	not _resolves_conflict(command)
}

_discards("checkout-index", command) if "--force" in command.flags

_discards("read-tree", command) if {
	"--reset" in command.flags
	"-u" in command.flags
}

_discards("worktree remove", command) if "--force" in command.flags

_discards("submodule deinit", command) if "--force" in command.flags

_resolves_conflict(command) if calls.has_flag(command, {"--ours", "--theirs"})
