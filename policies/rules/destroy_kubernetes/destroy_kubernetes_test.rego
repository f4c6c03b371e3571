package hookgate.rules.destroy_kubernetes_test

import data.hookgate.rules.destroy_kubernetes

test_asks if {
	call := {"commands": [{
		"program": "helm",
		"args": ["uninstall", "a"],
		"family": "kubernetes",
		"traits": ["destroys"],
	}]}

	result := destroy_kubernetes.ask with input as call
	result == {"helm uninstall a removes resources from a cluster"}
}

test_leaves_the_rest if {
	call := {"commands": [{"program": "helm", "args": [], "family": "kubernetes"}]}

	result := destroy_kubernetes.ask with input as call
	result == set()
}
