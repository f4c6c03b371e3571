package hookgate.rules.printed_environment_test

import data.hookgate.rules.printed_environment

test_removes_credentials if {
	call := {"env": {"credentials": ["GH_TOKEN"]}, "commands": [{"traits": ["prints-environment"]}]}

	result := printed_environment.change with input as call
	result == {{"env": {"GH_TOKEN": null}}}
}

test_leaves_a_build if {
	call := {"env": {"credentials": ["GH_TOKEN"]}, "commands": [{"program": "make"}]}

	result := printed_environment.change with input as call
	result == set()
}
