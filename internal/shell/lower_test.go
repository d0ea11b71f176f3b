package shell

import "testing"

func TestWrappers(t *testing.T) {
	t.Parallel()
	newWorld(t).check(t, Bash, "rm prisma twine", `
		env -u A B=1 nice -n 5 timeout -s KILL 9 nohup command rm x ⇒ rm x
		time -p exec stdbuf -oL setsid caffeinate -i busybox rm x ⇒ rm x
		arch -arm64 xcrun -sdk macosx flock -n lock rm x ⇒ rm x
		env -S 'rm -r' x; flock lock -c 'rm y'; watch -n1 rm z ⇒ rm -r x; rm y; rm z
		sudo -u root A=1 rm x; doas rm y; su - me -c 'rm z' ⇒ [sudo] rm x; [sudo] rm y; [sudo] rm z
		echo 'rm x' | sudo -s                  ⇒ [sudo] rm x
		sudo -l rm x                           ⇒
		npx -y prisma@5 db; bunx prisma a; pnpm --filter w exec prisma b ⇒ prisma db; prisma a; prisma b
		npm exec -- prisma a; yarn prisma b; pnpm dlx prisma@latest c; npx -c 'rm x' ⇒ prisma a; prisma b; prisma c; rm x
		npx shx rm a; terramate run -- rm b; php -r 'unlink("c"); echo "unlink(1)"; // unlink("d")' ⇒ rm a; rm b; rm -- c
		npx dotenv-cli -e .env -- cross-env A=1 prisma a; npx @prisma/cli b ⇒ prisma a; prisma b
		pnpm rm left-pad; bun rm a; npm rm b   ⇒
		uv run --with x twine a; uvx twine==6 b; python3.12 -u -m twine c -m; pipx run twine d ⇒ twine a; twine b; twine c -m; twine d
		conda run -n e rm a; bundle exec rm b; mise exec node@20 -- rm -r c; direnv exec . rm d; dotenv -e .env -- rm e ⇒ rm a; rm b; rm -r c; rm d; rm e
		git submodule foreach --recursive 'rm x' ⇒ [~/app/¿] rm x
		git -c alias.z='!rm' z x; git rebase -x 'rm y' main ⇒ rm x; rm y
		git --config-env a.b=C rebase -x 'rm y' main ⇒ rm y
		osascript -e 'do shell script "rm \"a b\"" with administrator privileges' ⇒ [sudo] rm 'a b'
		osascript -e 'display dialog "rm x"'   ⇒
		tmux new -d -s w 'rm x'; script -q /dev/null rm y; script -qc 'rm z' /dev/null ⇒ rm x; rm y; rm z
	`)
}

func TestShellsAndScripts(t *testing.T) {
	t.Parallel()
	files := []string{"tidy.sh=#!/bin/sh\ncd \"$(dirname \"$0\")/src\"\nrm \"$1\"\n", "vars.sh=D=dist", "broken.sh=rm a\nif (", "tool.py=#!/usr/bin/python\nrm = 1"}
	files = append(files, "saved.sh=\uFEFF#!/bin/sh\r\nrm a \\\r\n b\r\nrm c")
	newWorld(t, files...).check(t, Bash, "rm", `
		bash -euo pipefail -lc 'rm "$1" $0' a b ⇒ rm b a
		x=a; export y=b; z=c sh -c 'rm $x $y $z' ⇒ rm ¿{} b c
		sh -c "rm $NONE/x"                     ⇒ rm ¿/x; rm /x
		echo 'rm x' | sh; sh <<< 'rm y'; bash -s z <<'E'⏎rm $1⏎E ⇒ rm x; rm y; rm z
		printf 'rm %s\n' a b | tee log | bash  ⇒ rm a; rm b
		bash <(echo rm x); source <(echo rm y) ⇒ rm x; rm y
		echo 'rm a' > s; echo 'rm b' >> s; chmod +x s; ./s ⇒ rm a; rm b
		./tidy.sh x; bash tidy.sh y            ⇒ [script] [~/app/src] rm x; [script] [~/app/src] rm y
		./saved.sh                             ⇒ [script] rm a b; [script] rm c
		. ./vars.sh; rm $D                     ⇒ rm dist
		sh broken.sh; cat broken.sh | sh       ⇒ [script] rm a
		./tool.py; sh missing.sh               ⇒
		f() { rm $1; }; export -f f; echo a | xargs -I{} bash -c 'f {}' ⇒ rm a
	`)
}

