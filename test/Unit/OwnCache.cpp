// Keeps the test programs, however they are started, out of the user's cache. Every one links this.

#include <cstdlib>

[[gnu::constructor]] static void useOwnCache() { setenv("KERF_CACHE_DIR", KERF_TEST_CACHE, 1); }
