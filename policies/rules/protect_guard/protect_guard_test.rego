package hookgate.rules.protect_guard_test

import data.hookgate.rules.protect_guard

test_denies_a_change if {
	call := {"files": [{"path": "/s/policy", "op": "write", "location": "system", "classes": ["guard"]}]}

	result := protect_guard.deny with input as call
	result == {"This changes /s/policy, which Hookgate depends on"}
}

test_denies_a_route if {
	call := {"network": [{"guard": true}]}

	result := protect_guard.deny with input as call
	result == {"This calls one of Hookgate's own routes"}
}

test_leaves_reading_the_policy if {
	call := {"files": [{"path": "/s/policy", "op": "read", "location": "system", "classes": ["guard"]}]}

	result := protect_guard.deny with input as call
	result == set()
}
