# METADATA
# title: Blocked tool
# description: Refuses the tools under `tools.blocked`.
# custom:
#   advice: Do the work without this tool, or ask the user how to go on.
package hookgate.rules.blocked_tool

import data.hookgate.lib.text

deny contains sprintf("The tool %s is blocked by the organisation", [input.tool]) if {
	input.hook in {"tool.execute.before", "permission.ask"}
	text.listed(data.hookgate.settings.tools.blocked, input.tool)
}
