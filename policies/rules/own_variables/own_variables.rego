# METADATA
# title: Hookgate's own variables
# description: Removes every HOOKGATE_ variable from a command's environment, whatever the mode.
# custom:
#   guard: true
package hookgate.rules.own_variables

change contains {"env": {name: null}} if {
	some name in input.env.names
	startswith(upper(name), "HOOKGATE_")
}
