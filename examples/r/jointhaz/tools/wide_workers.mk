
# The engine's inner loops for AVX2 and AVX-512, as in the library's compiled.cmake. It takes the widest that can run.
WIDE_WORKERS = -DJOINTHAZ_WIDE_WORKERS
OBJECTS = engine.o interface.o avx2.o avx512.o
WORKERS = ../inst/include/jointhaz/wide_workers
WIDTH_avx2 = -mavx2 -mfma
WIDTH_avx512 = -mavx512dq -mavx512vl -mfma
NO_UNIQUE_SYMBOLS = `$(CXX) --version | grep -q clang || echo -fno-gnu-unique`

all: $(SHLIB)

avx2.o avx512.o: $(WORKERS).cpp
	$(CXX) $(ALL_CPPFLAGS) $(ALL_CXXFLAGS) $(WIDTH_$(@:.o=)) $(NO_UNIQUE_SYMBOLS) -fno-lto -DEIGEN_DONT_VECTORIZE \
	  -DJOINTHAZ_WORKERS=jointhaz_$(@:.o=)_workers -c $(WORKERS).cpp -o $@
	objcopy @$(WORKERS).objcopy $@
