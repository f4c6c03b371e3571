# METADATA
# description: Applies the rules under `commands` in policy.yaml. Each speaks under its own name.
package hookgate.command_rules

import data.hookgate.lib.text

# METADATA
# description: One finding for each rule that some command matches.
# scope: document
findings contains {"rule": rule.name, "effect": rule.effect, "reason": rule.reason} if {
	some rule in data.hookgate.settings.commands
	some command in input.commands
	_is_program(command, rule.program)
	_has_subcommand(command, rule)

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

# The facts keep only a wrapper's name, so only a rule about the program as a whole can match it.
findings contains {"rule": rule.name, "effect": rule.effect, "reason": rule.reason} if {
	some rule in data.hookgate.settings.commands
	rule.effect != "allow"
	[rule.subcommand, rule.flags, rule.options, rule.args] == [[], [], {}, []]

	some command in input.commands
	some wrapper in command.via
	text.matches(rule.program, wrapper)
}

_is_program(command, pattern) if text.matches(pattern, command.program)

# `pip3` and `python3.12` are `pip` and `python`.
_is_program(command, pattern) if {
	pattern in {"pip", "python"}
	trim_right(command.program, "0123456789.") == pattern
}

_is_program(command, pattern) if {
	startswith(pattern, "./")
	text.matches(pattern, command.path)
}

_has_subcommand(_, rule) if rule.subcommand == []

_has_subcommand(command, rule) if _begins(array.concat([command.subcommand], command.operands), rule)

_has_subcommand(command, rule) if _begins(command.args, rule)

# For a program that we do not know, a word after an option may be its value or the subcommand. Doubt never allows.
_has_subcommand(command, rule) if {
	not command.subcommand
	rule.effect != "allow"
	leading := array.slice(command.args, 0, 32)
	some start, _ in leading

	every index, _ in array.slice(leading, 0, start) {
		_is_option_or_value(leading, index)
	}

	_begins(array.slice(leading, start, 32), rule)
}

_is_option_or_value(args, index) if startswith(args[index], "-")

_is_option_or_value(args, index) if {
	startswith(args[index - 1], "-")
	not contains(args[index - 1], "=")
}

_begins(words, rule) if {
	some subcommand in rule.subcommand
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
