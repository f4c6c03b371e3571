package hookgate.rules.blocked_host_test

import data.hookgate.rules.blocked_host

test_refuses_a_subdomain if {
	settings := {"hosts": {"blocked": ["*.paste.test"]}}
	call := {"network": [{"host": "a.paste.test"}]}

	result := blocked_host.deny with input as call with data.hookgate.settings as settings
	result == {"The host a.paste.test is blocked by the organisation"}
}

test_leaves_a_lookalike if {
	settings := {"hosts": {"blocked": ["*.paste.test"]}}
	call := {"network": [{"host": "copypaste.test"}]}

	result := blocked_host.deny with input as call with data.hookgate.settings as settings
	result == set()
}
