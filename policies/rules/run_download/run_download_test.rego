package hookgate.rules.run_download_test

import data.hookgate.rules.run_download

test_asks if {
	call := {"commands": [{"program": "sh", "args": [], "traits": ["runs-download"]}]}

	result := run_download.ask with input as call
	result == {"sh would run code straight from the network"}
}

test_leaves_a_filter if {
	call := {"commands": [{"program": "jq", "args": [], "fedBy": ["curl"]}]}

	result := run_download.ask with input as call
	result == set()
}
