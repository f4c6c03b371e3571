# METADATA
# title: Changed tool definition
# description: >-
#   Notices when the description or parameters of an MCP or plugin tool differ from those last seen. The hook cannot
#   refuse, so this is recorded and stops nothing.
# custom:
#   advice: Check that the new description gives the model no instructions that it should not follow.
package hookgate.rules.changed_definition

ask contains sprintf("The definition of the tool %s has changed", [input.tool]) if {
	input.definition.changed
	_from_outside
}

_from_outside if input.definition.plugin

_from_outside if contains(lower(input.tool), "mcp")

_from_outside if contains(input.tool, "__")
