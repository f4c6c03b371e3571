package hookgate.rules.git_destroy_history_test

import data.hookgate.rules.git_destroy_history

test_asks if {
	call := {"commands": [{
		"program": "git",
		"args": ["stash", "clear"],
		"subcommand": "stash clear",
		"flags": [],
		"operands": [],
	}]}

	result := git_destroy_history.ask with input as call
	result == {"git stash clear destroys commits that may exist nowhere else"}
}

test_leaves_a_merged_branch if {
	call := {"commands": [{
		"program": "git",
		"args": ["branch", "--delete", "done"],
		"subcommand": "branch",
		"flags": ["--delete"],
		"operands": ["done"],
	}]}

	result := git_destroy_history.ask with input as call
	result == set()
}
