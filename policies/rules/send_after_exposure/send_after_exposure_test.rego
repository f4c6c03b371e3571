package hookgate.rules.send_after_exposure_test

import data.hookgate.rules.send_after_exposure

test_asks if {
	call := {"session": {"credentialExposed": true}, "network": [{"host": "b.test", "sends": true}]}

	result := send_after_exposure.ask with input as call
	result == {"A credential has reached the model in this session, and this sends data to b.test"}
}

test_leaves_a_download if {
	call := {"session": {"credentialExposed": true}, "network": [{"host": "b.test", "sends": false}]}

	result := send_after_exposure.ask with input as call
	result == set()
}
