# METADATA
# title: Destroying a database
# description: >-
#   Asks before a database, schema, table or column is dropped, or every row is deleted or overwritten, through
#   a client or a migration tool. In-memory and temporary databases are routine.
# custom:
#   advice: Add a WHERE clause or write a migration, and let the user run what drops data.
#   owasp: ASI02
package hookgate.rules.destroy_database

import data.hookgate.lib.calls

ask contains concat("", [command.program, " would run a statement that destroys data: ", statement]) if {
	some command in input.commands
	some statement in command.statements
	statement in {
		"drop database", "drop schema", "drop keyspace", "drop table", "drop column", "drop owned", "drop user",
		"drop role", "drop tablespace", "truncate", "delete all", "update all", "flushall", "flushdb",
	}
	not calls.has_trait(command, "scratch-target")
}

ask contains concat("", [calls.label(command), " drops or empties a database"]) if {
	some command in calls.destructive
	command.family == "database"
}
