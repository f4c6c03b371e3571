package hookgate.rules.destroy_infrastructure_test

import data.hookgate.rules.destroy_infrastructure

test_asks if {
	call := {"commands": [{
		"program": "terraform",
		"args": ["destroy"],
		"family": "infrastructure",
		"traits": ["destroys"],
	}]}

	result := destroy_infrastructure.ask with input as call
	result == {"terraform destroy can destroy live infrastructure"}
}

test_leaves_the_rest if {
	call := {"commands": [{"program": "terraform", "args": [], "family": "infrastructure"}]}

	result := destroy_infrastructure.ask with input as call
	result == set()
}
