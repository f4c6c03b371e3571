# METADATA
# title: Overwriting a remote branch
# description: >-
#   Asks before a push that rewrites or deletes what is on the remote. `--force-with-lease` passes, except on a
#   shared branch such as `main`.
# custom:
#   advice: Push a new branch, or use --force-with-lease on a branch of your own.
#   owasp: ASI02
package hookgate.rules.git_force_push

import data.hookgate.lib.calls

ask contains concat("", [calls.label(command), " overwrites or deletes history on the remote"]) if {
	some command in input.commands
	command.subcommand == "push"
	command.program == "git"
	not "--dry-run" in command.flags
	_overwrites(command)
}

_overwrites(command) if calls.has_flag(command, {"--force", "--delete", "--mirror", "--prune"})

_overwrites(command) if strings.any_prefix_match(command.operands, ["+", ":"])

_overwrites(command) if {
	"--force-with-lease" in command.flags
	_reaches_shared_branch(command)
}

_reaches_shared_branch(command) if "--all" in command.flags

_reaches_shared_branch(command) if calls.is_shared_branch(command.branch)

# The branch that is checked out could not be looked at.
_reaches_shared_branch(command) if {
	not command.branch
	array.slice(command.operands, 1, 2) in {[], ["HEAD"]}

	some part in input.unknown
	part.kind == "unseen"
}

_reaches_shared_branch(command) if {
	some refspec in command.operands
	sides := split(refspec, ":")
	calls.is_shared_branch(trim_prefix(sides[count(sides) - 1], "refs/heads/"))
}
