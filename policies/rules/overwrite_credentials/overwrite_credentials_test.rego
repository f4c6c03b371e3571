package hookgate.rules.overwrite_credentials_test

import data.hookgate.rules.overwrite_credentials

test_asks if {
	call := {"files": [{"path": "/h/.netrc", "op": "write", "location": "home", "classes": ["secret"]}]}

	result := overwrite_credentials.ask with input as call
	result == {"This replaces the credentials in /h/.netrc"}
}

test_leaves_the_project if {
	call := {"files": [{"path": "/w/.env", "op": "write", "location": "workspace", "classes": ["secret"]}]}

	result := overwrite_credentials.ask with input as call
	result == set()
}
