package hookgate.rules.destroy_database_test

import data.hookgate.rules.destroy_database

test_asks if {
	call := {"commands": [{"program": "psql", "args": [], "statements": ["drop table"]}]}

	result := destroy_database.ask with input as call
	result == {"psql would run a statement that destroys data: drop table"}
}

test_leaves_a_filtered_delete if {
	call := {"commands": [{"program": "psql", "args": [], "statements": ["delete"]}]}

	result := destroy_database.ask with input as call
	result == set()
}
