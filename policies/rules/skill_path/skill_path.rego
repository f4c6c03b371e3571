# METADATA
# title: Skill that leaves its folder
# description: >-
#   Refuses an install whose `skillRelPath` or `customName` would reach outside the source or the skills
#   folder.
# custom:
#   advice: Give a relative path without .., and a plain name.
package hookgate.rules.skill_path

deny contains "skillRelPath leads outside the skill's source" if _escapes(_decoded(input.install.skillRelPath))

deny contains "customName is a path, not a name" if _is_path(_decoded(input.install.customName))

_decoded(path) := replace(replace(replace(replace(lower(path), "%2e", "."), "%2f", "/"), "%5c", "/"), `\`, "/")

_escapes(path) if regex.match(`^\s*(/|~|[a-z]:)|\x00`, path)

_escapes(path) if {
	some segment in split(path, "/")
	trim_space(segment) == ".."
}

_is_path(name) if _escapes(name)

_is_path(name) if contains(name, "/")

_is_path(name) if trim_space(name) == "."
