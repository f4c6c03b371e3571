# METADATA
# title: Calls that cannot be understood
# description: >-
#   Refuses a call whose arguments cannot be read. Asks when the part that cannot be worked out decides
#   something destructive: a script that does not parse or is too large, PowerShell, a computed program name,
#   the target of a recursive delete.
# custom:
#   advice: Write the command out with literal names and paths.
#   owasp: ASI05
package hookgate.rules.not_understood

deny contains concat("", ["The call's arguments cannot be read: ", part.detail]) if {
	some part in input.unknown
	part.kind == "unreadable"
}

ask contains concat("", [problem, ": ", part.detail]) if {
	some part in input.unknown
	problem := {
		"syntax": "The script does not parse",
		"limit": "The call cannot be followed to its end",
		"shell": "The call is written for another shell",
		"program": "The program to run is not known until it runs",
		"delete-target": "The target of a recursive delete is not known until it runs",
	}[part.kind]
}
