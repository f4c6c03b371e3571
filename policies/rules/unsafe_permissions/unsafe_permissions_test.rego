package hookgate.rules.unsafe_permissions_test

import data.hookgate.rules.unsafe_permissions

test_asks if {
	call := {"files": [{
		"path": "/etc",
		"op": "write",
		"location": "system",
		"classes": [],
		"permissions": "world-writable",
	}]}

	result := unsafe_permissions.ask with input as call
	result == {"This changes who may use /etc (world-writable)"}
}

test_leaves_a_script if {
	call := {"files": [{
		"path": "/w/a.sh",
		"op": "write",
		"location": "workspace",
		"classes": [],
		"permissions": "other",
	}]}

	result := unsafe_permissions.ask with input as call
	result == set()
}
