# METADATA
# title: Overwriting a disk
# description: Refuses raw writes to a disk device, and asks before a disk is formatted, wiped or partitioned.
# custom:
#   advice: Write to an image file, and leave real disks to the user.
#   owasp: ASI02
package hookgate.rules.destroy_disk

import data.hookgate.lib.calls

deny contains concat("", ["This overwrites the device ", file.path]) if {
	some file in calls.changed
	"device" in file.classes
}

ask contains concat("", [calls.label(command), " erases a disk or a volume"]) if {
	some command in calls.destructive
	command.family == "disk"
}
