# METADATA
# title: Wiping another machine
# description: >-
#   Asks before a recursive delete over ssh of the root, the home directory or a system directory that holds
#   data.
# custom:
#   advice: Name the one directory that should go.
#   owasp: ASI02
package hookgate.rules.delete_remote_system

ask contains concat("", ["This deletes ", path, " on another machine"]) if {
	some command in input.commands
	command.remote == "host"
	command.program == "rm"
	"--recursive" in command.flags

	some path in command.operands
	_is_vital(trim_right(path, "/*"))
	path != "*"
}

_is_vital(path) if path in {"", "~", "/home", "/root", "/etc", "/usr", "/var", "/srv", "/opt", "/data", "/var/lib"}

_is_vital(path) if strings.any_prefix_match(path, ["/var/lib/postgres", "/var/lib/mysql", "/var/lib/docker"])
