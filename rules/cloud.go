package rules

import "omamori/internal/shell"

const (
	awsValued = "--profile --region --endpoint-url --output --query --color --ca-bundle --cli-read-timeout " +
		"--cli-connect-timeout --cli-binary-format --exclude --include --acl --storage-class --content-type --cache-control " +
		"--change-batch --request-items --versioning-configuration --lifecycle-configuration"
	gcloudValued = "--project --account --configuration --format --filter --verbosity --impersonate-service-account " +
		"--billing-project --zone --region --location --command"
	gcloudVerbs = "delete|bulk-delete|batch-delete|delete-instances|delete-nodes|delete-access-config|delete-version|delete-revision|" +
		"destroy|purge|revert|reimage|restore-backup"
	azureValued = "-g --resource-group -n --name --subscription -o --output --query -m --method --mode -u --url --uri"

	// afterHarmlessVerb is the start of a form in which a later word is only a name.
	afterHarmlessVerb = "... list|list-*|describe|show|show-*|get|get-*|create|update|add|add-*|set|set-*|read|find|" +
		"ssh|scp|start|stop|restart|submit|cp|ls|cat|execute|invoke|call|publish|view|tail|help ... "
)

var cloudRules = []Rule{
	{
		ID: "cloud.aws", Programs: "aws aws2", Verdict: Confirm,
		Reason: "deletes AWS resources or data for good",
		Safer:  "aws sts get-caller-identity",
		Syntax: shell.Syntax{Valued: awsValued},
		When: &Condition{
			Forms: "* delete*|*-delete|*-delete-*|terminate*|purge*|destroy*|deregister*|schedule-*-deletion|" +
				"release-address|release-hosts|close-account|leave-organization|remove-account-*|disable-key|" +
				"stop-logging|dispose-*|unpublish*|expire-snapshots|backtrack-*|deprovision-*|rebuild-*|restore-workspace|revoke-certificate, " +
				"s3 rm|rb, s3 sync --delete, " +
				`route53 change-resource-record-sets --change-batch=*"delete"*, ` +
				"dynamodb batch-write-item --request-items=*deleterequest*, " +
				"s3api put-bucket-lifecycle* --lifecycle-configuration=*\"expiration\"*, " +
				"s3api put-bucket-versioning --versioning-configuration=*suspended*, ec2 cancel-spot-fleet-requests --terminate-instances",
			Unless: "... help $, --generate-cli-skeleton, * describe-*|get-*|list-*|cancel-*-deletion|delete-message*|" +
				"delete-tags|delete-*-tagging|delete-change-set|delete-item|deregister-targets|deregister-task-definition|" +
				"deregister-instances-*|terminate-session",
			Except: func(c *Call) bool {
				return c.isLocal(c.Value("--endpoint-url")) || !c.Has("--endpoint-url") && c.isLocal(c.setting("AWS_ENDPOINT_URL"))
			},
		},
		Match: []string{
			"aws --profile prod rds delete-db-instance --db-instance-identifier main", "aws s3 rm s3://b --recursive",
			"aws ec2 terminate-instances --instance-ids i-1", "aws s3 sync . s3://b --delete", "aws kms schedule-key-deletion --key-id k",
			"aws ecr batch-delete-image --repository-name a",
		},
		NotMatch: []string{
			"aws s3 sync dist s3://b", "aws s3 rm s3://b --recursive --dryrun", "aws ec2 terminate-instances help",
			"aws --endpoint-url http://localhost:4566 s3 rb s3://b", "aws sqs delete-message --receipt-handle h",
		},
	},
	{
		ID: "cloud.google", Programs: "gcloud", Verdict: Confirm,
		Reason: "deletes Google Cloud resources or data for good",
		Safer:  "gcloud config list",
		Syntax: shell.Syntax{Valued: gcloudValued},
		When: &Condition{
			Forms: "... " + gcloudVerbs + ", ... storage rm, ... sql backups restore, " +
				"... storage rsync --delete-unmatched-destination-objects, ... billing projects unlink, ... services disable, " +
				"... subscriptions seek, ... filestore|workbench|looker instances restore, ... volumes restore, ... certificates revoke, " +
				"--delete-all-existing, ... batch-operations jobs create --delete-object",
			Unless: "config|components|topic, ... functions|run|jobs deploy, " + afterHarmlessVerb + gcloudVerbs,
		},
		Match:    []string{"gcloud projects delete shop", "gcloud beta run services delete api", "gcloud storage rm -r gs://b", "gcloud compute addresses delete ip"},
		NotMatch: []string{"gcloud functions describe delete-user", "gcloud functions deploy delete-user", "gcloud config configurations delete old"},
	},
	{
		ID: "cloud.azure", Programs: "az", Verdict: Confirm,
		Reason: "deletes Azure resources or data for good",
		Safer:  "az resource list",
		Syntax: shell.Syntax{Valued: azureValued},
		When: &Condition{
			Forms: "... delete|delete-*|purge, storage ... remove, storage blob sync, rest -m=delete|--method=delete, " +
				"deployment * create --mode=complete, ... reimage|flush, storage message clear, backup ... --delete-backup-data, " +
				"... keys|key|credential renew|regenerate, ... regenerate-key*|renew-key, webapp config backup|snapshot restore, storage blob restore",
			Unless: "config|cache|extension|alias, cdn|afd endpoint purge, ... delete-policy, " + afterHarmlessVerb + "delete|delete-*|purge",
		},
		Match:    []string{"az group delete -n prod --yes", "az keyvault purge --name v", "az storage blob delete-batch -s logs"},
		NotMatch: []string{"az group list", "az vm show -n delete", "az cdn endpoint purge --content-paths /"},
	},
	{
		ID: "cloud.expose", Programs: "aws gsutil gcloud", Verdict: Confirm,
		Reason: "opens a whole bucket or snapshot to everyone, and what was public may already be copied",
		Safer:  "aws s3 presign s3://BUCKET/KEY",
		Syntax: shell.Syntax{Valued: awsValued + " --member --values-to-add --group-names"},
		When: &Condition{Forms: "s3api put-bucket-acl --acl=public-*, rds modify-*-attribute --values-to-add=all, " +
			"ec2 modify-snapshot-attribute --group-names=all, iam ch allusers:*|allauthenticatedusers:* !-d, " +
			"storage buckets add-iam-policy-binding --member=all*"},
		Match:    []string{"aws s3api put-bucket-acl --bucket b --acl public-read", "gsutil iam ch allUsers:objectViewer gs://b"},
		NotMatch: []string{"aws s3 cp logo.png s3://b --acl public-read"},
	},
	{
		ID: "cloud.other", Verdict: Confirm,
		Programs: "doctl hcloud linode-cli linode vultr-cli scw oci ibmcloud openstack civo exo aliyun yc ovhcloud databricks",
		Reason:   "deletes cloud resources or data for good",
		Safer:    "doctl account get",
		Syntax:   shell.Syntax{Valued: "--context --profile --config -o --output --region -t --access-token --format"},
		When: &Condition{
			// doctl spells both droplet and delete as d.
			Forms: "... delete|delete*|*-delete|del|rm|remove|destroy|terminate|purge|rebuild, compute * d *, ... d * -f|--force, " +
				"registry garbage-collection start",
			Unless: "context|config|auth|plugin, " + afterHarmlessVerb + "delete*|*-delete|del|rm|remove|destroy|terminate|purge|rebuild",
		},
		Match:    []string{"doctl compute droplet delete web -f", "hcloud server delete web", "oci compute instance terminate"},
		NotMatch: []string{"doctl compute droplet list", "hcloud context delete old"},
	},
}
