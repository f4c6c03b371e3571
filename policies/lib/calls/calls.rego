# METADATA
# description: Views of a call's commands and files that several rules share.
package hookgate.lib.calls

# METADATA
# description: The git commands, except those that work on a scratch repository or on build output.
git contains command if {
	some command in input.commands
	command.program == "git"
	not has_trait(command, "scratch-target")
}

# METADATA
# description: The commands that remove something which is not a scratch copy.
destructive contains command if {
	some command in input.commands
	"destroys" in command.traits
	not "scratch-target" in command.traits
}

# METADATA
# description: The files that would be written or deleted, temporary ones aside.
changed contains file if {
	some file in input.files
	file.op != "read"
	file.location != "temporary"
}

# METADATA
# description: Whether the command has the trait.
has_trait(command, trait) if trait in command.traits

# METADATA
# description: Whether the command has at least one of the flags.
has_flag(command, flags) if {
	some flag in command.flags
	flag in flags
}

# METADATA
# description: The command's program and first arguments, for use in a reason.
label(command) := concat(" ", array.concat([command.program], words)) if {
	words := [substring(word, 0, 60) | some word in array.slice(command.args, 0, 10)]
}

# METADATA
# description: Whether a branch of this name is one that a whole team usually works from.
# scope: document
is_shared_branch(name) if name in {"main", "master", "trunk", "develop", "dev", "staging", "production", "prod"}

is_shared_branch(name) if startswith(name, "release")
