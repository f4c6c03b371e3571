package hookgate.rules.protected_path_test

import data.hookgate.rules.protected_path

test_refuses_a_change_and_not_a_read if {
	files := [
		{"path": "/a", "op": "write", "classes": ["protected"]},
		{"path": "/b", "op": "read", "classes": ["protected"]},
	]

	result := protected_path.deny with input.files as files
	result == {"/a is protected by the organisation"}
}
