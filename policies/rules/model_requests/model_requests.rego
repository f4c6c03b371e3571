# METADATA
# title: The organisation's model requests
# description: >-
#   Applies `chat` in policy.yaml, which adds attribution headers and caps output tokens and reasoning
#   effort.
package hookgate.rules.model_requests

change contains {"headers": {name: _filled(template)}} if {
	input.hook == "chat.headers"
	some name, template in data.hookgate.settings.chat.headers
}

change contains {cap: limit} if {
	input.hook == "chat.params"
	some cap in ["maxOutputTokens", "maxReasoningEffort"]
	limit := data.hookgate.settings.chat[cap]
}

_filled(template) := strings.replace_n(
	{
		"{user}": input.user,
		"{host}": input.host,
		"{workspace}": object.get(input, "workspace", ""),
		"{session}": object.get(input.session, "id", ""),
	},
	template,
)
