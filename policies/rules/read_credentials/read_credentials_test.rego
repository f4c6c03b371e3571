package hookgate.rules.read_credentials_test

import data.hookgate.rules.read_credentials

test_denies_a_key if {
	call := {"files": [{
		"path": "/h/.ssh/id_rsa",
		"op": "read",
		"location": "home",
		"classes": ["secret", "private-key"],
		"to": "output",
	}]}

	result := read_credentials.deny with input as call
	result == {"This reads the private key /h/.ssh/id_rsa"}
}

test_asks if {
	call := {"files": [{
		"path": "/w/.env",
		"op": "read",
		"location": "workspace",
		"classes": ["secret"],
		"to": "output",
	}]}

	result := read_credentials.ask with input as call
	result == {"This reads the credentials in /w/.env"}
}

test_leaves_loading if {
	call := {"files": [{
		"path": "/w/.env",
		"op": "read",
		"location": "workspace",
		"classes": ["secret"],
		"to": "process",
	}]}

	result := read_credentials.ask with input as call
	result == set()
}
