# Runs an experiment on two Ray nodes that cannot see its directory, and kills one of them while it trains.
# Usage, in new network, mount and process namespaces: two_ray_nodes.sh PYTHON EXPERIMENT.yaml
set -euo pipefail
python=$1 directory=$(dirname "$2")
ip link set lo up multicast on
mount -t tmpfs tmpfs /dev/shm
scratch=$(mktemp -d /tmp/ray-XXXX)  # short, because it holds sockets
trap 'rm -rf "$scratch"' EXIT
export RAY_USAGE_STATS_ENABLED=0 RAY_TMPDIR=$scratch
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_health_check_period_ms=500 RAY_health_check_initial_delay_ms=0

start_node() {
  mkdir "$scratch/$1"
  cd /
  TMPDIR=$scratch/$1 exec setsid unshare --mount bash -c 'mount -t tmpfs tmpfs "$0" && exec "$@"' "$directory" \
    "$python" -m ray.scripts.scripts start --block --node-ip-address=127.0.0.1 --num-cpus=1 \
    --object-store-memory=200000000 "${@:2}" >"$scratch/$1.log" 2>&1
}
wait_until() {
  for _ in $(seq 3000); do
    eval "$1" &>/dev/null && return
    grep -qs "^Error" "$scratch"/*.log && break
    sleep 0.1
  done
  echo "Timed out waiting for: $1" >&2
  cat "$scratch"/*.log >&2
  return 1
}

start_node head --head --port=6379 --include-dashboard=false &
wait_until 'grep -q "runtime started" "$scratch/head.log"'
start_node worker --address=127.0.0.1:6379 &
worker=$!
wait_until 'grep -q "runtime started" "$scratch/worker.log"'

"$python" -m husky_coach_core benchmark "$2" --cluster 127.0.0.1:6379 --out "$directory/out" &
benchmark=$!
wait_until 'ls "$scratch"/worker/husky-coach-*/job/snapshots/15.onnx'
kill -KILL $(ps -o pid= --sid "$worker")
wait "$benchmark"