func TestRemoteShells(t *testing.T) {
	t.Parallel()
	newWorld(t).check(t, Bash, "rm", `
		ssh -p 22 host -t 'cd /srv && sudo rm * ~ $SET' ⇒ [sudo] [remote] rm * ~ ¿{}
		ssh host <<E⏎rm x⏎E                    ⇒ [remote] rm x
		ssh host bash -s <<< 'rm x'            ⇒ [remote] rm x
		ssh localhost rm x                     ⇒ [~] rm x
		docker exec -it -u root db rm a; docker compose -f c.yml run --rm web sh -c 'rm b' ⇒ [remote] rm a; [remote] rm b
		kubectl -n prod exec pod -- rm -r a    ⇒ [remote] rm -r a
		docker run -v ~:/h alpine rm -r /h/Doc* /etc ⇒ [remote] rm -r /h/Doc* /etc; rm -r ~/Documents
		docker run -v ~:/h:ro alpine rm -r /h  ⇒ [remote] rm -r /h
		ansible all -a 'rm a'; ansible db -m shell -a 'rm b'; ansible db -m debug -a 'rm c'; lftp -e 'rm d' h ⇒ [remote] rm a; [remote] rm b; [remote] rm d
		aws ssm send-command --parameters '{"commands": ["rm a", "rm b"], "c": ["rm c"]}' ⇒ [remote] rm a; [remote] rm b
		aws ssm send-command --parameters commands="rm a"; minikube kubectl -- exec p -- rm b ⇒ [remote] rm a; [remote] rm b
		docker rm web                          ⇒
	`)
}

func TestFindAndXargs(t *testing.T) {
	t.Parallel()
	newWorld(t, "list=a.txt\n").check(t, Bash, "rm grep mv", `
		find src -delete                       ⇒ rm -d -- src src/lib src/main.go src/lib/util.go; rm -r -- ~/app/src/lib ~/app/src/main.go
		find . -name '*.go' -delete            ⇒ rm -d -- ./src/main.go ./src/lib/util.go
		find . -delete -name x -maxdepth 0     ⇒ rm -d -- .
		find . -path ./src -prune -o \( -iname '*.GO' -o -name 'a.*' \) -exec rm {} + ⇒ rm ./a.txt
		find . -mindepth 1 -maxdepth 1 -type d ! -name .git -exec rm -r {} \; ⇒ rm -r ./dist ./src
		find src -type f -user me -delete      ⇒ rm -d -- src/main.go src/lib/util.go
		find src -type f -mtime +7 -delete     ⇒ rm -d --
		find src -xtype l -delete -o -lname '*' -delete -o -atime +7 -delete -o -cmin +9 -delete ⇒ rm -d --
		find a.txt -user other -delete -o -inum 0 -delete -o -newer a.txt -delete ⇒ rm -d --
		touch -t 200001010000 b.txt; find a.txt -newer b.txt -delete ⇒ rm -d -- a.txt
		find -E src -regex '.*/(main|x)\.go' -delete ⇒ rm -d -- src/main.go
		find src -name main.go -execdir mv {} {}.bak \; ⇒ [~/app/src] mv ./main.go ./main.go.bak
		find src -name main.go -exec sh -c 'rm "$1"' _ {} \; ⇒ rm src/main.go
		find src -name none -exec rm x {} \;   ⇒ rm x src/{}
		find "$NONE"src -name main.go -delete  ⇒ rm -d -- ¿src/¿{src/main.go}
		find src -exec grep x {} +; find dist | xargs grep y ⇒ grep x src/¿; grep y dist/¿
		find src -type f -print0 | xargs -0 rm ⇒ rm src/main.go src/lib/util.go
		find src -type f | sort | grep -v util | xargs -n1 rm ⇒ grep -v util; rm src/main.go
		find dist -type f -print0 | while IFS= read -r -d '' f; do rm "$f"; done ⇒ rm dist/out.js
		ls src | xargs -I% rm src/%            ⇒ rm src/lib; rm src/main.go
		rm $(ls *.txt) $(find dist -type f)    ⇒ rm a.txt b.txt dist/out.js
		rm $(ls -t src | tail -n 1)            ⇒ rm lib main.go
		echo "a 'b c'" | xargs rm; other | xargs rm ⇒ rm a 'b c'; rm ¿
		xargs rm < list                        ⇒ rm a.txt ¿
		parallel rm {}.o ::: a b; ls dist | parallel rm ⇒ rm a.o; rm b.o; rm out.js
		fd -e log . src -x rm                  ⇒ rm src/¿
	`)
}

