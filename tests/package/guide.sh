# Follows docs/plugins.md, with only the installed program on the PATH; and then does the same in C.
. "$(dirname "$0")/scratch.sh"
export PATH=$PREFIX/bin:$PATH
cp -r "$SOURCE/docs/examples/." .

sed -n '/^```bash$/,/^```$/{/^```/!p}' "$SOURCE/docs/plugins.md" >commands
. ./commands

# The new backend and the new trainer reach the fit of the bundled ones.
fit() { mrf score "$1" rows.csv --format json | grep -oE '"mean_log_likelihood": ?-[0-9]\.[0-9]{3}'; }
mrf fit rows.csv --structure students.json -o bundled.json
test "$(fit fitted.json)" = "$(fit bundled.json)"
test "$(fit descended.json)" = "$(fit bundled.json)"

# A trainer that was copied from the example of release 1.0.0 has the names of that release.
sed -i 's/Evaluation/Standing/g; s/evaluation()/standing()/; s/evaluate_objective/assess/' trainer/descent.cc
cmake --build trainer/build
mrf fit rows.csv --structure students.json --plugin trainer/build/descent.so --trainer descent -o older.json
test "$(fit older.json)" = "$(fit bundled.json)"

# CMake keeps the name "test" for itself.
mrf plugin new test --language c
cmake -S test -B test/build -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON
cmake --build test/build
nm --dynamic --defined-only --format=just-symbols mine/build/mine.so | lacks -v '^mrf_plugin_entry$'
mrf fit rows.csv --structure students.json --plugin test/build/test.so --backend test -o in_c.json
test "$(fit in_c.json)" = "$(fit bundled.json)"
