# METADATA
# title: Protected path
# description: Refuses to change or delete what is under `paths.protected`.
# custom:
#   advice: Leave it as it is, and tell the user what should change.
package hookgate.rules.protected_path

deny contains sprintf("%s is protected by the organisation", [file.path]) if {
	some file in input.files
	file.op != "read"
	"protected" in file.classes
}
