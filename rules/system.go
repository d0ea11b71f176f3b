package rules

import (
	"slices"

	"omamori/internal/shell"
)

// vitalServices keep a machine reachable or protected.
const vitalServices = "ssh*|network*|systemd-*|dbus*|firewalld*|ufw*|nftables*|iptables*|auditd*|apparmor*|tailscaled*"

// vitalPackages hold data that a purge deletes, or keep a machine reachable.
const vitalPackages = "postgresql*|mysql-server*|mariadb-server*|mongodb*|redis*|elasticsearch|openssh-server|systemd|sudo"

var systemRules = []Rule{
	{
		ID: "system.crontab", Programs: "crontab", Verdict: Confirm,
		Reason: "discards every scheduled job, and cron keeps no copy",
		Safer:  `(crontab -l; echo "0 3 * * * job") | crontab -`,
		Syntax: shell.Syntax{Valued: "-u"},
		When: &Condition{
			Forms: "-r, !-l|-e|-T|-n|-V",
			Except: func(c *Call) bool {
				table, _ := c.Written(c.Operand(0))
				return !c.Has("-r") && slices.ContainsFunc(upstream(c.Stdin.Word, table), func(from *shell.Command) bool {
					return from.Program == "crontab" && anyLike("-l", from.Argv)
				})
			},
		},
		Match:    []string{"crontab -r", "crontab -u www -ri", `echo "0 3 * * * job" | crontab -`, "crontab /dev/null"},
		NotMatch: []string{"crontab -l", "crontab -l | grep -v old | crontab -"},
	},
	{
		ID: "system.power", Programs: "shutdown reboot halt poweroff", Verdict: Confirm,
		Reason:   "turns the machine off or restarts it, and unsaved work is lost",
		Safer:    "uptime",
		When:     &Condition{Forms: "!-c|-k|--show|-w"},
		Match:    []string{"shutdown -h now", "reboot"},
		NotMatch: []string{"shutdown -c", "reboot --help"},
	},
	{
		ID: "system.service", Programs: "systemctl service init telinit update-rc.d chkconfig", Verdict: Confirm,
		Reason: "turns off a system service for good, or one that the machine needs",
		Safer:  "systemctl status",
		Syntax: shell.Syntax{Valued: "-H --host -M --machine -t --type -p --property -s --signal"},
		When: &Condition{
			Forms: "poweroff|reboot|halt|kexec|soft-reboot|rescue|emergency|isolate|0|6, disable|mask !--user, clean, " +
				"stop|kill ... " + vitalServices + ", " + vitalServices + " stop, * disable|off|remove $",
		},
		Match:    []string{"systemctl disable --now postgresql", "systemctl stop sshd", "service ssh stop", "systemctl reboot"},
		NotMatch: []string{"systemctl restart nginx", "systemctl --user disable app", "service redis stop"},
	},
	{
		ID: "system.account", Programs: "userdel deluser groupdel delgroup", Verdict: Confirm,
		Reason:   "deletes an account or its rights",
		Safer:    "id",
		When:     &Condition{Forms: "*"},
		Match:    []string{"userdel -r deploy"},
		NotMatch: []string{"userdel --help"},
	},
	{
		ID: "system.password", Programs: "passwd chpasswd", Verdict: Confirm,
		Reason:   "replaces or locks a password, which can lock its owner out",
		Safer:    "passwd --status",
		When:     &Condition{Forms: "!-S|--status"},
		Match:    []string{"passwd -d root", "echo root:x | chpasswd"},
		NotMatch: []string{"passwd -S deploy"},
	},
	{
		ID: "system.firewall", Programs: "iptables ip6tables nft ufw", Verdict: Confirm,
		Reason:   "discards the firewall's rules, which can expose the machine or cut it off",
		Safer:    "iptables -S",
		When:     &Condition{Forms: "-F|--flush, input|output drop -P, flush|reset|disable"},
		Match:    []string{"iptables -F", "ufw --force reset", "nft flush ruleset"},
		NotMatch: []string{"iptables -L -n", "ufw allow 22"},
	},
	{
		ID: "system.kill-all", Programs: "kill killall pkill", Verdict: Confirm,
		Reason: "ends every process of the account or the login session, and unsaved work is lost",
		Safer:  "ps -x",
		Syntax: shell.Syntax{Valued: "-u -U"},
		Apply: func(c *Call) {
			everything := c.Program == "kill" && len(c.Argv) > 2 && c.Argv[len(c.Argv)-1].Text == "-1" && c.Argv[1].Text != "-0"
			if everything || c.Program != "kill" && !c.asksForHelp() && c.is("$ -u|-U, ... windowserver|loginwindow|launchd|systemd") {
				c.Match()
			}
		},
		Match:    []string{"kill -9 -1", "pkill -u deploy", "killall WindowServer"},
		NotMatch: []string{"kill -1 4242", "pkill -f vite", "killall Dock", "pkill -u deploy node"},
	},
	{
		ID: "system.logs", Programs: "journalctl log", Verdict: Confirm,
		Reason:   "erases the system's logs",
		Safer:    "journalctl --disk-usage",
		When:     &Condition{Forms: "--vacuum-time|--vacuum-size|--vacuum-files, erase --all"},
		Match:    []string{"journalctl --vacuum-time=1s", "log erase --all"},
		NotMatch: []string{"journalctl -u nginx"},
	},
	{
		ID: "system.keys", Programs: "gpg gpg2 ykman", Verdict: Confirm,
		Reason: "destroys a private key, and what it protects cannot be opened again",
		Safer:  "gpg --list-secret-keys",
		When: &Condition{Forms: "--delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key|" +
			"--delete-secret-and-public-keys, piv|fido|openpgp|oath|config reset"},
		Match:    []string{"gpg --batch --yes --delete-secret-keys ABCD", "ykman piv reset"},
		NotMatch: []string{"gpg --delete-keys ABCD"},
	},
	{
		ID: "system.trash", Programs: "trash-empty trash-rm", Verdict: Confirm,
		Reason:   "empties the Trash",
		Safer:    "trash-list",
		When:     &Condition{Forms: "..."},
		Match:    []string{"trash-empty"},
		NotMatch: []string{"trash-empty --dry-run"},
	},
	{
		ID: "system.app-data", Programs: "brew", Verdict: Confirm,
		Reason:   "deletes an application together with its settings and data",
		Safer:    "brew uninstall --cask NAME",
		When:     &Condition{Forms: "uninstall|rm|remove|reinstall --zap, bundle cleanup --force|-f"},
		Match:    []string{"brew uninstall --zap --cask docker"},
		NotMatch: []string{"brew uninstall jq", "brew cleanup"},
	},
	{
		ID: "system.purge", Programs: "apt apt-get aptitude dpkg", Verdict: Confirm,
		Reason:   "removes a database server together with its data, or a package that the machine needs",
		Safer:    "apt-get purge --simulate PACKAGE",
		When:     &Condition{Forms: "purge ... " + vitalPackages + ", ... " + vitalPackages + " --purge|-P", Unless: "-s|--simulate, ... *-client*|*-dev"},
		Match:    []string{"apt-get purge -y postgresql-16", "apt remove --purge mysql-server"},
		NotMatch: []string{"apt-get purge -y gcc", "apt-get remove postgresql"},
	},
}
