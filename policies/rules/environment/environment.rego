# METADATA
# title: The organisation's environment
# description: >-
#   Applies `environment` in policy.yaml, which sets variables and withholds others from programs
#   without a grant.
package hookgate.rules.environment

change contains {"env": data.hookgate.settings.environment.set} if {
	input.env
	count(data.hookgate.settings.environment.set) > 0
}

change contains {"env": {name: null}} if {
	input.env
	some name in _withheld
	not name in object.keys(data.hookgate.settings.environment.set)
	not _granted(name)
}

_withheld contains name if some name in data.hookgate.settings.environment.remove

_withheld contains name if {
	data.hookgate.settings.environment.withholdCredentials
	some name in input.env.credentials
}

# All programs of a command line share one environment, so none of them may lack the grant.
_granted(name) if {
	not _leaks

	some entitled in input.commands
	_entitled(entitled, name)

	every command in input.commands {
		_may_see(command, name)
	}
}

_leaks if {
	some part in input.unknown
	part.kind != "unseen"
}

# A file that is out of sight may be a link into /proc.
_leaks if {
	count(input.unknown) > 0
	count(input.files) > 0
}

# A variable such as GH_PAGER makes the entitled program start another.
_leaks if input.variables

_leaks if {
	some file in input.files
	startswith(file.path, "/proc/")
}

_entitled(command, name) if {
	program := object.get(command, "path", command.program)
	name in data.hookgate.settings.environment.grants[program]
}

_may_see(command, name) if _entitled(command, name)

# These cannot read a variable, unless the shell hands it to them.
_may_see(command, name) if {
	command.program in {"cd", "cut", "grep", "head", "tail", "true", "uniq", "wc"}
	not command.path
	not name in input.env.mentioned
}
