package rules

import "omamori/internal/shell"

const dockerValued = "-H --host -c --context --config -l --log-level --connection --url --namespace"

var containerRules = []Rule{
	{
		ID: "container.volume", Programs: "docker podman nerdctl finch container docker-compose podman-compose sail", Verdict: Confirm,
		Reason: "deletes container volumes, where databases keep their data",
		Safer:  "docker compose down",
		// -f names a file before Compose's subcommand and means force after it, so its value is left among the operands.
		Syntax: shell.Syntax{Valued: dockerValued + " -n -p --project-name --profile --env-file --project-directory --file"},
		When: &Condition{
			Forms: "volume rm|remove|prune|delete, system prune --volumes, system reset, machine rm|reset, " +
				"... down|rm -v|--volumes|--volume",
			Unless: "... exec|run|create ... down|rm",
		},
		Match: []string{
			"docker compose -f dev.yml down -v", "docker-compose down --volumes", "docker volume rm -f pgdata",
			"docker system prune -f --volumes", "podman system reset --force", "docker --context prod volume prune",
			"docker compose rm -fsv db", "nerdctl -n k8s.io volume prune -af",
		},
		NotMatch: []string{"docker compose down", "docker rm -f web", "docker system prune -af", "docker run -v a:/a alpine rm /tmp/a"},
	},
	{
		ID: "container.swarm", Programs: "docker", Verdict: Confirm,
		Reason:   "removes a deployed stack, service or secret from a swarm",
		Safer:    "docker stack ls",
		Syntax:   shell.Syntax{Valued: dockerValued},
		When:     &Condition{Forms: "stack|service|secret rm|remove|down, swarm leave -f|--force"},
		Match:    []string{"docker stack rm shop"},
		NotMatch: []string{"docker stack deploy -c stack.yml shop"},
	},
	{
		ID: "container.machine", Programs: "colima limactl orb orbctl multipass vagrant rdctl virsh vboxmanage tart lxc incus ddev lando", Verdict: Confirm,
		Reason: "deletes a virtual machine or a development environment, and its disks",
		Safer:  "colima stop",
		Syntax: shell.Syntax{Valued: "-p --profile -c --connect"},
		When: &Condition{Forms: "delete|remove|rm|destroy|purge|reset|factory-reset|vol-delete|vol-wipe|pool-delete, " +
			"undefine --remove-all-storage|--storage, unregistervm|closemedium --delete|--delete-all, disk|snapshot|storage delete"},
		Match:    []string{"colima delete -f", "vagrant destroy -f", "orb reset"},
		NotMatch: []string{"colima restart", "vagrant halt"},
	},
}
