package hookgate.rules.skill_approval_test

import data.hookgate.rules.skill_approval

test_asks if {
	call := {"skill": {"name": "deploy", "frontmatter": {"requiresApproval": "yes"}}}

	result := skill_approval.ask with input as call
	result == {"The skill deploy says that it requires approval"}
}

test_takes_no_for_an_answer if {
	call := {"skill": {"name": "deploy", "frontmatter": {"requiresApproval": false}}}

	result := skill_approval.ask with input as call
	result == set()
}
