# An application that compiles our schema with its own protobuf, and has its own TBB arena.
. "$(dirname "$0")/scratch.sh"

cmake -S "$here/neighbour" -B build -DCMAKE_PREFIX_PATH="$PREFIX"
cmake --build build
build/neighbour
