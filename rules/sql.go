package rules

import (
	"strings"

	"omamori/internal/shell"
	"omamori/internal/sqlscan"
)

const sqliteValued = "--cmd --init --separator --newline --nullvalue --vfs -c -s -e -f"

var sqlRules = []Rule{
	{
		ID: "sql.destroy", Verdict: Confirm,
		Programs: "psql pgcli cockroach ysqlsh mysql mariadb mycli mysqlsh sqlcmd sqlplus usql clickhouse clickhouse-client " +
			"cqlsh snowsql snow trino presto beeline hive spark-sql influx bq wrangler turso heroku fly flyctl supabase " +
			"prisma wp aws gcloud vsql mssql-cli impala-shell isql sqlcl db2 pscale railway typeorm",
		Reason: "drops stored data, or deletes or rewrites every row of a table",
		Safer:  "psql -c 'BEGIN' -c 'YOUR STATEMENT' -c 'ROLLBACK'",
		Apply: func(c *Call) {
			client, ok := c.sqlClient()
			if !ok {
				return
			}
			line := c.view(c.Command, client.syntax())
			if line.rehearses() || line.Has("--dry_run --local") {
				return
			}
			result := line.scanSQL(client.scripts(line), client.dialect, 0)
			if result.Impact == sqlscan.Destroys && (result.Strays || !client.usesTestDatabase(line)) {
				c.Match()
			}
		},
		Match: []string{
			"psql -h db -Atc 'drop table users'", `echo "DELETE FROM users;" | psql "$DATABASE_URL"`,
			"mysql -u root -psecret shop -e 'UPDATE users SET admin = 1'", "psql <<EOF\nTRUNCATE orders;\nEOF",
			"sqlcmd -S db -Q 'DROP DATABASE shop'", "wrangler d1 execute main --remote --command 'DROP TABLE a'",
			"bq query --nouse_legacy_sql 'TRUNCATE TABLE a.b'", "turso db shell shop 'DELETE FROM users'",
			"psql app_test -c 'DROP DATABASE app'",
		},
		NotMatch: []string{
			"psql -c 'DELETE FROM users WHERE id = 1'", `psql -c "SELECT 'DROP TABLE a'"`, "psql app_test -c 'TRUNCATE users'",
			"mysql -e 'SHOW TABLES'", "bq query --dry_run 'DROP TABLE a.b'",
		},
	},
	{
		ID: "sql.file", Programs: "sqlite3 sqlite litecli duckdb",
		Reason: "changes a database file",
		Syntax: shell.Syntax{Unbundled: true, Valued: sqliteValued},
		Apply: func(c *Call) {
			if file, impact := c.embeddedSQL(); !c.Remote && impact == sqlscan.Destroys {
				c.Does(Overwrite, file)
			} else if !c.Remote && impact == sqlscan.Changes {
				c.Does(Modify, file)
			}
		},
		Match:    []string{"sqlite3 data/app.db 'DROP TABLE users'", "duckdb app.duckdb -c 'INSERT INTO a VALUES (1)'"},
		NotMatch: []string{"sqlite3 data/app.db .schema", "sqlite3 :memory: 'DROP TABLE a'", "sqlite3 -readonly app.db 'DELETE FROM a'"},
	},
	{
		ID: "sql.remote-file", Programs: "sqlite3 sqlite litecli duckdb", Verdict: Confirm,
		Reason: "destroys data in a database file on another machine, where no copy is kept",
		Safer:  "ssh HOST sqlite3 app.db .dump",
		Syntax: shell.Syntax{Unbundled: true, Valued: sqliteValued},
		Apply: func(c *Call) {
			if !c.Remote && !strings.HasPrefix(c.Operand(0), "md:") {
				return
			}
			if _, impact := c.embeddedSQL(); impact == sqlscan.Destroys {
				c.Match()
			}
		},
		Match:    []string{`ssh prod "sqlite3 app.db 'DROP TABLE users'"`},
		NotMatch: []string{"ssh prod sqlite3 app.db .tables"},
	},
	{
		ID: "sql.drop", Programs: "dropdb dropuser pg_dropcluster pg_resetwal", Verdict: Confirm,
		Reason: "drops a database or role and all that it holds",
		Safer:  "pg_dump DATABASE --file backup.sql",
		Syntax: shell.Syntax{Valued: "-h --host -p --port -U --username --maintenance-db"},
		When: &Condition{
			Forms: "*", Unless: "-n",
			Except: func(c *Call) bool { return isTestDatabase(c.Operand(0)) },
		},
		Match:    []string{"dropdb -h db --if-exists shop"},
		NotMatch: []string{"dropdb shop_test", "dropdb --help"},
	},
	{
		ID: "sql.replace", Programs: "pg_restore mysqladmin mariadb-admin bq db2 snow neo4j-admin", Verdict: Confirm,
		Reason: "drops or replaces a database's tables",
		Safer:  "pg_restore --list backup.dump",
		Syntax: shell.Syntax{Valued: "-d --dbname -h --host -U --username -u --user -P --port --project_id --location", Attached: "-p"},
		When: &Condition{
			Forms: "-c|--clean -d|--dbname, drop *, rm|truncate, load|query --replace, cp -f|--force, " +
				"* drop|teardown, database load|restore|import --overwrite-destination",
			Except: func(c *Call) bool {
				return isTestDatabase(c.Value("-d --dbname")) || c.is("drop *") && isTestDatabase(c.Operand(1))
			},
		},
		Match:    []string{"pg_restore --clean -d shop backup.dump", "mysqladmin -u root -f drop shop", "bq rm -r -f shop"},
		NotMatch: []string{"pg_restore -d shop backup.dump", "mysqladmin status", "bq ls"},
	},
}

