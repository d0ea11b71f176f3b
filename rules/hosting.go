package rules

import "omamori/internal/shell"

const hostingValued = "-a --app -r --remote -c --config -e --env --environment -t --token -S --scope --cwd -P --project " +
	"--org --workdir --profile --service --site --command --file"

var hostingRules = []Rule{
	{
		ID: "hosting.delete", Verdict: Confirm,
		Programs: "vercel vc fly flyctl railway render wrangler supabase neon neonctl pscale turso atlas upstash koyeb " +
			"modal eas convex cf deployctl stripe auth0 sanity cloudflared ccloud avn xata hf huggingface-cli shopify",
		Reason: "deletes a hosted app, database or setting for good",
		Safer:  "vercel list",
		Syntax: shell.Syntax{Valued: hostingValued},
		When: &Condition{
			Forms: "... delete|del|delete-*|*:delete|destroy|remove|rm|drop|purge, secrets unset, down, branches|branch reset|restore, " +
				"d1 time-travel restore, import --replace|--replace-all, scale count 0, redis reset, token|tokens revoke|invalidate",
			Unless: "alias|cache|delete-cache|config|plugins|completion|logs|run|dev|deploy|ssh|exec|ips, --local, " +
				"... new|deploy|serve|download|put|logs|inspect|shell ... delete|delete-*|destroy|remove|rm|drop|purge, " +
				afterHarmlessVerb + "delete|delete-*|destroy|remove|rm|drop|purge",
		},
		Match: []string{
			"vercel rm shop --yes", "fly volumes destroy vol_1", "wrangler d1 delete main", "supabase projects delete abc",
			"pscale database delete shop --force", "turso db destroy shop", "railway volume delete",
		},
		NotMatch: []string{"vercel deploy", "fly deploy", "supabase functions deploy delete-user", "wrangler kv key delete a --local"},
	},
	{
		ID: "hosting.destroy", Programs: "heroku dokku netlify ntl netlify-cli firebase firebase-tools platform upsun twilio", Verdict: Confirm,
		Reason: "deletes a hosted app, add-on or database for good",
		Safer:  "heroku apps:info",
		Syntax: shell.Syntax{Valued: hostingValued},
		When: &Condition{
			Forms: "destroy|*:destroy|*:delete|*:bulkdelete|*:reset|*:remove|*:clear|*:disable|*:rotate|*:revoke|*:secrets:prune|ext:uninstall|" +
				"pg:backups:restore|pg:copy|pg:push|config:unset|env:unset, database:set /, api delete*, " +
				"apps|addons|pg destroy|reset",
			Unless: "plugins:*|buildpacks:*|labs:*|features:*|target:*|experiments:*|hosting:channel:*|*:autoscale:*|cache:*|*:favorites:*",
		},
		Match:    []string{"heroku apps:destroy shop --confirm shop", "heroku pg:reset DATABASE_URL", "firebase firestore:delete --all-collections"},
		NotMatch: []string{"heroku logs --tail", "netlify deploy", "firebase hosting:channel:delete preview"},
	},
	{
		ID: "hosting.vault", Programs: "vault bao op bw doppler infisical pass gopass", Verdict: Confirm,
		Reason: "destroys stored secrets or revokes what depends on them",
		Safer:  "vault kv list secret",
		Syntax: shell.Syntax{Unbundled: true, Valued: "--vault --account --project --config --mount --namespace --address"},
		When: &Condition{
			Forms: "delete|rm|remove, * delete|destroy|rm|remove, kv metadata delete, secrets|auth|audit disable, " +
				"lease|token revoke --prefix|--force, operator seal",
			Unless: "--archive, run|show|get|read|find",
		},
		Match:    []string{"vault kv destroy -versions=1 secret/app", "vault secrets disable secret/", "op item delete Database"},
		NotMatch: []string{"vault status", "op item delete Database --archive", "doppler run rm old.log"},
	},
}
