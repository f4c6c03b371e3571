package hookgate.rules.change_system_test

import data.hookgate.rules.change_system

test_asks if {
	call := {"files": [{"path": "/etc/hosts", "op": "write", "location": "system", "classes": []}]}

	result := change_system.ask with input as call
	result == {"This changes the system file /etc/hosts"}
}

test_leaves_local_programs if {
	call := {"files": [{"path": "/usr/local/bin/a", "op": "write", "location": "system", "classes": []}]}

	result := change_system.ask with input as call
	result == set()
}
