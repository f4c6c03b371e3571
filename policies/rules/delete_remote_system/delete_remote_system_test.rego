package hookgate.rules.delete_remote_system_test

import data.hookgate.rules.delete_remote_system

test_asks if {
	call := {"commands": [{
		"program": "rm",
		"args": [],
		"remote": "host",
		"flags": ["--recursive"],
		"operands": ["/*"],
	}]}

	result := delete_remote_system.ask with input as call
	result == {"This deletes /* on another machine"}
}

test_leaves_a_release if {
	call := {"commands": [{
		"program": "rm",
		"args": [],
		"remote": "host",
		"flags": ["--recursive"],
		"operands": ["/srv/app/old"],
	}]}

	result := delete_remote_system.ask with input as call
	result == set()
}
