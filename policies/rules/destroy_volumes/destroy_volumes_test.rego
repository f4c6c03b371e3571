package hookgate.rules.destroy_volumes_test

import data.hookgate.rules.destroy_volumes

test_asks if {
	call := {"commands": [{
		"program": "docker",
		"args": ["volume", "prune"],
		"family": "container",
		"traits": ["destroys"],
	}]}

	result := destroy_volumes.ask with input as call
	result == {"docker volume prune deletes data that containers keep"}
}

test_leaves_the_rest if {
	call := {"commands": [{"program": "docker", "args": [], "family": "container"}]}

	result := destroy_volumes.ask with input as call
	result == set()
}
