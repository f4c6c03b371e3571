package hookgate.rules.git_discard_test

import data.hookgate.rules.git_discard

test_asks if {
	call := {"commands": [{
		"program": "git",
		"args": ["reset", "--hard"],
		"subcommand": "reset",
		"flags": ["--hard"],
		"operands": [],
	}]}

	result := git_discard.ask with input as call
	result == {"git reset --hard discards uncommitted work"}
}

test_leaves_unstaging if {
	call := {"commands": [{
		"program": "git",
		"args": ["restore", "--staged", "a"],
		"subcommand": "restore",
		"flags": ["--staged"],
		"operands": ["a"],
	}]}

	result := git_discard.ask with input as call
	result == set()
}

test_leaves_a_scratch_repository if {
	call := {"commands": [{
		"program": "git",
		"args": ["reset", "--hard"],
		"subcommand": "reset",
		"flags": ["--hard"],
		"operands": [],
		"traits": ["scratch-target"],
	}]}

	result := git_discard.ask with input as call
	result == set()
}

test_asks_for_mercurial if {
	call := {"commands": [{"program": "hg", "args": ["revert", "--all"], "traits": ["destroys"]}]}

	result := git_discard.ask with input as call
	result == {"hg revert --all discards uncommitted work"}
}
