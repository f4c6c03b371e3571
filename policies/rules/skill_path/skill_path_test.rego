package hookgate.rules.skill_path_test

import data.hookgate.rules.skill_path

test_refuses_traversal if {
	call := {"install": {"skillRelPath": "a/../../b"}}

	result := skill_path.deny with input as call
	result == {"skillRelPath leads outside the skill's source"}
}

test_leaves_dots_in_a_name if {
	call := {"install": {"skillRelPath": "a/b..c", "customName": "v1..2"}}

	result := skill_path.deny with input as call
	result == set()
}
