# The example applications, built against the moved tree with none of the project's dependencies to be found.
. "$(dirname "$0")/scratch.sh"
alone=(-DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,TBB,Protobuf,fmt}=ON --no-warn-unused-cli)

for example in embed_c embed_cpp; do
  cmake -S "$SOURCE/docs/examples/$example" -B $example "${alone[@]}"
  cmake --build $example
  $example/rain | tee $example.out
  grep -E 'P\(rain \| wet\) = 0\.666+7' $example.out
done
grep 'gibbs says 0.7' embed_c.out
grep 'log P(wet) = -1.42712' embed_cpp.out
grep 'likeliest, if wet: Rain = yes' embed_cpp.out
grep 'P(no rain, not wet) = 0.72' embed_cpp.out
grep 'P(rain | dry) = 0.0526316' embed_cpp.out
grep -E 'gibbs: 0\.2[2-5][0-9]*, elsewhere 0\.2[2-5]' embed_cpp.out
grep 'stopped early' embed_cpp.out

export PKG_CONFIG_PATH=$PREFIX/$LIB/pkgconfig
cc "$SOURCE/docs/examples/embed_c/rain.c" $(pkg-config --cflags --libs mrfkit-formats) \
  -Wl,-rpath,"$(pkg-config --variable=libdir mrfkit)" -o rain
./rain | diff - embed_c.out
test -e "$(pkg-config --variable=plugindir mrfkit)/gibbs.so"

# Only the core needs Boost, and says so.
if cmake -S "$SOURCE/docs/examples/trainer" -B trainer "${alone[@]}" 2>refusal; then exit 1; fi
grep Boost refusal
