# METADATA
# title: Blocked MCP server
# description: Refuses what is under `mcp.blocked` and, when `mcp.allowed` has entries, what is not under that.
# custom:
#   advice: Do the work without this server, or ask the user how to go on.
package hookgate.rules.blocked_mcp

import data.hookgate.lib.text

deny contains sprintf("The MCP tool %s is blocked by the organisation", [_name]) if {
	input.mcp
	_listed(data.hookgate.settings.mcp.blocked)
}

deny contains sprintf("The MCP tool %s is not among those that the organisation allows", [_name]) if {
	input.mcp
	count(data.hookgate.settings.mcp.allowed) > 0
	not _listed(data.hookgate.settings.mcp.allowed)
}

_name := concat("/", [input.mcp.server, input.mcp.tool])

# Some hosts turn the hyphens and dots in a server's name into underscores.
_plain(name) := replace(replace(name, "-", "_"), ".", "_")

_listed(patterns) if {
	plain_patterns := [_plain(pattern) | some pattern in patterns]
	some name in [input.mcp.server, _name]
	text.listed(plain_patterns, _plain(name))
}
