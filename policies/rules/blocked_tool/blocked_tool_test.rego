package hookgate.rules.blocked_tool_test

import data.hookgate.rules.blocked_tool

test_refuses_in_any_case if {
	settings := {"tools": {"blocked": ["web*"]}}
	call := {"hook": "tool.execute.before", "tool": "WebSearch"}

	result := blocked_tool.deny with input as call with data.hookgate.settings as settings
	result == {"The tool WebSearch is blocked by the organisation"}
}

test_leaves_other_tools if {
	settings := {"tools": {"blocked": ["web*"]}}
	call := {"hook": "tool.execute.before", "tool": "shell"}

	result := blocked_tool.deny with input as call with data.hookgate.settings as settings
	result == set()
}
