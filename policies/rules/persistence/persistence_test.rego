package hookgate.rules.persistence_test

import data.hookgate.rules.persistence

test_asks if {
	call := {"files": [{"path": "/h/.zshrc", "op": "write", "location": "home", "classes": ["startup"]}]}

	result := persistence.ask with input as call
	result == {"This changes /h/.zshrc, which takes effect at every login or start"}
}

test_leaves_reading if {
	call := {"files": [{"path": "/h/.zshrc", "op": "read", "location": "home", "classes": ["startup"]}]}

	result := persistence.ask with input as call
	result == set()
}
