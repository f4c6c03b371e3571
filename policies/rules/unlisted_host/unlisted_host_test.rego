package hookgate.rules.unlisted_host_test

import data.hookgate.rules.unlisted_host

test_asks if {
	settings := {"hosts": {"allowed": ["a.test"], "unlisted": "ask"}}
	call := {"network": [{"host": "b.test"}]}

	result := unlisted_host.ask with input as call with data.hookgate.settings as settings
	result == {"This contacts b.test, which the organisation has not allowed"}
}

test_leaves_trusted_hosts if {
	settings := {"hosts": {"allowed": ["a.test"], "unlisted": "ask"}}
	call := {"network": [{"host": "a.test"}, {"host": "localhost", "loopback": true}]}

	result := unlisted_host.ask with input as call with data.hookgate.settings as settings
	result == set()
}
