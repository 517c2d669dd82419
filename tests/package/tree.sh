# What the moved tree holds, and what it does not depend on.
. "$(dirname "$0")/scratch.sh"
lib=$PREFIX/$LIB

for library in libmrf libmrf_formats; do
  readelf --dynamic "$lib/$library.so" | grep -E "SONAME.*\[$library\.so\.[0-9]+\]"
  nm --dynamic --defined-only --format=just-symbols "$lib/$library.so" | lacks -v '^mrf_'
done
for plugin in "$lib"/mrfkit/plugins/*.so; do
  test "$(nm --dynamic --defined-only --format=just-symbols "$plugin")" = mrf_plugin_entry
  ldd "$plugin" | lacks 'protobuf|tbb|libmrf'
done
diff <(ls "$lib/mrfkit/plugins") <(ls "$BUILD/lib/mrfkit/plugins")
diff -r --exclude worker.proto "$PREFIX/share/mrfkit/schemas/mrfkit" "$SOURCE/schemas/mrfkit"

lacks -r -I -e "$SOURCE" -e "$BUILD" "$PREFIX"
readelf --dynamic "$PREFIX/bin/mrf" "$lib"/*.so "$lib/mrfkit/mrf-worker" | grep -E 'R(UN)?PATH' | lacks '\[/|:/|::|:\]'

# It runs its own plugins, and none from the current folder.
mkdir -p mrfkit/plugins
echo "not a library" | tee stray.so >mrfkit/plugins/stray.so
"$PREFIX/bin/mrf" plugin list --format json 2>warnings | grep -F "$(realpath "$lib")/mrfkit/plugins/junction_tree.so"
test ! -s warnings
"$PREFIX/bin/mrf" infer "$SOURCE/docs/examples/students.json" --isolate | grep "log Z  *17.00196"

# Each C header stands alone, and no public header brings in a dependency.
for header in $(cd "$PREFIX/include" && find mrf -name '*.h'); do
  echo "#include <$header>" | cc -std=c99 $CFLAGS -I"$PREFIX/include" -fsyntax-only -x c -
done
(cd "$PREFIX/include" && find mrf -type f -printf '#include <%p>\n') >all.cc
c++ -std=c++20 -I"$PREFIX/include" -M all.cc | lacks 'include/(boost|oneapi|tbb|google|fmt|hwy|eigen3|nlohmann)/'

cmake --install "$BUILD" --prefix runtime --component runtime
test -x "runtime/$LIB/mrfkit/mrf-worker" -a ! -e runtime/include -a ! -e runtime/bin
