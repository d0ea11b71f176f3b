package rules

import "omamori/internal/shell"

const (
	terraforms      = "terraform tofu opentofu terragrunt"
	terraformValued = "--var --var-file --target --replace --state --out --parallelism --lock-timeout --working-dir " +
		"--terragrunt-working-dir --config --terragrunt-config --log-level --terragrunt-log-level " +
		"--queue-exclude-dir --queue-include-dir --terragrunt-exclude-dir --terragrunt-include-dir"
	pulumiValued = "-C --cwd -s --stack --color -v --verbose -m --message"
)

var infraRules = []Rule{
	{
		ID: "infra.destroy", Programs: terraforms, Verdict: Confirm,
		Reason: "destroys real infrastructure and the data in it",
		Safer:  "terraform plan -destroy",
		Syntax: shell.Syntax{Valued: terraformValued, Unbundled: true},
		When: &Condition{
			Forms: "destroy|destroy-all, run|run-all|stack|graph ... destroy, ... apply --destroy|--replace, " +
				"run ... apply ... -destroy, ... apply *destroy*",
		},
		Match: []string{
			"terraform destroy", "terraform -chdir=infra apply -destroy", "tofu apply -replace=aws_db_instance.main",
			"terragrunt run-all destroy", "terragrunt run --all -- destroy", "terraform apply destroy.tfplan",
		},
		NotMatch: []string{"terraform plan -destroy", "terraform destroy -help", "terraform apply tfplan"},
	},
	{
		ID: "infra.destroy-plan", Programs: terraforms, Verdict: Confirm,
		Reason:   "applies a plan to destroy real infrastructure, which the same line has made",
		Safer:    "terraform plan -destroy",
		Syntax:   shell.Syntax{Valued: terraformValued, Unbundled: true},
		When:     &Condition{Forms: "apply *", Except: func(c *Call) bool { return !followsDestroyPlan(c) }},
		Match:    []string{"terraform plan -destroy -out=p && terraform show p && terraform apply p"},
		NotMatch: []string{"terraform plan -out=p && terraform apply p", "terraform plan -destroy -out=q; terraform apply p"},
	},
	{
		ID: "infra.destroy-setting", Programs: terraforms, Verdict: Confirm,
		Reason: "destroys real infrastructure, by an option that the environment adds",
		Safer:  "terraform plan -destroy",
		Syntax: shell.Syntax{Valued: terraformValued, Unbundled: true},
		When: &Condition{Forms: "... apply", Except: func(c *Call) bool {
			return !like("*-destroy*|*-replace*", c.setting("TF_CLI_ARGS")+c.setting("TF_CLI_ARGS_apply"))
		}},
		Match:    []string{"TF_CLI_ARGS_apply=-destroy terraform apply"},
		NotMatch: []string{"TF_CLI_ARGS=-no-color terraform apply"},
	},
	{
		ID: "infra.unreviewed", Programs: terraforms, Verdict: Confirm,
		Reason: "applies a plan that nobody has seen, which may replace or delete resources",
		Safer:  "terraform plan -out=tfplan",
		Syntax: shell.Syntax{Valued: terraformValued, Unbundled: true},
		When: &Condition{
			Forms:  "... apply|apply-all $",
			Unless: "--refresh-only|--destroy",
			// Left to itself, it shows the plan and waits for a yes.
			Except: func(c *Call) bool {
				return !c.given("--auto-approve|--non-interactive|--terragrunt-non-interactive") &&
					len(c.Stdin.From) == 0 && !like("yes*", c.Stdin.Text)
			},
		},
		Match:    []string{"terraform apply -auto-approve -var env=prod", "yes yes | terraform apply"},
		NotMatch: []string{"terraform apply", "terraform apply -auto-approve tfplan", "terraform apply -refresh-only -auto-approve"},
	},
	{
		ID: "infra.state", Programs: terraforms, Verdict: Confirm,
		Reason:   "discards or overrides the record of what infrastructure exists",
		Safer:    "terraform state list",
		Syntax:   shell.Syntax{Valued: terraformValued, Unbundled: true},
		When:     &Condition{Forms: "state rm|push, workspace|backend delete, force-unlock"},
		Match:    []string{"terraform state rm aws_s3_bucket.logs", "tofu workspace delete -force prod"},
		NotMatch: []string{"terraform state rm -dry-run aws_s3_bucket.logs", "terraform state mv a b"},
	},
	{
		ID: "infra.pulumi", Programs: "pulumi", Verdict: Confirm,
		Reason: "destroys a stack's resources or the record of them",
		Safer:  "pulumi destroy --preview-only",
		Syntax: shell.Syntax{Valued: pulumiValued},
		When: &Condition{
			Forms: "destroy|down|dn, stack|env rm|remove, state delete|remove|rm, stack import --force|-f, " +
				"up|update --replace|--target-replace|--skip-preview|-f",
			Unless: "--preview-only",
		},
		Match:    []string{"pulumi destroy --yes", "pulumi -C infra stack rm prod --force"},
		NotMatch: []string{"pulumi preview", "pulumi config rm key", "pulumi up"},
	},
	{
		ID: "infra.stack", Verdict: Confirm,
		Programs: "cdk aws-cdk cdktf sam serverless sls sst amplify ampx azd eb chalice zappa sceptre eksctl kops kubeadm talosctl " +
			"terraspace skaffold kamal clusterctl copilot",
		Reason: "tears down a deployed stack or cluster and the data in it",
		Safer:  "cdk diff",
		Syntax: shell.Syntax{Valued: "-a --app -c --context --profile --region -r --stage -s --config --config-env " +
			"--action --stack-name --name --state -e --environment -n --nodes -C --cwd"},
		When: &Condition{
			Forms:  "destroy|delete|remove|down|terminate|undeploy|reset, env|sandbox|app|svc|job|pipeline|accessory delete|remove, gc",
			Unless: "--preview, gc --action=print|--action=tag",
			Except: func(c *Call) bool { return c.Program == "kops" && !c.given("--yes|-y") }, // it only previews
		},
		Match:    []string{"cdk --profile prod destroy --all", "sam delete --no-prompts", "sls remove -s prod", "eksctl delete cluster --name a"},
		NotMatch: []string{"cdk deploy", "sam build", "serverless deploy --stage dev"},
	},
	{
		ID: "infra.scheduler", Programs: "nomad", Verdict: Confirm,
		Reason:   "purges a job, volume or variable from the cluster",
		Safer:    "nomad job status",
		Syntax:   shell.Syntax{Unbundled: true},
		When:     &Condition{Forms: "... stop --purge, volume|namespace|var|node delete|purge|deregister"},
		Match:    []string{"nomad job stop -purge api"},
		NotMatch: []string{"nomad job run api.nomad"},
	},
	{
		ID: "infra.sweep", Programs: "aws-nuke cloud-nuke azure-nuke k3s-uninstall.sh rke2-uninstall.sh microk8s", Verdict: Confirm,
		Reason: "deletes everything in an account or a cluster",
		Apply: func(c *Call) {
			if c.is(sweepingForms(c.Program)) && !c.rehearses() {
				c.Match()
			}
		},
		Match:    []string{"aws-nuke run -c nuke.yml --no-dry-run", "cloud-nuke aws", "k3s-uninstall.sh", "microk8s reset"},
		NotMatch: []string{"aws-nuke run -c nuke.yml", "cloud-nuke inspect-aws", "microk8s status"},
	},
	{
		ID: "infra.ansible", Programs: "ansible", Verdict: Confirm,
		Reason:   "deletes files or databases on other machines, where no copy is kept",
		Safer:    "ansible all --check -m file -a 'path=/srv/old state=absent'",
		Syntax:   shell.Syntax{Valued: "-m --module-name -a --args -i --inventory -u --user -e -l"},
		When:     &Condition{Forms: "-m=*file|-m=*_db|-m=*user|--module-name=*file -a=*state=absent*|--args=*state=absent*", Unless: "-C|--check"},
		Match:    []string{"ansible all -m file -a 'path=/srv state=absent'"},
		NotMatch: []string{"ansible all -m apt -a 'name=jq state=absent'"},
	},
}

func followsDestroyPlan(c *Call) bool {
	const lookBack = 32
	for earlier, steps := c.Previous, 0; earlier != nil && steps < lookBack; earlier, steps = earlier.Previous, steps+1 {
		if plan := c.view(earlier, c.rule.Syntax); plan.Program == c.Program && plan.is("plan --destroy") && plan.Value("--out") == c.Operand(1) {
			return true
		}
	}
	return false
}

func sweepingForms(program string) string {
	switch program {
	case "aws-nuke", "azure-nuke":
		return "--no-dry-run"
	case "cloud-nuke":
		return "aws|gcp|defaults-aws !--list-resource-types"
	case "microk8s":
		return "reset"
	}
	return "..."
}
