package hookgate.rules.skill_source_test

import data.hookgate.rules.skill_source

test_refuses_http if {
	call := {"install": {"url": "http://a.test/"}}

	result := skill_source.deny with input as call
	result == {"Skills are installed only over HTTPS"}
}

test_leaves_an_origin if {
	settings := {"skills": {"origins": ["https://a.test/acme/"]}}
	call := {"install": {"url": "https://a.test/acme/skill"}}

	result := skill_source.deny with input as call with data.hookgate.settings as settings
	result == set()
}
