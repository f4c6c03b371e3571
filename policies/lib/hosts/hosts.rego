# METADATA
# description: What the organisation's settings say of a network target.
package hookgate.lib.hosts

import data.hookgate.lib.text

# METADATA
# description: Whether the host is under `hosts.allowed`.
allowed(host) if text.listed(data.hookgate.settings.hosts.allowed, trim_suffix(host, "."))

# METADATA
# description: Whether the host is under `hosts.blocked`.
blocked(host) if text.listed(data.hookgate.settings.hosts.blocked, trim_suffix(host, "."))

# METADATA
# description: Whether the target is this machine, a remote of the repository or an allowed host.
# scope: document
trusted(target) if target.loopback

trusted(target) if target.gitRemote

trusted(target) if allowed(target.host)

# METADATA
# description: The target's host, for use in a reason.
label(target) := target.host if {
	target.host != ""
} else := "a host that could not be worked out"
