package hookgate.rules.model_requests_test

import data.hookgate.rules.model_requests

test_fills_in_a_header if {
	settings := {"chat": {"headers": {"X-User": "{user} on {host}"}}}
	call := {"hook": "chat.headers", "user": "dev", "host": "codex", "session": {}}

	result := model_requests.change with input as call with data.hookgate.settings as settings
	result == {{"headers": {"X-User": "dev on codex"}}}
}
