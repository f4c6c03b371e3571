package hookgate.rules.environment_test

import data.hookgate.rules.environment

test_keeps_only_what_is_granted if {
	settings := {"environment": {"set": {}, "withholdCredentials": true, "grants": {"gh": ["GH_TOKEN"]}}}
	call := {"env": {"credentials": ["GH_TOKEN", "NPM_TOKEN"]}, "commands": [{"program": "gh"}], "unknown": []}

	result := environment.change with input as call with data.hookgate.settings as settings
	result == {{"env": {"NPM_TOKEN": null}}}
}
