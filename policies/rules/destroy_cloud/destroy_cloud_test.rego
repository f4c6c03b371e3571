package hookgate.rules.destroy_cloud_test

import data.hookgate.rules.destroy_cloud

test_asks if {
	call := {"commands": [{"program": "aws", "args": ["s3", "rb", "b"], "family": "cloud", "traits": ["destroys"]}]}

	result := destroy_cloud.ask with input as call
	result == {"aws s3 rb b deletes hosted resources"}
}

test_leaves_the_rest if {
	call := {"commands": [{"program": "aws", "args": [], "family": "cloud"}]}

	result := destroy_cloud.ask with input as call
	result == set()
}
