package hookgate.rules.blocked_mcp_test

import data.hookgate.rules.blocked_mcp

test_refuses_one_tool if {
	settings := {"mcp": {"blocked": ["my-db/drop"], "allowed": []}}
	call := {"mcp": {"server": "my_db", "tool": "drop"}}

	result := blocked_mcp.deny with input as call with data.hookgate.settings as settings
	result == {"The MCP tool my_db/drop is blocked by the organisation"}
}

test_leaves_an_allowed_server if {
	settings := {"mcp": {"blocked": [], "allowed": ["my-db"]}}
	call := {"mcp": {"server": "my_db", "tool": "drop"}}

	result := blocked_mcp.deny with input as call with data.hookgate.settings as settings
	result == set()
}
