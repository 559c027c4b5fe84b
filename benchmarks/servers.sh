# shellcheck shell=sh
# Sourced by benchmarks/run. "start KIND N" starts throwaway server 0 or 1 of that kind, for the user kerf with
# $password, unless it runs already. All are stopped and deleted at exit.
for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done
PATH=$PATH:/usr/sbin:/usr/libexec
port=${PORT:-23400}
# ShardingSphere takes no dot in the path of an H2 database.
home=$(mktemp -d "${TMPDIR:-/tmp}/kerf-benchmark-XXXXXX")
chmod 755 "$home"
cd "$home"
password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')

# PostgreSQL will not run as root.
as_owner() { if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi; }

# The ports are those of Server.java.
start() {
  [ ! -d "$home/$1$2" ] || return 0
  mkdir -m 700 "$home/$1$2"
  "start_$1" "$home/$1$2" $((port + $2))
}

start_postgresql() {
  [ "$(id -u)" != 0 ] || chown postgres "$1"
  echo "$password" >"$1/password"
  as_owner initdb --no-sync -D "$1/data" -U kerf --pwfile="$1/password" -A scram-sha-256 >/dev/null
  as_owner pg_ctl -D "$1/data" -l "$1/log" -w start \
    -o "-h 127.0.0.1 -p $(($2 + 2)) -k $1 -c max_prepared_transactions=100" >/dev/null || { cat "$1/log" >&2; exit 1; }
}

start_mariadb() {
  mariadb-install-db --no-defaults --datadir="$1/data" --skip-test-db >/dev/null
  mariadbd --no-defaults --user="$(id -un)" --datadir="$1/data" --socket="$1/socket" \
    --bind-address=127.0.0.1 --port="$2" >"$1/log" 2>&1 &
  pids="$pids $!"
  until mariadb-admin --no-defaults -S "$1/socket" ping >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || { cat "$1/log" >&2; exit 1; }
    sleep 1
  done
  mariadb --no-defaults -S "$1/socket" -e "CREATE DATABASE bank;
    CREATE USER kerf@'127.0.0.1' IDENTIFIED BY '$password'; GRANT ALL ON *.* TO kerf@'127.0.0.1'"
}

stop() {
  for pid in $pids; do kill "$pid" 2>/dev/null && wait "$pid" || true; done
  for data in "$home"/*/data; do
    [ ! -f "$data/postmaster.pid" ] || as_owner pg_ctl -D "$data" -m immediate stop >/dev/null
  done
  cd / && rm -rf "$home"
}

pids=''
trap stop EXIT
trap 'exit 130' INT TERM
