package rig

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/process"
)

// postgresSettings give PostgreSQL what Redis has: all data in memory, commits
// that do not wait for the disk, and no checkpoint in the middle of a run.
var postgresSettings = []string{
	"listen_addresses=127.0.0.1", "unix_socket_directories=",
	"shared_buffers=2GB", "work_mem=128MB", "maintenance_work_mem=512MB", "random_page_cost=1.1", "jit=off",
	"synchronous_commit=off", "max_wal_size=16GB", "checkpoint_timeout=1h",
}

type postgres struct {
	Server
	bin string
	env []string // how clients reach it
}

// postgres starts an empty PostgreSQL, from PG_BIN or else Debian's newest.
func (r *Rig) postgres(ctx context.Context) (*postgres, error) {
	pg := &postgres{bin: os.Getenv("PG_BIN")}
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); pg.bin == "" && len(installed) > 0 {
		pg.bin = installed[len(installed)-1]
	}
	if pg.bin == "" {
		return nil, errors.New("install Debian's postgresql, or set PG_BIN to the folder that holds initdb")
	}
	dir, password := r.Path("postgres"), rand.Text()
	passwordFile := filepath.Join(dir, "password")
	if err := cmp.Or(os.Mkdir(dir, 0o700), os.WriteFile(passwordFile, []byte(password), 0o644)); err != nil {
		return nil, err
	}
	owner, err := unprivileged(dir)
	if err != nil {
		return nil, err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(pg.bin, program), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if _, err := Output(command("initdb", "--no-sync", "--locale=C", "--encoding=UTF8", "--username=bench", "--auth=scram-sha-256", "--pwfile=password")); err != nil {
		return nil, err
	}
	var port int
	pg.pid, port, err = r.serve(ctx, "postgres", func(port int) *exec.Cmd {
		args := []string{"-p", strconv.Itoa(port)}
		for _, setting := range postgresSettings {
			args = append(args, "-c", setting)
		}
		return command("postgres", args...)
	})
	if err != nil {
		return nil, err
	}
	// Nothing else is inherited, so no PG* variable can lead to another database.
	pg.env = []string{"PGHOST=127.0.0.1", "PGPORT=" + strconv.Itoa(port), "PGUSER=bench", "PGPASSWORD=" + password, "PGDATABASE=postgres"}
	return pg, process.Poll(ctx, func() error {
		_, err := Output(pg.psql(ctx, "-c", "select"))
		return err
	})
}

// unprivileged hands dir to the user nobody if this is root, as whom PostgreSQL
// will not run.
func unprivileged(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, cmp.Or(uidErr, gidErr, os.Chown(dir, uid, gid))
}

func (pg *postgres) psql(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(pg.bin, "psql"), append([]string{"-XqAt", "-v", "ON_ERROR_STOP=1"}, args...)...)
	cmd.Env = pg.env
	return cmd
}

func (pg *postgres) number(ctx context.Context, query string) (int64, error) {
	text, err := Output(pg.psql(ctx, "-c", query))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

// PostGraphile starts PostGraphile with a worker for each core, and returns the
// bytes that the links take in PostgreSQL.
func (r *Rig) PostGraphile(ctx context.Context, set *dataset.Set) (Server, int64, error) {
	const folder = "loadtest/postgraphile"
	if _, err := Output(exec.CommandContext(ctx, "npm", "--prefix", folder, "ci", "--prefer-offline", "--no-audit", "--ignore-scripts")); err != nil {
		return Server{}, 0, err
	}
	pg, err := r.postgres(ctx)
	if err != nil {
		return Server{}, 0, err
	}
	if err := r.feed(pg.psql(ctx, "-f", folder+"/schema.sql"), set); err != nil {
		return Server{}, 0, err
	}
	bytes, err := pg.number(ctx, "select sum(pg_total_relation_size(t)) from unnest('{items,tags,taggings}'::regclass[]) t")
	if err != nil {
		return Server{}, 0, err
	}
	pid, port, err := r.serve(ctx, "postgraphile", func(port int) *exec.Cmd {
		cmd := exec.Command("node", folder+"/node_modules/postgraphile/cli.js", "--host", "127.0.0.1", "--port", strconv.Itoa(port),
			"--cluster-workers", strconv.Itoa(runtime.NumCPU()), "--disable-query-log", "--disable-graphiql",
			"--disable-default-mutations", "--no-setof-functions-contain-nulls")
		cmd.Env = append([]string{"NODE_ENV=production"}, pg.env...)
		return cmd
	})
	return Server{URL: "http://" + process.Loopback(port), pid: pid, database: []int{pg.pid}}, bytes, err
}

// Copy loads a set with COPY into one table that is indexed both ways. It keeps
// no counts and checks no names.
func (r *Rig) Copy(ctx context.Context, set *dataset.Set) (elapsed, cpu time.Duration, err error) {
	pg, err := r.postgres(ctx)
	if err != nil {
		return 0, 0, err
	}
	if _, err := Output(pg.psql(ctx, "-c", `
		create table taggings (item text not null, tag text not null, tagged_at timestamptz not null, primary key (item, tag));
		create index on taggings (tag, tagged_at, item)`)); err != nil {
		return 0, 0, err
	}
	used, err := pg.CPUDuring(func() error {
		start := time.Now()
		defer func() { elapsed = time.Since(start) }()
		return r.feed(pg.psql(ctx, "-c", `\copy taggings from pstdin csv header`), set)
	})
	if err != nil {
		return 0, 0, err
	}
	rows, err := pg.number(ctx, "select count(*) from taggings")
	if err == nil && rows != int64(set.Links()) {
		err = fmt.Errorf("COPY loaded %d rows, want %d", rows, set.Links())
	}
	return elapsed, used.Total, err
}
