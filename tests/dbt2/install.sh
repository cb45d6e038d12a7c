#!/bin/sh
# Put the preview of dbt 2 and its DuckDB driver in .venv-dbt2, with a script that runs the one with the other.
# Later builds download their binary as they install, and any build downloads a driver that it does not find.
set -eu
uv=$1 folder=$PWD/.venv-dbt2
dbt=${DBT2_PACKAGE:-dbt-core==2.0.0a4}
driver=1.5.6-r.1

case "$(uname -sm)" in
    "Linux x86_64") platform=linux-x64 ;;
    "Linux aarch64") platform=linux-arm64 ;;
    *) echo "The tests of dbt 2 run on Linux, on x86_64 or aarch64." >&2 && exit 1 ;;
esac

"$uv" venv --quiet --clear "$folder"
"$uv" pip install --quiet --python "$folder" --only-binary :all: "$dbt"

# DuckDB's own npm package has the library.
cd "$folder"
archive=$(npm pack --silent --no-update-notifier "@duckdb/node-bindings-$platform@$driver")
tar -xzf "$archive" -C lib --strip-components 1 package/libduckdb.so
rm "$archive"

cat >dbt <<SCRIPT
#!/bin/sh
export LD_LIBRARY_PATH="$folder/lib" DBT_DISABLE_VERSION_CHECK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false DO_NOT_TRACK=1
exec "$folder/bin/dbt" "\$@"
SCRIPT
chmod +x dbt
