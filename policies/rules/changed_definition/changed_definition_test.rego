package hookgate.rules.changed_definition_test

import data.hookgate.rules.changed_definition

test_notices_an_mcp_tool if {
	call := {"tool": "mcpmgr-db__query", "definition": {"changed": true}}

	result := changed_definition.ask with input as call
	result == {"The definition of the tool mcpmgr-db__query has changed"}
}

test_leaves_a_native_tool if {
	call := {"tool": "readFile", "definition": {"changed": true}}

	result := changed_definition.ask with input as call
	result == set()
}
