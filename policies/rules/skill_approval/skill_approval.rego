# METADATA
# title: Skill that requires approval
# description: Asks before loading a skill whose front matter sets `requiresApproval`.
# custom:
#   advice: Ask the user to approve this skill.
package hookgate.rules.skill_approval

ask contains sprintf("The skill %s says that it requires approval", [input.skill.name]) if {
	value := input.skill.frontmatter.requiresApproval
	not _is_no(value)
}

_is_no(value) if value in {false, null, 0}

_is_no(value) if {
	is_string(value)
	lower(value) in {"", "false", "no"}
}
