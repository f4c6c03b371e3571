package hookgate.rules.publish_package_test

import data.hookgate.rules.publish_package

test_asks if {
	call := {"commands": [{"program": "npm", "args": ["publish"], "traits": ["publishes"]}]}

	result := publish_package.ask with input as call
	result == {"npm publish changes what a registry offers to others"}
}

test_leaves_packing if {
	call := {"commands": [{"program": "npm", "args": ["pack"]}]}

	result := publish_package.ask with input as call
	result == set()
}

test_leaves_a_registry_on_this_machine if {
	call := {"commands": [{
		"program": "docker",
		"args": ["push", "localhost:5000/app"],
		"family": "container",
		"subcommand": "push",
		"operands": ["localhost:5000/app"],
		"traits": ["publishes"],
	}]}

	result := publish_package.ask with input as call
	result == set()
}
