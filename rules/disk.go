package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
)

var diskRules = []Rule{
	{
		ID: "disk.erase", Programs: "diskutil", Verdict: Block,
		Reason: "erases a disk or volume and everything on it",
		Safer:  "diskutil list",
		Apply: func(c *Call) {
			const verbs = "erase*|reformat|zerodisk|randomdisk|secureerase|partitiondisk|splitpartition|mergepartitions|" +
				"delete|deletevolume*|deletecontainer|deletelv*|resetfusion"
			// A RAM disk is made by formatting the device that hdiutil has just attached.
			fresh := slices.ContainsFunc(c.Operands, func(word shell.Word) bool {
				return slices.ContainsFunc(word.From, func(from *shell.Command) bool { return anyLike("ram://*", from.Argv) })
			})
			if c.is(verbs+" *, quiet|apfs|ap|cs|corestorage|ar|appleraid "+verbs+" *, quiet * "+verbs+" *, resetfusion, "+
				"apfs|ap|cs|corestorage|ar|appleraid create *") && !fresh && !c.rehearses() {
				c.Match()
			}
		},
		Match:    []string{"diskutil eraseDisk APFS Blank disk2", "diskutil apfs deleteVolume disk3s5", "diskutil quiet zeroDisk disk4"},
		NotMatch: []string{"diskutil info disk2", "diskutil eraseDisk", "diskutil erasevolume HFS+ RAM $(hdiutil attach -nomount ram://2048)"},
	},
	{
		// File system makers are a family of names, so this rule looks at every command.
		ID: "disk.format", Verdict: Block,
		Reason: "makes a new file system over whatever the device holds",
		Safer:  "df -h",
		Apply: func(c *Call) {
			if !strings.HasPrefix(c.Program, "mkfs") && !strings.HasPrefix(c.Program, "newfs") &&
				!match.Listed("mke2fs mkswap mkdosfs mkntfs mkexfatfs", c.Program) {
				return
			}
			maker := c.view(c.Command, shell.Syntax{Valued: "-t -L -v"})
			rehearsal := maker.rehearses() || like("mke2fs|mkfs.ext*", c.Program) && maker.Has("-n") ||
				like("newfs*|mkfs.xfs", c.Program) && maker.Has("-N")
			if !rehearsal && namesDevice(c.Argv[1:]) {
				c.Match()
			}
		},
		Match:    []string{"mkfs -t xfs -f /dev/vdb", "mkfs.ext4 /dev/sda1", "newfs_apfs -v Data disk4s1", `mkfs.ext4 "$DEVICE"`},
		NotMatch: []string{"mkfs.ext4 rootfs.img", "mkfs.ext4 -n /dev/sda1", "mkfs --help"},
	},
	{
		ID: "disk.partition", Verdict: Block,
		Programs: "parted fdisk gdisk cfdisk sfdisk sgdisk gpt wipefs blkdiscard badblocks cryptsetup hdparm nvme mdadm asr nwipe scrub",
		Reason:   "wipes a device or rewrites its partitions",
		Safer:    "df -h",
		Apply: func(c *Call) {
			if c.is(wipingForms(c.Program)) && namesDevice(c.Argv[1:]) && !c.rehearses() {
				c.Match()
			}
		},
		Match: []string{
			"parted -s /dev/sda mklabel gpt", "wipefs -af /dev/sdb", "sgdisk --zap-all /dev/sdb", "blkdiscard /dev/nvme0n1",
			"cryptsetup luksFormat /dev/sdb1", "asr restore --source a.dmg --target /Volumes/Data --erase",
		},
		NotMatch: []string{"parted /dev/sda print", "fdisk -l /dev/sda", "wipefs /dev/sdb", "parted -s disk.img mklabel gpt"},
	},
	{
		ID: "disk.phone", Programs: "fastboot idevicerestore cfgutil", Verdict: Confirm,
		Reason:   "erases a connected phone",
		Safer:    "fastboot devices",
		Syntax:   shell.Syntax{Valued: "-s --ecid"},
		When:     &Condition{Forms: "-w|--erase, erase|format*|restore, flashing|oem unlock|lock"},
		Match:    []string{"fastboot -w", "fastboot erase userdata"},
		NotMatch: []string{"fastboot reboot"},
	},
	{
		ID: "disk.pool", Programs: "zfs zpool btrfs", Verdict: Confirm,
		Reason: "destroys a dataset, pool or snapshot",
		Safer:  "zfs list -t all",
		When: &Condition{
			Forms:  "destroy|rollback|labelclear, receive|recv -F, create -f, sub*|su del*",
			Unless: "-n",
		},
		Match:    []string{"zfs destroy -r tank/data", "zpool destroy tank", "btrfs subvolume delete /mnt/home"},
		NotMatch: []string{"zfs destroy -nv tank/data", "zfs snapshot tank/data@now"},
	},
	{
		ID: "disk.volume", Programs: "lvremove vgremove pvremove lvreduce pvcreate", Verdict: Confirm,
		Reason:   "destroys a logical volume's data",
		Safer:    "lvs",
		When:     &Condition{Forms: "*", Unless: "-t|--test"},
		Match:    []string{"lvremove -f vg0/data"},
		NotMatch: []string{"lvremove --test vg0/data"},
	},
	{
		ID: "disk.shrink", Programs: "lvm lvresize", Verdict: Confirm,
		Reason:   "destroys or cuts short a logical volume",
		Safer:    "lvs",
		Syntax:   shell.Syntax{Valued: "-L --size -l --extents"},
		When:     &Condition{Forms: "*remove|lvreduce|pvcreate *, -L=-*|--size=-*|-l=-*|--extents=-*", Unless: "-t|--test"},
		Match:    []string{"lvm vgremove vg0", "lvresize -L -10G vg0/data"},
		NotMatch: []string{"lvresize -L +10G vg0/data"},
	},
}

func wipingForms(program string) string {
	switch program {
	case "parted":
		return "... mklabel|mktable|mkpart*|rm|resize*|mkfs"
	case "fdisk", "gdisk", "cfdisk":
		return "* !-l|--list|-x|-s|-d"
	case "sfdisk":
		return "* !-l|--list|-d|--dump|-J|--json|-s|-F|-V|--verify|-n|--no-act|-g"
	case "sgdisk":
		return "-Z|--zap-all|-z|--zap|-o|--clear|-d|--delete|-n|--new|-R|--replicate|-l|--load-backup"
	case "gpt":
		return "destroy|remove|create"
	case "wipefs":
		return "-a|--all|-o|--offset !-n|--no-act"
	case "badblocks":
		return "-w"
	case "cryptsetup":
		return "... luksformat|erase|lukserase|lukskillslot|luksremovekey"
	case "hdparm":
		return "--security-erase|--security-erase-enhanced|--trim-sector-ranges|--write-sector"
	case "nvme":
		return "format|sanitize|delete-ns|write-zeroes"
	case "mdadm":
		return "--zero-superblock|--create|-C"
	case "asr":
		return "--erase, restore"
	}
	return "*"
}

// namesDevice tells a device from an image file, which is ordinary project data. An unknown word may be either.
func namesDevice(words []shell.Word) bool {
	bare := slices.ContainsFunc(words, func(word shell.Word) bool {
		return like("disk|rdisk", strings.TrimRight(word.Text, "0123456789s")) && !like("disk|disks", word.Text)
	})
	return (bare || anyLike("*/dev/*|/volumes/*|--target=/*|"+shell.Hole+"*", words)) && !anyLike("*.img|*.raw|/dev/shm/*", words)
}