func TestFilteredListsKeepTheirCandidates(t *testing.T) {
	t.Parallel()
	newWorld(t).check(t, Bash, "rm sed >", `
		find dist | awk '{print $1}' | xargs rm          ⇒ rm ¿ ~/app/dist/out.js
		find . -name HEAD -o -name a.txt | cut -c3- | xargs rm ⇒ rm ¿ ~/app/a.txt
		old=$(ls -t ~/Documents | tail -1); rm "$old"    ⇒ rm ¿{} ~/Documents/cv.pdf
		grep -rl x src a.txt | xargs rm; grep -r x src | xargs rm ⇒ rm ¿ ~/app/src/¿ ~/app/a.txt; rm ¿
		rg --files src | xargs rm; fd x dist | xargs rm  ⇒ rm ¿ ~/app/src/¿; rm ¿ ~/app/dist/¿
		find dist -type f -exec md5 {} + | other | xargs rm ⇒ rm ¿ ~/app/dist/out.js
		while read -u 3 f; do rm "$f"; done 3< <(ls src) ⇒ rm ¿ ~/app/src/lib ~/app/src/main.go
		while read f <&3; do rm "$f"; done 3< <(ls dist) ⇒ rm ¿ ~/app/dist/out.js
		ls dist | perl -nle unlink                       ⇒ rm -- ¿ ~/app/dist/out.js
		md5 *.txt src | other | xargs rm; wc src/* | other | xargs rm ⇒ rm ¿ ~/app/a.txt ~/app/b.txt; rm ¿ ~/app/src/¿
		ls dist | other | while read f; do : > "$f"; done ⇒ : >~/app/dist/out.js >¿
		ls dist | other | xargs sed -i d; ls dist | other | xargs sed 1p ⇒ sed -i d ¿ ~/app/dist/out.js; sed 1p ¿
		ssh host ls dist | other | xargs rm              ⇒ rm ¿
	`)
}

func TestGeneratedCommands(t *testing.T) {
	t.Parallel()
	newWorld(t).check(t, Bash, "rm", `
		ls *.txt | sed 's/^/rm /' | sh; other | sed 's|.*|rm "x/&"|' | sh ⇒ rm a.txt; rm b.txt; rm x/¿
		rm $(echo a.b | sed -E 's/(.)\.(.)/\2\1/') $(echo aa | sed s/a/b/g) $(other | sed s/a/b/) ⇒ rm ba bb ¿{}
		other | awk '{print "rm -r x/" $1}' | sh; other | awk '{printf "rm y/%s\n", $1}' | sh ⇒ rm -r x/¿; rm y/¿
		awk 'BEGIN { system("rm x"); print "system(rm y)" }' ⇒ rm x
		find dist -type f -printf 'rm %p\n' | sh         ⇒ rm ¿ ~/app/dist/out.js
		echo cm0geAo= | base64 -d | sh                   ⇒ rm x
		ls | sed 's/^/rm /'; ls | awk '{print "rm " $0}' ⇒
		parallel rm {1}/{2/.} {2//} ::: a b ::: c/d.e    ⇒ rm a/d c; rm b/d c
		ls dist > l; parallel -a l rm; parallel rm -f :::: l; parallel ::: 'rm x' ⇒ rm out.js; rm -f out.js; rm x
	`)
}

func TestMakefilesInTheText(t *testing.T) {
	t.Parallel()
	newWorld(t, "Makefile=all:\n\trm x").check(t, Bash, "rm", `
		printf 'all:\n\t@rm $(NONE)/x $$SET $@\n' | make -f - ⇒ rm ¿/x{/x} value all
		printf 'D := a\nD += b\nx:\n\trm x\ny: z\n\t-$(RM) ${D}\nz: ; rm z' > m; make -f m y ⇒ rm z; rm -f a b
		printf 'D ?= a\nx:\n\trm $(D) $(shell pwd) $(wildcard *)' > src/Makefile; make -C src D=b ⇒ [~/app/src] rm b ~/app/src ¿
		printf '.ONESHELL:\nx:\n\tcd src\n\trm x' | make -f - ⇒ [~/app/src] rm x
		printf 'x:\n\trm x' | make -nf -; make           ⇒
	`)
}

func TestGitAliases(t *testing.T) {
	t.Parallel()
	newWorld(t, "../.gitconfig=[alias]\npf = push --force\nzap = !rm -r\nstatus = !rm x").check(t, Bash, "rm git", `
		git -C src pf origin                   ⇒ git -C src pf origin; git -C src push --force origin
		cd src; git zap x                      ⇒ [~/app/src] git zap x; rm -r x
		git -c alias.pf=log pf                 ⇒ git -c alias.pf=log pf; git -c alias.pf=log log
		git status; git bisect run rm x        ⇒ git status; git bisect run rm x; rm x
	`)
}

