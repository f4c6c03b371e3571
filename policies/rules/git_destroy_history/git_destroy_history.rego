# METADATA
# title: Destroying branches, stashes and history
# description: >-
#   Asks before an unmerged branch or a stash is dropped, history is rewritten wholesale, or the records that
#   would recover lost commits are purged.
# custom:
#   advice: Use git branch -d, which refuses to lose commits, and leave stashes and the reflog to the user.
#   owasp: ASI02
package hookgate.rules.git_destroy_history

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " destroys commits that may exist nowhere else"]) if {
	some command in calls.git
	not "--dry-run" in command.flags
	_destroys(command.subcommand, command)
}

_destroys("branch", command) if "-D" in command.flags

_destroys("branch", command) if {
	"--force" in command.flags
	"--delete" in command.flags
}

_destroys("branch", command) if {
	"--force" in command.flags
	calls.is_shared_branch(command.operands[0])
}

# `git branch -M main` and `git branch -M master main` only give the first branch its name.
_destroys("branch", command) if {
	calls.has_flag(command, {"-M", "-C"})
	[source, target] := command.operands
	calls.is_shared_branch(target)
	not calls.is_shared_branch(source)
	not contains(source, "$")
}

_destroys("checkout", command) if _resets_shared_branch(command, "-B")

_destroys("switch", command) if _resets_shared_branch(command, "--force-create")

_destroys("update-ref", command) if "-d" in command.flags

_destroys("update-ref", command) if "destroys" in command.traits

_destroys("gc", command) if command.values["--prune"] in {"now", "all"}

_destroys("filter-repo", command) if not "--analyze" in command.flags

_destroys(subcommand, _) if {
	subcommand in {"stash drop", "stash clear", "reflog expire", "reflog delete", "prune", "filter-branch"}
}

# Without a start point the branch is made from the work at hand.
_resets_shared_branch(command, flag) if {
	calls.is_shared_branch(command.values[flag])
	command.operands != []
}
