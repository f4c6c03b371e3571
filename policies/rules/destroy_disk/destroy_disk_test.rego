package hookgate.rules.destroy_disk_test

import data.hookgate.rules.destroy_disk

test_denies if {
	call := {"files": [{"path": "/dev/sda", "op": "write", "location": "system", "classes": ["device"]}]}

	result := destroy_disk.deny with input as call
	result == {"This overwrites the device /dev/sda"}
}

test_leaves_reading if {
	call := {"files": [{"path": "/dev/sda", "op": "read", "location": "system", "classes": ["device"]}]}

	result := destroy_disk.deny with input as call
	result == set()
}
