package hookgate.rules.own_variables_test

import data.hookgate.rules.own_variables

test_removes_only_ours if {
	call := {"env": {"names": ["HOOKGATE_TOKEN", "PATH"]}}

	result := own_variables.change with input as call
	result == {{"env": {"HOOKGATE_TOKEN": null}}}
}