// sqlClient says where a program takes its SQL from, besides standard input.
type sqlClient struct {
	dialect            sqlscan.Dialect
	text, file, valued string // options
	attached           string
	unbundled          bool
	inOperands         bool
}

func (c *Call) sqlClient() (client sqlClient, ok bool) {
	const postgres, mysql = sqlscan.Postgres, sqlscan.MySQL
	switch c.Program {
	case "psql", "pgcli", "ysqlsh", "usql", "vsql":
		return sqlClient{dialect: postgres, text: "-c --command", file: "-f --file",
			valued: "-d --dbname -h --host -p --port -U --username -v --set -o --output -F -P -R -L"}, true
	case "cockroach":
		return sqlClient{dialect: postgres, text: "-e --execute", file: "-f --file"}, true
	case "mysql", "mariadb", "mycli", "mysqlsh":
		return sqlClient{dialect: mysql, text: "-e --execute --init-command", file: "--file",
			valued: "-D --database -h --host -P --port -u --user -S --socket", attached: "-p"}, true
	case "sqlcmd", "mssql-cli", "impala-shell":
		return sqlClient{text: "-Q -q --query", file: "-i --input-file", valued: "-S -U -P -d"}, true
	case "sqlplus", "sqlcl", "isql":
		return sqlClient{}, true
	case "db2":
		return sqlClient{inOperands: true}, true
	case "typeorm":
		return sqlClient{dialect: postgres, valued: "-d --dataSource", inOperands: true}, c.is("query")
	case "pscale":
		return sqlClient{dialect: mysql}, c.is("shell")
	case "clickhouse", "clickhouse-client":
		return sqlClient{dialect: mysql, text: "-q --query", file: "--queries-file", valued: "-h -u -d"}, c.Operand(0) != "local"
	case "snowsql", "snow":
		return sqlClient{dialect: postgres, text: "-q --query", file: "-f --filename"}, true
	case "cqlsh", "trino", "presto", "beeline", "hive", "spark-sql", "influx":
		return sqlClient{text: "-e --execute", file: "-f --file", unbundled: true}, true
	case "bq":
		return sqlClient{dialect: mysql, inOperands: true}, c.is("... query")
	case "wrangler":
		// Without --remote, D1 works on a local copy.
		return sqlClient{text: "--command", file: "--file"}, c.is("... d1 execute --remote")
	case "turso":
		return sqlClient{inOperands: true}, c.is("db shell")
	case "wp":
		return sqlClient{dialect: mysql, inOperands: true}, c.is("db query")
	case "aws":
		return sqlClient{dialect: postgres, text: "--sql --query-string --statement"}, c.Has("--sql --query-string --statement")
	case "gcloud":
		return sqlClient{dialect: mysql, text: "--sql --ddl"}, c.is("... spanner, ... sql connect")
	}
	return sqlClient{dialect: postgres, text: "-c --command", file: "-f --file", inOperands: c.is("db query")},
		c.is("pg:psql|psql, connect, postgres|pg|mpg connect, db execute|query")
}