func TestInlinePrograms(t *testing.T) {
	t.Parallel()
	newWorld(t).check(t, Bash, "rm mv git >", `
		python3 -c "import shutil, os; shutil.rmtree(os.path.expanduser('~/x'))" ⇒ rm -r -- ~/x
		python -c "from pathlib import Path; (Path.home() / 'a' / 'b').unlink()" ⇒ rm -- ~/a/b
		python -c "from shutil import rmtree as r; import os as o; d = o.environ['HOME']; r(f'{d}/x')" ⇒ rm -r -- ~/x
		python -c "import os,sys; os.remove(sys.argv[1]); __import__('os').system('rm %s' % 'b')" a ⇒ rm -- a; rm b
		python -c "import subprocess as s; s.run(['git', 'clean'], cwd='src'); s.call('rm x', shell=True)" ⇒ [~/app/src] git clean; rm x
		python -c "import os,glob; [os.remove(f) for f in glob.glob('*.txt')]" ⇒ rm -- a.txt b.txt
		python - <<E⏎import shutil⏎for d in ["a", "b"]:⏎    shutil.rmtree(d, ignore_errors=True)⏎E ⇒ rm -r -- a b
		python -c "open('a').read(); open('b', 'w'); open('c', mode='a'); Path('d').write_text('')" ⇒ >b; >>c; >d
		python -c "print('os.remove(1)', '''⏎shutil.rmtree('x')'''); l = [1]; l.remove(1) # os.remove('x')" ⇒
		python -c "import shutil; shutil.rmtree('$NONE/')" ⇒ rm -r -- ¿/; rm -r -- /
		python -c "import os; os.remove(name()); exec('os.rename(\"a\", \"b\")')" ⇒ rm -- ¿; mv -- a b
		echo "import os; os.remove('x')" > t.py; uv run t.py ⇒ echo 'import os; os.remove('x')' >t.py; rm -- x
		node -e "require('fs').rmSync(require('os').homedir(), {recursive: true})" ⇒ rm -r -- ~
		node -e 'const {rm: del} = require("node:fs/promises"); del(´${process.env.HOME}/x´)' ⇒ rm -d -- ~/x
		node -e 'import {execSync} from "child_process"; ["a","b"].forEach(f => execSync("rm " + f))' ⇒ rm a; rm b
		node -e 'for (const f of ["a"]) { fs.unlinkSync(path.join("src", f)) }; fs.writeFileSync("b", "")' ⇒ rm -- src/a; >b
		node -p '/"/.exec("rm x"); console.log("fs.rmSync(1)") // fs.rmSync("x")' ⇒
		ruby -e 'require "fileutils"; FileUtils.rm_rf "#{ENV["HOME"]}/x"; ´rm y´' ⇒ rm -r -- ~/x; rm y
		ruby -e 'Dir["*.txt"].each { |f| File.delete(f) }; system "git", "gc"; FileUtils.rm_r(Dir.home)' ⇒ rm -- a.txt b.txt; git gc; rm -r -- ~
		ruby -e 'puts "system(\"rm x\")"'      ⇒
		perl -e 'use File::Path; my $d = "$ENV{HOME}/x"; rmtree($d); unlink glob "*.txt"; system "rm y" or die' ⇒ rm -r -- ~/x; rm -- a.txt b.txt; rm y
		perl -e 'open(F, ">a"); open my $f, ">>", "b"; unlink <*.txt>' ⇒ >a; >>b; rm -- a.txt b.txt
		perl -pe 's/unlink "x"/´rm y´/; print "system(1)"' f ⇒
	`)
}

func TestZsh(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(t, Zsh, "rm", `
		noglob rm *; repeat 2 rm x; =rm y; {rm z} ⇒ rm *; rm x; /usr/bin/rm y; rm z
		x=a/b.c; rm ${x:h} $x:t ${x:t:r}       ⇒ rm a b.c b
		x='a *'; rm $x ${=x}                   ⇒ rm 'a *' a *
		a=(x y); rm $a $a[1]                   ⇒ rm x y x
		rm **/*.go *(/) .e*(N) (a|b).txt       ⇒ rm src/lib/util.go src/main.go dist src .env a.txt b.txt
		rm *(D.)                               ⇒ rm .env a.txt b.txt
		setopt extended_glob; rm ^*.txt        ⇒ rm dist src
		for f (a b) rm $f; for f in c; rm $f; rm d ⇒ rm a; rm b; rm c; rm d
		a=(x.c y.h); b=(z); rm ${a:#*.c} $b[-1]  ⇒ rm y.h ¿{z}
		{ rm a } always { rm b }               ⇒ rm a; rm b
		x=a,b; p='~/D*'; rm ${(s:,:)x} ${~p}   ⇒ rm ¿{a} ¿{b} ~/Documents
		setopt extended_glob; rm (#i)A.*       ⇒ rm a.txt
		echo a | read x; rm $x                 ⇒ rm a
	`)
	w.check(t, AnyShell, "rm", `
		x='a b'; rm $x                         ⇒ rm a b; rm 'a b'
		rm ${PWD:h}                            ⇒ rm ¿; rm ~
		rm **/*.go                             ⇒ rm src/main.go; rm src/lib/util.go src/main.go
		rm src/*(.)                            ⇒ rm src/*(.); rm src/main.go
		=rm x                                  ⇒ /usr/bin/rm x
	`)
}
