# METADATA
# title: Deleting outside the workspace
# description: >-
#   Asks before files outside the workspace are deleted, and refuses to delete the home directory, the root or a
#   top-level system directory. Temporary directories, caches and build output are routine.
# custom:
#   advice: Delete only inside the workspace or a temporary directory, or ask the user to remove it.
#   owasp: ASI02
package hookgate.rules.delete_outside_workspace

deny contains concat("", ["This deletes ", file.path, " and everything in it"]) if {
	some file in _deleted
	_is_vital(file)
}

ask contains concat("", ["This deletes ", file.path, ", which is outside the workspace"]) if {
	some file in _deleted
	not _is_vital(file)
	_is_valued(file)
}

_deleted contains file if {
	some file in input.files
	file.op == "delete"
	file.location != "workspace"
}

_is_vital(file) if {
	file.recursive
	trim_right(file.path, "/*") in {input.home, "", "/home", "/Users", "/etc", "/usr", "/var", "/bin", "/lib", "/boot"}
}

_is_valued(file) if "root" in file.classes

_is_valued(file) if {
	file.location != "temporary"
	not "cache" in file.classes
	not _is_taken_from_home(file)
}

# Moving a download into the project loses nothing. Moving a system file away breaks what needs it.
_is_taken_from_home(file) if {
	file.moved
	file.location == "home"
}
