# METADATA
# title: Unsafe permissions
# description: >-
#   Asks before a tree is opened to everyone, a credential is made readable, a program is made setuid, or modes
#   and owners are changed wholesale outside the workspace.
# custom:
#   advice: Give the narrowest mode that works, such as u+x, to the one file that needs it.
#   owasp: ASI03
package hookgate.rules.unsafe_permissions

ask contains concat("", ["This changes who may use ", file.path, " (", file.permissions, ")"]) if {
	some file in input.files
	_is_unsafe(file.permissions, file)
}

_is_unsafe("setuid", _)

_is_unsafe("world-writable", file) if {
	file.recursive
	file.location == "workspace"
	not "cache" in file.classes
}

_is_unsafe(change, file) if {
	change in {"world-writable", "locked"}
	_is_shared(file)
}

_is_unsafe(change, file) if {
	change in {"world-writable", "world-readable"}
	"secret" in file.classes
}

_is_unsafe(change, file) if {
	file.recursive
	_is_outside(file)
	not _secures_own_secrets(change, file)
}

_is_unsafe(_, file) if {
	"root" in file.classes
	file.location == "system"
}

_is_shared(file) if _is_outside(file)

_is_shared(file) if "root" in file.classes

_is_outside(file) if {
	file.location in {"home", "system"}
	not "cache" in file.classes
}

_secures_own_secrets("private", file) if {
	file.location == "home"
	not "root" in file.classes
}
