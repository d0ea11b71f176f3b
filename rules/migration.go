package rules

import (
	"slices"
	"strings"

	"omamori/internal/match"
	"omamori/internal/shell"
	"omamori/internal/shell/inline"
	"omamori/internal/sqlscan"
)

const resetReason = "drops a database's tables or rolls its migrations back, and their rows are lost"

var migrationRules = []Rule{
	{
		ID: "migration.node", Verdict: Confirm,
		Programs: "prisma drizzle-kit sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm knex " +
			"mikro-orm db-migrate node-pg-migrate migrate-mongo supabase payload",
		Reason: resetReason,
		Safer:  "prisma migrate status",
		Syntax: shell.Syntax{Valued: "--schema --config -d --dataSource --env --knexfile --cwd --workdir --url --db-url"},
		When: &Condition{
			Forms: "migrate|db reset, db push --force-reset|--accept-data-loss, push|push:* --force, stop --no-backup, " +
				"db:drop|db:migrate:undo*|db:seed:undo:all|schema:drop|schema:fresh|migration:revert|migration:down|" +
				"migration:fresh|migrate:rollback|migrate:down|migrate:fresh|migrate:reset|migrate:refresh|down|reset, " +
				"migration down, migrate down|fresh|refresh",
			Unless: "schema:drop|schema:fresh --dump",
			Except: inTestEnvironment,
		},
		Match:    []string{"prisma migrate reset --force", "prisma db push --accept-data-loss", "supabase db reset", "knex migrate:rollback --all"},
		NotMatch: []string{"prisma migrate deploy", "prisma db push", "sequelize db:drop --env test", "mikro-orm schema:drop --dump"},
	},
	{
		ID: "migration.rails", Programs: "rails rake mix hanami", Verdict: Confirm,
		Reason: resetReason,
		Safer:  "rails db:migrate:status",
		Syntax: shell.Syntax{Valued: "-e --environment"},
		When: &Condition{
			Forms: "... db:drop*|db:reset*|db:setup*|db:fixtures:load|db:purge*|db:truncate_all|db:schema:load*|db:structure:load|db:migrate:reset|" +
				"db:migrate:down*|db:migrate:redo*|db:rollback*|db:seed:replant|ecto.drop*|ecto.reset*|ecto.rollback*, " +
				"db drop|rollback, db:migrate ... version=0",
			Unless: "-T|-D|-n",
			Except: inTestEnvironment,
		},
		Match:    []string{"rails db:drop db:create", "rake db:migrate VERSION=0", "mix ecto.reset"},
		NotMatch: []string{"rails db:migrate", "RAILS_ENV=test rails db:reset", "rake db:drop RAILS_ENV=test"},
	},
	{
		// These are run through an interpreter as often as directly, so the rule looks at every command.
		ID: "migration.framework", Verdict: Confirm,
		Reason: resetReason,
		Safer:  "python manage.py showmigrations",
		Apply: func(c *Call) {
			if line := c.frameworkTask(); line != nil && line.is("flush|reset_db|reset_schema, migrate * zero, "+
				"migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe|db:truncate|queue:clear|horizon:clear|"+
				"migration:fresh|migration:reset|migration:refresh|migration:rollback|migrate/fresh|migrate/down|migrate/redo, "+
				"doctrine:migrations:migrate|d:m:m first|prev|0, "+
				"doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d --force|-f, doctrine:fixtures:load|d:f:l !--append") &&
				!line.Has("--pretend --plan") && !line.rehearses() && !inTestEnvironment(line) {
				c.Match()
			}
		},
		Match: []string{
			"python manage.py flush --noinput", "./manage.py migrate shop zero", "php artisan migrate:fresh", "php bin/console doctrine:database:drop --force",
		},
		NotMatch: []string{"python manage.py migrate", "python manage.py test flush", "php artisan migrate:fresh --env=testing"},
	},
	{
		ID: "migration.console", Verdict: Confirm,
		Reason: "deletes every row of a model through the application's console",
		Safer:  "rails runner 'puts User.count'",
		Apply: func(c *Call) {
			line := c.frameworkTask()
			if line == nil || inTestEnvironment(line) {
				return
			}
			if line.is("dbshell|dbconsole|db $") && line.scanSQL(sqlClient{}.scripts(line), sqlscan.Postgres, 0).Impact == sqlscan.Destroys ||
				line.is("runner|r|console|c|shell|shell_plus|tinker") &&
					slices.ContainsFunc(slices.Concat(c.Argv, []shell.Word{c.Stdin.Word}), erasesModel) {
				c.Match()
			}
		},
		Match: []string{
			"rails runner 'User.delete_all'", "python manage.py shell -c 'Order.objects.all().delete()'",
			"php artisan tinker --execute 'User::truncate()'", "echo 'DROP TABLE a' | ./manage.py dbshell",
		},
		NotMatch: []string{"rails runner 'User.where(id: 1).delete_all'", "python manage.py shell -c 'Order.objects.get(id=1).delete()'"},
	},
	{
		ID: "migration.tool", Verdict: Confirm,
		Programs: "alembic flask aerich flyway liquibase dbmate goose migrate diesel sqlx sqitch atlas sea-orm-cli dotnet dotnet-ef hasura phinx",
		Reason:   resetReason,
		Safer:    "alembic history",
		Syntax: shell.Syntax{Unbundled: true, Valued: "-c --config -n --name -x --app --path --database --source --dir " +
			"-u --url --env -e --database-url --project --context"},
		When: &Condition{
			Forms: "downgrade|undo|drop|drop-all|dropall|down|down-to|reset|redo|revert|rollback*, " +
				"db downgrade, ... database drop|reset, ... database update 0, schema clean, schema apply --auto-approve, " +
				"migrate apply --down, metadata clear|reset, migrate delete, fresh|refresh, " +
				"migrate|migration revert|redo|down|fresh|reset|refresh, postgres|mysql|sqlite3|mssql * down|down-to|reset",
			Unless: "--sql, *-sql|rollback*sql",
			Except: inTestEnvironment,
		},
		Match:    []string{"alembic downgrade base", "dotnet ef database drop --force", "migrate -path m -database x drop -f", "sqlx database reset"},
		NotMatch: []string{"alembic upgrade head", "alembic downgrade b:a --sql", "dotnet ef database update"},
	},
	{
		ID: "migration.clean", Programs: "flyway mvn mvnw gradle gradlew", Verdict: Confirm,
		Reason: resetReason,
		Safer:  "flyway info",
		Apply: func(c *Call) {
			if (c.Program == "flyway" && c.is("... clean") || c.is("... flyway:clean|*flywayclean|liquibase:dropall|dropall")) &&
				!c.rehearses() {
				c.Match()
			}
		},
		Match:    []string{"flyway -cleanDisabled=false clean", "mvn flyway:clean"},
		NotMatch: []string{"mvn clean", "flyway migrate"},
	},
	{
		ID: "migration.cms", Programs: "wp drush", Verdict: Confirm,
		Reason: "empties a site's database",
		Safer:  "wp db export",
		When: &Condition{Forms: "db drop|reset|clean|import, site empty|delete, user delete, post|comment delete --force, " +
			"... sql-drop|sql:drop|site:install|site-install|si"},
		Match:    []string{"wp db reset --yes", "drush sql-drop -y"},
		NotMatch: []string{"wp cache flush"},
	},
}

