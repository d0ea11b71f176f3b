package rules

import (
	"slices"
	"strings"

	"omamori/internal/shell"
	"omamori/internal/shell/inline"
)

var storeRules = []Rule{
	{
		ID: "store.redis", Programs: "redis-cli valkey-cli keydb-cli iredis heroku", Verdict: Confirm,
		Reason: "erases keys wholesale from a Redis server",
		Safer:  "redis-cli DBSIZE",
		Syntax: shell.Syntax{Valued: "-h -p -s -a -u -n -r -i -d -t --user --pass --cacert --cert --key --sni --pattern"},
		Apply: func(c *Call) {
			// Keys that another command lists may be all of them.
			listed := c.is("del|unlink") && slices.ContainsFunc(c.Operands, func(key shell.Word) bool {
				return !key.Known() && (len(key.From) > 0 || c.Parent != nil && c.Parent.Program == "xargs")
			})
			if !c.asksForHelp() && (listed || c.is(redisErasers) || c.is("$, redis:cli") && c.feedsRedisEraser()) {
				c.Match()
			}
		},
		Match: []string{
			"redis-cli -h cache FLUSHALL", "echo flushdb | redis-cli -n 2", "redis-cli --scan --pattern '*' | xargs redis-cli del",
			"redis-cli shutdown nosave",
		},
		NotMatch: []string{"redis-cli get flushall", "redis-cli del session:1", "redis-cli --scan"},
	},
	{
		ID: "store.mongo", Programs: "mongosh mongo", Verdict: Confirm,
		Reason: "drops a MongoDB database or collection, or deletes or rewrites all of its documents",
		Safer:  "mongosh --eval 'db.stats()'",
		Syntax: shell.Syntax{Valued: "--eval -f --file --host --port -u --username -p --password --authenticationDatabase"},
		Apply: func(c *Call) {
			scripts := c.stdinTexts()
			for _, word := range c.Values("--eval") {
				scripts = append(scripts, c.inputs(word)...)
			}
			for _, path := range append(c.Values("-f --file"), c.Operands...) {
				if like("*js", path.Text) {
					scripts = append(scripts, c.scriptFile(path)...)
				}
			}
			erases := func(script string) bool {
				program := readCode(inline.JavaScript, script)
				return erasesDocuments(program) && (!isTestDatabase(c.Operand(0)) || like("*getsiblingdb*|use*", program.Bare))
			}
			if !c.asksForHelp() && slices.ContainsFunc(scripts, erases) {
				c.Match()
			}
		},
		Match:    []string{"mongosh app --eval 'db.dropDatabase()'", "echo 'db.users.deleteMany( { } )' | mongosh app"},
		NotMatch: []string{`mongosh --eval 'db.users.deleteMany({name: "a"})'`, `mongosh --eval 'print("db.a.drop()")'`},
	},
	{
		ID: "store.graph", Programs: "cypher-shell", Verdict: Confirm,
		Reason: "deletes every node of a graph, or drops it",
		Safer:  "cypher-shell 'MATCH (n) RETURN count(n)'",
		Apply: func(c *Call) {
			queries := append([]shell.Word{c.Stdin.Word}, c.Operands...)
			if anyLike("match*delete *|drop database *", queries) && !anyLike("*where*|*{*", queries) {
				c.Match()
			}
		},
		Match:    []string{"cypher-shell 'MATCH (n) DETACH DELETE n'"},
		NotMatch: []string{"cypher-shell 'MATCH (n {id: 1}) DELETE n'"},
	},
	{
		ID: "store.socket", Programs: "nc ncat netcat telnet socat", Verdict: Confirm,
		Reason: "erases every key of a Memcached or Redis server",
		Safer:  "echo stats | nc localhost 11211",
		Apply: func(c *Call) {
			if like("flush_all*|flushall*|flushdb*", c.Stdin.Text) {
				c.Match()
			}
		},
		Match:    []string{"echo flush_all | nc cache.example.com 11211"},
		NotMatch: []string{"echo ping | nc localhost 6379"},
	},
	{
		ID: "store.erase", Verdict: Confirm,
		Programs: "mongorestore mongoimport etcdctl consul influx nodetool cbt curator_cli ceph rbd rados mlflow",
		Reason:   "erases data from a store that keeps no copy",
		Safer:    "etcdctl get --prefix --keys-only /",
		Syntax:   shell.Syntax{Unbundled: true, Valued: "--endpoints --cacert --cert --key --user --host --project --instance -p -h"},
		When: &Condition{
			Forms: "--drop, del --prefix|--from-key, kv delete --recurse, snapshot restore !--data-dir, member remove, " +
				"delete|delete_*|deletetable|deleteallrows|deletefamily|deleteinstance|clearsnapshot|decommission|rm|purge, " +
				"bucket|org delete, gc, osd|fs purge|destroy|rm, osd pool delete|rm",
			Unless: "--dryRun",
		},
		Match:    []string{"mongorestore --drop dump", "etcdctl del --prefix /", "consul kv delete -recurse app/", "influx bucket delete -n a"},
		NotMatch: []string{"mongorestore dump", "etcdctl del /app/lock"},
	},
	{
		ID: "store.queue", Verdict: Confirm,
		Programs: "kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh kafka-delete-records " +
			"kafka-delete-records.sh rpk kaf confluent rabbitmqctl rabbitmqadmin nats pulsar-admin celery rq temporal",
		Reason: "discards a queue's or topic's messages",
		Safer:  "rabbitmqctl list_queues",
		Syntax: shell.Syntax{Valued: "-A --app -b --broker -n --node -p --vhost -s --server --context --topic --group -X -H -u -V"},
		When: &Condition{
			Forms: "--delete|--delete-offsets|--offset-json-file, --reset-offsets --execute, " +
				"reset|force_reset|purge*|delete*|empty, * delete|rm|del|purge|trim-prefix|truncate|seal|clear-backlog, kafka * delete",
			Unless: "context|profile|call|pub|publish|sub",
		},
		Match:    []string{"kafka-topics.sh --delete --topic orders", "rabbitmqctl purge_queue jobs", "celery -A app purge -f", "nats stream rm ORDERS"},
		NotMatch: []string{"kafka-topics.sh --list", "celery -A app worker"},
	},
	{
		ID: "store.directory", Programs: "ldapdelete", Verdict: Confirm,
		Reason:   "deletes entries from a directory server",
		Safer:    "ldapsearch -x",
		When:     &Condition{Forms: "!-n"},
		Match:    []string{"ldapdelete -r ou=people,dc=example,dc=com"},
		NotMatch: []string{"ldapdelete -n cn=a,dc=example,dc=com"},
	},
}

