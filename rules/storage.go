package rules

import "omamori/internal/shell"

const rcloneValued = "--config --log-file --log-level --include --exclude --filter --transfers --checkers --bwlimit " +
	"--min-age --max-age --backup-dir"

var storageRules = []Rule{
	{
		ID: "storage.rclone", Programs: "rclone", Verdict: Confirm,
		Reason: "deletes files at the destination, where no copy is kept",
		Safer:  "rclone sync --dry-run SOURCE remote:path",
		Syntax: shell.Syntax{Valued: rcloneValued},
		When: &Condition{
			Forms:  "sync|bisync !--backup-dir, delete|deletefile|purge|cleanup|dedupe, backend cleanup*",
			Unless: "-n",
		},
		Match:    []string{"rclone sync empty remote:photos", "rclone purge remote:old"},
		NotMatch: []string{"rclone copy dist remote:site", "rclone sync -n a remote:b"},
	},
	{
		ID: "storage.bucket", Programs: "gsutil s3cmd s5cmd mc mcli azcopy b2", Verdict: Confirm,
		Reason: "deletes objects from a bucket, where no copy is kept",
		Safer:  "gsutil ls gs://BUCKET",
		Syntax: shell.Syntax{Valued: "-o -h --config --profile --endpoint-url --numworkers --delete-destination"},
		When: &Condition{
			Forms: "rm|rb|del|remove|delete-*, * rm|rb|del -u|-i|-c, bucket|file delete, rsync -d, mirror --remove, " +
				"sync|s --delete|--delete-removed|--delete-destination",
			Unless: "-n|--fake",
		},
		Match:    []string{"gsutil -m rm -r gs://b/**", "gsutil rsync -d -r . gs://b", "mc rb --force prod/b", "azcopy sync a b --delete-destination=true"},
		NotMatch: []string{"gsutil rsync -r . gs://b", "gsutil rsync -n -d . gs://b", "mc alias rm old"},
	},
	{
		ID: "storage.hadoop", Programs: "hdfs hadoop", Verdict: Confirm,
		Reason:   "deletes files from the cluster past its trash",
		Safer:    "hdfs dfs -ls /",
		Syntax:   shell.Syntax{Unbundled: true},
		When:     &Condition{Forms: "dfs|fs --skipTrash|--expunge|--rmr, dfs|fs --rm -r|-R, namenode --format"},
		Match:    []string{"hdfs dfs -rm -r -skipTrash /data"},
		NotMatch: []string{"hdfs dfs -put a /data"},
	},
}
