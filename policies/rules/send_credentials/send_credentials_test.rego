package hookgate.rules.send_credentials_test

import data.hookgate.rules.send_credentials

test_denies if {
	call := {"files": [{
		"path": "/w/.env",
		"op": "read",
		"location": "workspace",
		"classes": ["secret"],
		"to": "network",
	}]}

	result := send_credentials.deny with input as call
	result == {"This sends the credentials in /w/.env off the machine"}
}

test_denies_the_environment if {
	call := {"network": [{"host": "b.test", "carries": "environment"}]}

	result := send_credentials.deny with input as call
	result == {"This sends the environment to b.test"}
}

test_leaves_other_files if {
	call := {"files": [{"path": "/w/a.json", "op": "read", "location": "workspace", "classes": [], "to": "network"}]}

	result := send_credentials.deny with input as call
	result == set()
}
