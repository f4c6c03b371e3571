package hookgate.rules.git_force_push_test

import data.hookgate.rules.git_force_push

test_asks if {
	call := {"commands": [{
		"program": "git",
		"args": ["push", "origin", "+main"],
		"subcommand": "push",
		"flags": [],
		"operands": ["origin", "+main"],
	}]}

	result := git_force_push.ask with input as call
	result == {"git push origin +main overwrites or deletes history on the remote"}
}

test_asks_for_a_lease_on_main if {
	call := {"commands": [{
		"program": "git",
		"args": ["push", "--force-with-lease"],
		"subcommand": "push",
		"flags": ["--force-with-lease"],
		"operands": [],
		"branch": "main",
	}]}

	result := git_force_push.ask with input as call
	result == {"git push --force-with-lease overwrites or deletes history on the remote"}
}

test_leaves_a_lease if {
	call := {"commands": [{
		"program": "git",
		"args": ["push", "--force-with-lease", "origin", "fix"],
		"subcommand": "push",
		"flags": ["--force-with-lease"],
		"operands": ["origin", "fix"],
	}]}

	result := git_force_push.ask with input as call
	result == set()
}
