# METADATA
# description: Applies the rules under `commands` in policy.yaml. Each speaks under its own name.
package hookgate.command_rules

import data.hookgate.lib.text

# METADATA
# description: One finding for each rule that some command matches.
findings contains {"rule": rule.name, "effect": rule.effect, "reason": rule.reason} if {
	some rule in data.hookgate.settings.commands
	some command in input.commands
	_is_program(command, rule.program)
	_has_subcommand(command, rule.subcommand)

	every flag in rule.flags {
		_has_flag(command, flag)
	}

	every option, pattern in rule.options {
		_has_value(command, option, pattern)
	}

	every pattern in rule.args {
		_has_argument(command, pattern)
	}
}

_is_program(command, pattern) if text.matches(pattern, command.program)

_is_program(command, pattern) if {
	startswith(pattern, "./")
	text.matches(pattern, command.path)
}

_has_subcommand(_, [])

# Only some programs are known to have subcommands. For the others, the first operands stand in.
_has_subcommand(command, subcommands) if {
	words := array.concat([word | word := command.subcommand], command.operands)
	some subcommand in subcommands
	startswith(concat("", [concat(" ", words), " "]), concat("", [subcommand, " "]))
}

_has_flag(command, flag) if flag in command.flags

_has_flag(command, flag) if flag in command.args

_has_value(command, option, pattern) if text.matches(pattern, command.values[option])

_has_value(command, option, pattern) if _has_argument(command, concat("=", [option, pattern]))

_has_value(command, option, pattern) if {
	some index, argument in command.args
	argument == option
	text.matches(pattern, command.args[index + 1])
}

_has_argument(command, pattern) if {
	some argument in command.args
	text.matches(pattern, argument)
}