// inTestEnvironment reports whether the command picks the database that a test suite rebuilds anyway.
func inTestEnvironment(c *Call) bool {
	if c.setting("DATABASE_URL") != c.Env.Get("DATABASE_URL") && !isTestDatabase(c.setting("DATABASE_URL")) {
		return false
	}
	variable := "NODE_ENV"
	switch c.Program {
	case "rails", "rake":
		variable = "RAILS_ENV"
	case "mix":
		variable = "MIX_ENV"
	case "prisma", "supabase", "drizzle-kit":
		// These take their address from .env whatever NODE_ENV says.
		return isTestDatabase(c.setting("DATABASE_URL"))
	}
	return like("test|testing", c.Value("-e --env --environment")) || c.setting(variable) == "test" ||
		anyLike("rails_env=test", c.Operands)
}

// isTestDatabase takes a database's name or its URL.
func isTestDatabase(address string) bool {
	address, _, _ = strings.Cut(address, "?")
	return sqlscan.ForTests(address[strings.LastIndexByte(address, '/')+1:])
}

// frameworkTask returns the words for a web framework's command line, without the interpreter and script, or nil.
func (c *Call) frameworkTask() *Call {
	interpreted := match.Listed("php sail symfony node", c.Program) || strings.HasPrefix(c.Program, "python")
	if !interpreted && !match.Listed("manage.py django-admin django artisan console rails flask", c.Program) {
		return nil
	}
	line := c.view(c.Command, shell.Syntax{Valued: "--env -e --environment --settings --database -d -c -W -X"})
	if like("*manage.py|*artisan|*console|ace|spark|yii", line.Operand(0)) && interpreted {
		line.Operands = line.Operands[1:]
	} else if interpreted && c.Program != "sail" {
		return nil
	}
	return line
}

// erasesModel knows how Active Record, Django, Eloquent and SQLAlchemy empty a table.
func erasesModel(program shell.Word) bool {
	bare := readCode(inline.Python, program.Text).Bare // the four languages quote alike
	return like("*.objects.all().delete(*|*::truncate(*|*->truncate(*|*::query()->delete(*|*.drop_all(*|*.query.delete(*", bare) ||
		like("*.delete_all*|*.destroy_all*", bare) && !like("*where*|*find*|*).*", bare)
}