func (s sqlClient) syntax() shell.Syntax {
	return shell.Syntax{Valued: s.text + " " + s.file + " " + s.valued, Attached: s.attached, Unbundled: s.unbundled}
}

func (s sqlClient) usesTestDatabase(c *Call) bool {
	if named := c.Last("-d --dbname -D --database"); named != nil {
		return isTestDatabase(named.Value.Text)
	}
	return s.valued != "" && isTestDatabase(c.Operand(0))
}

func (s sqlClient) scripts(c *Call) []string {
	scripts := c.stdinTexts()
	words := c.Values(s.text)
	if s.inOperands && len(c.Operands) > 0 {
		words = append(words, c.Operands[len(c.Operands)-1])
	}
	// One session runs them in order, so a rollback in a later one counts.
	var session []string
	for _, word := range words {
		session = append(session, c.inputs(word)...)
	}
	for _, path := range c.Values(s.file) {
		session = append(session, c.scriptFile(path)...)
	}
	for _, source := range upstream(c.Stdin.Word) {
		if dumpsWithDrops(source) {
			scripts = append(scripts, "DROP TABLE "+shell.Hole)
		} else if source.Program == c.Program {
			// A query whose rows are piped back in runs its strings, as with psql's \gexec.
			for _, query := range c.view(source, s.syntax()).Values(s.text) {
				scripts = append(scripts, strings.TrimRight(query.Text, "; ")+` \gexec`)
			}
		}
	}
	return append(scripts, strings.Join(session, "\n;"))
}

// dumpsWithDrops knows the programs that print SQL which drops or empties tables: dumps, and migrations run backwards.
func dumpsWithDrops(command *shell.Command) bool {
	return like("pg_dump*|pg_restore", command.Program) && anyLike("-c|--clean", command.Argv) ||
		anyLike("sqlflush|downgrade|--backwards|--to-empty|*schema:drop|schema:fresh|rollback*sql", command.Argv) && !readOnly(command) ||
		like("mysqldump|mariadb-dump", command.Program) && !anyLike("--skip-add-drop-table|--no-create-info", command.Argv)
}

// scanSQL sums up some scripts and the files that they include.
func (c *Call) scanSQL(scripts []string, dialect sqlscan.Dialect, depth int) sqlscan.Result {
	const maxDepth, maxIncludes = 2, 8
	var total sqlscan.Result
	add := func(result sqlscan.Result) {
		total.Impact, total.Strays = max(total.Impact, result.Impact), total.Strays || result.Strays
	}
	for _, script := range scripts {
		result := sqlscan.Scan(script, dialect)
		add(result)
		for _, path := range result.Includes[:min(len(result.Includes), maxIncludes)] {
			if depth < maxDepth {
				add(c.scanSQL(c.scriptFile(shell.Word{Text: path}), dialect, depth+1))
			}
		}
	}
	return total
}

// embeddedSQL returns the file that an SQLite or DuckDB shell opens, and what it does to it.
func (c *Call) embeddedSQL() (shell.Word, sqlscan.Impact) {
	if len(c.Operands) == 0 || c.Has("--readonly") || c.asksForHelp() || like("|:memory:|file:*mode=ro*|file::memory:*", c.Operand(0)) {
		return shell.Word{}, sqlscan.Reads
	}
	file := c.Operands[0]
	if uri, ok := strings.CutPrefix(file.Text, "file:"); ok {
		path, _, _ := strings.Cut(uri, "?")
		file = file.WithText(path)
	}
	words := append(c.Values("--cmd -c -s -e"), c.operandsFrom(1)...)
	var scripts []string
	if len(c.Operands) == 1 && !c.Has("-c -s -e") {
		scripts = c.stdinTexts()
	}
	for _, word := range words {
		scripts = append(scripts, c.inputs(word)...)
	}
	for _, path := range c.Values("--init -f") {
		scripts = append(scripts, c.scriptFile(path)...)
	}
	return file, c.scanSQL(scripts, sqlscan.Standard, 0).Impact
}
