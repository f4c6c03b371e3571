package hookgate.rules.blocked_skill_test

import data.hookgate.rules.blocked_skill

test_refuses_a_bundle if {
	settings := {"skills": {"blocked": ["ops/*"]}}
	call := {"skill": {"bundle": "ops", "name": "deploy"}}

	result := blocked_skill.deny with input as call with data.hookgate.settings as settings
	result == {"The skill deploy is blocked by the organisation"}
}

test_leaves_other_bundles if {
	settings := {"skills": {"blocked": ["ops/*"]}}
	call := {"skill": {"bundle": "docs", "name": "deploy"}}

	result := blocked_skill.deny with input as call with data.hookgate.settings as settings
	result == set()
}