const redisErasers = "flushall|flushdb|swapdb, shutdown nosave, debug segfault|crash*|panic, acl deluser, cluster reset|flushslots, function flush, " +
	"replicaof|slaveof *.*, ft.dropindex * dd, xtrim * maxlen 0, eval *flushall*|*flushdb*|*del*keys'*|*keys'*del*, " +
	`eval *del*keys"*|*keys"*del*|*keys'*unlink*|*keys"*unlink*, call * flushall|flushdb --cluster`

func (c *Call) feedsRedisEraser() bool {
	for _, script := range c.stdinTexts() {
		for line := range strings.Lines(script) {
			var typed Call
			for text := range strings.FieldsSeq(line) {
				typed.Operands = append(typed.Operands, shell.Word{Text: text})
			}
			if typed.is(redisErasers) {
				return true
			}
		}
	}
	return false
}

// erasesDocuments knows MongoDB's methods as JavaScript and Python spell them.
func erasesDocuments(program code) bool {
	return like("*.dropdatabase(*|*.drop(*|*.dropuser(*|*.dropallusers(*|*{dropdatabase:*|*command({drop:*|"+
		"*.deletemany()*|*.deletemany({})*|*.deletemany({},*|*.remove({})*|*.remove({},*|*.dropallroles(*|*.updatemany({},*|"+
		`*deletemany:{filter:{}*|*.renamecollection(",true)*`, strings.ReplaceAll(program.Bare, "_", "")) ||
		program.hasString(func(before, key, _ string) bool { return like("*command({", before) && like("drop|dropdatabase", key) })
}
