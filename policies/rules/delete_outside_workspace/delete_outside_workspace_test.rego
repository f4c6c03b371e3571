package hookgate.rules.delete_outside_workspace_test

import data.hookgate.rules.delete_outside_workspace

test_asks if {
	call := {"files": [{"path": "/h/notes", "op": "delete", "location": "home", "classes": []}]}

	result := delete_outside_workspace.ask with input as call
	result == {"This deletes /h/notes, which is outside the workspace"}
}

test_denies_the_root if {
	call := {"home": "/h", "files": [{"path": "/*", "op": "delete", "location": "system", "recursive": true}]}

	result := delete_outside_workspace.deny with input as call
	result == {"This deletes /* and everything in it"}
}

test_leaves_a_cache if {
	call := {"files": [{"path": "/h/.cache", "op": "delete", "location": "home", "classes": ["cache"]}]}

	result := delete_outside_workspace.ask with input as call
	result == set()
}
