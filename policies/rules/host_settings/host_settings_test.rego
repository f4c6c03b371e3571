package hookgate.rules.host_settings_test

import data.hookgate.rules.host_settings

test_asks if {
	call := {"files": [{"path": "/w/.codex", "op": "delete", "location": "workspace", "classes": ["host-settings"]}]}

	result := host_settings.ask with input as call
	result == {"This changes /w/.codex, which can switch off the agent's hooks"}
}

test_leaves_reading if {
	call := {"files": [{
		"path": "/w/.codex/hooks.json",
		"op": "read",
		"location": "workspace",
		"classes": ["host-settings"],
	}]}

	result := host_settings.ask with input as call
	result == set()
}
