package hookgate.rules.not_understood_test

import data.hookgate.rules.not_understood

test_asks if {
	call := {"unknown": [{"kind": "program", "detail": "$X"}]}

	result := not_understood.ask with input as call
	result == {"The program to run is not known until it runs: $X"}
}

test_denies_unreadable_arguments if {
	call := {"unknown": [{"kind": "unreadable", "detail": "no path"}]}

	result := not_understood.deny with input as call
	result == {"The call's arguments cannot be read: no path"}
}

test_leaves_other_tools if {
	call := {"unknown": [{"kind": "tool", "detail": "todo"}]}

	result := not_understood.ask with input as call
	result == set()
}
