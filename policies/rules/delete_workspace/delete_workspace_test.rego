package hookgate.rules.delete_workspace_test

import data.hookgate.rules.delete_workspace

test_asks if {
	call := {"files": [{"path": "/w/*", "op": "delete", "location": "workspace", "classes": ["root"]}]}

	result := delete_workspace.ask with input as call
	result == {"This removes the whole workspace: /w/*"}
}

test_asks_for_git_data if {
	call := {"files": [{"path": "/w/.git", "op": "delete", "location": "workspace", "classes": ["git-data"]}]}

	result := delete_workspace.ask with input as call
	result == {"This destroys the repository's history in /w/.git"}
}

test_leaves_a_folder if {
	call := {"files": [{"path": "/w/dist", "op": "delete", "location": "workspace", "classes": []}]}

	result := delete_workspace.ask with input as call
	result == set()
}
